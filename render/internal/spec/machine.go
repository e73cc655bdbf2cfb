package spec

import (
	"github.com/jumpset/jumpset/render/internal/admission"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkMachine has the rules that the rendered VM would no longer show. The rest
// are KubeVirt's, in package admission.
func (p *Pool) checkMachine() {
	at := p.ParamsAt
	checkUserMetadata(at, "VirtualMachine")
	atMostOne(at.Key("instancetype"), at.Key("resources", "cpu"))
	atMostOne(at.Key("instancetype"), at.Key("resources", "memory"))
}

func checkScheduling(at tree.At, scheduling Scheduling) {
	admission.NodeSelector(at.Key("nodeSelector"), scheduling.NodeSelector)
	admission.Tolerations(at.Key("tolerations"), scheduling.Tolerations)
	admission.ContainerResources(at.Key("resources"), scheduling.Resources)
	if len(scheduling.Resources.Claims) > 0 {
		at.Key("resources", "claims").Error("a claim needs an entry in the pod's resourceClaims, which a class cannot give", "add both with a patch on the Deployment")
	}
}

func warnOfRuntime(spec tree.At) {
	if at := spec.Key("images", "runtime"); at.Given() {
		at.Warn("has no effect: KubeVirt runs the VM, so the pod has no runtime container", "remove it; parameters.image sets the guest's image")
	}
}
