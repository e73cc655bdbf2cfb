package render_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

const (
	networkPolicy = "NetworkPolicy/jumpset-guests.pool"
	closedLabel   = `metadata.labels.gitops\.jumpstarter\.dev/closed`
)

func TestOnlyAPoolThatAsksForServicesIsOpen(t *testing.T) {
	for params, open := range map[string]bool{
		"": false, "sshAccess: Tunnel": false, "forwardPorts: {web: 80}": false,
		"forwardPorts: {web: 80}, service: {shared: true}":    false,
		"sshAccess: NodePort":                                 true,
		"forwardPorts: {web: 80}, service: {type: ClusterIP}": true,
	} {
		objects := valid(t, with(params)).Objects
		has := func(kind string) bool {
			return slices.ContainsFunc(objects, func(o render.Object) bool { return o.Kind == kind })
		}
		assert.Equal(t, []bool{open, !open}, []bool{has("Service"), has("NetworkPolicy")}, params)
	}
}

func TestTunnels(t *testing.T) {
	const canary = "sshAccess: Tunnel, overrides: [{replicas: 1, parameters: {sshAccess: NodePort}}]"
	checkEffects(t, []effect{
		{
			"the driver is complete", with("sshAccess: Tunnel"), configMap,
			config + "[drivers.ssh.type,drivers.ssh.config.[port,driver,vm_name],ports]",
			"[jumpset_drivers.exporter.tunnelled, [22, jumpstarter_driver_network.driver.TcpNetwork, pool-0]]",
		},
		{
			"virt-api gets in, and no namesake of it", with(""), networkPolicy, "spec.[policyTypes,ingress]",
			"[[Ingress], [{from: [{podSelector: {matchLabels: {kubevirt.io: virt-api}}, namespaceSelector: {matchExpressions: " +
				"[{key: kubernetes.io/metadata.name, operator: In, values: [kubevirt, kubevirt-hyperconverged, openshift-cnv]}]}}]}]]",
		},
		{
			"KubeVirt elsewhere", with("service: {kubevirtNamespace: virt}"), networkPolicy,
			"spec.ingress.0.from.0.namespaceSelector.matchExpressions.0.values", "[virt]",
		},
		{
			"it selects closed guests", with(canary), networkPolicy, "spec.podSelector.matchExpressions.0.key",
			"gitops.jumpstarter.dev/closed",
		},
		{"which have the label", with(canary), vm, "spec.template." + closedLabel, "'true'"},
		{"unless they have Services", with(canary), "VirtualMachine/pool-1", "spec.template." + closedLabel, ""},
	})

	asked := pool{params: containerDisk + ", service: {type: NodePort}", setParams: "sshAccess: Tunnel"}
	assert.Equal(t, []string{"overruled"}, codes(try(asked, render.Options{}).Findings))
	routed := join(with("forwardPorts: {web: 80}"),
		"{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: a}, spec: {to: {name: pool-0-web}}}")
	assert.Contains(t, fmt.Sprint(try(routed, render.Options{}).Findings), "that port is tunnelled")
}

func TestAllowFrom(t *testing.T) {
	const allowed = "service: {allowFrom: [192.0.2.0/24, '2001:db8::/32']}"
	checkEffects(t, []effect{
		{
			"networks", with(allowed), networkPolicy, "spec.ingress.0.from.#.ipBlock.cidr",
			"[192.0.2.0/24, '2001:db8::/32']",
		},
		{
			"running guests too, and not CDI's pods", with(allowed), networkPolicy, "spec.podSelector",
			"{matchLabels: {gitops.jumpstarter.dev/set: pool}, matchExpressions: [{key: gitops.jumpstarter.dev/vm, operator: Exists}]}",
		},
		{
			"a load balancer keeps addresses", with("sshAccess: LoadBalancer, " + allowed),
			"Service/pool-0-ssh", "spec.externalTrafficPolicy", "Local",
		},
	})
	checkFaults(t, finding.Error, []fault{
		param("sshAccess: NodePort, "+allowed, "service.allowFrom", "lock the exporters out"),
		param("service: {allowFrom: []}", "service.allowFrom", "everyone or nobody"),
		param("service: {allowFrom: [192.0.2.7]}", "service.allowFrom[0]", "prefix length"),
		param("overrides: [{replicas: 0, parameters: {"+allowed+"}}]", "overrides[0].parameters.service.allowFrom",
			"whole pool"),
	})
}

func TestAKeyForEachLease(t *testing.T) {
	const keyed, login = "sshAccess: Tunnel, ssh: {keyPerLease: true", config + "drivers.ssh.config.arguments.user"
	const userData = instance + "volumes.1.cloudInitNoCloud.userData"
	checkEffects(t, []effect{
		{"Git has no key", with(keyed + "}"), "Secret/pool-0-lease-key", "data", ""},
		{
			"beside the pool's own", with(keyed + ", secretName: own}"), vm,
			instance + "accessCredentials.#.sshPublicKey.source.secret.secretName", "[own, pool-0-lease-key]",
		},
		{
			"the watcher knows of it", with(keyed + "}"), configMap, config + "target.[keySecret,secrets]",
			"[pool-0-lease-key, [pool-0-lease-key]]",
		},
		{"as the user", with(keyed + ", user: me}"), configMap, login, "me"},
		{"or cloud-init's", with(keyed + `}, cloudInit: "#cloud-config\nuser: {name: mine}"`), configMap, login, "mine"},
		{"or else root", with(keyed + "}"), configMap, login, "root"},
		{"which is let in", with(keyed + "}"), vm, userData, `"#cloud-config\ndisable_root: false\n"`},
		{
			"beside other users", with(keyed + `, user: me}, cloudInit: "#cloud-config\nusers: [default, ci]"`), vm,
			userData, `"#cloud-config\nusers: [default, ci]\nuser: \"me\"\n"`,
		},
		{
			"beside user data in a Secret", with(keyed + ", user: fedora}, cloudInitNoCloud: {secretRef: {name: s}}"),
			configMap, login, "fedora",
		},
		{
			"through a Service", with("sshAccess: NodePort, ssh: {keyPerLease: true}"), configMap,
			config + "ports.0.[driver,config.user]", "[jumpset_drivers.exporter.Ssh, root]",
		},
		{
			"a port keeps its name", with("forwardPorts: {vnc: 5900}, service: {type: ClusterIP}"), configMap,
			config + "drivers.vnc", "",
		},
	})
	checkFaults(t, finding.Error, []fault{
		param("ssh: {keyPerLease: true}", "ssh.keyPerLease", "add sshAccess"),
		param(keyed+`}, cloudInit: "#!/bin/sh\ntrue"`, "ssh.user", "default user"),
		param(keyed+`}, cloudInit: "#cloud-config\nusers: [ci]"`, "cloudInit", "add default"),
	})
	reused := pool{params: containerDisk + ", " + keyed + "}", set: "recycleStrategy: InPlaceReuse"}
	assert.Equal(t, []string{"overruled"}, codes(try(reused, render.Options{}).Findings))
}
