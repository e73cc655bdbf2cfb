package hold

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

func TestWhichImagesAreHeld(t *testing.T) {
	old := image{name: "old", imported: true, ImageUse: contract.ImageUse{Serves: []string{"root"}}}
	for name, c := range map[string]struct {
		images []image
		uses   []kube.Use
		held   []string
	}{
		"in use": {
			[]image{{name: "old", imported: true}}, []kube.Use{{Disk: "root", Image: "old"}}, []string{"old"},
		},
		"its successor is not synced": {[]image{old}, []kube.Use{{Disk: "root", Image: "new"}}, []string{"old"}},
		"its successor is importing": {
			[]image{old, {name: "new", cloning: true}}, []kube.Use{{Disk: "root", Image: "new"}}, []string{"old"},
		},
		"its successor has imported": {
			[]image{old, {name: "new", imported: true}}, []kube.Use{{Disk: "root", Image: "new"}}, []string{"new"},
		},
		"a clone still needs it":       {[]image{{name: "old", imported: true, cloning: true}}, nil, []string{"old"}},
		"another disk's image is late": {[]image{old}, []kube.Use{{Disk: "data", Image: "new"}}, nil},
		"the pool has gone":            {[]image{old}, nil, nil},
	} {
		var held []string
		for _, image := range withServes(c.images, c.uses) {
			if image.needed() {
				held = append(held, image.name)
			}
		}
		assert.Equal(t, c.held, held, name)
	}
}
