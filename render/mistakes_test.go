package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// These inputs would sync, and then do what nobody meant.

const someKey = "ssh: {authorizedKeys: [ssh-ed25519 AAAA]}"

func driver(text, field, says string) fault {
	input := pool{params: containerDisk, drivers: text}
	return fault{input, driversLine, "spec.template.spec.drivers[0]." + field, says}
}

func hook(text, field, says string) fault {
	return param("exporter: {hooks: {beforeLease: {"+text+"}}}", "exporter.hooks.beforeLease."+field, says)
}

func TestMistakesInTheMachine(t *testing.T) {
	checkFaults(t, finding.Error, []fault{
		param("resources: {memory: 8Mi}", "resources.memory", "write 8Gi if that was meant"),
		param("resources: {memory: 4Gi, limits: {memory: 2Gi}}", "resources.limits.memory", "less than the guest's"),
		param("resources: {requests: {cpu: 500}}", "resources.requests.cpu", "write 500m"),
		param("cpu: {sockets: 4}, resources: {limits: {cpu: '2000'}}", "resources.limits.cpu", "could use 4"),
		{
			pool{params: containerDisk, class: "scheduling: {resources: {requests: {cpu: 100}}}"},
			classLine, "spec.scheduling.resources.requests.cpu", "write 100m",
		},
		param("machine: {type: pc-i440fx-2.12}", "machine.type", "use q35"),
		param("networks: [{name: p, pod: {}, bootOrder: 1}]", "networks[0].bootOrder", "never boot from it"),
		param("networks: [{name: l, multus: {networkName: l}, gateway: 10.0.0.1}]", "networks[0].gateway", "add those"),
		param("disks: [{name: d, bootOrder: 1, containerDisk: {image: x}}]", "disks[0].bootOrder", "never boot"),
		param("disks: [{name: d, persistentVolumeClaim: {claimName: c}}]",
			"disks[0].persistentVolumeClaim.claimName", "every replica would write"),
		param("storage: {bus: scsi, serial: "+strings.Repeat("a", 37)+"}", "storage.serial", "over 36 characters"),
		param("storage: {type: containerDisk, source: {blank: {}}}", "storage.source", "write type: dataVolume"),
		param("disks: [{name: d, configMap: {}}]", "disks[0].configMap.name", "missing"),
		param("patches: [{target: {kind: Service}, patch: '[]'}]", "patches[0].target", "matches no object"),
		{pool{params: imported + ", evictionStrategy: LiveMigrate"}, paramsLine, "evictionStrategy", "block node"},
		storage("source: {http: {url: 'https://u:p@example.com/a'}}", ".source.http.url", "secretRef"),
		storage("source: {http: {url: 'https://example.com/a', extraHeaders: ['Private-Token: p']}}",
			".source.http.extraHeaders[0]", "secretExtraHeaders"),
		storage("source: {http: {url: 'https://example.com/{index}.img'}}", ".source.http.url", "not filled in"),
	})
}

func TestMistakesInWhoReachesTheGuest(t *testing.T) {
	const balanced = "sshAccess: LoadBalancer, service: "
	checkFaults(t, finding.Error, []fault{
		param("sshAccess: NodePort, service: {type: ClusterIP}", "sshAccess", "service.type takes precedence"),
		param(balanced+"{allowFrom: [10.20.30.40/8]}", "service.allowFrom[0]",
			"10.20.30.40/32 for the host, or 10.0.0.0/8"),
		param(balanced+"{allowFrom: ['2001:db8::1/64']}", "service.allowFrom[0]", "2001:db8::1/128"),
		param(balanced+"{allowFrom: }", "service.allowFrom", "everyone or nobody"),
		param(balanced+"{loadBalancerSourceRanges: [10.0.0.0/8]}", "service.loadBalancerSourceRanges", "allowFrom"),
	})
}

func TestMistakesInTheGuestsSetUp(t *testing.T) {
	const noCloud, drive = "cloudInitNoCloud.networkData", "cloudInitConfigDrive.networkData"
	checkFaults(t, finding.Error, []fault{
		param(`cloudInit: "#cloud-config\na: [b"`, "cloudInit", "not valid YAML near its line"),
		param(`cloudInit: "#cloud-config\ntimezone:UTC"`, "cloudInit", "not a map"),
		param("cloudInit: 'packages: [git]'", "cloudInit", "its first line names no format"),
		param(`cloudInit: "# cloud-config\npackages: [git]"`, "cloudInit", "its first line names no format"),
		param(`cloudInit: "#cloud-config timezone: UTC"`, "cloudInit", "| in place of >"),
		param(`cloudInit: "#!/bin/sh touch /a"`, "cloudInit", "| in place of >"),
		param(`cloudInit: "#cloud-config\nfqdn: dut-{index}"`, "cloudInit", "not filled in"),
		param(someKey+`, cloudInit: "#cloud-config\nusers: [{name: a}]"`, "cloudInit", "add default to users"),
		param(`cloudInitNoCloud: {networkData: "version: '2'"}`, noCloud, "without quotes"),
		param(`cloudInitNoCloud: {networkData: "ethernets: {}"}`, noCloud, "the number 1 or 2"),
		param(`cloudInitNoCloud: {networkData: "version: 1\na: b\n  c: d"}`, noCloud, "near its line 3"),
		param(`cloudInitConfigDrive: {networkData: "version: 2"}`, drive, "use cloudInitNoCloud"),
		param(`cloudInitConfigDrive: {networkData: '{"version": 2}'}`, drive, "use cloudInitNoCloud"),
	})
}

func TestMistakesInTheExporter(t *testing.T) {
	const tcp = "name: a, type: jumpstarter_driver_network.driver.TcpNetwork"
	checkFaults(t, finding.Error, []fault{
		param("forwardPorts: {sim: {port: 7681, driver: Netsim}}", "forwardPorts.sim",
			"{port: 7681, driver: TcpNetwork}"),
		driver("{name: a, type: jumpstarter_driver_netw0rk.driver.TcpNetwork}", "type", "check its spelling"),
		driver("{name: a, type: lab.driver.Relay}", "type", "name an image that has it"),
		driver("{"+tcp+", config: {description: b}}", "config.description", "beside type"),
		driver("{"+tcp+", config: {a: ["+strings.Repeat("1,", 10_001)+"]}}", "config.a", "more than the limit"),
		hook("exec: bash -eu, script: j power on", "exec", "name of one program"),
		hook("script: j ssh address", "script", "use one of console, power, storage"),
		hook(`script: "set -e\nif j power on && j adb connect; then :; fi"`, "script", "runs j adb"),
		hook(`script: "#!/bin/bash -eu\nj power on"`, "script", "set -eu"),
		hook(`script: "#!/usr/bin/perl\nprint 1"`, "script", "mount it as a file"),
		hook(`script: "#!/bin/sh j power on"`, "script", "| in place of >"),
		hook("script: 'echo {replica}'", "script", "not filled in"),
	})
}

func TestMistakesInThePool(t *testing.T) {
	checkFaults(t, finding.Error, []fault{
		{pool{params: containerDisk, set: "maxReplicas: 0, minReplicas: 2"}, setLine, "spec.maxReplicas", "fixed at 2"},
		{
			pool{params: containerDisk, metadata: "annotations: {gitops.jumpstarter.dev/quarantine: 4}"}, metadataLine,
			`metadata.annotations["gitops.jumpstarter.dev/quarantine"]`, "has no replica 4",
		},
		param("powerOn: true, bootTimeout: 0s", "bootTimeout", "does not mean for ever"),
		param("schedules: [{cron: '0 8 * * *', duration: 1h, timeZone: est, minAvailableReplicas: 1}]",
			"schedules[0].timeZone", "America/New_York, or Etc/GMT+5"),
		{
			pool{params: containerDisk + ", disks: [{name: d, emptyDisk: {capacity: 1Gi}}]", setParams: "disks: "},
			setParamsLine, "disks", "remove the value at pool.yaml:6",
		},
		param("resources: {cpu: 4}, overrides: [{replicas: 0, parameters: {resources: {cpu: }}}]",
			"overrides[0].parameters.resources.cpu", "write null to drop it"),
		param("vnc: true", "vnc", "set what has no parameter with patches"),
	})
}

func TestWhatOnlyLooksLikeAMistake(t *testing.T) {
	for _, input := range []pool{
		with(someKey + `, cloudInit: "#cloud-config\nusers: [default, {name: a}]"`),
		with(`cloudInit: "#cloud-config vim: ft=yaml\nruncmd: ['echo ${index} {{index}}']"`),
		with(`cloudInitNoCloud: {networkData: "network: {config: disabled}"}`),
		with(`cloudInitConfigDrive: {networkData: '{"links": [], "networks": []}'}`),
		with(`exporter: {hooks: {afterLease: {script: "# j ssh\necho 'a; j b'\nmake -j 4; j power off"}}}`),
		with(`exporter: {hooks: {afterLease: {exec: python3, script: "for j in a: pass\nj is None"}}}`),
		with("resources: {requests: {cpu: 3}}"),
		{params: containerDisk + ", hostname: 'a-{index}'", setParams: "hostname: null"},
		{params: containerDisk, set: ownExporterImage, drivers: "{name: a, type: lab.driver.Relay}"},
	} {
		assert.Empty(t, try(input, render.Options{}).Findings, input)
	}
}

func TestAFoldedBlockLosesItsLines(t *testing.T) {
	text := strings.Replace(with("").String(), "parameters: {namespace: vms, "+containerDisk+", }}", "}", 1)
	text = strings.Replace(text, "spec: {provisioner: kubevirt.jumpstarter.dev, credentialsSecretRef: {name: credentials},",
		`spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters:
    namespace: vms
    image: os
    cloudInit: >
      #cloud-config
      packages:
        - git
  scheduling: {`, 1)
	assert.Equal(t, []string{"cloud-init-ignored"}, codes(try(text, render.Options{}).Findings))
	assert.Empty(t, try(strings.Replace(text, ": >", ": |", 1), render.Options{}).Findings)
}

func TestAClassPatchMayMissInSomeSets(t *testing.T) {
	class, set, _ := strings.Cut(with("patches: [{target: {kind: Service}, patch: '[]'}]").String(), "---")
	exposed := strings.NewReplacer(`name: "pool"`, "name: other", "parameters: {}", "parameters: {sshAccess: NodePort}")
	assert.Empty(t, try(join(class, set, exposed.Replace(set)), render.Options{}).Findings)
}

func TestMistakesInWhatAVMReads(t *testing.T) {
	const (
		userData = containerDisk + ", cloudInitNoCloud: {secretRef: {name: it}}"
		registry = "storage: {type: dataVolume, source: {registry: {image: os, secretRef: it%s}}}"
		answers  = containerDisk + ", sysprep: {configMap: {name: it}}"
		ported   = containerDisk + ", forwardPorts: {web: 80}, service: {type: ClusterIP}"
		secret   = "{apiVersion: v1, kind: Secret, metadata: {name: it}, %s}"
		files    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: it}, data: {%s: a}}"
		external = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: a%s}, spec: {target: {name: it}}}"
		route    = "{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: a%s}, spec: {to: {name: pool-0-web}}}"
	)
	f := fmt.Sprintf
	for _, c := range []struct{ params, object, says string }{
		{userData, f(secret, "stringData: {user-data: a}"), "the key userdata or userData"},
		{userData, f(secret, "stringData: {userdata: 'packages: [git]'}"), "names no format"},
		{userData, f(secret, "data: {userData: I2Nsb3VkLWNvbmZpZwo=}"), ""},
		{f(registry, ""), f(secret, "stringData: {.dockerconfigjson: a}"), "the key accessKeyId"},
		{f(registry, ""), f(secret, "stringData: {accessKeyId: a, secretKey: b}"), ""},
		{f(registry, ", pullMethod: node"), f(secret, "stringData: {.dockerconfigjson: a}"), ""},
		{containerDisk + ", imagePullSecret: it", f(secret, "stringData: {password: a}"), ".dockerconfigjson"},
		{answers, f(files, "Unattended.xml"), "autounattend.xml or unattend.xml"},
		{answers, f(files, "Autounattend.xml"), ""},
		{userData, f(external, ""), "gitops.jumpstarter.dev/cluster: target"},
		{userData, f(external, ", namespace: vms"), ""},
		{userData, f(external, ", annotations: {gitops.jumpstarter.dev/cluster: target}"), ""},
		{userData, "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: it}}", "cluster: target"},
		{ported, f(route, ""), "cluster: target"},
		{ported, f(route, ", namespace: vms"), ""},
		{
			ported, "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, " +
				"spec: {rules: [{http: {paths: [{backend: {service: {name: pool-1-web}}}]}}]}}", "cluster: target",
		},
	} {
		result := try(join(pool{params: c.params}, c.object), render.Options{})
		if c.says == "" {
			require.Empty(t, result.Findings, c.object)
			assert.Equal(t, render.Target, result.Objects[0].Cluster, c.object)
		} else {
			assert.True(t, result.Findings.HasErrors(), c.object)
			assert.Contains(t, fmt.Sprint(result.Findings), c.says)
		}
	}
}
