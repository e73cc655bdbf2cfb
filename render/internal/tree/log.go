package tree

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jumpset/jumpset/internal/finding"
)

// Log collects findings, each once. It is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	seen    map[entry]bool
	entries []entry
}

// entry points at its Object, which is named only once its document has been read.
type entry struct {
	finding.Finding
	object *Object
}

// Findings returns what has been logged, in no fixed order.
func (l *Log) Findings() (findings finding.List) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.object != nil {
			e.Object = finding.Ref(*e.object)
		}
		findings = append(findings, e.Finding)
	}
	return findings
}

// Failed reports whether an error has been logged.
func (l *Log) Failed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.Severity == finding.Error })
}

func (l *Log) add(e entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil {
		l.seen = map[entry]bool{}
	}
	if !l.seen[e] {
		l.seen[e] = true
		l.entries = append(l.entries, e)
	}
}

// At is a place in the input, which need not have been written. Its problems
// get the line of the nearest value that was.
type At struct {
	log     *Log
	nearest *Node
	// rest is the path from nearest to the place, if there is nothing there.
	rest []step
	// accepted are the names of the codes that are not reported from here.
	accepted []string
}

// step is a map key, or a list index if key is empty.
type step struct {
	key   string
	index int
}

// At returns the place of n.
func (l *Log) At(n *Node) At { return At{log: l, nearest: n} }

// To returns the place of n, with the same log and the same accepted codes.
func (a At) To(n *Node) At { return At{log: a.log, nearest: n, accepted: a.accepted} }

// Accepting returns the place, with no reports of some codes from it or from
// wherever it leads.
func (a At) Accepting(names []string) At {
	a.accepted = slices.Concat(a.accepted, names)
	return a
}

// Accepted names the codes that are not reported from here.
func (a At) Accepted() []string { return a.accepted }

// Accepts reports whether a code would go unreported.
func (a At) Accepts(c finding.Code) bool { return c.Acceptable && slices.Contains(a.accepted, c.Name) }

// Key goes down through maps.
func (a At) Key(keys ...string) At {
	for _, key := range keys {
		a = a.down(a.Node().Get(key), step{key: key})
	}
	return a
}

// Index goes to an item of a list.
func (a At) Index(i int) At {
	var item *Node
	if n := a.Node(); n != nil && n.Kind == List && i < len(n.Children) {
		item = n.Children[i]
	}
	return a.down(item, step{index: i})
}

func (a At) down(child *Node, s step) At {
	if child != nil {
		return a.To(child)
	}
	a.rest = append(slices.Clip(a.rest), s)
	return a
}

// Find returns the place of the first string at or below a place that is text, or
// else that has text in it. If there is none, it returns the place itself.
func (a At) Find(text string) (At, bool) {
	var best *Node
	a.Node().Walk(func(n *Node) {
		if n.Kind == String && strings.Contains(n.Text, text) &&
			(best == nil || (n.Text == text && best.Text != text)) {
			best = n
		}
	})
	if best == nil {
		return a, false
	}
	return a.To(best), true
}

// Node is the value at the place, or nil.
func (a At) Node() *Node {
	if len(a.rest) > 0 {
		return nil
	}
	return a.nearest
}

// Given reports whether the user wrote a value here. Null and "" mean unset.
func (a At) Given() bool {
	n := a.Node()
	return n != nil && n.Kind != Null && (n.Kind != String || n.Text != "")
}

// Object is the document that the place is in.
func (a At) Object() *Object { return a.nearest.Object }

// Field is the path of the place.
func (a At) Field() string {
	path := a.nearest.Path()
	for _, s := range a.rest {
		if s.key == "" {
			path = fmt.Sprintf("%s[%d]", path, s.index)
		} else {
			path = join(path, s.key)
		}
	}
	return path
}

// Position is the file and line, for a message about another place.
func (a At) Position() string {
	if a.nearest.Line == 0 {
		return a.nearest.File
	}
	return fmt.Sprintf("%s:%d", a.nearest.File, a.nearest.Line)
}

// Report logs a problem here, unless the value has been rejected already.
func (a At) Report(c finding.Code, message, remedy string) {
	if n := a.nearest; !n.rejected && !a.Accepts(c) {
		found := c.At(n.File, a.Field(), message, remedy)
		found.Line = n.Line
		a.log.add(entry{found, n.Object})
	}
}

// Reject reports a value that cannot be used at all, and silences what would
// follow from leaving it out. It is not safe for concurrent use.
func (a At) Reject(c finding.Code, message, remedy string) {
	a.Report(c, message, remedy)
	if n := a.Node(); n != nil {
		n.rejected = true
	}
}

// Sound reports whether nothing at or below the place has been rejected.
func (a At) Sound() bool {
	sound := !a.nearest.rejected
	a.Node().Walk(func(n *Node) { sound = sound && !n.rejected })
	return sound
}
