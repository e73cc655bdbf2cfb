package render

import (
	"fmt"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// names finds objects that would overwrite each other. It takes the two
// clusters for one, since they may be.
type names struct {
	owners map[name]*owner
	// reported keeps a clash between two pools to one finding.
	reported map[[2]*owner]bool
}

type name struct{ group, kind, namespace, name string }

// owner is a set, or an object that passes through.
type owner struct {
	at tree.At
	// cluster is set for the latter: users may give each cluster its own copy.
	cluster Cluster
}

func checkNames(objects []passed, pools []*builtPool) {
	n := &names{owners: map[name]*owner{}, reported: map[[2]*owner]bool{}}
	for _, object := range objects {
		if object.Name != "" {
			n.claim(&owner{object.at, object.Cluster}, nameOf(object.Ref))
		}
	}
	for _, pool := range pools {
		n.claimPool(pool)
	}
}

func nameOf(ref Ref) name { return name{ref.Group(), ref.Kind, ref.Namespace, ref.Name} }

// claimPool includes what controllers will create for the pool.
func (n *names) claimPool(pool *builtPool) {
	set := &owner{at: pool.SetAt}
	for object := range pool.objects() {
		n.claim(set, nameOf(object.Ref))
	}
	for _, replica := range pool.replicas {
		for _, disk := range replica.disks {
			n.claim(set, name{"cdi.kubevirt.io", "DataVolume", pool.Params.Namespace, disk})
			n.claim(set, name{"", "PersistentVolumeClaim", pool.Params.Namespace, disk})
		}
		n.claim(set, name{"", "Secret", pool.Namespace, contract.ConfigSecretName(replica.Name)})
	}
}

func (n *names) claim(by *owner, key name) {
	first, taken := n.owners[key]
	switch {
	case !taken:
		n.owners[key] = by
	case (first.cluster == Management && by.cluster == Target) || (first.cluster == Target && by.cluster == Management):
		n.owners[key] = &owner{by.at, Both}
	case key.namespace == "" && by.cluster == "":
		// The set lacks a namespace, which has been reported.
	case !n.reported[[2]*owner{first, by}]:
		n.reported[[2]*owner{first, by}] = true
		by.at.Key("metadata", "name").Report(finding.Duplicate,
			fmt.Sprintf("%s %s would come both from here and from %s (%s)",
				key.kind, tree.Quote(key.name), Ref(*first.at.Object()), first.at.Position()),
			"rename one of them, or move it to another namespace")
	}
}
