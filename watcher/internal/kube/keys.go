package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// KeyIndex is the one index of every cache. An object has a value in it for each of its keys.
const KeyIndex = "keys"

// Keys that are no replica's name. Each has a slash, which no name can.
const (
	// KeyReplicas finds the ConfigMaps of all replicas.
	KeyReplicas = "replicas/"
	// KeyWaiting finds the leases that wait for an exporter.
	KeyWaiting = "waiting/"
	// KeyActive finds those that have one.
	KeyActive = "active/"
	// KeyImages finds the image DataVolumes.
	KeyImages = "images/"
)

// KeyUses finds the ConfigMaps and Exporters that name a Secret or a ConfigMap, the
// VMs that mount anything, and the Events of a PVC.
func KeyUses(name string) string { return "uses/" + name }

// KeyClones finds the VMs whose templates clone a PVC, and the DataVolumes that have yet to finish that.
func KeyClones(claim string) string { return "clones/" + claim }

// KeyVM finds the ConfigMaps that point at a VM.
func KeyVM(name string) string { return "vm/" + name }

// KeyTarget finds the ConfigMaps whose VMs are in one target.
func KeyTarget(secret, namespace string) string { return "target/" + secret + "/" + namespace }

// KeyRevision finds the disks that were made from one template.
func KeyRevision(revision string) string { return "revision/" + revision }

// IsReplica says whether a key is a replica's name.
func IsReplica(key string) bool { return !strings.Contains(key, "/") }

func present(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func nameKey(object client.Object) []string { return []string{object.GetName()} }

func replicaKey(object client.Object) []string {
	return present(object.GetLabels()[contract.LabelReplica])
}

func podKeys(pod client.Object) []string { return present(pod.GetLabels()[contract.LabelExporter]) }

func configMapKeys(object client.Object) []string {
	configMap := object.(*corev1.ConfigMap)
	if !IsReplicaConfig(configMap) {
		return nil
	}
	keys := []string{configMap.Name, KeyReplicas}
	replica, err := SpecOf(configMap)
	if err != nil {
		return keys
	}
	target := replica.Target
	return append(keys, KeyUses(replica.CA().Name), KeyUses(replica.Pool), KeyUses(target.CredentialsSecret),
		KeyVM(target.VirtualMachine), KeyTarget(target.CredentialsSecret, target.Namespace))
}

func exporterKeys(object client.Object) []string {
	keys := replicaKey(object)
	if credential := object.(*jumpstarter.Exporter).Status.Credential; credential != nil && len(keys) > 0 {
		keys = append(keys, KeyUses(credential.Name))
	}
	return keys
}

func leaseKeys(object client.Object) []string {
	lease := object.(*jumpstarter.Lease)
	if lease.Waiting() {
		return []string{KeyWaiting}
	}
	if lease.Active() {
		return []string{lease.Status.ExporterRef.Name, KeyActive}
	}
	return present(lease.Status.ExporterRef.Name)
}

func vmKeys(object client.Object) []string {
	vm := object.(*kubevirtv1.VirtualMachine)
	// The flash driver makes the root disk with no label and no owner.
	keys := []string{vm.Name, KeyUses(contract.DiskName(vm.Name, contract.RootDisk))}
	for _, need := range Needs(vm) {
		keys = append(keys, KeyUses(need.Name))
	}
	for _, template := range vm.Spec.DataVolumeTemplates {
		if source := template.Spec.Source; source != nil && source.PVC != nil {
			keys = append(keys, KeyClones(source.PVC.Name))
		}
	}
	return keys
}

func eventKeys(event client.Object) []string {
	return []string{KeyUses(event.(*corev1.Event).InvolvedObject.Name)}
}

// diskKeys finds a disk by its labels and its owner.
func diskKeys(disk client.Object) []string {
	keys := present(disk.GetLabels()[contract.LabelReplica], disk.GetLabels()[labelPersistentState])
	owner := metav1.GetControllerOfNoCopy(disk)
	if owner != nil && owner.Kind == kubevirtv1.VirtualMachineGroupVersionKind.Kind {
		keys = append(keys, owner.Name)
	}
	if disk.GetLabels()[contract.LabelImage] != "" {
		keys = append(keys, KeyImages)
	}
	if revision := disk.GetAnnotations()[contract.AnnotationDiskRevision]; revision != "" {
		keys = append(keys, KeyRevision(revision))
	}
	if volume, ok := disk.(*cdiv1.DataVolume); ok && volume.Status.Phase != cdiv1.Succeeded {
		keys = append(keys, KeyClones(ClonedClaim(volume.Spec, volume.Namespace)))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
