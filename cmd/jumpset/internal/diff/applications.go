package diff

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
)

// application is the spec of an Application, or of those that an ApplicationSet makes.
func (o *object) application() gjson.Result {
	if o.Kind == "ApplicationSet" {
		return o.get("spec.template.spec")
	}
	return o.get("spec")
}

func (o *object) syncsPools() bool {
	plugins := o.application().Get("[source.plugin.name,sources.#.plugin.name]").Raw
	return o.Group() == "argoproj.io" && strings.Contains(plugins, `"jumpset"`)
}

// has looks at all the spec, so that a templatePatch counts too.
func (o *object) has(setting string) bool { return strings.Contains(o.get("spec").Raw, setting) }

func explainApplication(old, now *object) []note {
	const place = "[source.repoURL,source.path,source.plugin.name,sources.#.[repoURL,path],destination]"
	switch {
	case !old.syncsPools():
		return nil
	case !old.has("Force=true") && now.has("Force=true"):
		return []note{{effect: LosesData, summary: "a forced sync deletes VMs that it cannot update, with their disks"}}
	case old.application().Get(place).Raw != now.application().Get(place).Raw, !slices.Equal(old.sides(), now.sides()),
		slices.ContainsFunc(old.get(elements).Array(),
			func(element gjson.Result) bool { return !strings.Contains(now.get(elements).Raw, element.Raw) }):
		return []note{{effect: LosesCapacity, summary: "it syncs other objects, or to another place, and prunes what it no longer renders; " +
			"compare the two paths to see what that is"}}
	}
	return nil
}

const elements = "spec.generators.#.list.elements|@flatten"

// sides are the plugin's settings that choose what is rendered.
func (o *object) sides() (settings []string) {
	const path = `[source.plugin.[parameters,env],sources.#.plugin.[parameters,env]]|@flatten:{"deep":true}`
	for _, setting := range o.application().Get(path).Array() {
		name := strings.ToLower(setting.Get("name").Str)
		if name == "cluster" || name == "target" || name == "namespace" {
			settings = append(settings, name+"="+setting.Get("string").Str+setting.Get("value").Str)
		}
	}
	slices.Sort(settings)
	return settings
}

func explainRemovedApplication(old *object) note {
	cascades := strings.Contains(old.get("[metadata.finalizers,spec.template.metadata.finalizers]").Raw,
		"resources-finalizer.argocd.argoproj.io")
	if cascades || (old.Kind == "ApplicationSet" && !old.get("spec.syncPolicy.preserveResourcesOnDeletion").Bool()) {
		return note{
			effect:  LosesData,
			summary: "deleted with its pools, and with all their VMs and disks that Retain does not keep",
		}
	}
	return note{effect: Harmless, summary: "deleted; its pools stay in the clusters, and no longer follow Git"}
}

// addStranded reports the Applications whose folder has been moved from under them.
func (r *Report) addStranded(unit overlays.Unit, gone func(path string) bool) {
	for _, rendered := range unit.Objects {
		o := &object{Object: rendered}
		if rendered.Source == nil || !o.syncsPools() {
			continue
		}
		paths := o.application().Get("[source.path,sources.#.path]|@flatten").Array()
		if slices.ContainsFunc(paths, func(path gjson.Result) bool { return gone(path.Str) }) {
			r.Others = append(r.Others, Change{
				Effect: Refused, Summary: "the folder that it names has gone, so it stops syncing; correct its path",
				Objects: []Object{{o.Ref, o.Cluster}}, Overlay: unit.Overlay,
			})
		}
	}
}
