package connect

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
)

// The kinds that a watcher holds.
var (
	heldOnManagement = []string{"ConfigMap", "Deployment.apps", "Exporter.jumpstarter.dev"}
	heldOnTarget     = []string{
		"VirtualMachine.kubevirt.io", "DataVolume.cdi.kubevirt.io", "Service", "Secret",
		"NetworkPolicy.networking.k8s.io",
	}
)

// release lifts the holds that no watcher will, so that the objects can be deleted.
func (r *run) release(s side, kinds []string) error {
	for _, kind := range kinds {
		mapping, err := s.RESTMapper().RESTMapping(schema.ParseGroupKind(kind))
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return err
		}
		var objects metav1.PartialObjectMetadataList
		objects.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := s.List(r.ctx, &objects, client.InNamespace(s.Namespace),
			client.HasLabels{contract.LabelSet}); err != nil {
			return err
		}
		for _, o := range objects.Items {
			ours := contract.IsOfNamespace(&o, r.management.Namespace)
			// On the management cluster, other replicas have other targets.
			if !ours || !contract.IsHeld(o.Annotations) || s.name == r.management.name && r.replicas[o.Name] == nil {
				continue
			}
			o.SetGroupVersionKind(mapping.GroupVersionKind)
			if err := r.change(s, "release", &o, func() { o.Annotations = contract.WithHold(o.Annotations, false) }); err != nil {
				return err
			}
		}
	}
	return nil
}
