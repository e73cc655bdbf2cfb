package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxLabel is the length of a DNS label, and so of a Service name.
	maxLabel = 63
	// maxStem leaves room for the highest replica suffix.
	maxStem = maxLabel - len("-9999")
	hashLen = 8
)

// Stem is the start of the names of a set's objects: the set's own name where
// that is a short DNS-1035 label, and otherwise one with a hash of it.
func Stem(set string) string {
	label := strings.ReplaceAll(set, ".", "-")
	if label == "" || label[0] < 'a' {
		label = "set-" + label
	}
	if label == set && len(set) <= maxStem {
		return set
	}
	return shorten(label, set, maxStem)
}

// ReplicaName names a replica's Exporter, ConfigMap, Deployment and VM.
func ReplicaName(set string, index int) string {
	return Stem(set) + "-" + strconv.Itoa(index)
}

// ServiceName names the Service for one port of a replica.
func ServiceName(replica, port string) string {
	room := maxLabel - len("-") - len(port)
	if len(replica) > room {
		replica = shorten(replica, replica, room)
	}
	return replica + "-" + port
}

// RootDisk is the name of the boot volume in every VM.
const RootDisk = "root"

// DiskName names a replica's DataVolume.
func DiskName(replica, disk string) string { return replica + "-" + disk }

// ImageName names the DataVolume that a set imports an image into.
func ImageName(set, revision string) string { return Stem(set) + "-image-" + revision }

// NetworkPolicyName names what closes a set's guests.
func NetworkPolicyName(set string) string { return "jumpset-guests." + Stem(set) }

// KeySecretName names the Secret with the public key of a replica's lease.
func KeySecretName(replica string) string { return replica + "-lease-key" }

// ConfigSecretName names the Secret that the watcher writes for a replica.
func ConfigSecretName(replica string) string { return "exporter-config-" + replica }

// Ref is the value of AnnotationPool or AnnotationOwner for an object.
func Ref(namespace, name string) string { return namespace + "/" + name }

// SetOf names the set that an object was rendered for, if that is in a management namespace.
func SetOf(object metav1.Object, namespace string) (set string, ok bool) {
	return strings.CutPrefix(object.GetAnnotations()[AnnotationPool], Ref(namespace, ""))
}

// IsOfNamespace says that an object was rendered for a set of a management namespace.
func IsOfNamespace(object metav1.Object, namespace string) bool {
	_, ok := SetOf(object, namespace)
	return ok
}

// Hash is the short digest used in names and revisions.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:hashLen/2])
}

// shorten fits label into limit characters, ending in a hash of identity.
func shorten(label, identity string, limit int) string {
	label = label[:min(len(label), limit-hashLen-len("-"))]
	return strings.TrimRight(label, "-") + "-" + Hash([]byte(identity))
}
