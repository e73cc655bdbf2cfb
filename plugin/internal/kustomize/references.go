package kustomize

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

const poolGroup = "virtualtarget.jumpstarter.dev"

// reference is a field in which a set or a class names another object.
type reference struct {
	kind, path string
	// inVMs says that the object is in the VMs' namespace, not the set's.
	// kustomize's own nameReference rules cannot reach it there.
	inVMs bool
	// inSource says that the name is part of a disk's source, so that a new one
	// replaces the disk.
	inSource bool
}

const inOverrides = "spec/parameters/overrides/parameters/"

var references = slices.Concat(
	[]reference{
		{kind: "VirtualTargetClass", path: "spec/virtualTargetClassName"},
		{kind: "Secret", path: "spec/credentialsSecretRef/name"},
		{kind: "Secret", path: "spec/parameters/exporter/imagePullSecrets/name"},
		{kind: "Secret", path: inOverrides + "exporter/imagePullSecrets/name"},
		{kind: "ConfigMap", path: "spec/caBundleConfigMapRef/name"},
	},
	inVMs("Secret", "", "imagePullSecret", "disks/containerDisk/imagePullSecret",
		"ssh/secretName", "sysprep/secret/name", "disks/secret/secretName",
		"cloudInitNoCloud/secretRef/name", "cloudInitNoCloud/networkDataSecretRef/name",
		"cloudInitConfigDrive/secretRef/name", "cloudInitConfigDrive/networkDataSecretRef/name"),
	inVMs("ConfigMap", "", "sysprep/configMap/name", "disks/configMap/name"),
	inSource("storage/source/"),
	inSource("storage/disks/*/source/"),
	inSource("disks/source/"),
	// What a builder reads is part of the image that it bakes.
	inVMs("Secret", "storage/prepare/", "sysprep/secret/name", "disks/secret/secretName",
		"disks/containerDisk/imagePullSecret"),
	inVMs("ConfigMap", "storage/prepare/", "sysprep/configMap/name", "disks/configMap/name"),
	inSource("storage/prepare/disks/source/"),
)

func inSource(source string) []reference {
	return slices.Concat(
		inVMs("Secret", source, "http/secretRef", "http/secretExtraHeaders",
			"s3/secretRef", "gcs/secretRef", "registry/secretRef"),
		inVMs("ConfigMap", source, "http/certConfigMap", "s3/certConfigMap", "registry/certConfigMap"),
	)
}

func inVMs(kind, parent string, parameters ...string) (list []reference) {
	for _, parameter := range parameters {
		for _, layer := range []string{"spec/parameters/", inOverrides} {
			list = append(list, reference{
				kind: kind, path: layer + parent + parameter, inVMs: true, inSource: parent != "",
			})
		}
	}
	return list
}

// fields returns the names that an object has in the reference's field.
func (r reference) fields(node *yaml.RNode) []*yaml.Node {
	return slices.DeleteFunc(valuesAt(node, r.path), func(name *yaml.Node) bool { return name.Kind != yaml.ScalarNode })
}

// valuesAt takes a path as kustomize does, in which * also stands for every key of a map.
func valuesAt(node *yaml.RNode, path string) (values []*yaml.Node) {
	path, rest, everyKey := strings.Cut(path, "/*/")
	collect := func(field *yaml.RNode) error {
		if everyKey {
			return field.VisitFields(func(entry *yaml.MapNode) error {
				values = append(values, valuesAt(entry.Value, rest)...)
				return nil
			})
		}
		values = append(append(values, field.YNode()), field.Content()...)
		return nil
	}
	// A field of the wrong shape is for the renderer to report.
	_, _ = fieldspec.Filter{FieldSpec: types.FieldSpec{Path: path}, SetValue: collect}.Filter(node)
	return values
}

// repairReferences makes the sets and classes follow the objects that the build renamed.
func repairReferences(objects []object, file string) (findings finding.List) {
	var pools []object
	var vmNamespaces []string
	called := map[[2]string][]object{}
	for _, o := range objects {
		for _, name := range o.names {
			called[[2]string{o.GetKind(), name}] = append(called[[2]string{o.GetKind(), name}], o)
		}
		if strings.HasPrefix(o.GetApiVersion(), poolGroup+"/") {
			pools, vmNamespaces = append(pools, o), append(vmNamespaces, o.vmNamespace())
		}
	}
	for _, o := range pools {
		for _, r := range references {
			for _, field := range r.fields(o.RNode) {
				namespaces, namesakes := o.namespaces(r, vmNamespaces), called[[2]string{r.kind, field.Value}]
				names := o.nearest(namesakes, func(other object) bool {
					return slices.Contains(namespaces, other.GetNamespace())
				})
				if len(names) == 0 && r.inVMs {
					// The renderer takes back to the VMs what an overlay's namespace has moved.
					names = o.nearest(namesakes, func(other object) bool {
						return slices.Contains(namespaces, other.written) ||
							(other.written == "default" && other.GetNamespace() != "default" && !r.inSource)
					})
				}
				switch {
				case len(names) == 1 && names[0] != field.Value:
					field.Value, field.Tag = names[0], yaml.NodeTagString
				case len(names) > 1 && !slices.Contains(names, field.Value):
					findings = append(findings, finding.Finding{
						Severity: finding.Error, Code: finding.Kustomization.Name, File: file,
						Object:  render.Ref{Kind: o.GetKind(), Name: o.GetName()},
						Field:   strings.ReplaceAll(r.path, "/", "."),
						Message: fmt.Sprintf("%q may mean %s", field.Value, strings.Join(names, " or ")),
						Remedy:  "give them different names",
					})
				}
			}
		}
	}
	return findings
}

func (o object) vmNamespace() string {
	namespace, _ := o.GetString("spec.parameters.namespace")
	return namespace
}

// namespaces are where the object that o refers to may be. One with no
// namespace is given one later, and may be meant too.
func (o object) namespaces(r reference, vmNamespaces []string) []string {
	switch {
	case !r.inVMs:
		return []string{"", o.GetNamespace()}
	case o.vmNamespace() != "":
		return []string{"", o.vmNamespace()}
	}
	return vmNamespaces // o's own empty one is among them
}

// nearest returns the final names of the objects that share the most layers with o.
func (o object) nearest(objects []object, inReach func(object) bool) (names []string) {
	best := math.MaxInt
	for _, other := range objects {
		if !inReach(other) {
			continue
		}
		if distance := o.distance(other); distance < best {
			best, names = distance, []string{other.GetName()}
		} else if distance == best && !slices.Contains(names, other.GetName()) {
			names = append(names, other.GetName())
		}
	}
	return names
}
