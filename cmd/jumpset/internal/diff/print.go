package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/render"
)

// style is one way to dress the same lines.
type style struct {
	// heading, item and detail are formats for the three levels.
	heading, item, detail string
	effect                func(Effect) string
	// quote makes a user's text harmless.
	quote func(string) string
}

var colours = map[Effect]string{
	Harmless: "32", SparesDisks: "36", AtNextPowerOn: "36", RestartsExporters: "33", ChangesAddresses: "33",
	LosesCapacity: "31", WeakensIsolation: "31", Refused: "31", LosesData: "1;31",
}

// Text is the report for a terminal.
func (r Report) Text(colour bool) string {
	s := style{
		heading: "%s\n",
		item:    "  %s\n",
		detail:  "      %s\n",
		quote:   safe.Printable,
		effect:  func(e Effect) string { return string(e) },
	}
	if colour {
		s.heading = "\x1b[1m%s\x1b[0m\n"
		s.effect = func(e Effect) string { return "\x1b[" + colours[e] + "m" + string(e) + "\x1b[0m" }
	}
	return s.report(r)
}

// Markdown is the report for a pull request.
func (r Report) Markdown() string {
	effect := func(e Effect) string {
		if e == LosesData {
			return "**" + string(e) + "**"
		}
		return "*" + string(e) + "*"
	}
	return style{heading: "### %s\n\n", item: "- %s\n", detail: "  - %s\n", quote: codeSpan, effect: effect}.report(r)
}

// codeSpan keeps text from being read as markup, a link or a mention.
func codeSpan(text string) string {
	text = safe.Printable(text)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "``"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}

func (s style) report(r Report) string {
	if r.Effect == "" {
		return "No changes.\n"
	}
	var out strings.Builder
	// One edit of a base says the same of each overlay.
	var bodies []string
	titles := map[string][]string{}
	for _, pool := range r.Pools {
		title, body := s.quote(pool.Name), s.section(pool.Changes, pool.Totals)
		if pool.Was != "" {
			title += ", was " + s.quote(pool.Was)
		}
		if titles[body] == nil {
			bodies = append(bodies, body)
		}
		titles[body] = append(titles[body], title+s.in(pool.Overlay))
	}
	for _, body := range bodies {
		fmt.Fprintf(&out, s.heading+"%s", "Pool "+strings.Join(titles[body], " and "), body)
	}
	if len(r.Others) > 0 {
		fmt.Fprintf(&out, s.heading+"%s", "Other objects", s.section(r.Others, Totals{}))
	}
	if totals := r.Totals.describe(); totals != "" && len(r.Pools) > 1 {
		fmt.Fprintf(&out, "All pools: %s\n\n", totals)
	}
	fmt.Fprintf(&out, "Gravest effect: %s\n", s.effect(r.Effect))
	return out.String()
}

func (s style) in(overlay string) string {
	if overlay == "" {
		return ""
	}
	return " (in " + s.quote(overlay) + ")"
}

// maxCauses keeps a change of class from burying the report.
const maxCauses = 8

func (s style) section(changes []Change, totals Totals) string {
	out := &strings.Builder{}
	for _, change := range changes {
		fmt.Fprintf(out, s.item, s.effect(change.Effect)+": "+change.Summary+s.in(change.Overlay))
		if len(change.Replicas) > 0 {
			s.list(out, "replicas", change.Replicas)
		} else {
			objects := map[render.Cluster][]string{}
			for _, object := range change.Objects {
				objects[object.Cluster] = append(objects[object.Cluster], object.String())
			}
			for _, cluster := range slices.Sorted(maps.Keys(objects)) {
				s.list(out, "objects on the "+string(cluster)+" cluster", objects[cluster])
			}
		}
		s.list(out, "disks", change.Disks)
		for _, cause := range change.Causes[:min(len(change.Causes), maxCauses)] {
			fmt.Fprintf(out, s.detail, "because: "+s.cause(cause))
		}
		if more := len(change.Causes) - maxCauses; more > 0 {
			fmt.Fprintf(out, s.detail, fmt.Sprintf("and %d more fields", more))
		}
	}
	if text := totals.describe(); text != "" {
		fmt.Fprintf(out, s.item, "totals: "+text)
	}
	return out.String() + "\n"
}

func (s style) list(out *strings.Builder, label string, names []string) {
	if len(names) == 0 {
		return
	}
	folded := fold(names)
	if len(folded) < len(names) {
		label = fmt.Sprintf("%d %s", len(names), label)
	}
	for i := range folded {
		folded[i] = s.quote(folded[i])
	}
	fmt.Fprintf(out, s.detail, label+": "+strings.Join(folded, ", "))
}

func (s style) cause(c Cause) string {
	text, position := s.quote(c.Field), c.File
	switch {
	case c.Field == "metadata.name" && c.Old == unset:
		text = "the set is added"
	case c.Field == "metadata.name" && c.New == unset:
		text = "the set is removed"
	case c.Old != "":
		text += " " + s.quote(c.Old) + " → " + s.quote(c.New)
	}
	if c.Line > 0 {
		position += ":" + strconv.Itoa(c.Line)
	}
	return text + " (" + s.quote(position) + ")"
}
