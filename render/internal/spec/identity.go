package spec

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/contract"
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

// placeholder also matches ${index} and {{index}}, which are a shell's and a template's.
var placeholder = regexp.MustCompile(`[${]?\{(index|replica)\}`)

// Expand fills in {index} and {replica}.
func (r Replica) Expand(pattern string) string {
	if !strings.Contains(pattern, "{") {
		return pattern
	}
	return placeholder.ReplaceAllStringFunc(pattern, func(match string) string {
		switch match {
		case "{index}":
			return strconv.Itoa(r.Index)
		case "{replica}":
			return r.Name
		}
		return match
	})
}

// ExpandValues is Expand for each value of a map.
func (r Replica) ExpandValues(patterns map[string]string) map[string]string {
	expanded := maps.Clone(patterns)
	for key, pattern := range patterns {
		expanded[key] = r.Expand(pattern)
	}
	return expanded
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

// Union returns the entries of all the maps; later ones win.
func Union(all ...map[string]string) map[string]string {
	union := map[string]string{}
	for _, m := range all {
		maps.Copy(union, m)
	}
	return union
}
