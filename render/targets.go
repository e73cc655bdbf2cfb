package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/identity"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// The pools of one run may be for several target clusters, which their
// credentials tell apart.

func checkIdentities(pools []*builtPool) {
	clusters := map[string]*identity.Cluster{}
	for _, pool := range pools {
		cluster := cmp.Or(clusters[pool.Credentials()], &identity.Cluster{})
		clusters[pool.Credentials()] = cluster
		for _, replica := range pool.replicas {
			cluster.Take(pool.Pool, replica.Index, replica.identities)
		}
	}
}

// chosenTarget is the part of the output for target clusters that is wanted.
type chosenTarget struct {
	// others are the pools that are not, and foreign the namespaces that only they use.
	others  map[*spec.Pool]bool
	foreign set
}

func (r *run) chooseTarget(pools []*spec.Pool, objects []passed) (chosenTarget, finding.List) {
	chosen, wanted := chosenTarget{map[*spec.Pool]bool{}, set{}}, set{r.options.Target: true}
	if r.options.Target == "" {
		noteSeveralTargets(pools)
		return chosen, nil
	}
	for _, object := range objects {
		if object.Kind == "Secret" && slices.Contains(object.past.names, r.options.Target) {
			wanted[object.Name] = true // a generator's hash is no part of the setting
		}
	}
	own, all := set{}, set{}
	for _, pool := range pools {
		all[pool.Credentials()] = true
		namespaces := own
		if !wanted[pool.Credentials()] {
			chosen.others[pool], namespaces = true, chosen.foreign
		}
		namespaces[pool.Params.Namespace] = true
		for _, source := range pool.CloneNamespaces() {
			namespaces[source] = true
		}
	}
	maps.DeleteFunc(chosen.foreign, func(namespace string, _ bool) bool { return own[namespace] || namespace == "" })
	if len(own) == 0 && len(pools) > 0 && !r.options.AllowEmpty && !r.incomplete {
		return chosen,
			finding.List{finding.Setting.At("", "target", "no pool has the credentials "+tree.Quote(r.options.Target),
				tree.Suggest(r.options.Target, slices.Sorted(maps.Keys(all))))}
	}
	return chosen, nil
}

func noteSeveralTargets(pools []*spec.Pool) {
	for _, pool := range pools {
		if first, own := pools[0].Credentials(), pool.Credentials(); own != first && own != "" && first != "" {
			pool.ClassAt.Key("spec", "credentialsSecretRef", "name").Report(finding.SeveralTargets,
				fmt.Sprintf("set %s has other credentials, %s, and the VMs of both are in this output",
					pools[0].Name, tree.Quote(first)),
				"if they reach different clusters, give each an Application whose setting `target` names its Secret")
		}
	}
}

// objects puts what passes through first, since it may hold the namespaces.
func (c chosenTarget) objects(passed []passed, pools []*builtPool) (objects []Object) {
	for _, p := range passed {
		if c.foreign[p.Namespace] || (p.Kind == "Namespace" && c.foreign[p.Name]) {
			if p.Cluster == Target {
				continue
			}
			p.Cluster = Management
		}
		objects = append(objects, p.Object)
	}
	for _, pool := range pools {
		for object := range pool.objects() {
			if object.Cluster == Management || !c.others[pool.Pool] {
				objects = append(objects, object)
			}
		}
	}
	return objects
}
