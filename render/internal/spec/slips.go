package spec

import (
	"regexp"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// filledIn are the parameters in which {index} and {replica} work.
var filledIn = regexp.MustCompile(
	`parameters\.(hostname|(service\.)?annotations|patches|extraPatches|\w+\.networkData|.*\.claimName)\b`)

// checkPlaceholders fills in no script or user data, where Python would have its own meaning for them.
func (p *Pool) checkPlaceholders() {
	p.ParamsAt.Node().Walk(func(n *tree.Node) {
		if n.Kind == tree.String && p.First().Expand(n.Text) != n.Text && !filledIn.MatchString(n.Path()) {
			p.ParamsAt.To(n).Report(finding.Placeholder, "{index} and {replica} are not filled in here",
				"use them in hostname, annotations, network data, a claim's name, a driver's config or a patch; "+
					"if they are meant as text, accept this finding")
		}
	})
}

// merge is tree.Merge, but for a key with nothing after it. That is what is left when a
// list's last item is commented out, and it would remove the earlier layer's value.
func merge(base *tree.Node, over tree.At) *tree.Node {
	rejectBlanks(base, over)
	return tree.Merge(base, over.Node())
}

func rejectBlanks(base *tree.Node, over tree.At) {
	for _, child := range over.Node().Members() {
		switch earlier := base.Get(child.Key); {
		case earlier == nil || earlier.Kind == tree.Null:
		case child.Blank():
			over.To(child).Reject(finding.InvalidValue,
				"there is nothing after this key, which would remove the value at "+over.To(earlier).Position(),
				"remove the key to keep that value, or write null to drop it")
		default:
			rejectBlanks(earlier, over.To(child))
		}
	}
}
