package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// Contents has what the input's Secrets and ConfigMaps hold, by kind and name.
type Contents map[refs.Object]string

// stamp gives a VM the hashes by which KubeVirt and the watcher see that it has changed.
func (b *Builder) stamp(built spec.Built, secrets []spec.Built) {
	vm := built.Object.(*kubevirtv1.VirtualMachine)
	machine := gjson.GetBytes(built.JSON(), "spec.[template,instancetype,preference]").Raw
	if b.pool.Params.PowerOn {
		revisions := map[string]string{
			contract.AnnotationBoot:       b.bootRevision(machine, secrets),
			contract.AnnotationBootInputs: b.bootInputs(machine),
		}
		instance := &vm.Spec.Template.ObjectMeta
		vm.Annotations = spec.Union(vm.Annotations, revisions)
		instance.Annotations = spec.Union(instance.Annotations, revisions)
		vm.Annotations[contract.AnnotationBootTimeout] = b.pool.Params.BootTimeout.Duration.String()
	}
	// KubeVirt gives a running VM more memory, more sockets or another node by migrating it, unless
	// something changes too that needs a restart. The chassis is such a thing.
	domain := &vm.Spec.Template.Spec.Domain
	chassis := ptr.Deref(domain.Chassis, kubevirtv1.Chassis{})
	revision := contract.Hash([]byte(gjson.Get(machine, "[0.spec,1,2]").Raw))
	chassis.Version = strings.TrimSpace(chassis.Version + " " + revision)
	domain.Chassis = &chassis
}

func (b *Builder) bootRevision(machine string, secrets []spec.Built) string {
	// Guests run with revisions in which the default is spelled so. Another hash would reset them all.
	if !b.pool.ParamsAt.Key("evictionStrategy").Given() {
		machine = strings.Replace(machine, `"evictionStrategy":"None"`, `"evictionStrategy":"LiveMigrateIfPossible"`, 1)
	}
	for _, secret := range secrets {
		machine += gjson.GetBytes(secret.JSON(), "data").Raw
	}
	return contract.Hash([]byte(machine))
}

func (b *Builder) bootInputs(machine string) string {
	return contract.Hash(fmt.Append(nil, b.pool.Closed(), b.contentsNamedIn(gjson.Get(machine, "0").Raw)))
}

func (b *Builder) contentsNamedIn(object string) (contents []string) {
	for _, named := range refs.Objects([]byte(object), "") {
		if content := b.contents[named]; content != "" {
			contents = append(contents, content)
		}
	}
	slices.Sort(contents)
	return contents
}
