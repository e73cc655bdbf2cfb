package spec

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// maxVariants bounds the overrides of a pool, and the ways in which they combine.
const maxVariants = 256

// poolWide are the parameters that cannot differ between replicas.
var poolWide = []string{
	"namespace", "rollout", "overrides", "schedules", "suspend", "skipReplicas",
	"service.allowFrom", "service.kubevirtNamespace",
}

// chosen says of each override whether it applies to a replica.
type chosen [maxVariants]bool

// resolveVariants groups the replicas by their overrides. It is called before
// the rules fill in p, so that each group starts from the same.
func (p *Pool) resolveVariants() {
	list, overrides := p.ParamsAt.Key("overrides"), p.Params.Overrides
	if len(overrides) == 0 {
		p.Variants = []*Pool{p}
		p.resolveParameters()
		return
	}
	groups, order := map[chosen][]int{}, []chosen{{}} // those with no override come first
	if len(overrides) <= maxVariants {
		applies := p.readOverrides()
		for _, index := range p.Indexes {
			if groups[applies[index]] = append(groups[applies[index]], index); !slices.Contains(order, applies[index]) {
				order = append(order, applies[index])
			}
			if len(order) > maxVariants+1 {
				break
			}
		}
	}
	if len(overrides) > maxVariants || len(order) > maxVariants+1 {
		list.Report(finding.Limit, fmt.Sprintf("they make more than the limit of %d kinds of replica", maxVariants),
			"split the set")
		return
	}
	for _, key := range order {
		if len(groups[key]) > 0 {
			p.Variants = append(p.Variants, p.variant(key, groups[key]))
		}
	}
}

// readOverrides checks each by itself, and returns those that apply by index.
func (p *Pool) readOverrides() map[int]chosen {
	applies := map[int]chosen{}
	for i, override := range p.Params.Overrides {
		at := p.ParamsAt.Key("overrides").Index(i)
		if at.Key("replicas").Given() {
			for index := range p.readIndexes(at.Key("replicas"), string(override.Replicas), finding.InvalidValue) {
				bits := applies[index]
				bits[i] = true
				applies[index] = bits
			}
		}
		checkUserMetadata(at, "Exporter")
		checkParameters(at.Key("parameters"))
		for _, key := range poolWide {
			if wide := at.Key("parameters").Key(strings.Split(key, ".")...); wide.Node() != nil {
				wide.Reject(finding.Conflict, "this applies to the whole pool, so an override cannot change it",
					"move it out of the override")
			}
		}
		if !at.Key("parameters").Given() && !at.Key("labels").Given() && at.Sound() {
			at.Report(finding.NoEffect, "has no effect without parameters or labels", "add some, or remove it")
		}
	}
	return applies
}

// variant is the pool as some of its replicas have it.
func (p *Pool) variant(overrides chosen, indexes []int) *Pool {
	v := *p
	v.Variants, v.Indexes, v.Params = nil, indexes, Parameters{}
	// A copy, so that the overrides can be taken out of it.
	parameters := tree.Merge(p.ParamsAt.Node(), &tree.Node{Kind: tree.Map})
	parameters.Remove(func(n *tree.Node) bool { return n.Key == "overrides" })
	labels := &v.Set.Template.Metadata.Labels
	for i, override := range p.Params.Overrides {
		if at := p.ParamsAt.Key("overrides").Index(i); overrides[i] && at.Sound() {
			v.Variant = strings.TrimSpace(v.Variant + " " + string(override.Replicas))
			own := at.Key("parameters")
			if own.Given() {
				parameters = merge(parameters, own)
			}
			if *labels = Union(*labels, override.Labels); len(override.Labels) > 0 {
				v.checkSelected(at.Key("labels"))
			}
			if own.Key("image").Node() != nil || own.Key("storage").Node() != nil || own.Key("disks").Node() != nil {
				v.OwnImage, v.Selected = true, v.Selected || len(override.Labels) > 0
			}
		}
	}
	v.ParamsAt = p.ParamsAt.To(parameters)
	shape.Decode(v.ParamsAt, &v.Params)
	v.resolveParameters()
	return &v
}

func (p *Pool) checkSelected(at tree.At) {
	selector, err := metav1.LabelSelectorAsSelector(&p.Set.Selector)
	if err == nil && !selector.Matches(labels.Set(p.Set.Template.Metadata.Labels)) {
		at.Report(finding.Conflict,
			"the set's selector, "+tree.Quote(selector.String())+", would not match these replicas",
			"add a label of another name")
	}
}
