package spec

import (
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// otherNames are KubeVirt's and everyday names for parameters, in lower case.
var otherNames = map[string]string{
	"userdata": "cloudInit", "userdatabase64": "cloudInit", "cloudconfig": "cloudInit",
	"ignition":          "cloudInitConfigDrive",
	"userdatasecretref": "cloudInitNoCloud.secretRef", "configdrive": "cloudInitConfigDrive",
	"accesscredentials": "ssh", "sshkeys": "ssh.authorizedKeys", "sshauthorizedkeys": "ssh.authorizedKeys",
	"volumes": "disks", "datavolumetemplates": "storage", "datavolume": "storage", "rootdisk": "storage",
	"containerdisk": "image", "disksize": "storage.size", "storageclass": "storage.storageClassName",
	"interfaces": "networks", "ports": "forwardPorts", "macaddress": "networks[].macAddresses",
	"ram": "resources.memory", "guest": "resources.memory", "cpus": "resources.cpu", "vcpus": "resources.cpu",
	"arch": "architecture", "machinetype": "machine.type", "multiqueue": "networkInterfaceMultiqueue",
	"efi": "firmware.bootloader.efi", "secureboot": "firmware.bootloader.efi.secureBoot",
}

// parameterPaths has the path of each parameter by its last word in lower case.
// Of several, it has the shortest.
var parameterPaths = sync.OnceValue(func() map[string]string {
	type group struct {
		prefix string
		fields reflect.Type
	}
	paths := maps.Clone(otherNames)
	own := reflect.TypeFor[Parameters]()
	for queue := []group{{"", own}}; len(queue) > 0; queue = queue[1:] {
		for _, field := range shape.Fields(queue[0].fields) {
			path, inner := queue[0].prefix+field.Name, shape.Bare(field.Type)
			if word := strings.ToLower(field.Name); paths[word] == "" {
				paths[word] = path
			}
			if inner.Kind() == reflect.Slice {
				path, inner = path+"[]", inner.Elem()
			}
			if inner.Kind() == reflect.Struct && inner.PkgPath() == own.PkgPath() {
				queue = append(queue, group{path + ".", inner})
			}
		}
	}
	return paths
})

// checkParameters looks at one side's parameters, before the two are merged.
func checkParameters(at tree.At) {
	shape.Decoder{Partial: true, Unknown: rejectParameter}.Decode(at, &Parameters{})
}

func rejectParameter(at tree.At, known []string) {
	at.Reject(finding.UnknownField, "unknown field", likelyParameter(at, known))
}

// shortList is the most names that a remedy lists.
const shortList = 12

func likelyParameter(at tree.At, known []string) string {
	word := at.Node().Key
	other := parameterPaths()[strings.ToLower(word)]
	switch closest := tree.Closest(word, known); {
	case strings.EqualFold(closest, word), closest != "" && other == "", strings.Contains(at.Field(), "atches["):
		return tree.Suggest(word, known)
	case other != "" && (len(known) > shortList || otherNames[strings.ToLower(word)] != ""):
		return "use the parameter " + other
	case word == "runStrategy" || word == "running":
		return "remove it: whoever holds the lease switches the power, and powerOn: true boots the VM before that"
	case len(known) > shortList || len(known) == 0:
		return "set what has no parameter with patches"
	default:
		return tree.Suggest(word, known) + ", or set it with patches"
	}
}
