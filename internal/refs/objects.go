package refs

import (
	"cmp"
	"strings"
)

// Object is one that another names. Namespace is empty if its kind has none.
type Object struct{ Kind, Namespace, Name string }

const claim = "PersistentVolumeClaim"

// kinds has the kind that a field names, by its key or by its last two keys.
var kinds = map[string]string{
	"secretName": "Secret", "secretRef": "Secret", "imagePullSecret": "Secret", "secretExtraHeaders": "Secret",
	"secretRef.name": "Secret", "networkDataSecretRef.name": "Secret", "secret.name": "Secret",
	"secretKeyRef.name": "Secret", "imagePullSecrets.name": "Secret",

	"certConfigMap": "ConfigMap", "configMap.name": "ConfigMap", "configMapRef.name": "ConfigMap",
	"configMapKeyRef.name": "ConfigMap",

	"persistentVolumeClaim.claimName": claim, "memoryDump.claimName": claim, "utilityVolumes.claimName": claim,
	"dataVolume.name": claim, "pvc.name": claim,

	"snapshot.name": "VolumeSnapshot", "sourceRef.name": "DataSource", "dataSource.name": "DataSource",
	"imageStream": "ImageStream", "multus.networkName": "NetworkAttachmentDefinition",
	"serviceAccountName": "ServiceAccount", "subdomain": "Service",
	"resourceClaimName": "ResourceClaim", "resourceClaimTemplateName": "ResourceClaimTemplate",
	"storageClassName": "StorageClass", "priorityClassName": "PriorityClass",
	"instancetype.name": "VirtualMachineClusterInstancetype", "preference.name": "VirtualMachineClusterPreference",
}

// Objects returns what an object in a namespace names.
func Objects(object []byte, namespace string) (found []Object) {
	walk(object, func(t text) {
		kind := cmp.Or(kinds[t.key], kinds[t.ownerKey+"."+t.key])
		if kind == "" || t.value == "" {
			return
		}
		o := Object{kind, namespace, t.value}
		if t.key == "name" {
			o.Kind, o.Namespace = cmp.Or(t.owner.Get("kind").Str, kind), cmp.Or(t.owner.Get("namespace").Str, namespace)
		}
		if in, name, qualified := strings.Cut(o.Name, "/"); qualified {
			o.Namespace, o.Name = in, name
		}
		if kind == "ImageStream" {
			o.Name, _, _ = strings.Cut(o.Name, ":")
		}
		if strings.HasSuffix(o.Kind, "Class") || strings.HasPrefix(o.Kind, "VirtualMachineCluster") {
			o.Namespace = ""
		}
		found = append(found, o)
	})
	return found
}

// As is how others name an object: a DataVolume, by the claim that it makes.
func As(kind, namespace, name string) Object {
	if kind == "DataVolume" {
		kind = claim
	}
	return Object{kind, namespace, name}
}
