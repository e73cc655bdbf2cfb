package overlays

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// reportSharedVMs adds an error for each pool that has a VM of another unit's. On one
// cluster, each Application would take that VM from the other.
func reportSharedVMs(units []Unit) {
	claims := map[render.Ref]string{}
	for i := range units {
		unit := &units[i]
		for _, pool := range unit.Pools {
			if slices.Contains(pool.Accepted, finding.SharedVM.Name) {
				continue
			}
			for _, vm := range machinesOf(pool, unit.Objects) {
				if other, taken := claims[vm]; taken {
					unit.Findings = append(unit.Findings, sharedVM(pool, vm, other))
					break
				}
				claims[vm] = cmp.Or(unit.Overlay, "the files outside any kustomization")
			}
		}
	}
}

func machinesOf(pool render.Pool, objects []render.Object) (machines []render.Ref) {
	owner := contract.Ref(pool.Namespace, pool.Name)
	path := "metadata.annotations." + gjson.Escape(contract.AnnotationPool)
	for _, object := range objects {
		if object.Kind == "VirtualMachine" && gjson.GetBytes(object.JSON, path).Str == owner {
			machines = append(machines, object.Ref)
		}
	}
	return machines
}

func sharedVM(pool render.Pool, vm render.Ref, other string) finding.Finding {
	const field = "spec.parameters.namespace"
	found := finding.SharedVM.At("", field,
		"VM "+contract.Ref(vm.Namespace, vm.Name)+" is also rendered by "+other,
		"give each its own namespace for VMs; if they are for different clusters, accept this finding")
	for _, setting := range pool.Settings {
		if setting.Field == field {
			found.File, found.Line, found.Object = setting.File, setting.Line, setting.Object
		}
	}
	return found
}
