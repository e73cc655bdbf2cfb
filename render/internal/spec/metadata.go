package spec

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkMetadata looks at a set or a class. None of this metadata is rendered, so
// what servers and Argo CD have added to it does no harm.
func checkMetadata(at tree.At, meta metav1.ObjectMeta, known ...string) {
	if meta.Name == "" {
		at.Key("name").Report(finding.MissingField, "required field is missing", "add a name")
	} else {
		shape.CheckFormat(at.Key("name"), "name", meta.Name)
	}
	if meta.Namespace != "" {
		shape.CheckFormat(at.Key("namespace"), "label", meta.Namespace)
	}
	known = append(known, AnnotationAccept)
	for key := range meta.Annotations {
		if strings.HasPrefix(key, contract.Group+"/") && !slices.Contains(known, key) {
			at.Key("annotations", key).Report(finding.UnknownField, "jumpset knows no such annotation on this kind",
				tree.Suggest(key, known))
		}
	}
}

// Reserved says why users may not put a label or an annotation on a rendered
// object of some kind, or returns "".
func Reserved(kind, key string) string {
	switch {
	case strings.HasPrefix(key, contract.Group+"/"), key == contract.LabelManagedBy, key == contract.LabelProvisioner,
		key == contract.AnnotationDeferDisks:
		return "jumpset sets this key itself"
	case key == "app.kubernetes.io/instance", key == "argocd.argoproj.io/tracking-id",
		key == "kubectl.kubernetes.io/last-applied-configuration":
		return "Argo CD writes this key, so it would drift"
	case key == "argocd.argoproj.io/sync-wave", strings.HasPrefix(key, "argocd.argoproj.io/hook"):
		return "waves and hooks wait on objects that may never start"
	case key == contract.AnnotationSyncOptions, key == contract.AnnotationCompareOptions:
		return "the watcher writes this key to protect leases, and reclaimPolicy: Retain renders it"
	case kind == "Exporter" && strings.HasPrefix(key, "jumpstarter.dev/"):
		return "Jumpstarter deletes labels with this prefix when an exporter registers"
	}
	return ""
}

// checkUserMetadata looks at the labels and annotations below a place.
func checkUserMetadata(at tree.At, kind string) {
	for field, kind := range map[string]string{"labels": kind, "annotations": ""} {
		for _, entry := range at.Key(field).Node().Members() {
			if entry.Kind == tree.Null {
				continue
			}
			if why := Reserved(kind, entry.Key); why != "" {
				at.To(entry).Report(finding.Reserved, why, "remove it, or use a key of your own such as example.com/name")
			} else {
				shape.CheckFormat(at.To(entry), "qualifiedName", entry.Key)
			}
		}
	}
}

func (p *Pool) checkTemplate() {
	metadata, at := p.SetAt.Key("spec", "template", "metadata"), p.SetAt.Key("spec", "selector")
	checkUserMetadata(metadata, "Exporter")
	if !at.Sound() || !p.SetAt.Key("spec", "template").Sound() {
		return
	}
	selector := admission.Selector(at, &p.Set.Selector)
	if selector != nil && !selector.Matches(labels.Set(p.Set.Template.Metadata.Labels)) {
		at.Report(finding.Conflict, tree.Quote(selector.String())+" does not match the template's labels",
			"make it agree with "+metadata.Key("labels").Field())
	}
}
