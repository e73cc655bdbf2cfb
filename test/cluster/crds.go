//go:build e2e || live

package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// crds returns the upstream definitions where they lie beside the repository,
// and otherwise ones that accept any field.
func crds(t testing.TB) envtest.CRDInstallOptions {
	t.Helper()
	options := envtest.CRDInstallOptions{MaxTime: patience}
	upstream := filepath.Join(Root(t), "..", "shared", "outside", "crds")
	if _, err := os.Stat(upstream); err == nil {
		options.Paths = []string{upstream}
		return options
	}
	t.Log("no upstream CRDs: custom resources are not checked against a schema")
	options.CRDs = []*apiextensionsv1.CustomResourceDefinition{
		Schemaless("jumpstarter.dev", "v1alpha1", "Client", "clients"),
		Schemaless("jumpstarter.dev", "v1alpha1", "Exporter", "exporters"),
		Schemaless("jumpstarter.dev", "v1alpha1", "Lease", "leases"),
		Schemaless("virtualtarget.jumpstarter.dev", "v1alpha1", "ExporterSet", "exportersets"),
		Schemaless("virtualtarget.jumpstarter.dev", "v1alpha1", "VirtualTargetClass", "virtualtargetclasses"),
		Schemaless("kubevirt.io", "v1", "VirtualMachine", "virtualmachines"),
		Schemaless("kubevirt.io", "v1", "VirtualMachineInstance", "virtualmachineinstances"),
		Schemaless("cdi.kubevirt.io", "v1beta1", "DataVolume", "datavolumes"),
	}
	return options
}

// Schemaless returns a definition that accepts any field.
func Schemaless(group, version, kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	served := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: version, Served: true, Storage: true,
		Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		},
	}
	// As upstream, where only a VMI's status is written with the object.
	if kind != "VirtualMachineInstance" {
		served.Subresources = &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind, Plural: plural, Singular: strings.ToLower(kind),
			},
			Scope:    apiextensionsv1.NamespaceScoped,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{served},
		},
	}
}
