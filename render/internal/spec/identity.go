package spec

import (
	"maps"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/jumpset/jumpset/render/contract"
)

// Replica is one member of a pool.
type Replica struct {
	Index int
	Name  string
}

// Replica returns the member with an index.
func (p *Pool) Replica(index int) Replica {
	return Replica{Index: index, Name: contract.ReplicaName(p.Name, index)}
}

// Expand fills in the placeholders of a per-replica name.
func (r Replica) Expand(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "{index}", strconv.Itoa(r.Index)), "{replica}", r.Name)
}

// Labels mark something as this pool's and, unless replica is "", as one replica's.
func (p *Pool) Labels(replica string) map[string]string {
	labels := map[string]string{contract.LabelManagedBy: contract.ManagedBy, contract.LabelSet: contract.Stem(p.Name)}
	if replica != "" {
		labels[contract.LabelReplica] = replica
	}
	return labels
}

// Meta is the metadata that every rendered object starts from.
func (p *Pool) Meta(namespace, name, replica string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: namespace, Labels: p.Labels(replica),
		Annotations: map[string]string{contract.AnnotationPool: contract.Ref(p.Namespace, p.Name)},
	}
}

// Object is a rendered object of any kind.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Union returns the entries of all the maps; later ones win.
func Union(all ...map[string]string) map[string]string {
	union := map[string]string{}
	for _, m := range all {
		maps.Copy(union, m)
	}
	return union
}
