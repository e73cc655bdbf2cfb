package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jumpset/jumpset/render"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/finding"
)

func TestPlaceholders(t *testing.T) {
	const second, note = "VirtualMachine/pool-1", "metadata.annotations.a"
	checkEffects(t, []effect{
		{
			"in a patch", patched(vms, domain("firmware: {serial: 'sn-{replica}'}")),
			second, instance + "domain.firmware.serial", "sn-pool-1",
		},
		{
			"in a number", patched("kind: Service", add("/spec/ports/0/nodePort", "3000{index}")),
			"Service/pool-3-ssh", "spec.ports.0.nodePort", "30003",
		},
		{
			"in a target", patched("kind: Service, name: '{replica}-ssh'", "metadata: {annotations: {a: b}}"),
			"Service/pool-2-ssh", note, "b",
		},
		{"in a VM's annotations", with("annotations: {a: '{replica}'}"), second, note, "pool-1"},
		{
			"in a Service's", with("sshAccess: NodePort, service: {annotations: {a: 'n{index}'}}"),
			"Service/pool-1-ssh", note, "n1",
		},
		{
			"in network data", with("cloudInitNoCloud: {networkData: '{version: 2, a: a{index}}'}"),
			second, instance + "volumes.1.cloudInitNoCloud.networkData", "'{version: 2, a: a1}'",
		},
		{
			"not a shell's or a template's", with("annotations: {a: '${index} {{index}}'}"), second, note,
			"'${index} {{index}}'",
		},
	})
	checkFaults(t, finding.Error, []fault{
		{
			patched("kind: DataVolume", "metadata: {labels: {a: 'n{index}'}}"), paramsLine, "patches[0].patch",
			"belongs to the whole pool",
		},
	})
}

func TestWhatReplicasMayNotShare(t *testing.T) {
	const (
		lan = "networks: [{name: lan, multus: {networkName: lan}}], "
		mac = "/spec/template/spec/domain/devices/interfaces/%d/macAddress"
	)
	patch := func(target, text string) string {
		return fmt.Sprintf("patches: [{target: {%s}, patch: %q}]", target, text)
	}
	// Each has a # for the digit that tells replicas apart.
	for params, want := range map[string]string{
		patch(vms,
			domain("firmware: {uuid: 5d307ca9-b3ef-428c-8861-06e72d69f22#}")): "shared-identity",
		patch(vms,
			domain("firmware: {serial: sn#}")): "shared-identity",
		patch(vms,
			add(fmt.Sprintf(mac, 0), "'02:00:00:00:01:0#'")): "shared-identity",
		lan + patch(vms, add(fmt.Sprintf(mac, 1), "'02:00:00:00:01:0#'")):                             "shared-address",
		lan + `cloudInitNoCloud: {networkData: "version: 2\nx: {addresses: [192.0.2.1#/24]}"}`:        "shared-address",
		"sshAccess: LoadBalancer, service: {annotations: {metallb.io/loadBalancerIPs: '192.0.2.1#'}}": "shared-address",
		"sshAccess: LoadBalancer, " + patch("kind: Service", "spec: {loadBalancerIP: '192.0.2.1#'}"):  "shared-address",
		"sshAccess: NodePort, " +
			patch("kind: Service", add("/spec/ports/0/nodePort", "3000#")): "shared-node-port",
	} {
		same, own := with(strings.Replace(params, "#", "1", 1)), with(strings.Replace(params, "#", "{index}", 1))
		findings := try(same, render.Options{}).Findings
		assert.True(t, findings.HasErrors())
		assert.Equal(t, []string{want}, codes(findings), params)
		assert.Contains(t, fmt.Sprint(findings), "pool-0 and pool-1 would both have")
		assert.Empty(t, valid(t, own).Findings, params)

		same.set = "maxReplicas: 1"
		assert.Empty(t, valid(t, same).Findings, params)
		other := same
		other.name = "other"
		assert.Equal(t, []string{want}, codes(try(join(same, other), render.Options{}).Findings),
			"between pools: %s", params)
	}
}

func TestMoreNodePortsThanTheDefaultRangeHolds(t *testing.T) {
	ports := func(replicas int, kind string) []string {
		params := containerDisk + ", forwardPorts: {a: 1, b: 2, c: 3, d: 4}, service: {shared: true, type: " +
			kind + "}"
		return codes(valid(t, pool{params: params, set: fmt.Sprint("maxReplicas: ", replicas)}).Findings)
	}
	assert.Empty(t, ports(692, "NodePort"))
	assert.Equal(t, []string{"node-port-range"}, ports(693, "NodePort"))
	assert.Equal(t, []string{"node-port-range"}, ports(693, "LoadBalancer"))
	assert.Empty(t, ports(693, "ClusterIP"))
}
