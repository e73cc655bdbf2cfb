// Package manifests embeds the files that `jumpset connect` applies, `check` expects and a build adds,
// so that those are what kustomize builds.
package manifests

import (
	"bufio"
	"bytes"
	"embed"
	"errors"
	"io"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed argocd/sidecar.yaml kustomize/images/*.yaml policy/policy.yaml target/*.yaml watcher/rbac.yaml
var folder embed.FS

// The files.
const (
	Drivers           = "target/drivers.yaml"
	TargetWatcher     = "target/watcher.yaml"
	Nodes             = "target/nodes.yaml"
	ManagementWatcher = "watcher/rbac.yaml"
	Policy            = "policy/policy.yaml"
	Sidecar           = "argocd/sidecar.yaml"
	ImagesComponent   = "kustomize/images/kustomization.yaml"
	ImageFields       = "kustomize/images/fields.yaml"
)

// Text returns a file as it is.
func Text(file string) []byte {
	text, err := folder.ReadFile(file)
	utilruntime.Must(err)
	return text
}

// Objects returns new copies of the objects in some files.
func Objects(files ...string) (objects []client.Object) {
	for _, name := range files {
		text := Text(name)
		for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			object, _, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(document, nil, nil)
			utilruntime.Must(err)
			objects = append(objects, object.(client.Object))
		}
	}
	return objects
}

// Object returns the first object of a type in a file.
func Object[T client.Object](file string) T {
	objects := Objects(file)
	return objects[slices.IndexFunc(objects, func(o client.Object) bool { _, ok := o.(T); return ok })].(T)
}
