package patch

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// rule protects the value at a gjson path.
type rule struct {
	path, why string
	// grows lets a patch add to a list or a map, as long as it keeps what is there.
	grows bool
}

const (
	identity    = "names tie a replica's objects together"
	watcherOwns = "the watcher depends on it"
	pod         = "spec.template.spec."
	exporter    = pod + `containers.#(name=="exporter").`
)

var everyKind = []rule{
	{path: "apiVersion", why: identity}, {path: "kind", why: identity},
	{path: "metadata.name", why: identity}, {path: "metadata.namespace", why: identity},
	{path: "metadata.generateName", why: identity},
	{path: "metadata.ownerReferences", why: "Argo CD never prunes an object that has an owner"},
	{path: "status", why: "only controllers write it"},
}

var byKind = map[string][]rule{
	"VirtualMachine": {
		{path: "spec.runStrategy", why: "only Manual leaves the power to the lease holder"},
		{path: "spec.running", why: "only runStrategy Manual leaves the power to the lease holder"},
		{
			path: "spec.dataVolumeTemplates.#.metadata.name",
			why:  "a reset deletes disks by these names; add disks with parameters.disks",
		},
		{path: pod + `volumes.#(name=="root").dataVolume.name`, why: "flashing replaces the disk of this name"},
		{
			path:  pod + "domain.devices.disks.#.name",
			grows: true,
			why:   "it would detach a disk, and a merge replaces a whole list",
		},
		{
			path:  pod + "domain.devices.interfaces.#.ports|@flatten",
			grows: true,
			why:   "Services reach the VM through these",
		},
	},
	"Service": {
		{path: "spec.selector", why: "it picks the replica's own VM"},
		{path: "spec.ports.#.name", grows: true, why: "the watcher finds ports by name"},
		{path: "spec.clusterIP", why: "each Service needs its own"},
	},
	"ConfigMap": {
		{path: "data", grows: true, why: watcherOwns}, {path: "immutable", why: "later syncs would fail"},
	},
	"Secret": {
		{path: "data.@keys", grows: true, why: "the VM reads these keys"},
		{path: "immutable", why: "later syncs would fail"},
	},
	"Exporter": {
		{
			path: "spec.enabled",
			why:  "Jumpstarter ends a waiting lease when all its matches are disabled; use quarantine",
		},
		{path: "metadata.labels", grows: true, why: "leases select on these"},
	},
	"NetworkPolicy": {{path: "spec.podSelector", why: "it picks the pool's own VMs"}},
	"RoleBinding":   {{path: "roleRef", why: identity}},
	"Deployment": {
		{path: "spec.selector", why: identity}, {path: "spec.replicas", why: "the watcher sets it"},
		{path: "spec.strategy", why: "two pods must never share an identity"}, {path: "spec.paused", why: watcherOwns},
		{path: pod + "schedulingGates", grows: true, why: watcherOwns},
		{path: pod + "nodeName", why: "a pod with a scheduling gate cannot have one"},
		{path: pod + "terminationGracePeriodSeconds", why: "it lets a pod wait out its lease"},
		{path: pod + "volumes", grows: true, why: watcherOwns},
		{path: exporter + "volumeMounts", grows: true, why: watcherOwns},
		{path: exporter + "command", why: watcherOwns}, {path: exporter + "args", why: watcherOwns},
		{path: exporter + "env", grows: true, why: watcherOwns},
		{path: exporter + "readinessProbe", why: watcherOwns}, {path: exporter + "startupProbe", why: watcherOwns},
		{path: exporter + "livenessProbe", why: "a restart in place would bypass the watcher"},
	},
}

// plainPath turns a gjson path into a field that users know.
var plainPath = strings.NewReplacer(`.#(name=="`, "[", `")`, "]", ".#", "[*]", "|@flatten", "", ".@keys", "")

func checkContract(at tree.At, kind string, before, after []byte) {
	for _, r := range slices.Concat(everyKind, byKind[kind]) {
		was, is := gjson.GetBytes(before, r.path), gjson.GetBytes(after, r.path)
		switch {
		case r.grows && !contains(is, was):
			at.Report(finding.PatchContract, plainPath.Replace(r.path)+" has lost or changed an entry: "+r.why,
				"only add to it, with a JSON Patch if it is a list")
		case !r.grows && was.Raw != is.Raw:
			at.Report(finding.PatchContract, plainPath.Replace(r.path)+" may not change: "+r.why,
				"take that out of the patch")
		}
	}
	checkMetadata(at.Key("metadata"), kind, gjson.GetBytes(before, "metadata"))
	checkMetadata(at.Key("spec", "template", "metadata"), "", gjson.GetBytes(before, "spec.template.metadata"))
	for i, template := range gjson.GetBytes(before, "spec.dataVolumeTemplates").Array() {
		checkMetadata(at.Key("spec", "dataVolumeTemplates").Index(i).Key("metadata"), "", template.Get("metadata"))
	}
}

// contains reports whether a list or a map has every entry of another.
func contains(whole, part gjson.Result) bool {
	if part.IsObject() {
		entries := whole.Map()
		for key, value := range part.Map() {
			if entries[key].Raw != value.Raw {
				return false
			}
		}
		return true
	}
	items := whole.Array()
	return !slices.ContainsFunc(part.Array(), func(item gjson.Result) bool {
		return !slices.ContainsFunc(items, func(other gjson.Result) bool { return other.Raw == item.Raw })
	})
}

// checkMetadata keeps reserved labels and annotations as they were rendered.
func checkMetadata(metadata tree.At, kind string, before gjson.Result) {
	for field, kind := range map[string]string{"labels": kind, "annotations": ""} {
		at, was := metadata.Key(field), before.Get(field).Map()
		keys := slices.Collect(maps.Keys(was))
		for _, entry := range at.Node().Members() {
			keys = append(keys, entry.Key)
			shape.CheckFormat(at.To(entry), "qualifiedName", entry.Key)
			if field == "labels" && entry.Kind != tree.Null {
				shape.CheckFormat(at.To(entry), "labelValue", entry.Text)
			}
		}
		for _, key := range keys {
			if why := spec.Reserved(kind, key); why != "" && at.Node().Value(key) != was[key].Str {
				at.Key(key).Report(finding.PatchContract, why, "take that out of the patch")
			}
		}
	}
}
