package connect

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// keepExporterSpecs is for Exporters that were last applied with an empty spec. An apply with
// none would delete it whole, and so enable one that an administrator has disabled.
func (r *run) keepExporterSpecs() error {
	var exporters jumpstarter.ExporterList
	err := r.management.List(r.ctx, &exporters,
		client.InNamespace(r.management.Namespace), client.HasLabels{contract.LabelSet})
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	for _, e := range exporters.Items {
		applied := e.Annotations[corev1.LastAppliedConfigAnnotation]
		if applied == "" || !e.Disabled() && e.Spec.Username == nil {
			continue
		}
		if err := r.change(r.management, "update", &e, func() {
			e.Annotations[corev1.LastAppliedConfigAnnotation] = strings.Replace(applied, `,"spec":{}`, "", 1)
		}); err != nil {
			return err
		}
	}
	return nil
}
