package diff

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/contract"
)

// rule gives a note when the value at any of some gjson paths has changed.
type rule struct {
	paths []string
	note  note
}

const (
	replicaConfig   = `data.replica\.json|@fromstr|`
	credentialsPath = replicaConfig + "target.credentialsSecret"
)

var machineNote = note{
	effect: AtNextPowerOn, summary: "the machine changes; a leased VM keeps going", fields: machineFields,
}

var rules = map[string][]rule{
	"VirtualMachine": {
		{
			[]string{"spec.template.spec", "spec.template.metadata.labels", "spec.instancetype", "spec.preference"},
			machineNote,
		},
		{
			[]string{
				"spec.template.spec.domain.devices.interfaces.#.macAddress",
				"spec.template.spec.volumes.#.cloudInit*.networkData",
			},
			note{
				effect:  ChangesAddresses,
				summary: "the guest's MAC or IP addresses change at its next power-on",
				fields:  networkFields,
			},
		},
		// KubeVirt makes these two changes to a running VM whatever else has changed.
		{
			[]string{"spec.template.spec.networks.#.multus.networkName"},
			note{
				effect:  ChangesAddresses,
				summary: "Multus networks change at once, which can migrate a leased VM; suspend the pool first",
				fields:  networkFields,
			},
		},
		{
			[]string{"spec.template.spec.volumes.[#(dataVolume.hotpluggable==true)#,#(persistentVolumeClaim.hotpluggable==true)#]"},
			note{
				effect:  RestartsExporters,
				summary: "hotpluggable disks are plugged and unplugged at once, in leased VMs too",
				fields:  diskFields,
			},
		},
	},
	"Secret": {{[]string{"data"}, guestSecretNote}},
	"Service": {
		{
			[]string{"spec.type", "spec.ports", "spec.loadBalancerClass", "spec.loadBalancerIP", "spec.externalIPs"},
			note{
				effect:  ChangesAddresses,
				summary: "a Service's type, ports or address change; its exporter restarts after any lease",
				fields:  serviceFields,
			},
		},
	},
	"Deployment": {{[]string{"spec.template"}, note{
		effect: RestartsExporters, summary: "exporter pods are replaced, each after any lease", fields: podFields,
	}}},
	"ConfigMap": {
		{
			[]string{replicaConfig + "[drivers,hooks,ports,exitOnLeaseEnd,caBundle]"},
			note{
				effect:  RestartsExporters,
				summary: "the exporter config changes; pods are replaced, each after any lease",
				fields:  configFields,
			},
		},
		{[]string{replicaConfig + "target.host"}, note{
			effect:  ChangesAddresses,
			summary: "exporters dial another host, each after any lease",
			fields:  serviceFields,
		}},
		{
			[]string{credentialsPath},
			note{
				effect:  LosesCapacity,
				summary: "the pool uses other credentials; unless they exist and reach the same cluster, it finds no VMs",
				fields:  fields{"spec.credentialsSecretRef"},
			},
		},
		{[]string{replicaConfig + "scaling"}, note{
			effect: Harmless, summary: "the scaling policy changes", fields: scalingFields,
		}},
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
		if !sameUserAnnotations(old, now, "spec.template.metadata.annotations") {
			notes = append(notes, machineNote)
		}
		notes = slices.Concat(notes, p.explainDisks(old, now), explainBoot(old, now))
	case "ConfigMap":
		notes = append(notes, explainQuarantine(old.quarantined(), now.quarantined())...)
	case "Exporter":
		notes = append(notes, explainLabels(old, now)...)
	case "NetworkPolicy":
		notes = append(notes, explainNetworkPolicy(old, now)...)
	case "Service":
		notes = append(notes, explainRanges(old, now, "spec.loadBalancerSourceRanges")...)
		if now.get("spec.type").Str == "LoadBalancer" && !sameUserAnnotations(old, now, "metadata.annotations") {
			notes = append(notes, note{
				effect:  ChangesAddresses,
				summary: "a load balancer's annotations change, which may give it a new address",
				fields:  serviceFields,
			})
		}
	}
	if len(notes) == 0 {
		return []note{{effect: Harmless, summary: "labels, annotations or other settings change in place"}}
	}
	return notes
}

func explainBoot(old, now *object) []note {
	switch was, is := old.bootRevision(), now.bootRevision(); {
	case was == is:
		return nil
	case was == "":
		return []note{{
			effect:  RestartsExporters,
			summary: "idle VMs are booted, a few at a time, and then take CPU and memory",
			fields:  parameters("powerOn"),
		}}
	case is == "":
		return []note{{
			effect:  RestartsExporters,
			summary: "idle VMs are halted, a few at a time, and leases get them switched off",
			fields:  parameters("powerOn"),
		}}
	}
	return []note{{
		effect:  RestartsExporters,
		summary: "idle VMs are restarted with the change, a few at a time",
		fields:  machineFields,
	}}
}

func (o *object) bootRevision() string {
	return o.annotation(contract.AnnotationBoot) + o.annotation(contract.AnnotationBootInputs)
}

func explainLabels(old, now *object) []note {
	was, is := old.get("metadata.labels").Map(), now.get("metadata.labels").Map()
	for key, value := range was {
		if is[key].Raw != value.Raw {
			return []note{{
				effect:  LosesCapacity,
				summary: "leases that select the old labels no longer find these exporters",
				fields:  labelFields,
			}}
		}
	}
	if len(is) > len(was) {
		return []note{{effect: Harmless, summary: "leases can select on more labels", fields: labelFields}}
	}
	return nil
}

func sameUserAnnotations(old, now *object, path string) bool {
	was, is := old.get(path).Map(), now.get(path).Map()
	for _, ours := range []string{contract.AnnotationPool, contract.AnnotationBoot, contract.AnnotationBootInputs} {
		delete(was, ours)
		delete(is, ours)
	}
	return maps.EqualFunc(was, is, func(a, b gjson.Result) bool { return a.Raw == b.Raw })
}

func (o *object) quarantined() bool { return o != nil && o.get(replicaConfig+"quarantined").Bool() }

func explainQuarantine(was, is bool) []note {
	switch {
	case is && !was:
		return []note{
			{
				effect:  LosesCapacity,
				summary: "replicas leave the pool, and their VMs are left as they are",
				fields:  quarantineFields,
			},
			{effect: RestartsExporters, summary: "exporters stop, each after any lease", fields: quarantineFields},
		}
	case was && !is:
		return []note{{
			effect:  Harmless,
			summary: "replicas return from quarantine, and their disk policy applies again",
			fields:  quarantineFields,
		}}
	}
	return nil
}
