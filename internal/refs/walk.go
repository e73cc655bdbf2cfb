// Package refs finds what a Kubernetes object names: other objects, and images.
// It reads JSON, so that patches and plain manifests count too, and goes by the
// names of fields, which KubeVirt, CDI and pods share. It knows nothing of pools.
package refs

import (
	"slices"

	"github.com/tidwall/gjson"
)

// text is a string in an object.
type text struct {
	value string
	// key is that of the string or its list. owner is the map that has it, and
	// ownerKey that map's own key.
	key, ownerKey string
	owner         gjson.Result
}

// hookSidecars is an annotation in which KubeVirt takes containers, as JSON.
const hookSidecars = "hooks.kubevirt.io/hookSidecars"

// freeForm are the fields whose keys mean nothing to a cluster.
var freeForm = []string{"data", "stringData", "binaryData", "labels", "matchLabels", "nodeSelector", "selector"}

// walk visits the strings of an object, less those that are only data.
func walk(object []byte, visit func(text)) {
	var descend func(value gjson.Result, at text)
	descend = func(value gjson.Result, at text) {
		switch {
		case value.Type == gjson.String:
			at.value = value.Str
			visit(at)
		case at.key == "annotations":
			descend(gjson.Parse(value.Get(gjson.Escape(hookSidecars)).Str), text{key: hookSidecars})
		case slices.Contains(freeForm, at.key):
		case value.Type == gjson.JSON:
			value.ForEach(func(key, child gjson.Result) bool {
				if value.IsArray() {
					descend(child, at)
				} else {
					descend(child, text{key: key.Str, ownerKey: at.key, owner: value})
				}
				return true
			})
		}
	}
	descend(gjson.ParseBytes(object), text{})
}
