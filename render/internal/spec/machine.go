package spec

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// resolveMachine has the rules that the rendered VM would no longer show. The rest
// are KubeVirt's, in package admission.
func (p *Pool) resolveMachine() {
	at := p.ParamsAt
	checkUserMetadata(at, "VirtualMachine")
	instancetype, resources := at.Key("instancetype"), at.Key("resources")
	for _, name := range []string{"cpu", "memory"} {
		for _, size := range []tree.At{resources, resources.Key("requests"), resources.Key("limits")} {
			if !atMostOne(instancetype, size.Key(name)) {
				p.Params.Instancetype = nil // or KubeVirt's rule would report it again
			}
		}
	}
	for _, part := range []string{"sockets", "cores", "threads"} {
		_ = atMostOne(instancetype, at.Key("cpu", part)) && atMostOne(resources.Key("cpu"), at.Key("cpu", part))
	}
	size := &p.Params.Resources
	admission.ContainerResources(resources, corev1.ResourceRequirements{Requests: size.Requests, Limits: size.Limits})
	admission.MachineType(at.Key("machine", "type"), p.Params.Architecture, p.Params.Chipset)

	p.MemoryAt = resources.Key("memory")
	if request, ok := size.Requests[corev1.ResourceMemory]; ok && !p.MemoryAt.Given() {
		size.Memory, p.MemoryAt = request, resources.Key("requests", "memory")
	} else if limit, ok := size.Limits[corev1.ResourceMemory]; ok && !p.MemoryAt.Given() {
		size.Memory, p.MemoryAt = limit, resources.Key("limits", "memory")
	}
}

func checkScheduling(at tree.At, scheduling Scheduling) {
	admission.NodeSelector(at.Key("nodeSelector"), scheduling.NodeSelector)
	admission.Tolerations(at.Key("tolerations"), scheduling.Tolerations)
	admission.ContainerResources(at.Key("resources"), scheduling.Resources)
	if len(scheduling.Resources.Claims) > 0 {
		at.Key("resources", "claims").Report(finding.Pod,
			"a claim needs an entry in the pod's resourceClaims, which a class cannot give",
			"add both with a patch on the Deployment")
	}
}

func warnOfRuntime(spec tree.At) {
	if at := spec.Key("images", "runtime"); at.Given() {
		at.Report(finding.NoEffect, "has no effect: KubeVirt runs the VM, so the pod has no runtime container",
			"remove it; parameters.image sets the guest's image")
	}
}
