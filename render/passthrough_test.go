package render_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/render"
)

func object(apiVersion, kind, metadata string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}}", apiVersion, kind, metadata)
}

func TestWhereOtherObjectsGo(t *testing.T) {
	for _, test := range []struct {
		object    string
		cluster   render.Cluster
		namespace string
	}{
		{object("v1", "Secret", "name: it, namespace: lab"), render.Management, "lab"},
		{object("v1", "Secret", "name: it, namespace: vms"), render.Target, "vms"},
		{object("v1", "Secret", "name: it, namespace: elsewhere"), render.Management, "elsewhere"},
		{object("v1", "Secret", "name: it"), render.Management, "lab"},
		{object("v1", "PersistentVolumeClaim", "name: it"), render.Target, "vms"},
		{object("cdi.kubevirt.io/v1beta1", "DataSource", "name: it, namespace: lab"), render.Target, "lab"},
		{
			object("instancetype.kubevirt.io/v1beta1", "VirtualMachineClusterInstancetype", "name: it"),
			render.Target, "",
		},
		{object("migrations.kubevirt.io/v1alpha1", "MigrationPolicy", "name: it"), render.Target, ""},
		{object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: it"), render.Management, ""},
		{object("v1", "Namespace", "name: vms"), render.Target, ""},
		{object("v1", "Namespace", "name: lab"), render.Management, ""},
		{
			object("v1", "Secret", "name: it, namespace: lab, annotations: {gitops.jumpstarter.dev/cluster: target}"),
			render.Target, "lab",
		},
		{
			object("v1", "Secret", "name: it, namespace: vms, annotations: {gitops.jumpstarter.dev/cluster: both}"),
			render.Both, "vms",
		},
	} {
		got := valid(t, join(with(""), test.object)).Objects[0]
		assert.Equal(t, []any{test.cluster, test.namespace}, []any{got.Cluster, got.Namespace}, test.object)
		has(t, got, "metadata.namespace", test.namespace)
	}
}

func TestTheDefaultNamespaceIsForManagementOnly(t *testing.T) {
	result := try(join(with(""), object("v1", "Secret", "name: a"), object("v1", "PersistentVolumeClaim", "name: b")),
		render.Options{Namespace: "given"})
	assert.Equal(t, "given", find(t, result.Objects, "Secret/a").Namespace)
	assert.Equal(t, "vms", find(t, result.Objects, "PersistentVolumeClaim/b").Namespace)
	assert.Equal(t, "lab", find(t, result.Objects, "Exporter/pool-0").Namespace)
}

func TestOtherProvisionersPassThrough(t *testing.T) {
	const api = "apiVersion: virtualtarget.jumpstarter.dev/v1alpha1"
	objects := valid(t, join(with(""),
		"{"+api+", kind: VirtualTargetClass, metadata: {name: q, namespace: lab}, spec: {provisioner: qemu.jumpstarter.dev, parameters: {arch: x}}}",
		"{"+api+", kind: ExporterSet, metadata: {name: q, namespace: lab}, spec: {virtualTargetClassName: q, maxReplicas: 0}}",
	)).Objects
	has(t, find(t, objects, "VirtualTargetClass/q"), "spec.parameters.arch", "x")
	has(t, find(t, objects, "ExporterSet/q"), "spec.maxReplicas", "0")
	assert.NotContains(t, names(objects), "ExporterSet/pool")
}

const saved = `uid: 0d9a, resourceVersion: "7", generation: 2, creationTimestamp: "2026-01-02T03:04:05Z",
  managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {}}}], labels: {app.kubernetes.io/instance: old},
  annotations: {argocd.argoproj.io/tracking-id: old, kubectl.kubernetes.io/last-applied-configuration: old}`

func TestServerMetadataIsLeftBehind(t *testing.T) {
	clean := join(with(""), "{apiVersion: v1, kind: Secret, metadata: {name: s}}")
	dirty := join(pool{params: containerDisk, metadata: saved}.String()+"status: {replicas: 3}",
		"{apiVersion: v1, kind: Secret, status: {}, metadata: {name: s, "+saved+"}}")
	assert.Equal(t, asYAML(t, valid(t, clean).Objects), asYAML(t, valid(t, dirty).Objects))
}

func TestOtherObjectsKeepTheirMeaning(t *testing.T) {
	const spec = `{subresources: {status: {}}, none: null, "<<": "=", nested: {annotations: {argocd.argoproj.io/tracking-id: x}},
		words: ["on", "010", "1e3", "12:30", 2026-01-02], big: 9007199254740993, mode: 420}`
	got := valid(t,
		join(with(""), "{apiVersion: example.com/v1, kind: Thing, metadata: {name: it}, spec: "+spec+"}")).Objects[:1]
	assert.Equal(t, `apiVersion: example.com/v1
kind: Thing
metadata:
  name: it
  namespace: lab
spec:
  "<<": "="
  big: 9007199254740993
  mode: 420
  nested:
    annotations:
      argocd.argoproj.io/tracking-id: x
  none: null
  subresources:
    status: {}
  words:
  - "on"
  - "010"
  - "1e3"
  - "12:30"
  - "2026-01-02"
`, asYAML(t, got))
}

func TestRetainKeepsTheVMsNamespace(t *testing.T) {
	input := join(pool{params: imported, class: "reclaimPolicy: Retain"},
		object("v1", "Namespace", "name: vms, annotations: {argocd.argoproj.io/sync-options: Prune=confirm}"))
	has(t, find(t, valid(t, input).Objects, "Namespace/vms"), `metadata.annotations.argocd\.argoproj\.io/sync-options`,
		"Prune=false,Delete=false,Prune=confirm")
}

func TestEarlierOutputInTheInput(t *testing.T) {
	big, small := pool{params: imported, set: "maxReplicas: 3"}, pool{params: imported, set: "maxReplicas: 2"}
	earlier := asYAML(t, valid(t, big).Objects)
	assert.Equal(t, names(valid(t, small).Objects), names(valid(t, join(small, earlier)).Objects),
		"its own set renders it anew")

	other := valid(t, join(pool{name: "other", params: containerDisk}, earlier)).Objects
	assert.Equal(t, render.Target, find(t, other, "VirtualMachine/pool-2").Cluster,
		"without its set it must not vanish")
}

func TestToolConfigIsDropped(t *testing.T) {
	input := join(with(""), object("kpt.dev/v1", "Kptfile", "name: k"),
		object("v1", "ConfigMap", "name: c, annotations: {config.kubernetes.io/local-config: 'true'}"))
	assert.Equal(t, names(valid(t, with("")).Objects), names(valid(t, input).Objects))
}

func TestPathsAreSafeAndDistinct(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	objects := valid(t,
		join(with(""), object(rbac, "ClusterRole", "name: 'a:b'"), object(rbac, "ClusterRole", "name: 'A:b'"),
			object("v1", "Secret",
				"name: s, namespace: lab, annotations: {gitops.jumpstarter.dev/cluster: both}"))).Objects
	assert.NotEqual(t, find(t, objects, "ClusterRole/a:b").Paths(), find(t, objects, "ClusterRole/A:b").Paths())
	assert.Regexp(t, `^management/clusterrole\.rbac\.authorization\.k8s\.io_a-b_\w{8}\.yaml$`,
		find(t, objects, "ClusterRole/a:b").Paths()[0])
	assert.Equal(t, []string{"management/lab/secret_s.yaml", "target/lab/secret_s.yaml"},
		find(t, objects, "Secret/s").Paths())
	assert.Equal(t, []string{"target/vms/virtualmachine_pool-0.yaml"}, find(t, objects, vm).Paths())
}
