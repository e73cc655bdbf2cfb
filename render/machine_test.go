package render_test

import (
	"fmt"
	"testing"
)

func TestWhatRealVMsNeed(t *testing.T) {
	const cpu, checksum = instance +
		"domain.cpu", "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	checkEffects(t, []effect{
		{"rng", with("rng: {}"), vm, devices + "rng", "{}"},
		{"a CPU model", with("cpu: {model: host-passthrough}"), vm, cpu, "{cores: 2, model: host-passthrough}"},
		{
			"a model beside an instancetype",
			with("instancetype: {name: u1}, cpu: {model: EPYC}"), vm, cpu, "{model: EPYC}",
		},
		{"a topology", with("cpu: {sockets: 2, threads: 2}"), vm, cpu, "{sockets: 2, cores: 1, threads: 2}"},
		{
			"requests and limits", with("resources: {requests: {cpu: 500m}, limits: {cpu: 2}}"),
			vm, instance + "domain.resources", "{requests: {cpu: 500m}, limits: {cpu: '2'}}",
		},
		{
			"a request in place of the default",
			with("resources: {requests: {memory: 1Gi}}"), vm, instance + "domain.memory.guest", "1Gi",
		},
		{
			"multiqueue", with("blockMultiQueue: true, networkInterfaceMultiqueue: true"),
			vm, devices + "[blockMultiQueue,networkInterfaceMultiqueue]", "[true, true]",
		},
		{
			"an empty disk", with("disks: [{name: d, emptyDisk: {capacity: 2Gi}}]"), vm, instance + "volumes.1",
			"{name: d, emptyDisk: {capacity: 2Gi}}",
		},
		{
			"a config drive", with(`cloudInit: '{"ignition": {}}', cloudInitConfigDrive: {}`),
			vm, instance + "volumes.1.cloudInitConfigDrive", `{userData: '{"ignition": {}}'}`,
		},
		{
			"keys on a config drive", with("ssh: {secretName: k}, cloudInitConfigDrive: {}"),
			vm, instance + "accessCredentials.0.sshPublicKey.propagationMethod", "{configDrive: {}}",
		},
		{"a tablet", with("inputs: [{name: t, type: tablet, bus: usb}]"), vm, devices + "inputs.0.bus", "usb"},
		{
			"a machine type", with("machine: {type: pc-q35-rhel9.4.0}"), vm,
			instance + "domain.machine.type", "pc-q35-rhel9.4.0",
		},
		{"no graphics", with("autoattachGraphicsDevice: false"), vm, devices + "autoattachGraphicsDevice", "false"},
		{
			"a checksum", disk("source: {http: {url: 'http://a/b', checksum: '" + checksum + "'}}"),
			image, "spec.source.http.checksum", checksum,
		},
		{
			"a platform", disk("source: {registry: {image: a, platform: {architecture: arm64}}}"),
			image, "spec.source.registry.platform.architecture", "arm64",
		},
		{
			"the source's size", disk("source: {pvc: {name: g}}, sizeFromSource: true"),
			vm, rootDisk + "storage.resources.requests", "",
		},
	})
}

func TestWhatKubeVirtAcceptsIsNotRefused(t *testing.T) {
	const hyperv = instance + "domain.features.hyperv"
	sized := with(fmt.Sprintf("instancetype: {name: u1}, patches: [{target: {%s}, patch: %q}]",
		vms, domain("memory: {hugepages: {pageSize: 2Mi}}")))
	checkEffects(t, []effect{
		{
			"a feature without those that it needs",
			with("features: {hyperv: {synictimer: {}}}"), vm, hyperv, "{synictimer: {}}",
		},
		{
			"newer Hyper-V features", with("features: {hyperv: {tlbflush: {direct: {}}}}"), vm, hyperv,
			"{tlbflush: {direct: {}}}",
		},
		{
			"secure boot on arm64", with("architecture: arm64, firmware: {bootloader: {efi: {}}}"),
			vm, instance + "domain.firmware.bootloader", "{efi: {}}",
		},
		{
			"an empty cdrom", patched(vms, add("/spec/template/spec/domain/devices/disks/-", "{name: cd, cdrom: {}}")),
			vm, devices + "disks.2.name", "cd",
		},
		{"hugepages beside an instancetype", sized, vm, instance + "domain.memory", "{hugepages: {pageSize: 2Mi}}"},
		{
			"a script as user data", with("cloudInit: '#!/bin/sh'"), vm,
			instance + "volumes.1.cloudInitNoCloud.userData", "'#!/bin/sh'",
		},
	})
}
