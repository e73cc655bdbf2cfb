package management

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// exporter leaves spec.enabled to its default, so that an administrator can
// disable one without self-heal undoing it.
func exporter(pool *spec.Pool, replica spec.Replica) *jumpstarter.Exporter {
	template := pool.Set.Template.Metadata
	meta := pool.Meta(pool.Namespace, replica.Name, replica.Name)
	meta.Labels = spec.Union(template.Labels, meta.Labels)
	meta.Annotations = spec.Union(replica.ExpandValues(template.Annotations), meta.Annotations)
	return &jumpstarter.Exporter{
		TypeMeta:   metav1.TypeMeta{APIVersion: jumpstarter.GroupVersion.String(), Kind: "Exporter"},
		ObjectMeta: meta,
	}
}
