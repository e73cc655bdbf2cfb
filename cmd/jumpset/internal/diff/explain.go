package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/render/contract"
)

func (p *pair) explainAdded(o *object) note {
	switch {
	case p.old == nil:
		return note{effect: Harmless, summary: "the pool is new", fields: nameFields}
	case o.Kind == "DataVolume":
		return note{effect: Harmless, summary: "a new image is imported", fields: slices.Concat(diskFields, nameFields)}
	case o.replica != "" && lacks(p.old, o.replica):
		return addedNote
	case p.moved(o):
		return note{effect: Harmless, summary: "objects are created under their new names", fields: nameFields}
	case o.Kind == "Service":
		return note{effect: ChangesAddresses, summary: "a Service is added", fields: serviceFields}
	case o.Kind == "Secret":
		return guestSecretNote
	default:
		return note{effect: Harmless, summary: "a clone grant is added", fields: diskFields}
	}
}

func (p *pair) explainRemoved(o *object) note {
	surplus := p.now == nil || (o.replica != "" && lacks(p.now, o.replica))
	why := nameFields
	if surplus && p.now != nil {
		why = countFields
	}
	if o.Kind == "VirtualMachine" {
		if n, special := p.explainRemovedVM(o, why); special {
			return n
		}
	}
	switch {
	case o.kept():
		return note{effect: Harmless, summary: "Retain keeps images, Secrets and grants that have left Git; delete them when no VM needs them", fields: slices.Concat(why, diskFields)}
	case o.Kind == "DataVolume":
		return note{effect: Harmless, summary: "an image is removed once no clone needs it", fields: slices.Concat(diskFields, nameFields)}
	case surplus:
		return note{effect: Harmless, summary: replicasRemoved, fields: why}
	case o.Kind == "Service":
		return note{effect: ChangesAddresses, summary: "a Service is removed, and its address released", fields: slices.Concat(serviceFields, nameFields)}
	case o.Kind == "Deployment" || o.Kind == "Exporter" || o.Kind == "ConfigMap":
		return note{effect: RestartsExporters, summary: "exporters are replaced by ones with new names and tokens, each after any lease", fields: why}
	case p.moved(o):
		return note{effect: Harmless, summary: "objects are removed under their old names", fields: why}
	case o.Kind == "Secret":
		return guestSecretNote
	default:
		return note{effect: Harmless, summary: "a clone grant is removed", fields: diskFields}
	}
}

var addedNote = note{effect: Harmless, summary: "replicas are added", fields: countFields}

const replicasRemoved = "replicas are removed, each after any lease"

// listsReplicas reports whether it is the pool's own ConfigMap.
func (o *object) listsReplicas() bool { return o.Kind == "ConfigMap" && o.replica == "" }

func (p *pair) explainCount() note {
	if p.now.VMs > p.old.VMs {
		return addedNote
	}
	return note{effect: Harmless, summary: replicasRemoved, fields: countFields}
}

// moved reports whether the pool's change of name or namespace reaches an object.
func (p *pair) moved(o *object) bool {
	if o.On(render.Management) {
		return p.renamed()
	}
	return p.old.Name != p.now.Name || p.old.TargetNamespace != p.now.TargetNamespace
}

// kept reports whether Argo CD leaves the object when it has left Git. It reads
// the live object, so only the old side counts.
func (o *object) kept() bool {
	for option := range strings.SplitSeq(o.annotation(contract.AnnotationSyncOptions), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(option), "Prune="); ok {
			return value == "false"
		}
	}
	return false
}

var guestSecretNote = note{effect: AtNextPowerOn, summary: "cloud-init data or SSH keys change; a disk that has booted before may not run them again", fields: guestFields}

// rule gives a note when the value at any of some gjson paths has changed.
type rule struct {
	paths []string
	note  note
}

const replicaConfig = `data.replica\.json|@fromstr|`

var rules = map[string][]rule{
	"VirtualMachine": {
		{
			[]string{"spec.template", "spec.instancetype", "spec.preference"},
			note{effect: AtNextPowerOn, summary: "the machine changes; a running VM keeps going", fields: machineFields},
		},
		{
			[]string{"spec.template.spec.domain.devices.interfaces.#.macAddress", "spec.template.spec.volumes.#.cloudInitNoCloud.networkData"},
			note{effect: ChangesAddresses, summary: "the guest's MAC or IP addresses change at its next power-on", fields: networkFields},
		},
	},
	"Secret": {{[]string{"data"}, guestSecretNote}},
	"Service": {
		{
			[]string{"spec.type", "spec.ports", "spec.loadBalancerClass", "spec.loadBalancerIP", "spec.externalIPs"},
			note{effect: ChangesAddresses, summary: "a Service's type, ports or address change; its exporter restarts after any lease", fields: serviceFields},
		},
		{[]string{"spec.loadBalancerSourceRanges"}, note{effect: Harmless, summary: "other clients may reach the load balancers", fields: serviceFields}},
	},
	"Deployment": {{[]string{"spec.template"}, note{effect: RestartsExporters, summary: "exporter pods are replaced, each after any lease", fields: podFields}}},
	"Exporter":   {{[]string{"metadata.labels"}, note{effect: Harmless, summary: "the labels that leases select on change", fields: podFields}}},
	"ConfigMap": {
		{
			[]string{replicaConfig + "[drivers,ports,exitOnLeaseEnd,caBundle]"},
			note{effect: RestartsExporters, summary: "the exporter config changes; pods are replaced, each after any lease", fields: configFields},
		},
		{[]string{replicaConfig + "target.host"}, note{effect: ChangesAddresses, summary: "exporters dial another host, each after any lease", fields: serviceFields}},
		{[]string{replicaConfig + "scaling"}, note{effect: Harmless, summary: "the scaling policy changes", fields: scalingFields}},
	},
}

func (p *pair) explainChanged(old, now *object) []note {
	notes := explainRefusal(old, now)
	for _, r := range rules[now.Kind] {
		if slices.ContainsFunc(r.paths, func(path string) bool { return old.get(path).Raw != now.get(path).Raw }) {
			notes = append(notes, r.note)
		}
	}
	switch now.Kind {
	case "VirtualMachine":
		notes = append(notes, p.explainDisks(old, now)...)
	case "ConfigMap":
		notes = append(notes, explainQuarantine(old.quarantined(), now.quarantined())...)
	case "Service":
		if now.get("spec.type").Str == "LoadBalancer" && !sameUserAnnotations(old, now) {
			notes = append(notes, note{effect: ChangesAddresses, summary: "a load balancer's annotations change, which may give it a new address", fields: serviceFields})
		}
	}
	if len(notes) == 0 {
		return []note{{effect: Harmless, summary: "labels, annotations or other settings change in place"}}
	}
	return notes
}

func sameUserAnnotations(old, now *object) bool {
	was, is := old.get("metadata.annotations").Map(), now.get("metadata.annotations").Map()
	delete(was, contract.AnnotationPool)
	delete(is, contract.AnnotationPool)
	return maps.EqualFunc(was, is, func(a, b gjson.Result) bool { return a.Raw == b.Raw })
}

func (o *object) quarantined() bool { return o != nil && o.get(replicaConfig+"quarantined").Bool() }

func explainQuarantine(was, is bool) []note {
	switch {
	case is && !was:
		return []note{{effect: RestartsExporters, summary: "replicas go offline after any lease, and their VMs are left as they are", fields: quarantineFields}}
	case was && !is:
		return []note{{effect: Harmless, summary: "replicas return from quarantine, and their disk policy applies again", fields: quarantineFields}}
	}
	return nil
}

// holdsData are the kinds whose removal deletes a disk, or may.
var holdsData = []string{"DataVolume", "Namespace", "PersistentVolume", "PersistentVolumeClaim", "VolumeSnapshot", "VirtualMachineSnapshot"}

// explainOther is for an object that passes through, of which little is known.
func explainOther(old, now *object) note {
	switch {
	case old == nil:
		return note{effect: Harmless, summary: "added"}
	case now == nil && old.kept():
		return note{effect: Harmless, summary: "left in the cluster, since it has Prune=false"}
	case now == nil && old.Kind == "Namespace":
		return note{effect: LosesData, summary: "deleted, with every VM and disk in it"}
	case now == nil && slices.Contains(holdsData, old.Kind):
		return note{effect: LosesData, summary: "deleted with its data", disks: []string{contract.Ref(old.Namespace, old.Name)}}
	case now == nil && old.Kind == "VirtualMachine" && len(disksOf(old)) > 0:
		return note{effect: LosesData, summary: "deleted with its data", disks: slices.Sorted(maps.Keys(disksOf(old)))}
	case now == nil:
		return note{effect: Harmless, summary: "removed; jumpset cannot tell what depends on it"}
	case len(explainRefusal(old, now)) > 0:
		return explainRefusal(old, now)[0]
	case now.Kind == "VirtualMachine":
		return note{effect: AtNextPowerOn, summary: "changed"}
	default:
		return note{effect: Harmless, summary: "changed; jumpset cannot tell what that means"}
	}
}
