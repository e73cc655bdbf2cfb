package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
)

// IsReady says whether a condition is that an instance runs and passes any probe.
func IsReady(c kubevirtv1.VirtualMachineInstanceCondition) bool {
	return c.Type == kubevirtv1.VirtualMachineInstanceReady && c.Status == corev1.ConditionTrue
}

// DiskRole is a disk's name without its VM's, such as "root".
func DiskRole(vm, disk string) string { return strings.TrimPrefix(disk, contract.DiskName(vm, "")) }

// ClonedClaim is the PVC in its own namespace that a disk is cloned from, if any.
func ClonedClaim(spec cdiv1.DataVolumeSpec, namespace string) string {
	if spec.Source == nil || spec.Source.PVC == nil || cmp.Or(spec.Source.PVC.Namespace, namespace) != namespace {
		return ""
	}
	return spec.Source.PVC.Name
}

// HasProgress says whether anything has been written to a DataVolume yet.
func HasProgress(status cdiv1.DataVolumeStatus) bool {
	return !slices.Contains([]cdiv1.DataVolumeProgress{"", "N/A", "0.0%", "0.00%"}, status.Progress)
}

// Need is an object in a VM's namespace that the VM cannot start without.
type Need struct{ Kind, Name string }

// The kinds of Need.
const (
	NeedClaim     = "PersistentVolumeClaim"
	NeedSecret    = "Secret"
	NeedConfigMap = "ConfigMap"
)

// Needs returns all that a VM's volumes and SSH keys name.
func Needs(vm *kubevirtv1.VirtualMachine) (needs []Need) {
	if vm.Spec.Template == nil {
		return nil
	}
	for _, volume := range vm.Spec.Template.Spec.Volumes {
		needs = append(needs, volumeNeeds(volume)...)
	}
	for _, access := range vm.Spec.Template.Spec.AccessCredentials {
		if key := access.SSHPublicKey; key != nil && key.Source.Secret != nil {
			needs = append(needs, Need{NeedSecret, key.Source.Secret.SecretName})
		}
		if password := access.UserPassword; password != nil && password.Source.Secret != nil {
			needs = append(needs, Need{NeedSecret, password.Source.Secret.SecretName})
		}
	}
	return needs
}

// WritesToOthers says whether a VM can write to a PVC that is none of its own disks.
func WritesToOthers(vm *kubevirtv1.VirtualMachine) bool {
	template := vm.Spec.Template
	return template != nil && slices.ContainsFunc(template.Spec.Volumes, func(v kubevirtv1.Volume) bool {
		own := func(t kubevirtv1.DataVolumeTemplateSpec) bool { return t.Name == v.DataVolume.Name }
		return v.PersistentVolumeClaim != nil && !v.PersistentVolumeClaim.ReadOnly ||
			v.DataVolume != nil && !slices.ContainsFunc(vm.Spec.DataVolumeTemplates, own)
	})
}

func volumeNeeds(v kubevirtv1.Volume) []Need {
	switch {
	case v.DataVolume != nil:
		return []Need{{NeedClaim, v.DataVolume.Name}}
	case v.PersistentVolumeClaim != nil:
		return []Need{{NeedClaim, v.PersistentVolumeClaim.ClaimName}}
	case v.Ephemeral != nil && v.Ephemeral.PersistentVolumeClaim != nil:
		return []Need{{NeedClaim, v.Ephemeral.PersistentVolumeClaim.ClaimName}}
	case v.Secret != nil && !ptr.Deref(v.Secret.Optional, false):
		return []Need{{NeedSecret, v.Secret.SecretName}}
	case v.ConfigMap != nil && !ptr.Deref(v.ConfigMap.Optional, false):
		return []Need{{NeedConfigMap, v.ConfigMap.Name}}
	case v.CloudInitNoCloud != nil:
		return named(NeedSecret, v.CloudInitNoCloud.UserDataSecretRef, v.CloudInitNoCloud.NetworkDataSecretRef)
	case v.CloudInitConfigDrive != nil:
		return named(NeedSecret, v.CloudInitConfigDrive.UserDataSecretRef, v.CloudInitConfigDrive.NetworkDataSecretRef)
	case v.Sysprep != nil:
		return append(named(NeedSecret, v.Sysprep.Secret), named(NeedConfigMap, v.Sysprep.ConfigMap)...)
	}
	return nil
}

func named(kind string, references ...*corev1.LocalObjectReference) (needs []Need) {
	for _, reference := range references {
		if reference != nil {
			needs = append(needs, Need{kind, reference.Name})
		}
	}
	return needs
}
