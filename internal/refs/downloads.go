package refs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/safe"
)

// Download is an image that is pulled, or a file that is fetched.
type Download struct {
	// Type is "image" for a registry reference, and "url" for a file.
	Type string `json:"type"`
	// Reference has no credentials in it.
	Reference string `json:"reference"`
}

// urlSources are the sources of a DataVolume that are fetched from outside.
var urlSources = []string{"http", "s3", "gcs", "registry", "imageio", "vddk"}

// Downloads returns each download of some objects once, images first.
func Downloads(objects ...[]byte) []Download {
	found := map[Download]bool{}
	for _, object := range objects {
		walk(object, func(t text) {
			fetched := t.key == "url" && slices.Contains(urlSources, t.ownerKey)
			if !fetched && t.key != "image" && t.key != "initImageURL" &&
				(t.key != "reference" || t.ownerKey != "image") {
				return
			}
			switch image, pulled := strings.CutPrefix(safe.Redact(t.value), "docker://"); {
			case image == "":
			case pulled || !strings.Contains(image, "://"):
				found[Download{"image", image}] = true
			default:
				found[Download{"url", image}] = true
			}
		})
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Download) int {
		return cmp.Or(strings.Compare(a.Type, b.Type), strings.Compare(a.Reference, b.Reference))
	})
}
