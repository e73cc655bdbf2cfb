package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func valueIn(t *testing.T, input any, object, path string) string {
	return gjson.GetBytes(find(t, valid(t, input).Objects, object).JSON, path).String()
}

func TestWhatKubeVirtWouldUpdateLiveChangesTheChassisToo(t *testing.T) {
	seen := map[string]string{}
	for _, params := range []string{
		"", "resources: {memory: 8Gi}", "cpu: {sockets: 4}", "nodeSelector: {a: b}",
		"tolerations: [{operator: Exists}]",
		"instancetype: {name: u1.small}", "instancetype: {name: u1.large}",
		`patches: [{target: {kind: VirtualMachine}, patch: "spec: {template: {spec: {nodeSelector: {a: c}}}}"}]`,
	} {
		chassis := valueIn(t, with(params), vm, instance+"domain.chassis.version")
		assert.NotContains(t, seen, chassis, params)
		seen[chassis] = params
	}
	assert.Empty(t, seen[valueIn(t, with("labels: {a: b}"), vm, instance+"domain.chassis.version")],
		"a label needs no restart")
}

func TestAWarmGuestIsOutdatedByWhatItGetsFromOtherObjects(t *testing.T) {
	inputs := func(params, named, other string) string {
		return valueIn(t, join(with("powerOn: true, ssh: {secretName: keys}, "+params),
			"{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: vms}, stringData: {a: "+named+"}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: vms}, stringData: {a: "+other+"}}",
		), vm, `metadata.annotations.gitops\.jumpstarter\.dev/boot-inputs`)
	}
	first := inputs("sshAccess: Tunnel", "a", "a")
	assert.NotEqual(t, first, inputs("sshAccess: Tunnel", "b", "a"))
	assert.NotEqual(t, first, inputs("sshAccess: NodePort", "a", "a"))
	assert.Equal(t, first, inputs("sshAccess: Tunnel", "a", "b"))
}

// The value is what 7b24cff renders. With another, an upgrade would reset every warm guest.
func TestTheBootRevisionIsFrozen(t *testing.T) {
	assert.Equal(t, "f770bdc6", valueIn(t, with("powerOn: true, forwardPorts: {web: 80}"), vm,
		`metadata.annotations.gitops\.jumpstarter\.dev/boot-revision`))
}

func TestAPoolListsTheFieldsThatAnOldTargetLacks(t *testing.T) {
	const needs, roster = `data.pool\.json|@fromstr|needs`, "ConfigMap/jumpset-pool.pool"
	summed := pool{params: "storage: {type: dataVolume, source: {http: {url: 'https://example.com/os.img', " +
		"checksum: 'md5:d41d8cd98f00b204e9800998ecf8427e'}}}"}
	assert.JSONEq(t, `[{"kind": "DataVolume", "field": "spec.source.http.checksum", "since": "CDI 1.65"}]`,
		valueIn(t, summed, roster, needs))
	assert.Empty(t, valueIn(t, pool{params: imported + ", gpus: [{name: a, deviceName: b/c}]"}, roster, needs))
}
