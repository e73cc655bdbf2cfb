package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/target"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// class is a VirtualTargetClass of the input. One that is not ours has no spec.
type class struct {
	input
	spec *spec.Placed[spec.Class]
}

// maxSearches is for how many sets the class that may have been meant is looked for.
const maxSearches = 100

// resolve joins sets to their classes, and moves those of other provisioners
// to in.others. The pools come sorted by namespace and name.
func (r *run) resolve(in *intake) []*spec.Pool {
	classes := map[string]class{}
	for _, item := range distinct(in.classes) {
		if isOurs(item.at.Key("spec", "provisioner")) {
			classes[item.key()] = class{item, new(spec.ReadClass(item.at))}
		} else {
			classes[item.key()] = class{input: item}
			in.others = append(in.others, item)
		}
	}
	var pools []*spec.Pool
	var orphans int
	for _, item := range distinct(in.sets) {
		namespace := item.ref().Namespace
		class, found := classes[contract.Ref(namespace, item.root().Value("spec", "virtualTargetClassName"))]
		if found && class.spec == nil {
			in.others = append(in.others, item)
			continue
		}
		if namespace == "" {
			item.at.Key("metadata", "namespace").Report(finding.MissingField, "the set has no namespace",
				"add one, or give a default with -n (the `namespace` parameter for the function and the plugin)")
		}
		pool := spec.Resolve(item.at, class.spec)
		if found {
			for _, variant := range pool.Variants {
				target.Check(variant)
			}
			pools = append(pools, pool)
		} else if !r.incomplete && pool.Set.VirtualTargetClassName != "" {
			if orphans++; orphans <= maxSearches {
				reportMissingClass(pool, classes)
			} else {
				reportMissingClass(pool, nil)
			}
		}
	}
	return pools
}

// distinct sorts items by namespace and name, and reports any that repeat.
func distinct(items []input) []input {
	slices.SortStableFunc(items, func(a, b input) int { return strings.Compare(a.key(), b.key()) })
	var kept []input
	for _, item := range items {
		if last := len(kept) - 1; last >= 0 && kept[last].key() == item.key() && item.ref().Name != "" {
			item.at.Key("metadata", "name").Report(finding.Duplicate,
				"this "+item.ref().Kind+" is also defined at "+kept[last].at.Position(), "rename or remove one of them")
			continue
		}
		kept = append(kept, item)
	}
	return kept
}

// isOurs takes a missing or misspelt provisioner for ours, so that it is an
// error rather than a pool that silently passes through.
func isOurs(at tree.At) bool {
	name := at.Node().Value()
	if name == "" || name == contract.Provisioner {
		return true
	}
	if name != "kubevirt" && tree.Closest(name, []string{contract.Provisioner}) == "" {
		return false
	}
	at.Reject(finding.InvalidValue, tree.Quote(name)+" is no known provisioner",
		fmt.Sprintf("did you mean %q?", contract.Provisioner))
	return true
}

func reportMissingClass(pool *spec.Pool, classes map[string]class) {
	want := pool.Set.VirtualTargetClassName
	remedy := "add the file that defines it; jumpset does not look in the cluster"
	var neighbours []string
	for _, key := range slices.Sorted(maps.Keys(classes)) {
		switch other := classes[key]; {
		case other.ref().Namespace != pool.Namespace && other.ref().Name == want:
			remedy = "the one at " + other.at.Position() + " is in namespace " +
				tree.Quote(other.ref().Namespace) + ": give the two the same"
		case other.ref().Namespace != pool.Namespace:
		case strings.Contains(other.ref().Name, want):
			remedy = fmt.Sprintf(
				"did you mean %q? If kustomize renamed the class, add jumpset's nameReference configuration",
				other.ref().Name)
			fallthrough
		default:
			neighbours = append(neighbours, other.ref().Name)
		}
	}
	if tree.Closest(want, neighbours) != "" && !strings.HasPrefix(remedy, "did you mean") {
		remedy = tree.Suggest(want, neighbours)
	}
	pool.SetAt.Key("spec", "virtualTargetClassName").Report(finding.MissingClass,
		"the input has no VirtualTargetClass "+tree.Quote(want)+" in namespace "+tree.Quote(pool.Namespace), remedy)
}
