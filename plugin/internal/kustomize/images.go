package kustomize

import (
	"fmt"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/jumpset/jumpset/manifests"

	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/refs"
)

func (l *layer) images() []types.Image {
	return slices.Concat(l.Images, l.ImageTags) //nolint:staticcheck // kustomize still reads imageTags.
}

// reachImages gives a layer that has images what the component of that name adds. It returns the file that that needs.
func (l *layer) reachImages() (path string, text []byte) {
	var component types.Kustomization
	utilruntime.Must(component.Unmarshal(manifests.Text(manifests.ImagesComponent)))
	const name = "jumpset-image-fields.yaml"
	l.Configurations, l.Patches = append(l.Configurations, name), append(l.Patches, component.Patches...)
	return l.dir.Join(name), manifests.Text(manifests.ImageFields)
}

// ignoredImages judges each image by the last entry that names it, which would
// have had the last word.
func (p *builtPool) ignoredImages() (findings finding.List) {
	if !slices.ContainsFunc(p.layers, func(l *layer) bool { return len(l.images()) > 0 }) {
		return nil
	}
	var objects [][]byte
	for _, object := range p.objects {
		objects = append(objects, object.JSON)
	}
	for _, download := range refs.Downloads(objects...) {
		var last finding.List
		for _, l := range p.layers {
			for _, entry := range l.images() {
				image := download.Reference
				if renamed(image, types.Image{Name: entry.Name, NewName: "other"}) == image {
					continue
				}
				last = nil
				if renamed(image, entry) != image &&
					(entry.TagSuffix == "" || !strings.HasSuffix(image, entry.TagSuffix)) {
					last = finding.List{l.finding(finding.ImagesIgnored, "images", entry.Name,
						fmt.Sprintf("this does not reach %s in set %s", image, p.name),
						"change it where it is written: kustomize cannot reach a patch, an annotation, registry.url, or storage.disks beside root")}
				}
			}
		}
		findings = append(findings, last...)
	}
	return findings
}

// renamed is what kustomize makes of an image.
func renamed(image string, entry types.Image) string {
	node := yaml.NewMapRNode(&map[string]string{"image": image})
	// It fails only for a field that is no text.
	_, _ = imagetag.Filter{ImageTag: entry, FsSlice: types.FsSlice{{Path: "image"}}}.Filter([]*yaml.RNode{node})
	return yaml.GetValue(node.Field("image").Value)
}
