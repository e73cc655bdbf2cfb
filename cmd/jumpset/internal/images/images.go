// Package images lists what rendered objects pull and download, for mirroring.
// It looks at the output, so that patches and plain manifests count too.
package images

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/render"
)

// Item is one image or download.
type Item struct {
	// Type is "image" for a registry reference, and "url" for a download.
	Type      string `json:"type"`
	Reference string `json:"reference"`
}

var (
	podPaths = []string{"containers.#.image", "initContainers.#.image", "volumes.#.containerDisk.image", "domain.firmware.kernelBoot.container.image"}
	podSpecs = []string{"spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"}
	// Every CDI source that is fetched from outside has a url.
	sourceURLs = []string{"spec.source.@values.#.url", "spec.dataVolumeTemplates.#.spec.source.@values.#.url|@flatten"}
)

// List returns each item once, images first.
func List(objects []render.Object) []Item {
	found := map[Item]bool{}
	for _, object := range objects {
		for _, spec := range podSpecs {
			pod := gjson.GetBytes(object.JSON, spec)
			for _, path := range podPaths {
				for _, image := range pod.Get(path).Array() {
					found[Item{"image", image.Str}] = true
				}
			}
		}
		for _, path := range sourceURLs {
			for _, source := range gjson.GetBytes(object.JSON, path).Array() {
				found[download(source.Str)] = true
			}
		}
	}
	maps.DeleteFunc(found, func(item Item, _ bool) bool { return item.Reference == "" })
	return slices.SortedFunc(maps.Keys(found), func(a, b Item) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.Reference, b.Reference))
	})
}

func download(source string) Item {
	if image, ok := strings.CutPrefix(source, "docker://"); ok {
		return Item{"image", image}
	}
	return Item{"url", withoutSecrets(source)}
}

var secretParameters = []string{"sig", "token", "key", "secret", "password", "credential", "auth"}

// withoutSecrets drops the user and password of a URL, and hides the values that
// sign one.
func withoutSecrets(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return ""
	}
	u.User = nil
	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		key, _, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc(secretParameters, func(word string) bool { return strings.Contains(strings.ToLower(key), word) }) {
			pairs[i] = key + "=REDACTED"
		}
	}
	u.RawQuery = strings.Join(pairs, "&")
	return u.String()
}
