package refs

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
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

// secretMakers has, for the kinds from which an operator makes a Secret, where its name is if not their own.
var secretMakers = map[string]string{
	"ExternalSecret": "spec.target.name", "SealedSecret": "spec.template.metadata.name",
	"Certificate": "spec.secretName", "OnePasswordItem": "metadata.name",
	"VaultStaticSecret": "spec.destination.name", "VaultDynamicSecret": "spec.destination.name",
}

// Made is As for an object that may stand for a Secret which an operator makes from it.
func Made(kind, namespace, name string, object []byte) Object {
	if path, makes := secretMakers[kind]; makes {
		return Object{"Secret", namespace, cmp.Or(gjson.GetBytes(object, path).Str, name)}
	}
	return As(kind, namespace, name)
}

// backends are where Ingresses and the routes of OpenShift, Gateway API and Traefik name Services.
const backends = `spec.[to.name,alternateBackends.#.name,defaultBackend.service.name,` +
	`rules.#.http.paths.#.backend.service.name,rules.#.backendRefs.#.name,routes.#.services.#.name]|@flatten:{"deep":true}`

// Backends returns the names of the Services that an object sends traffic to.
func Backends(kind string, object []byte) (names []string) {
	if kind == "Ingress" || strings.Contains(kind, "Route") {
		for _, name := range gjson.GetBytes(object, backends).Array() {
			names = append(names, name.Str)
		}
	}
	return names
}
