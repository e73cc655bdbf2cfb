package spec

import (
	"fmt"
	"strconv"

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
	topology := p.Params.CPU
	checkCPUUnit(resources, max(size.CPU, max(topology.Sockets, 1)*max(topology.Cores, 1)*max(topology.Threads, 1)))
	admission.MachineType(at.Key("machine", "type"), p.Params.Architecture, p.Params.Chipset)

	p.MemoryAt = resources.Key("memory")
	if request, ok := size.Requests[corev1.ResourceMemory]; ok && !p.MemoryAt.Given() {
		size.Memory, p.MemoryAt = request, resources.Key("requests", "memory")
	} else if limit, ok := size.Limits[corev1.ResourceMemory]; ok && !p.MemoryAt.Given() {
		size.Memory, p.MemoryAt = limit, resources.Key("limits", "memory")
	}
}

// mostExporterCPUs is more than any exporter keeps busy.
const mostExporterCPUs = 8

// checkCPUUnit allows a pod four times the CPUs that it can use.
func checkCPUUnit(resources tree.At, usable uint32) {
	for _, key := range []string{"requests", "limits"} {
		at := resources.Key(key, "cpu")
		if whole, err := strconv.ParseUint(at.Node().Value(), 10, 64); err == nil && whole > 4*uint64(usable) {
			at.Report(finding.TooMuchCPU, fmt.Sprintf("this is %d whole CPUs, of which it could use %d", whole, usable),
				fmt.Sprintf("write %dm for thousandths", whole))
		}
	}
}

func checkScheduling(at tree.At, scheduling Scheduling) {
	admission.NodeSelector(at.Key("nodeSelector"), scheduling.NodeSelector)
	admission.Tolerations(at.Key("tolerations"), scheduling.Tolerations)
	admission.ContainerResources(at.Key("resources"), scheduling.Resources)
	checkCPUUnit(at.Key("resources"), mostExporterCPUs)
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
