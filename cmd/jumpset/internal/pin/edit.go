package pin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// edit replaces some bytes of a file.
type edit struct {
	from, to      int
	text, summary string
}

// offset is where a node begins.
func (f *file) offset(n *yaml.Node) (lineStart, offset int) {
	lineStart = len(f.text) - len(strings.TrimPrefix(f.text, "\ufeff"))
	for range n.Line - 1 {
		lineStart += strings.IndexByte(f.text[lineStart:], '\n') + 1
	}
	line, _, _ := strings.Cut(f.text[lineStart:], "\n")
	runes := []rune(line)
	return lineStart, lineStart + len(string(runes[:min(n.Column-1, len(runes))]))
}

func (f *file) set(s source, pinned string) error {
	var e edit
	switch {
	case s.http == nil:
		e = f.replace(s.reference, pinned)
		e.summary = fmt.Sprintf("%s: %s", f.position(s), pinned)
	case s.revision == nil:
		e = f.insertBefore(s.key, "revision", pinned)
	default:
		e = f.replaceQuoted(s.revision, pinned)
	}
	if e.from < 0 {
		return fmt.Errorf("%s: cannot edit a value that has escapes or several lines; write it plainly", f.position(s))
	}
	e.summary = cmp.Or(e.summary, fmt.Sprintf("%s: revision %s of %s", f.position(s), pinned, s.location()))
	f.edits = append(f.edits, e)
	return nil
}

// replace leaves a scalar's anchor, tag and quotes. Its from is negative if the text is not the value.
func (f *file) replace(n *yaml.Node, value string) edit {
	_, start := f.offset(n)
	rest := f.text[start:]
	if n.Anchor != "" {
		rest = strings.TrimPrefix(rest, "&"+n.Anchor)
	}
	before, _, found := strings.Cut(rest, n.Value)
	if !found || strings.Trim(before, " \t\r\n'\"|>-+") != "" {
		return edit{from: -1}
	}
	from := len(f.text) - len(rest) + len(before)
	return edit{from: from, to: from + len(n.Value), text: value}
}

// replaceQuoted is for a value that needs quotes, and may have none yet.
func (f *file) replaceQuoted(n *yaml.Node, value string) edit {
	if n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		e := f.replace(n, value)
		if n.Value == "" {
			e.from, e.to = e.from+1, e.to+1
		}
		return e
	}
	e := f.replace(n, strconv.Quote(value))
	if n.Value == "" {
		e.text = " " + e.text
	}
	return e
}

// insertBefore adds an entry to a map, in front of one of its keys and in that one's style.
func (f *file) insertBefore(key *yaml.Node, name, value string) edit {
	lineStart, start := f.offset(key)
	if key.Style == yaml.DoubleQuotedStyle {
		name = strconv.Quote(name)
	}
	separator := ", "
	if !f.inFlow[key] {
		separator = "\n" + strings.Repeat(" ", len([]rune(f.text[lineStart:start])))
		if strings.Contains(f.text, "\r\n") {
			separator = "\r" + separator
		}
	}
	return edit{from: start, to: start, text: name + ": " + strconv.Quote(value) + separator}
}

func (f *file) edited() string {
	text := f.text
	for _, e := range slices.SortedFunc(slices.Values(f.edits), func(a, b edit) int { return b.from - a.from }) {
		text = text[:e.from] + e.text + text[e.to:]
	}
	return text
}
