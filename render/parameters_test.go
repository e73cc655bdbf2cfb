package render_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

const (
	vm         = "VirtualMachine/pool-0"
	image      = "DataVolume/pool-image-*"
	configMap  = "ConfigMap/pool-0"
	deployment = "Deployment/pool-0"

	instance  = "spec.template.spec."
	devices   = instance + "domain.devices."
	rootDisk  = "spec.dataVolumeTemplates.0.spec."
	config    = `data.replica\.json|@fromstr|`
	container = "spec.template.spec.containers.0."
)

// effect is one thing that an input makes true of one object.
type effect struct {
	name         string
	input        pool
	object, path string
	want         string
}

func checkEffects(t *testing.T, effects []effect) {
	for _, e := range effects {
		t.Run(e.name, func(t *testing.T) {
			result := valid(t, e.input)
			assert.Empty(t, slices.DeleteFunc(result.Findings, func(f finding.Finding) bool {
				return f.Severity == finding.Note
			}))
			has(t, find(t, result.Objects, e.object), e.path, e.want)
		})
	}
}

// with is a container disk pool with more parameters.
func with(params string) pool { return pool{params: containerDisk + ", " + params} }

// disk is a pool whose root disk is a DataVolume with these settings.
func disk(storage string) pool { return pool{params: "storage: {type: dataVolume, " + storage + "}"} }

func TestTheMachine(t *testing.T) {
	checkEffects(t, []effect{
		{"its power is no part of it", with(""), vm, "spec.runStrategy", "Manual"},
		{"default CPU", with(""), vm, instance + "domain.cpu", "{cores: 2}"},
		{"default memory", with(""), vm, instance + "domain.memory", "{guest: 4Gi}"},
		{"a quoted number", with(`resources: {cpu: "4"}`), vm, instance + "domain.cpu.cores", "4"},
		{"a canonical quantity", with("resources: {memory: 8192Mi}"), vm, instance + "domain.memory.guest", "8Gi"},
		{"a fraction of a unit", with("resources: {memory: 1.5Gi}"), vm, instance + "domain.memory.guest", "1536Mi"},
		{"a drain migrates nothing", with(""), vm, instance + "evictionStrategy", "None"},
		{
			"an instancetype", with("instancetype: {name: u1.small}"), vm, "spec.instancetype",
			"{name: u1.small, kind: VirtualMachineClusterInstancetype}",
		},
		{
			"defaults give way to it", with("instancetype: {name: u1.small}"), vm, instance + "domain.@keys",
			"[chassis, devices]",
		},
		{
			"a preference counts sockets", with("preference: {name: fedora}, resources: {cpu: 4}"),
			vm, instance + "domain.cpu", "{sockets: 4, cores: 1, threads: 1}",
		},
		{
			"and so does one from a patch",
			with(`patches: [{target: {kind: VirtualMachine}, patch: "spec: {preference: {name: a}}"}]`),
			vm, instance + "domain.cpu.sockets", "2",
		},
		{
			"unless a patch has chosen",
			with(`preference: {name: a}, patches: [{target: {kind: VirtualMachine}, patch: "spec: {template: {spec: {domain: {cpu: {sockets: 1}}}}}"}]`),
			vm, instance + "domain.cpu", "{sockets: 1, cores: 2}",
		},
		{
			"a preference chooses the bus", with("preference: {name: windows.11}"),
			vm, devices + "disks.0", "{name: root, disk: {}}",
		},
		{
			"secure boot turns on SMM", with("firmware: {bootloader: {efi: {}}}"), vm,
			instance + "domain.features.smm", "{enabled: true}",
		},
		{
			"plain EFI does not", with("firmware: {bootloader: {efi: {secureBoot: no}}}"),
			vm, instance + "domain.features", "",
		},
		{"a TPM", with("tpm: {persistent: true}"), vm, devices + "tpm", "{persistent: true}"},
		{
			"a GPU", with("gpus: [{name: g, deviceName: nvidia.com/T4}]"), vm, devices + "gpus",
			"[{name: g, deviceName: nvidia.com/T4}]",
		},
		{
			"a host device", with("hostDevices: [{name: q, deviceName: intel.com/qat}]"),
			vm, devices + "hostDevices.0.name", "q",
		},
		{
			"no grace period", with("terminationGracePeriodSeconds: 0"), vm,
			instance + "terminationGracePeriodSeconds", "0",
		},
		{
			"labels reach the instance", with("labels: {virtual: true}"), vm,
			"spec.template.metadata.labels.virtual", `"true"`,
		},
		{
			"annotations too", with("annotations: {a: b}"), vm,
			"[metadata.annotations.a,spec.template.metadata.annotations.a]", "[b, b]",
		},
		{
			"placement", with("nodeSelector: {a: b}, priorityClassName: low"), vm,
			instance + "[nodeSelector,priorityClassName]", "[{a: b}, low]",
		},
		{
			"a spread counts the pool's VMs",
			with("topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]"),
			vm, instance + "topologySpreadConstraints.0.labelSelector.matchLabels",
			"{gitops.jumpstarter.dev/set: pool, kubevirt.io: virt-launcher}",
		},
		{
			"the set's parameters merge over the class's",
			pool{params: containerDisk + ", resources: {cpu: 8, memory: 2Gi}", setParams: "resources: {cpu: 1}"},
			vm, instance + "domain.[cpu.cores,memory.guest]", "[1, 2Gi]",
		},
		{
			"null unsets the class's", pool{
				params:    containerDisk + ", resources: {cpu: 8}",
				setParams: "resources: null, instancetype: {name: u1.small}",
			},
			vm, instance + "domain.cpu", "",
		},
	})
}

func TestDisks(t *testing.T) {
	const http = "source: {http: {url: 'https://example.com/os.img'}}"
	checkEffects(t, []effect{
		{
			"a container disk", with("imagePullSecret: pull"), vm, instance + "volumes",
			"[{name: root, containerDisk: {image: 'quay.io/lab/os:1', imagePullSecret: pull}}]",
		},
		{
			"default size and mode", disk(http), image, "spec.storage",
			"{accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}",
		},
		{
			"size falls back", pool{params: imported + ", resources: {storage: 7Gi}"}, vm,
			rootDisk + "storage.resources.requests.storage", "7Gi",
		},
		{
			"size wins", pool{params: imported + ", resources: {storage: 7Gi}", setParams: "storage: {size: 9Gi}"},
			vm, rootDisk + "storage.resources.requests.storage", "9Gi",
		},
		{
			"an empty class is the default",
			disk(http + ", storageClassName: ''"), image, "spec.storage.storageClassName", "",
		},
		{
			"class and mode on the clone", disk(http + ", storageClassName: fast, volumeMode: Block"),
			vm, rootDisk + "storage.[storageClassName,volumeMode]", "[fast, Block]",
		},
		{"modes from the profile", disk(http + ", accessModes: []"), image, "spec.storage.accessModes", ""},
		{"the flash driver's name", disk(http), vm, "spec.dataVolumeTemplates.0.metadata.name", "pool-0-root"},
		{
			"disks wait for the watcher",
			disk(http), vm, `metadata.annotations.kubevirt\.io/immediate-data-volume-creation`, `"false"`,
		},
		{
			"the image binds at once",
			disk(http), image, `metadata.annotations.cdi\.kubevirt\.io/storage\.bind\.immediate\.requested`, `"true"`,
		},
		{
			"a registry image", disk("source: {registry: {image: quay.io/a/b, pullMethod: node}}"), image,
			"spec.source.registry", "{url: 'docker://quay.io/a/b', pullMethod: node}",
		},
		{
			"S3", disk("source: {s3: {url: 'https://s3.example.com/b/k', secretRef: s3}}"),
			image, "spec.source.s3.secretRef", "s3",
		},
		{
			"a PVC is cloned directly", disk("source: {pvc: {name: golden}}"), vm, rootDisk + "source",
			"{pvc: {name: golden, namespace: vms}}",
		},
		{
			"a snapshot", disk("source: {snapshot: {name: s}}"), vm, rootDisk + "source",
			"{snapshot: {name: s, namespace: vms}}",
		},
		{
			"a DataSource", disk("sourceRef: {name: fedora}"), vm, rootDisk + "sourceRef",
			"{kind: DataSource, name: fedora, namespace: vms}",
		},
		{
			"import for each replica", disk(http + ", importPerReplica: true"), vm,
			rootDisk + "source.http.url", "https://example.com/os.img",
		},
		{
			"a clone grant", disk("source: {pvc: {name: g, namespace: images}}, cloneGrant: true"),
			"RoleBinding/jumpset-clone.vms.pool",
			"[metadata.namespace,subjects.#.name]", "[images, [default, jumpset-watcher]]",
		},
		{
			"a blank disk", with("disks: [{name: data, size: 1Gi, source: {blank: {}}}]"), vm, instance + "volumes.1",
			"{name: data, dataVolume: {name: pool-0-data}}",
		},
		{
			"a cdrom", with("disks: [{name: cd, device: cdrom, containerDisk: {image: x}}]"), vm, devices + "disks.1",
			"{name: cd, cdrom: {bus: sata}}",
		},
		{
			"a cdrom on arm64", with("architecture: arm64, sysprep: {secret: {name: s}}"),
			vm, devices + "disks.1.cdrom.bus", "scsi",
		},
		{
			"an existing disk for each replica",
			with("disks: [{name: d, hotpluggable: true, persistentVolumeClaim: {claimName: 'd-{index}'}}]"),
			"VirtualMachine/pool-3",
			instance + "[volumes.1.persistentVolumeClaim,domain.devices.disks.1.disk]",
			"[{claimName: d-3, hotpluggable: true}, {bus: scsi}]",
		},
		{
			"a set may switch the class's source",
			pool{params: imported, setParams: "storage: {source: {http: null, pvc: {name: g}}}"},
			vm, rootDisk + "source.@keys", "[pvc]",
		},
		{
			"Retain keeps the VM", pool{params: imported, class: "reclaimPolicy: Retain"}, vm,
			`metadata.annotations.[argocd\.argoproj\.io/sync-options,argocd\.argoproj\.io/compare-options]`,
			"['Prune=false,Delete=false', IgnoreExtraneous]",
		},
		{"Delete does not", disk(http), vm, `metadata.annotations.argocd\.argoproj\.io/sync-options`, ""},
	})
}

func TestNetworksAndServices(t *testing.T) {
	checkEffects(t, []effect{
		{
			"a node port", with(`forwardPorts: {adb: "6520"}, service: {type: NodePort}`),
			"Service/pool-0-adb", "spec.[type,ports]",
			"[NodePort, [{name: adb, port: 6520, targetPort: 6520, protocol: TCP}]]",
		},
		{
			"sshAccess sets every type", with("sshAccess: LoadBalancer, forwardPorts: {web: 80}"),
			"Service/pool-0-web", "spec.type", "LoadBalancer",
		},
		{"ssh", with("sshAccess: NodePort"), "Service/pool-0-ssh", "spec.ports.0.targetPort", "22"},
		{
			"one shared Service", with("forwardPorts: {a: 1, b: 2}, service: {shared: true, type: ClusterIP}"),
			"Service/pool-0", "spec.[type,ports.#.name]", "[ClusterIP, [a, b]]",
		},
		{
			"the watcher knows of it",
			with("forwardPorts: {a: 1, b: 2}, service: {type: NodePort, shared: true, host: nat.example.com}"), configMap,
			config + "[ports.#.service,target.host]", "[[pool-0, pool-0], nat.example.com]",
		},
		{
			"Service settings",
			with("sshAccess: LoadBalancer, service: {labels: {a: b}, annotations: {c: d}, loadBalancerSourceRanges: [192.0.2.0/24], allowFrom: [192.0.2.0/24]}"),
			"Service/pool-0-ssh", "[metadata.labels.a,metadata.annotations.c,spec.loadBalancerSourceRanges]",
			"[b, d, [192.0.2.0/24]]",
		},
		{
			"a probe's port is forwarded", with("sshAccess: NodePort, readinessProbe: {httpGet: {port: 80}}"),
			vm, devices + "interfaces.0.ports.#.port", "[22, 80]",
		},
		{
			"Multus beside the pod network", with("networks: [{name: lab, multus: {networkName: vlan}}]"), vm,
			devices + "interfaces.#.[name,masquerade,bridge]", "[[default, {}], [lab, {}]]",
		},
		{
			"the pod network comes first",
			with("networks: [{name: lab, multus: {networkName: v}}, {name: p, pod: {}, model: e1000e}]"),
			vm, devices + "interfaces.#.[name,model]", "[[p, e1000e], [lab]]",
		},
		{
			"no network at all", with("autoattachPodInterface: false"), vm,
			devices + "[autoattachPodInterface,interfaces]", "[false]",
		},
		{
			"fixed MACs", pool{set: "maxReplicas: 2", params: containerDisk +
				", networks: [{name: p, pod: {}, macAddresses: [02-00-00-00-00-0A, 02-00-00-00-00-0B]}]"},
			"VirtualMachine/pool-1", devices + "interfaces.0.macAddress", "'02:00:00:00:00:0b'",
		},
		{
			"a static address", pool{set: "maxReplicas: 1", params: containerDisk + `, autoattachPodInterface: false,
				networks: [{name: lab, multus: {networkName: v}, macAddresses: ["12:34:56:12:34:56"], ipAddresses: [192.0.2.9/24], gateway: 192.0.2.1}]`},
			vm, instance + "volumes.1.cloudInitNoCloud.networkData",
			// Unquoted, YAML 1.1 would read this MAC as a number in base 60.
			`"ethernets:\n  lab:\n    addresses:\n    - 192.0.2.9/24\n    match:\n      macaddress: \"12:34:56:12:34:56\"\n    routes:\n    - metric: 200\n      to: 0.0.0.0/0\n      via: 192.0.2.1\nversion: 2\n"`,
		},
	})
}

func TestTheGuest(t *testing.T) {
	const cloudInit = instance + "volumes.1.cloudInitNoCloud"
	atLimit, overLimit := "<script>"+strings.Repeat("x", 2040), "<script>"+strings.Repeat("é", 1021)
	checkEffects(t, []effect{
		{"no cloud-init disk unasked", with("cloudInit: ''"), vm, instance + "volumes.#", "1"},
		{"inline up to the limit", with("cloudInit: " + atLimit), vm, cloudInit + ".userData", atLimit},
		{
			"the limit is in bytes", with("cloudInit: " + overLimit), vm, cloudInit,
			"{secretRef: {name: pool-0-cloudinit}}",
		},
		{
			"the rest is in a Secret", with("cloudInit: " + overLimit), "Secret/pool-0-cloudinit",
			"data.userdata", base64.StdEncoding.EncodeToString([]byte(overLimit)),
		},
		{
			"the watcher knows of it", with("cloudInit: " + overLimit), configMap,
			config + "target.secrets", "[pool-0-cloudinit]",
		},
		{
			"data from Secrets", with("cloudInitNoCloud: {secretRef: {name: u}, networkDataSecretRef: {name: v}}"),
			vm, cloudInit, "{secretRef: {name: u}, networkDataSecretRef: {name: v}}",
		},
		{
			"inline keys",
			with("ssh: {authorizedKeys: [ssh-ed25519 AAAA]}"), vm, instance + "accessCredentials.0.sshPublicKey",
			"{source: {secret: {secretName: pool-0-ssh-keys}}, propagationMethod: {noCloud: {}}}",
		},
		{
			"keys need a cloud-init disk", with("ssh: {secretName: keys}"), vm,
			cloudInit + ".userData", `"#cloud-config\n"`,
		},
		{
			"a user name stays text", with(`cloudInit: "#cloud-config\n# mine\na: 1", ssh: {user: "no"}`),
			vm, cloudInit + ".userData", `"#cloud-config\n# mine\na: 1\nuser: \"no\"\n"`,
		},
		{
			"keys by agent", with("ssh: {user: u, secretName: k, propagationMethod: qemuGuestAgent}"), vm,
			instance + "[volumes.#,accessCredentials.0.sshPublicKey.propagationMethod]",
			"[1, {qemuGuestAgent: {users: [u]}}]",
		},
		{"a host name each", with("hostname: 'dut{index}'"), "VirtualMachine/pool-2", instance + "hostname", "dut2"},
		{
			"sysprep", with("sysprep: {configMap: {name: answers}}"), vm, devices + "disks.1",
			"{name: sysprep, cdrom: {bus: sata}}",
		},
	})
}

func TestAMachineDriverTakesOnlyItsVM(t *testing.T) {
	power := func(config string) pool {
		driver := "{name: power, type: jumpset_drivers.exporter.Power, config: " + config + "}"
		return pool{params: containerDisk, drivers: driver}
	}
	const field = "spec.template.spec.drivers[0].config."
	checkFaults(t, finding.Warning, []fault{{power("{retries: 5}"), driversLine, field + "retries", "no effect"}})
	checkFaults(t, finding.Error, []fault{{power("{vm_name: 5}"), driversLine, field + "vm_name", "expected text"}})
}

func TestTheExporter(t *testing.T) {
	const machine = "{kubeconfig: /etc/jumpstarter/kubevirt/kubeconfig, namespace: vms, vm_name: pool-0"
	own := func(drivers string) pool {
		return pool{params: containerDisk + ", sshAccess: NodePort", set: ownExporterImage, drivers: drivers}
	}
	checkEffects(t, []effect{
		{
			"power", with(""), configMap, config + "drivers.power",
			"{type: jumpset_drivers.exporter.Power, config: " + machine + "}}",
		},
		{
			"console and storage", with(""), configMap, config + "drivers.[console.type,storage.type]",
			"[jumpset_drivers.exporter.Console, jumpset_drivers.exporter.Storage]",
		},
		{
			"port drivers",
			pool{set: ownExporterImage, params: containerDisk +
				", sshAccess: NodePort, forwardPorts: {adb: 1, netsim: 2, rootcanal: {port: 3, driver: RootCanal}, web: 4}"},
			configMap, config + "ports.#.driver",
			`[jumpset_drivers.exporter.Adbd, jumpstarter_driver_netsim.driver.Netsim, jumpstarter_driver_rootcanal.driver.RootCanal,
			  jumpstarter_driver_network.driver.TcpNetwork, jumpstarter_driver_network.driver.TcpNetwork]`,
		},
		{
			"a port's own driver", with("forwardPorts: {adb: {port: 6520, driver: TcpNetwork}}"), configMap,
			config + "drivers.adb.config.driver", "jumpstarter_driver_network.driver.TcpNetwork",
		},
		{
			"a template driver wins", own("{name: power, type: my.Power, config: {}}"),
			configMap, config + "drivers.power", "{type: my.Power}",
		},
		{
			"over a port too", own("{name: ssh, type: my.SSH}"), configMap, config + "ports",
			"[{name: ssh, service: pool-0-ssh}]",
		},
		{"a ref", own("{name: serial, ref: console}"), configMap, config + "drivers.serial", "{ref: console}"},
		{
			"config stays as written",
			own("{name: d, type: a.B, config: {mode: on, big: 9007199254740993, none: null}}"), configMap,
			config + "drivers.d.config|@ugly|@tostr", `'{"big":9007199254740993,"mode":"on","none":null}'`,
		},
		{
			"the guide's driver is jumpset's, and learns its VM",
			own("{name: serial, type: jumpstarter_driver_kubevirt.driver.KubevirtConsole}"),
			configMap, config + "drivers.serial", "{type: jumpset_drivers.exporter.Console, config: " + machine + "}}",
		},
		{
			"unless it names another",
			own("{name: vm, type: jumpstarter_driver_kubevirt.driver.Kubevirt, config: {vm_name: b}}"),
			configMap, config + "drivers.vm.[type,children.@keys,children.power.config.vm_name]",
			"[[console, power, storage], b]",
		},
		{
			"an adb server keeps its driver", with("forwardPorts: {adb: 5037}"), configMap,
			config + "drivers.adb.config.driver", "jumpstarter_driver_adb.driver.AdbServer",
		},
		{
			"a pod follows its leases whatever its drivers", own("{name: power, type: my.Power}"), configMap,
			config + "drivers.jumpset lease.type", "jumpset_drivers.exporter.Lease",
		},
		{
			"only storage learns of the upload proxy",
			with("storage: {uploadProxyURL: 'https://up.example.com'}"), configMap,
			config + "drivers.[storage.config.upload_proxy_url,power.config.upload_proxy_url]",
			"['https://up.example.com']",
		},
		{
			"a failed probe closes no port", with("sshAccess: NodePort"), "Service/pool-0-ssh",
			"spec.publishNotReadyAddresses", "true",
		},
		{
			"a Jumpstarter with no CA", with("exporter: {insecureTLS: true}"), deployment,
			container + "env.1", "{name: JMP_GRPC_INSECURE, value: '1'}",
		},
		{
			"default policy", with(""), configMap, config + "[exitOnLeaseEnd,scaling]",
			"[true, {minReplicas: 0, minAvailableReplicas: 0, scaleDownCooldown: 5m0s, bindingMode: Immediate}]",
		},
		{
			"given policy", pool{
				params: containerDisk, class: "bindingMode: WaitForFirstConsumer",
				set: "recycleStrategy: InPlaceReuse, minReplicas: 2, minAvailableReplicas: 1, scaleDownCooldown: 90s",
			},
			configMap, config + "[exitOnLeaseEnd,scaling]",
			"[false, {minReplicas: 2, minAvailableReplicas: 1, scaleDownCooldown: 1m30s, bindingMode: WaitForFirstConsumer}]",
		},
		{
			"a CA bundle", pool{params: containerDisk, class: "caBundleConfigMapRef: {name: ca}"},
			configMap, config + "caBundle", "{name: ca, key: ca-bundle.crt}",
		},
		{
			"quarantine",
			pool{params: containerDisk, metadata: `annotations: {gitops.jumpstarter.dev/quarantine: "1, 3"}`},
			"ConfigMap/pool-3", config + "quarantined", "true",
		},
		{
			"of those replicas only",
			pool{params: containerDisk, metadata: `annotations: {gitops.jumpstarter.dev/quarantine: "1, 3"}`},
			configMap, config + "quarantined", "",
		},
		{
			"the default image", with(""), deployment, container + "[image,imagePullPolicy]",
			"['quay.io/jumpstarter-dev/jumpstarter:0.9.0', IfNotPresent]",
		},
		{
			"the set's image wins", pool{
				params: containerDisk,
				class:  "images: {exporter: {image: a, imagePullPolicy: Always}}",
				set:    "images: {exporter: {image: b}}",
			},
			deployment, container + "[image,imagePullPolicy]", "[b, Always]",
		},
		{
			"scheduling", pool{
				params: containerDisk,
				class:  "scheduling: {nodeSelector: {a: b}, tolerations: [{operator: Exists}], resources: {requests: {cpu: 0.5, memory: 1024Mi}}}",
			},
			deployment, instance + "[nodeSelector,tolerations,containers.0.resources]",
			"[{a: b}, [{operator: Exists}], {requests: {cpu: 500m, memory: 1Gi}}]",
		},
		{"not root", with(""), deployment, instance + "securityContext.runAsUser", "65532"},
		{
			"OpenShift picks the user", with("exporter: {platformUID: true}"),
			deployment, instance + "securityContext.runAsUser", "",
		},
		{"a rollout may wait out a lease", with(""), deployment, "spec.progressDeadlineSeconds", "2147483647"},
		{"the watcher owns replicas", with(""), deployment, "spec.replicas", ""},
		{
			"only the drivers' kubeconfig is mounted", with(""), deployment, instance + "volumes.1.secret",
			"{secretName: credentials, items: [{key: kubeconfig, path: kubeconfig}]}",
		},
		{"the template's labels", with(""), "Exporter/pool-0", "metadata.labels.app", "x"},
	})
}

func TestReplicaCount(t *testing.T) {
	for set, want := range map[string]int{
		"": 4, "maxReplicas: 1": 1, "maxReplicas: 0, minReplicas: 2, minAvailableReplicas: 3": 3,
		"maxReplicas: 0, minReplicas: 5": 5,
	} {
		input := pool{params: containerDisk, set: set, metadata: accepting("unbounded-replicas")}
		assert.Equal(t, want, valid(t, input).Pools[0].VMs, set)
	}
}

func TestTotals(t *testing.T) {
	result := valid(t,
		pool{set: "maxReplicas: 3", params: imported + `, sshAccess: LoadBalancer, forwardPorts: {web: 80},
		resources: {cpu: 4, memory: 1536Mi}, disks: [{name: data, size: 1Gi, source: {blank: {}}}]`})
	require.Len(t, result.Pools, 1)
	totals := result.Pools[0].Totals
	assert.Equal(t, "4608Mi 83Gi", totals.Memory.String()+" "+totals.Storage.String(),
		"three roots, three data disks and the image")
	assert.Equal(t,
		render.Totals{VMs: 3, CPU: 12, Memory: totals.Memory, Storage: totals.Storage, Services: 6, LoadBalancers: 6},
		totals)
}

func TestDisksWithOneSourceShareAnImage(t *testing.T) {
	result := valid(t, pool{
		set:    "maxReplicas: 1",
		params: imported + ", disks: [{name: twin, size: 20Gi, source: {http: {url: 'https://example.com/os.img'}}}]",
	})
	name := find(t, result.Objects, image).Name
	has(t, find(t, result.Objects, vm), "spec.dataVolumeTemplates.#.spec.source.pvc.name", "["+name+", "+name+"]")
}
