package diff

import "cmp"

const domainPath = "spec.template.spec.domain."

// explainRefusal is for a change that is valid in a new object, and that the
// cluster does not let an existing one make. The Application's sync then fails.
func explainRefusal(old, now *object) []note {
	changed := func(path string) bool { return old.get(path).Raw != now.get(path).Raw }
	switch now.Kind {
	case "DataVolume":
		if changed("spec") {
			return []note{{effect: Refused, summary: "a DataVolume's spec cannot change; give it a new name"}}
		}
	case "Service":
		if now.get("spec.type").Str == "LoadBalancer" && !changed("spec.type") && changed("spec.loadBalancerClass") {
			return []note{{
				effect:  Refused,
				summary: "a load balancer cannot change its class; make it a NodePort in one commit, and give it the class in the next",
			}}
		}
	case "VirtualMachine":
		// KubeVirt stores the architecture's machine type in a VM that names none.
		if old.architecture() != now.architecture() && !now.get(domainPath+"machine.type").Exists() &&
			!old.get(domainPath+"machine.type").Exists() {
			return []note{{
				effect: Refused, fields: parameters("architecture"),
				summary: "KubeVirt keeps each VM's machine type, which does not suit another architecture; set machine.type too, or rename the set",
			}}
		}
		if old.get("spec.instancetype").Exists() && now.get("spec.instancetype").Exists() && changed("spec") {
			return []note{{
				effect: AtNextPowerOn, fields: machineFields,
				summary: "KubeVirt refuses this where its instancetype.referencePolicy is expand, which is not the default",
			}}
		}
	}
	return nil
}

// architecture takes the cluster's, for a VM that names none, to be the commonest.
func (o *object) architecture() string {
	return cmp.Or(o.get("spec.template.spec.architecture").Str, "amd64")
}
