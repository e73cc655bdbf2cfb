package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
)

// fault is an input with exactly one finding.
type fault struct {
	input pool
	line  int
	// field is without "spec.parameters." on the lines that hold parameters.
	field, says string
}

func param(params, field, says string) fault { return fault{with(params), paramsLine, field, says} }

func storage(settings, field, says string) fault {
	return fault{disk(settings), paramsLine, "storage" + field, says}
}

func checkFaults(t *testing.T, severity finding.Severity, faults []fault) {
	for _, f := range faults {
		t.Run(f.field+" "+f.says, func(t *testing.T) {
			result := try(f.input, render.Options{})
			require.Len(t, result.Findings, 1)
			got, kind := result.Findings[0], "ExporterSet"
			if f.line == paramsLine || f.line == setParamsLine {
				f.field = "spec.parameters." + f.field
			}
			if f.line <= paramsLine {
				kind = "VirtualTargetClass"
			}
			assert.Equal(t, []any{severity, "pool.yaml", f.line, kind, f.field},
				[]any{got.Severity, got.File, got.Line, got.Object.Kind, got.Field}, got)
			assert.Contains(t, got.String(), f.says)
			assert.NotEmpty(t, got.Remedy)
			kindOfFinding, known := finding.CodeNamed(got.Code)
			assert.True(t, known && kindOfFinding.Severity == severity, got.Code)
			assert.Equal(t, severity == finding.Error, result.Objects == nil)
		})
	}
}

// badValues are wrong in themselves, so the JSON Schema refuses them too.
var badValues = []fault{
	param("sshAcess: NodePort", "sshAcess", `unknown field; did you mean "sshAccess"?`),
	param("resources: {CPU: 2}", "resources.CPU", `did you mean "cpu"?`),
	param("sshAccess: nodeport", "sshAccess", `did you mean "NodePort"?`),
	param("resources: {cpu: many}", "resources.cpu", "not a whole number"),
	param("resources: {cpu: 1.5}", "resources.cpu", "not a whole number"),
	param("resources: {cpu: 0}", "resources.cpu", "out of range"),
	param("resources: {cpu: ''}", "resources.cpu", "not a whole number"),
	param("resources: {memory: 8}", "resources.memory", "write 8Gi"),
	param("resources: {memory: 8GB}", "resources.memory", "not a quantity"),
	param("resources: {memory: -1Gi}", "resources.memory", "not a quantity"),
	param("resources: {memory: '1e999999999'}", "resources.memory", "not a quantity"),
	param("resources: 4", "resources", "expected a map, found a number"),
	param("forwardPorts: [80]", "forwardPorts", "expected a map, found a list"),
	param("forwardPorts: {web: 65536}", "forwardPorts.web", "from 1 to 65535"),
	param("cloudInit: {a: b}", "cloudInit", "expected text, found a map"),
	param("tpm: {persistent: maybe}", "tpm.persistent", "expected true or false"),
	param("architecture: x86_64", "architecture", "use one of amd64"),
	param("labels: {a: has space}", "labels.a", "not a label value"),
	param("ssh: {authorizedKeys: ['-----BEGIN OPENSSH PRIVATE KEY-----']}",
		"ssh.authorizedKeys[0]", "the value is not an SSH public key"),
	param("disks: [{name: d, bus: ide, containerDisk: {image: x}}]", "disks[0].bus", "not allowed"),
	param("disks: [{name: d, serial: a b, containerDisk: {image: x}}]", "disks[0].serial", "not a disk serial"),
	param("disks: [{containerDisk: {image: x}}]", "disks[0].name", "required"),
	param("disks: [null]", "disks[0]", "empty"),
	param("networks: [{name: p, pod: {}, bootOrder: 0}]", "networks[0].bootOrder", "out of range"),
	param("networks: [{name: p, pod: {}, model: vmxnet3}]", "networks[0].model", "not allowed"),
	param("patches: [{path: p.yaml, patch: '[]', target: {kind: Exporter}}]", "patches[0].path", "unknown field"),
	storage("source: {s3: {url: 's3://bucket/key'}}", ".source.s3.url", "https:// endpoint"),
	storage("source: {blank: {}}, accessModes: ReadWriteOnce", ".accessModes", "expected a list"),
	{pool{params: containerDisk, setParams: "namespace: My_VMs"}, setParamsLine, "namespace", "not a DNS label"},
	{pool{params: containerDisk, set: "maxReplicas: -1"}, setLine, "spec.maxReplicas", "0 or more"},
	{pool{params: containerDisk, set: "replicas: 2"}, setLine, "spec.replicas", "unknown field"},
	{pool{params: containerDisk, set: "scaleDownCooldown: 300"}, setLine, "spec.scaleDownCooldown", "not a duration"},
	{
		pool{params: containerDisk, class: "reclaimPolicy: Keep"}, classLine, "spec.reclaimPolicy",
		"use one of Delete, Retain",
	},
	{
		pool{params: containerDisk, drivers: "{name: a, ref: power..x}"}, driversLine,
		"spec.template.spec.drivers[0].ref", "not a driver path",
	},
}

func TestBadValues(t *testing.T) { checkFaults(t, finding.Error, badValues) }

func TestBadInput(t *testing.T) {
	set := func(spec, field, says string) fault {
		return fault{pool{params: containerDisk, set: spec}, setLine, field, says}
	}
	driver := func(drivers, field, says string) fault {
		return fault{
			pool{params: containerDisk, drivers: drivers}, driversLine, "spec.template.spec.drivers" + field, says,
		}
	}
	scheduling := func(settings, field, says string) fault {
		return fault{
			pool{params: containerDisk, class: "scheduling: {" + settings + "}"},
			classLine, "spec.scheduling." + field, says,
		}
	}
	checkFaults(t, finding.Error, []fault{
		{pool{}, paramsLine, "image", "a containerDisk needs an image"},
		{pool{params: containerDisk, setParams: "namespace: null"}, setParamsLine, "namespace", "required"},
		{pool{params: "image: 'https://quay.io/os'"}, paramsLine, "image", "not an image reference"},
		{pool{params: "storage: {source: {blank: {}}}"}, paramsLine, "storage.type", "add type: dataVolume"},
		{
			pool{params: imported, setParams: "storage: {size: 1Gi, source: {pvc: {name: g}}}"}, setParamsLine,
			"storage.source.pvc", "make spec.parameters.storage.source.http null in the set",
		},
		{
			pool{params: containerDisk + ", resources: {cpu: 2}", setParams: "instancetype: {name: u1}"}, setParamsLine,
			"instancetype", "conflicts with spec.parameters.resources.cpu (pool.yaml:6)",
		},
		{
			pool{params: containerDisk + ", resources: {cpu: x}", setParams: "resources: {cpu: 1}"},
			paramsLine, "resources.cpu", "not a whole number",
		},
		param("image: other", "image", "duplicate key, first on line 6"),
		param("resources: {cpu: 010}", "resources.cpu", "octal"),
		param("resources: {memory: 512m}", "resources.memory", "less than 1Mi"),
		param("labels: {version: 1.10}", "labels.version", "quote it"),
		param("labels: {gitops.jumpstarter.dev/vm: x}", `labels["gitops.jumpstarter.dev/vm"]`, "jumpset sets this key"),
		param("annotations: {argocd.argoproj.io/sync-wave: '1'}",
			`annotations["argocd.argoproj.io/sync-wave"]`, "waves and hooks"),
		param("cloudInit: !include user-data", "cloudInit", "YAML tag"),
		param("cloudInit: '#!/bin/sh', cloudInitNoCloud: {secretRef: {name: s}}",
			"cloudInitNoCloud.secretRef", "conflicts with spec.parameters.cloudInit"),
		param("cloudInitNoCloud: {networkDataSecretRef: {name: s}}, networks: [{name: m, multus: {networkName: v}, ipAddresses: [10.0.0.1/8, 10.0.0.2/8, 10.0.0.3/8, 10.0.0.4/8]}]",
			"networks[0].ipAddresses", "conflicts with spec.parameters.cloudInitNoCloud.networkDataSecretRef"),
		param("cloudInit: '#!/bin/sh', ssh: {user: u}", "ssh.user", "only to a #cloud-config"),
		param(`cloudInit: "#cloud-config\nusers: []", ssh: {user: u}`, "ssh.user", "sets user or users too"),
		param("ssh: {secretName: k, propagationMethod: qemuGuestAgent}", "ssh.user", "needs the account"),
		param("hostname: 'Lab_{index}'", "hostname", "not a DNS label"),
		param("forwardPorts: {my_port: 80}", "forwardPorts.my_port", "not a port name"),
		param("forwardPorts: {'8080': 8080}", "forwardPorts.8080", "at least one letter"),
		param("forwardPorts: {power: 80}", "forwardPorts.power", "injected power driver"),
		param("forwardPorts: {adb: {driver: TcpNetwork}}", "forwardPorts.adb.port", "required"),
		param("forwardPorts: {adb: {port: 1, driver: tcpnetwork}}",
			"forwardPorts.adb.driver", `did you mean "TcpNetwork"?`),
		param("sshAccess: NodePort, forwardPorts: {ssh: 2222}", "forwardPorts.ssh",
			"conflicts with spec.parameters.sshAccess"),
		param("sshAccess: NodePort, autoattachPodInterface: false", "sshAccess", "only through the pod network"),
		param("forwardPorts: {a: 1, b: 1}, service: {type: NodePort, shared: true}", "forwardPorts.b", "only once"),
		param("disks: [{name: root, containerDisk: {image: x}}]", "disks[0].name", "uses this name itself"),
		param("disks: [{name: d}]", "disks[0]", "needs one of source"),
		param("disks: [{name: d, hotpluggable: true, containerDisk: {image: x}}]",
			"disks[0].hotpluggable", "cannot be hotplugged"),
		param("networks: [{name: n1}]", "networks[0]", "needs one of multus, pod"),
		param("networks: [{name: n1, multus: {networkName: v}, ipAddresses: [192.0.2.1/24]}]",
			"networks[0].ipAddresses", "lists 1 addresses, and set pool has 4"),
		param("networks: [{name: p, pod: {}, macAddresses: ['01:00:00:00:00:01', 02-00-00-00-00-02, 02-00-00-00-00-03, 02-00-00-00-00-04]}]",
			"networks[0].macAddresses[0]", "unicast"),
		param("networks: [{name: p, pod: {}, macAddresses: ['02:00:00:00:00:02', 02-00-00-00-00-02, 02-00-00-00-00-03, 02-00-00-00-00-04]}]",
			"networks[0].macAddresses[1]", "pool-0 and pool-1 would both have"),
		storage("size: 1Gi", "", "needs one of source, sourceRef"),
		storage("source: {http: {url: 'http://a/b'}, registry: {image: c}}", ".source.registry",
			"conflicts with spec.parameters.storage.source.http"),
		storage("source: {http: {}}", ".source.http.url", "required"),
		storage("source: {registry: {pullMethod: node}}", ".source.registry", "needs one of image, url"),
		set("maxReplicas: 0", "spec.maxReplicas", "unbounded"),
		set("maxReplicas: 10001", "spec.maxReplicas", "over the limit of 10000"),
		set("maxReplicas: 2147483647", "spec.maxReplicas", "over the limit of 10000"),
		set("minReplicas: 5", "spec.minReplicas", "more than maxReplicas, which is 4"),
		set("maxReplicas: 1, minAvailableReplicas: 2", "spec.minAvailableReplicas", "more than maxReplicas"),
		driver("{name: a}", "[0]", "needs one of type, ref"),
		driver("{name: a, type: jumpstarter_driver_power.B, ref: power}", "[0].ref", "conflicts"),
		driver("{name: a, ref: power, config: {x: 1}}", "[0].config", "conflicts"),
		driver("{name: a, ref: powr.on}", "[0].ref", `did you mean "power"?`),
		driver("{name: a, type: jumpstarter_driver_power.B, config: [1]}", "[0].config", "expected a map"),
		driver("{name: a, type: jumpstarter_driver_power.B}, {name: a, type: jumpstarter_driver_power.C}", "[1].name", "another driver"),
		scheduling("resources: {requests: {memory: 8}}", "resources.requests.memory", "no unit"),
		scheduling("resources: {requests: {cpu: 2}, limits: {cpu: 1}}",
			"resources.requests.cpu", "more than the limit"),
		scheduling("resources: {claims: [{name: c}]}", "resources.claims", "resourceClaims"),
		scheduling("tolerations: [{operator: Exists, value: v}]", "tolerations[0].value", "takes no value"),
		{
			pool{params: containerDisk, labels: "jumpstarter.dev/board: b"}, labelsLine,
			`spec.template.metadata.labels["jumpstarter.dev/board"]`, "deletes labels",
		},
		{
			pool{params: containerDisk, metadata: "annotations: {gitops.jumpstarter.dev/quarantine: pool-1}"},
			metadataLine, `metadata.annotations["gitops.jumpstarter.dev/quarantine"]`, "not a replica index",
		},
		{
			pool{params: containerDisk, metadata: "annotations: {gitops.jumpstarter.dev/quarantin: '1'}"}, metadataLine,
			`metadata.annotations["gitops.jumpstarter.dev/quarantin"]`, "did you mean",
		},
	})
}

func TestWhatTheTargetWouldRefuse(t *testing.T) {
	const other = "containerDisk: {image: x}"
	checkFaults(t, finding.Error, []fault{
		param("labels: {kubevirt.io/nodeName: x}", `labels["kubevirt.io/nodeName"]`, "KubeVirt sets this label"),
		param("firmware: {bootloader: {bios: {}, efi: {}}}", "firmware.bootloader", "exclude each other"),
		param("firmware: {bootloader: {efi: {}}}, features: {smm: {enabled: false}}", "features.smm", "needs SMM"),
		param("features: {hyperv: {}, hypervPassthrough: {enabled: true}}",
			"features.hypervPassthrough", "exclude each other"),
		param("architecture: arm64, firmware: {bootloader: {bios: {}}}",
			"firmware.bootloader.bios", "arm64 has no BIOS"),
		param("architecture: arm64, cpu: {model: cortex-a72}", "cpu.model", "arm64 has no CPU models"),
		param("cpu: {features: [{name: vmx, policy: required}]}", "cpu.features[0].policy", `did you mean "require"?`),
		param("cpu: {sockets: 2}, resources: {cpu: 2}", "cpu.sockets", "conflicts with spec.parameters.resources.cpu"),
		param("instancetype: {name: u1}, resources: {limits: {cpu: 2}}", "resources.limits.cpu",
			"conflicts with spec.parameters.instancetype"),
		param("resources: {requests: {cpu: 2}, limits: {cpu: 1}}", "resources.requests.cpu", "more than the limit"),
		param("inputs: [{name: k, type: keyboard}]", "inputs[0].type", "not allowed"),
		param("disks: [{name: d, containerDisk: {image: x, path: disk/a.img}}]",
			"disks[0].containerDisk.path", "absolute"),
		param("disks: [{name: d, hotpluggable: true, emptyDisk: {capacity: 1Gi}}]",
			"disks[0].hotpluggable", "cannot be hotplugged"),
		storage("source: {http: {url: 'http://a/b', checksum: abc}}", ".source.http.checksum", "not a checksum"),
		storage("source: {pvc: {name: g}}, size: 1Gi, sizeFromSource: true", ".sizeFromSource", "conflicts"),
		param("architecture: arm64, storage: {bus: sata}", "storage.bus", "arm64 has no sata bus"),
		param("gpus: [{name: g}]", "gpus[0]", "needs either deviceName"),
		param("gpus: [{name: g, deviceName: a/b}], hostDevices: [{name: g, deviceName: a/c}]",
			"hostDevices[0].name", "another device"),
		param("readinessProbe: {periodSeconds: 5}", "readinessProbe", "exactly one of"),
		param("readinessProbe: {tcpSocket: {port: ssh}}", "readinessProbe.tcpSocket.port", "not a number"),
		param("autoattachPodInterface: false, readinessProbe: {httpGet: {port: 80}}",
			"readinessProbe.httpGet", "needs the pod network"),
		param("sysprep: {}", "sysprep", "exactly one of configMap and secret"),
		param("disks: [{name: d, "+other+"}, {name: d, "+other+"}]", "disks[1].name", "another disk"),
		param("disks: [{name: d, device: cdrom, bus: virtio, "+other+"}]", "disks[0].bus",
			"cdrom cannot be on the virtio bus"),
		param("disks: [{name: d, bus: sata, persistentVolumeClaim: {claimName: c, readOnly: true}}]",
			"disks[0].bus", "read-only hard disk"),
		param("disks: [{name: d, bus: sata, hotpluggable: true, size: 1Gi, source: {blank: {}}}]",
			"disks[0].bus", "hotpluggable disk"),
		param("disks: [{name: d, source: {blank: {}}}]", "disks[0].size", "needs a size"),
		param("disks: [{name: d, source: {http: {url: 'http://a/b'}}}]", "disks[0].size", "needs a size"),
		param("storage: {bootOrder: 1}, networks: [{name: p, pod: {}, bootOrder: 1}]",
			"networks[0].bootOrder", "root has bootOrder 1 too"),
		param("networks: [{name: default, multus: {networkName: v}}]", "networks[0].name", "another network"),
		param("networks: [{name: n1, multus: {networkName: v}, masquerade: {}}]",
			"networks[0].masquerade", "only on the pod network"),
		param("networks: [{name: p, pod: {}, sriov: {}}]", "networks[0].sriov", "needs a Multus network"),
		param("networks: [{name: p, pod: {}}, {name: m, multus: {networkName: v, default: true}}]",
			"networks[1]", "only one pod network"),
		param("sshAccess: NodePort, service: {loadBalancerSourceRanges: [192.0.2.0/24]}",
			"service.loadBalancerSourceRanges", "refuses this on a NodePort"),
		param("tolerations: [{key: k, tolerationSeconds: 5}]", "tolerations[0].tolerationSeconds", "NoExecute"),
		param("nodeSelector: {'bad key': v}", `nodeSelector["bad key"]`, "not a label key"),
		param("topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: DoNotSchedule}]",
			"topologySpreadConstraints[0].maxSkew", "required"),
		param("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: k, operator: In}]}}]}}",
			"affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].preference.matchExpressions[0].values",
			"at least one value"),
		storage("source: {registry: {imageStream: s}}", ".source.registry.imageStream", "pullMethod: node"),
		storage("source: {blank: {}}, accessModes: [ReadWriteOnce, ReadWriteOncePod]",
			".accessModes", "cannot be combined"),
	})
}

func TestWarnings(t *testing.T) {
	checkFaults(t, finding.Warning, []fault{
		param("resources: {storage: 1Gi}", "resources.storage", "no effect on a containerDisk"),
		param("service: {shared: true}", "service.shared", "no effect without sshAccess"),
		param("forwardPorts: {a: 1}, service: {host: nat}", "service.host", "set service.type"),
		param("cloudInitConfigDrive: {}", "cloudInitConfigDrive", "no effect without cloudInit"),
		param("hostname: same", "hostname", "every replica"),
		{
			pool{params: imported + ", " + containerDisk}, paramsLine, "image",
			"no effect when storage.type is dataVolume",
		},
		storage("size: 1Gi, source: {pvc: {name: g, namespace: images}}", ".source",
			"create on datavolumes/source (cdi.kubevirt.io) for the ServiceAccounts vms/default"),
		{
			pool{params: containerDisk, class: "images: {runtime: {image: q}}"},
			classLine, "spec.images.runtime", "no effect",
		},
	})
}

func TestNotes(t *testing.T) {
	checkFaults(t, finding.Note, []fault{
		storage("source: {pvc: {name: g}}", ".size", "gets the default of 20Gi"),
		{
			pool{params: containerDisk, set: "images: {exporter: {image: " + jumpstarter.GuideImage + "}}"},
			setLine, "spec.images.exporter.image", "does not publish",
		},
		{
			pool{params: "architecture: arm64, storage: {type: dataVolume, source: {registry: {image: a}}}"},
			paramsLine, "storage.source.registry.platform", "{architecture: arm64}",
		},
		{
			pool{params: containerDisk + ", forwardPorts: {rootcanal: 6401}", set: ownExporterImage},
			paramsLine, "forwardPorts.rootcanal", "has no jumpstarter_driver_rootcanal",
		},
	})
}

func TestAnUnknownParameterGetsItsLikelyName(t *testing.T) {
	checkFaults(t, finding.Error, []fault{
		param("cloudInitNoCloud: {userData: x}", "cloudInitNoCloud.userData", "use the parameter cloudInit"),
		param("memory: 8Gi", "memory", "use the parameter resources.memory"),
		param("storageClassName: fast", "storageClassName", "use the parameter storage.storageClassName"),
		param("watchdog: {}", "watchdog", "set what has no parameter with patches"),
		param("cpu: {numa: {}}", "cpu.numa", "or set it with patches"),
		param("runStrategy: Always", "runStrategy", "whoever holds the lease"),
	})
}

func TestStrictMakesWarningsErrors(t *testing.T) {
	result := try(with("hostname: same"), render.Options{Strict: true})
	assert.True(t, result.Findings.HasErrors())
	assert.Empty(t, result.Objects)
}

func TestStrictIgnoresNotes(t *testing.T) {
	result := try(disk("source: {pvc: {name: golden}}"), render.Options{Strict: true})
	require.Len(t, result.Findings, 1)
	assert.Contains(t, result.Findings[0].String(), "pool.yaml:6: note: ")
	assert.NotEmpty(t, result.Objects)
}

func TestAllFindingsComeAtOnceInOrder(t *testing.T) {
	result := try(pool{
		params: "imge: x, sysprep: {}", set: "minReplicas: 9", class: "bindingMode: Late", drivers: "{name: a}",
	},
		render.Options{})
	var got []string
	for _, found := range result.Findings {
		got = append(got, fmt.Sprint(found.Line, " ", found.Field))
	}
	assert.Equal(t, []string{
		"5 spec.bindingMode", "6 spec.parameters.image", "6 spec.parameters.imge", "6 spec.parameters.sysprep",
		"12 spec.minReplicas", "14 spec.template.spec.drivers[0]",
	}, got)
}

func TestFaultsBetweenDocuments(t *testing.T) {
	good := with("").String()
	class, set, _ := strings.Cut(good, "---")
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for name, test := range map[string]struct{ input, says string }{
		"no input":     {"", "no ExporterSet"},
		"only a class": {class, "no ExporterSet"},
		"a missing class": {
			edit("Name: class-of-pool", "Name: class-of-pol"),
			`no VirtualTargetClass "class-of-pol" in namespace "lab"; did you mean "class-of-pool"?`,
		},
		"a class elsewhere": {
			edit("namespace: lab", "namespace: other"), `the one at pool.yaml:1 is in namespace "other"`,
		},
		"a renamed class": {edit("name: class-of-pool", "name: prod-class-of-pool"), "nameReference"},
		"no credentials": {
			edit("credentialsSecretRef: {name: credentials},", ""), "spec.credentialsSecretRef: required",
		},
		"no namespace": {
			strings.ReplaceAll(good, ", namespace: lab", ""), "metadata.namespace: the set has no namespace",
		},
		"a selector that fails": {edit("{app: x}", "{app: y}"), `spec.selector: "app=y" does not match`},
		"a misspelt kind":       {edit("kind: ExporterSet", "kind: ExporterSets"), `did you mean "ExporterSet"?`},
		"another version":       {edit("v1alpha1", "v1"), "write virtualtarget.jumpstarter.dev/v1alpha1"},
		"a misspelt provider": {
			edit("kubevirt.jumpstarter.dev", "kubevirt.jumpstarter.io"), `did you mean "kubevirt.jumpstarter.dev"?`,
		},
		"a set twice": {good + "---" + set, "also defined at pool.yaml:8"},
		"names that collide": {join(with("sshAccess: NodePort, forwardPorts: {1-a: 1}"),
			pool{name: "pool-0", params: containerDisk + ", sshAccess: NodePort, forwardPorts: {a: 1}"}),
			`Service "pool-0-1-a" would come both from here and from ExporterSet/pool`},
		"a name that is taken": {
			join(good, "{apiVersion: v1, kind: ConfigMap, metadata: {name: pool-1, namespace: lab}}"),
			`ConfigMap "pool-1" would come both`,
		},
		"a disk that is taken": {join(pool{params: imported},
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pool-0-root}}"),
			`"pool-0-root" would come both`},
		"the watcher's Secret": {
			join(good, "{apiVersion: v1, kind: Secret, metadata: {name: exporter-config-pool-0}}"), "would come both",
		},
		"too many in all": {join(pool{params: containerDisk, set: "maxReplicas: 6000"},
			pool{name: "q", params: containerDisk, set: "maxReplicas: 6000"}), "makes 12000 replicas"},
		"too large to apply": {
			with("cloudInit: " + strings.Repeat("x", 200<<10)).String(), "its Secret would be 267 KiB",
		},
		"too large in all": {pool{set: "maxReplicas: 10000", params: containerDisk + ", cloudInit: " +
			strings.Repeat("x", 100<<10)}.String(), "over the limit of 256 MiB"},
		"too many entries": {
			with("disks: [" + strings.Repeat("{},", 10_001) + "]").String(),
			"disks: it has more than the limit of 10000 entries",
		},
		"no object":  {join(good, "just text"), "the document is text, not a Kubernetes object"},
		"no kind":    {join(good, "apiVersion: v1"), "kind: every object needs this field"},
		"a template": {edit("name: credentials", "name: {{ .Values.name }}"), "expand any template"},
		"a wrong cluster": {join(good,
			"{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: lab, annotations: {gitops.jumpstarter.dev/cluster: taget}}}"),
			`did you mean "target"?`},
		"a path for a name": {
			join(good, "{apiVersion: v1, kind: Secret, metadata: {name: ../s}}"), "not an object name",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := try(test.input, render.Options{})
			require.True(t, result.Findings.HasErrors())
			assert.Contains(t, fmt.Sprint(result.Findings), test.says)
			assert.Empty(t, result.Objects)
		})
	}
}

func TestAllowEmpty(t *testing.T) {
	assert.Empty(t, try("# nothing\n", render.Options{AllowEmpty: true}).Findings)
}

func TestFindingsRepeatNoSecret(t *testing.T) {
	for _, input := range []pool{
		with("cloudInit: {password: hunter2}"),
		with("cloudInit: *hunter2"),
		with(`cloudInit: "#cloud-config\npassword: *hunter2"`),
		with("ssh: {authorizedKeys: [hunter2]}"),
		with(`cloudInit: hunter2, patches: [{target: {kind: VirtualMachine}, patch: '[{op: test, path: /spec, value: hunter2}]'}]`),
		{params: "image: 'user:hunter2@registry/os'"},
		with("'https://user:hunter2@host': 1"),
		with("sshAccess: 'https://host/?token=hunter2'"),
		disk("source: {registry: {url: 'docker://user:hunter2@host/a'}}"),
		disk("source: {http: {url: 'ftp://user:hunter2@host/a'}}"),
		disk("source: {http: {url: 'https://user:hunter2@host/a'}}"),
		disk("source: {http: {url: 'https://host/a', extraHeaders: [Bearer hunter2]}}"),
	} {
		findings := try(input, render.Options{}).Findings
		require.NotEmpty(t, findings, input.params)
		assert.NotContains(t, fmt.Sprint(findings), "hunter2")
	}
}

func TestAFindingIsOneHarmlessLine(t *testing.T) {
	findings := try(with(`"\e[2Jevil\nkey": 1`), render.Options{}).Findings
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].String(), `spec.parameters["\x1b[2Jevil\nkey"]: unknown field`)
}
