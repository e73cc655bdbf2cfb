package kube

import (
	"fmt"
	"slices"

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
	// KeyWaiting finds the leases that wait for an exporter, or are booked to.
	KeyWaiting = "waiting/"
	// KeyActive finds those that have one.
	KeyActive = "active/"
	// KeyImages finds the image DataVolumes.
	KeyImages = "images/"
	// KeyBuilders finds the VMs that bake images.
	KeyBuilders = "builders/"
	// keyAlike starts a VM's first key, which stands for its Reliance.
	keyAlike = "alike/"
)

// KeyBakes finds the builder of an image.
func KeyBakes(image string) string { return "bakes/" + image }

// KeyEvents finds the Events of a PVC.
func KeyEvents(claim string) string { return "events/" + claim }

// KeyClones finds the DataVolumes that have yet to finish cloning a PVC.
func KeyClones(claim string) string { return "clones/" + claim }

// KeyTarget finds the ConfigMaps whose VMs are in one target.
func KeyTarget(secret, namespace string) string { return "target/" + secret + "/" + namespace }

// KeyRevision finds the disks that were made from one template.
func KeyRevision(revision string) string { return "revision/" + revision }

func present(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func replicaKey(object client.Object) []string {
	return present(object.GetLabels()[contract.LabelReplica])
}

func vmKeys(object client.Object) []string {
	vm := object.(*kubevirtv1.VirtualMachine)
	keys := []string{fmt.Sprint(keyAlike, relianceOf(vm))}
	if image := vm.Annotations[contract.AnnotationBakes]; image != "" {
		keys = append(keys, KeyBuilders, KeyBakes(image))
	}
	return keys
}

func podKeys(pod client.Object) []string { return present(pod.GetLabels()[contract.LabelExporter]) }

func configMapKeys(object client.Object) []string {
	configMap := object.(*corev1.ConfigMap)
	if !IsReplicaConfig(configMap) {
		return nil
	}
	keys := []string{KeyReplicas}
	replica, err := SpecOf(configMap)
	if err != nil {
		return keys
	}
	return append(keys, KeyTarget(replica.Target.CredentialsSecret, replica.Target.Namespace))
}

func leaseKeys(object client.Object) []string {
	lease := object.(*jumpstarter.Lease)
	if lease.Waiting() || lease.Booked() {
		return []string{KeyWaiting}
	}
	if lease.Active() {
		return []string{lease.Status.ExporterRef.Name, KeyActive}
	}
	return present(lease.Status.ExporterRef.Name)
}

func eventKeys(event client.Object) []string {
	return []string{KeyEvents(event.(*corev1.Event).InvolvedObject.Name)}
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
