package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/render"
)

// placesOf lists, as cluster/namespace, where the objects that are named "it" go.
func placesOf(objects []render.Object) (places []string) {
	for _, o := range objects {
		if o.Name == "it" {
			places = append(places, string(o.Cluster)+"/"+o.Namespace)
		}
	}
	return places
}

func volumePatch(source string) pool {
	return patched(vms, add("/spec/template/spec/volumes/-", "{name: v, "+source+"}"))
}

func TestWhatAVMNamesGoesWhereItWillLook(t *testing.T) {
	secret, configMap := object("v1", "Secret", "name: it"), object("v1", "ConfigMap", "name: it")
	network := object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "name: it")
	for _, test := range []struct {
		pool         pool
		object, want string
	}{
		{with("imagePullSecret: it"), secret, "target/vms"},
		{with("ssh: {secretName: it}"), secret, "target/vms"},
		{with("cloudInitConfigDrive: {secretRef: {name: it}}"), secret, "target/vms"},
		{disk("source: {http: {url: 'http://a/b', secretRef: it}}"), secret, "target/vms"},
		{disk("source: {registry: {image: a, certConfigMap: it}}"), configMap, "target/vms"},
		{with("sysprep: {configMap: {name: it}}"), configMap, "target/vms"},
		{volumePatch("configMap: {name: it}"), configMap, "target/vms"},
		{
			volumePatch("serviceAccount: {serviceAccountName: it}"),
			object("v1", "ServiceAccount", "name: it"), "target/vms",
		},
		{with("networks: [{name: m, multus: {networkName: it}}]"), network, "target/vms"},
		{with("networks: [{name: m, multus: {networkName: nets/it}}]"), network, "target/nets"},
		{with("priorityClassName: it"), object("scheduling.k8s.io/v1", "PriorityClass", "name: it"), "target/"},
		{
			disk("source: {blank: {}}, storageClassName: it"),
			object("storage.k8s.io/v1", "StorageClass", "name: it"), "target/",
		},
		{with("imagePullSecret: it"), configMap, "management/lab"},
		{with("imagePullSecret: it, exporter: {imagePullSecrets: [{name: it}]}"), secret, "management/lab target/vms"},
	} {
		result := valid(t, join(test.pool, test.object))
		assert.Empty(t, result.Findings, test.pool.params)
		assert.Equal(t, strings.Fields(test.want), placesOf(result.Objects), test.pool.params)
	}
}

func TestWhatMayNotBeMovedIsAFinding(t *testing.T) {
	claim := with("disks: [{name: d, device: cdrom, persistentVolumeClaim: {claimName: it}}]")
	for _, test := range []struct {
		pool                pool
		object, place, code string
	}{
		{
			with("imagePullSecret: it"), object("v1", "Secret", "name: it, namespace: lab"),
			"management/lab", "reference-elsewhere",
		},
		{claim, object("v1", "PersistentVolumeClaim", "name: it, namespace: lab"), "target/lab", "reference-elsewhere"},
		{
			with("imagePullSecret: it"),
			object("v1", "Secret", "name: it, annotations: {gitops.jumpstarter.dev/cluster: management}"),
			"management/lab", "reference-namesake",
		},
	} {
		input := join(test.pool, test.object)
		result := try(input, render.Options{})
		assert.Equal(t, []string{test.code}, codes(result.Findings), test.object)
		assert.Equal(t, []string{test.place}, placesOf(try(input, render.Options{AcceptAll: true}).Objects))
		assert.Equal(t, paramsLine+1, result.Findings[0].Line)
	}
}

func TestCredentialsNeverFollowAVM(t *testing.T) {
	result := valid(t, join(with("imagePullSecret: credentials"), object("v1", "Secret", "name: credentials")))
	assert.Equal(t, render.Management, find(t, result.Objects, "Secret/credentials").Cluster)
	assert.Equal(t, []string{"reference-namesake"}, codes(result.Findings))
}

func TestWhatSelectsVMsFollowsThem(t *testing.T) {
	service := func(namespace, selector string) string {
		return "{apiVersion: v1, kind: Service, metadata: {name: it, namespace: " +
			namespace + "}, spec: {selector: {" + selector + "}}}"
	}
	policy := func(selector string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: it}, spec: {podSelector: {" +
			selector + "}}}"
	}
	const plainVM = "{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: own}, spec: {template: {metadata: {labels: {own: vm}}}}}"
	for _, test := range []struct{ object, place, codes string }{
		{service("", "role: guest"), "target/vms", ""},
		{service("", "own: vm"), "target/vms", ""},
		{service("", "vm.kubevirt.io/name: pool-1"), "target/vms", ""},
		{service("", "app: x"), "management/lab", ""},
		{service("lab", "role: guest"), "management/lab", "selector-elsewhere"},
		{policy("matchExpressions: [{key: gitops.jumpstarter.dev/vm, operator: Exists}]"), "target/vms", ""},
		{policy("matchLabels: {gitops.jumpstarter.dev/set: pool}"), "management/lab", "selects-both"},
		{policy(""), "management/lab", ""},
	} {
		input := join(with("labels: {role: guest}"), plainVM, test.object)
		result, accepted := try(input, render.Options{}), try(input, render.Options{AcceptAll: true})
		assert.Equal(t, []string{test.place}, placesOf(accepted.Objects), test.object)
		assert.Equal(t, test.codes, strings.Join(codes(result.Findings), " "), test.object)
	}
}

func TestSeveralTargetClusters(t *testing.T) {
	west := strings.NewReplacer("name: credentials", "name: west", "namespace: vms", "namespace: west-vms").
		Replace(pool{name: "west", params: containerDisk, set: "maxReplicas: 1"}.String())
	input := join(pool{params: containerDisk, set: "maxReplicas: 1"}, west,
		object("v1", "Namespace", "name: vms"), object("v1", "Secret", "name: s, namespace: west-vms"))
	assert.Equal(t, []string{"several-targets"}, codes(valid(t, input).Findings))

	for target, want := range map[string][]string{
		"credentials": {"Namespace/vms", networkPolicy, vm},
		"west":        {"Secret/s", "NetworkPolicy/jumpset-guests.west", "VirtualMachine/west-0"},
	} {
		result := try(input, render.Options{Cluster: render.Target, Target: target})
		assert.Empty(t, result.Findings)
		assert.Equal(t, want, names(result.Objects))
	}
	assert.Equal(t, names(try(input, render.Options{Cluster: render.Management}).Objects),
		names(try(input, render.Options{Cluster: render.Management, Target: "west"}).Objects))

	mistyped := try(input, render.Options{Target: "wesst"})
	assert.Contains(t, fmt.Sprint(mistyped.Findings), `did you mean "west"?`)
	assert.Empty(t, mistyped.Objects)
}
