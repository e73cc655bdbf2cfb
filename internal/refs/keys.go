package refs

import "github.com/tidwall/gjson"

// Reading is a Secret or a ConfigMap from which KubeVirt or CDI reads a certain key.
type Reading struct {
	Object
	// Reader says who does, and Keys are the names that it tries.
	Reader string
	Keys   []string
	// AnyCase says that their letter case does not matter.
	AnyCase bool
}

var (
	pullKeys   = []string{".dockerconfigjson", ".dockercfg"}
	answerKeys = []string{"autounattend.xml", "unattend.xml"}
	// UserDataKeys are those that hold cloud-init's user data.
	UserDataKeys = []string{"userdata", "userData"}
)

// Readings returns what is read for an object in a namespace.
func Readings(object []byte, namespace string) (found []Reading) {
	add := func(reader, kind string, name gjson.Result, keys ...string) {
		if name.Str != "" {
			found = append(found, Reading{Object{kind, namespace, name.Str}, reader, keys, keys[0] == answerKeys[0]})
		}
	}
	for _, volume := range gjson.GetBytes(object, "spec.template.spec.volumes").Array() {
		add("KubeVirt", "Secret", volume.Get("cloudInit*.secretRef.name"), UserDataKeys...)
		add("KubeVirt", "Secret", volume.Get("cloudInit*.networkDataSecretRef.name"), "networkdata", "networkData")
		add("KubeVirt", "Secret", volume.Get("sysprep.secret.name"), answerKeys...)
		add("KubeVirt", "ConfigMap", volume.Get("sysprep.configMap.name"), answerKeys...)
		add("the node", "Secret", volume.Get("containerDisk.imagePullSecret"), pullKeys...)
	}
	for _, source := range gjson.GetBytes(object, "spec.[source,dataVolumeTemplates.#.spec.source]|@flatten").Array() {
		switch name := source.Get("*.secretRef"); {
		case source.Get("gcs").Exists():
			add("CDI's importer", "Secret", name, "credentials.json")
		case source.Get("registry.pullMethod").Str == "node":
			add("the node", "Secret", name, pullKeys...)
		default:
			add("CDI's importer", "Secret", name, "accessKeyId")
			add("CDI's importer", "Secret", name, "secretKey")
		}
	}
	return found
}
