package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// patched is a pool with every kind of object, and patches as (target, patch) pairs.
func patched(pairs ...string) pool {
	list := ""
	for i := 0; i < len(pairs); i += 2 {
		list += fmt.Sprintf("{target: {%s}, patch: %q},", pairs[i], pairs[i+1])
	}
	return pool{params: imported + ", sshAccess: NodePort, ssh: {authorizedKeys: [ssh-rsa A]}, patches: [" + list + "]"}
}

const (
	vms         = "kind: VirtualMachine"
	deployments = "kind: Deployment"
)

func domain(fields string) string { return "spec: {template: {spec: {domain: {" + fields + "}}}}" }

func add(path, value string) string {
	return fmt.Sprintf("[{op: add, path: %s, value: %s}]", path, value)
}

func TestPatches(t *testing.T) {
	const spec = "/spec/template/spec"
	checkEffects(t, []effect{
		{
			"a merge", patched(vms, domain("cpu: {model: host-model}")), vm, instance + "domain.cpu",
			"{cores: 2, model: host-model}",
		},
		{
			"operations", patched("kind: Service", add("/spec/externalTrafficPolicy", "Local")),
			"Service/pool-1-ssh", "spec.externalTrafficPolicy", "Local",
		},
		{
			"containers merge by name", patched(deployments,
				"spec: {template: {spec: {containers: [{name: exporter, env: [{name: A, value: b}]}]}}}"),
			deployment, container + `[env.#,env.#(name=="A").value]`, "[2, b]",
		},
		{
			"quantities become canonical", patched(vms, domain("memory: {guest: 2048Mi}")),
			vm, instance + "domain.memory.guest", "2Gi",
		},
		{
			"a name selects", patched("kind: Exporter, name: 'pool-[12]'", "spec: {username: u}"),
			"Exporter/pool-2", "spec.username", "u",
		},
		{
			"the whole name", patched("kind: Exporter, name: 'pool|pool-1'", "spec: {username: u}"),
			"Exporter/pool-0", "spec.username", "",
		},
		{
			"a label selects", patched("labelSelector: gitops.jumpstarter.dev/image", "metadata: {labels: {a: b}}"),
			image, "metadata.labels.a", "b",
		},
		{
			"a patch may name its object",
			with(`patches: [{patch: "{kind: ConfigMap, metadata: {name: pool-0}, data: {a: b}}"}]`),
			configMap, "data.a", "b",
		},
		{
			"only the end result counts", patched(vms, add(spec+"/domain/devices/disks/-", "{name: tmp}"),
				vms, add(spec+"/volumes/-", "{name: tmp, emptyDisk: {capacity: 1Gi}}")),
			vm, devices + "disks.#.name", "[root, cloudinit, tmp]",
		},
	})
}

func TestAPatchedImageIsANewObject(t *testing.T) {
	plain := valid(t, patched()).Objects
	changed := valid(t, patched("kind: DataVolume", "spec: {preallocation: true}")).Objects
	name := find(t, changed, image).Name
	assert.NotEqual(t, find(t, plain, image).Name, name, "a DataVolume's spec is immutable")
	has(t, find(t, changed, vm), rootDisk+"source.pvc.name", name)
}

func TestBadPatches(t *testing.T) {
	bad := func(target, patch, says string) fault {
		return fault{patched(target, patch), paramsLine, "patches[0].patch", says}
	}
	const spec = "/spec/template/spec"
	checkFaults(t, finding.Error, []fault{
		bad(vms, "a: [", "not valid YAML"),
		bad(vms, "{a: 1, a: 2}", "duplicate key"),
		bad(vms, "text", "neither a map to merge nor a list"),
		bad(vms, "[{op: remove, path: /spec/nothing}]", `operation 1, remove at "/spec/nothing"`),
		bad(vms, domain("cpu: {modell: x}"), `domain.cpu.modell: unknown field; did you mean "model"?`),
		bad(vms, domain("cpu: {cores: lots}"), "not a whole number"),
		bad(vms, "[{op: remove, path: /spec/template}]", "required"),
		bad(vms, add("/metadata/name", "other"), "metadata.name may not change"),
		bad(vms, "spec: {runStrategy: Always}", "leaves the power to the lease holder"),
		bad(vms, "metadata: {annotations: {gitops.jumpstarter.dev/owner: null}}", "jumpset sets this key"),
		bad(vms, "spec: {template: {metadata: {labels: {gitops.jumpstarter.dev/vm: x}}}}", "jumpset sets this key"),
		bad(vms, domain("devices: {disks: [{name: root}]}"), "would detach a disk"),
		bad(vms, "[{op: remove, path: "+spec+"/domain/devices/interfaces/0/ports}]", "Services reach the VM"),
		bad(vms, domain("memory: null"), "without memory syncs but cannot start"),
		bad(vms, domain("memory: {guest: 1025Mi, hugepages: {pageSize: 1Gi}}"), "multiple of the page size"),
		bad(vms, "spec: {instancetype: {name: u1.small}}", "an instancetype conflicts"),
		bad(vms, add(spec+"/domain/devices/disks/-", "{name: lost}"), `no volume is named "lost"`),
		bad(vms, add(spec+"/volumes/-", "{name: root, emptyDisk: {capacity: 1Gi}}"), "another volume"),
		bad(vms, add(spec+"/networks/-", "{name: m, multus: {networkName: v}}"), `no interface is named "m"`),
		bad("kind: DataVolume", "spec: {source: {blank: {}}}", "exactly one source"),
		bad("kind: Service", "spec: {selector: {a: b}}", "spec.selector may not change"),
		bad("kind: Service", "spec: {type: ExternalName}", "not allowed"),
		bad("kind: ConfigMap", "data: {replica.json: '{}'}", "the watcher depends on it"),
		bad("kind: Exporter", "spec: {enabled: false}", "use quarantine"),
		bad("kind: Exporter", "metadata: {labels: {jumpstarter.dev/x: y}}", "deletes labels"),
		bad(deployments, "spec: {replicas: 1}", "the watcher sets it"),
		bad(deployments, "[{op: remove, path: "+spec+"/schedulingGates}]", "schedulingGates has lost"),
		bad(deployments, "spec: {template: {spec: {containers: [{name: exporter, command: [sh]}]}}}",
			"containers[exporter].command may not change"),
		{
			patched(vms, domain("cpu: {model: a}"), vms, domain("cpu: {corse: 1}"), vms, domain("cpu: {model: b}")),
			paramsLine, "patches[1].patch", "unknown field",
		},
		{
			patched("kind: VirtualMachines", "[]"), paramsLine, "patches[0].target.kind",
			`did you mean "VirtualMachine"?`,
		},
		{patched("name: '*('", "[]"), paramsLine, "patches[0].target.name", "not a regular expression"},
		{with("patches: [{patch: '[]'}]"), paramsLine, "patches[0].target", "which objects"},
	})
}

func TestAPatchWithAnAcceptedFindingIsApplied(t *testing.T) {
	input := pool{params: imported +
		`, patches: [{target: {kind: VirtualMachine}, patch: "spec: {template: {spec: {evictionStrategy: LiveMigrate}}}"}]`}
	assert.Equal(t, []string{"blocks-drain"}, codes(try(input, render.Options{}).Findings))
	input.metadata = accepting("blocks-drain")
	has(t, find(t, valid(t, input).Objects, vm), instance+"evictionStrategy", "LiveMigrate")
}

func TestAPatchMaySetFieldsNewerThanTheTypes(t *testing.T) {
	input := patched(vms, domain("rebootPolicy: Terminate, launchSecurity: {tdx: {}}"),
		vms, domain("launchSecurity: {tdx: {later: [1]}}"))
	assert.Contains(t, codes(valid(t, input).Findings), "patch-new-field")

	input.metadata = accepting("patch-new-field")
	result := try(input, render.Options{Strict: true})
	assert.Empty(t, result.Findings)
	has(t, find(t, result.Objects, vm), instance+"domain.[rebootPolicy,launchSecurity]",
		"[Terminate, {tdx: {later: [1]}}]")
}

func TestANewerFieldMakesANewImage(t *testing.T) {
	before := valid(t, patched()).Objects
	after := valid(t, patched("kind: DataVolume", "spec: {compression: zstd}")).Objects
	assert.NotEqual(t, find(t, before, image).Name, find(t, after, image).Name)
	has(t, find(t, after, image), "spec.compression", "zstd")
}

func TestASetAddsToItsClasssPatchesOrReplacesThem(t *testing.T) {
	const own = ": [{target: {kind: VirtualMachine}, patch: 'metadata: {labels: {b: set}}'}]"
	input := patched(vms, "metadata: {labels: {a: class, b: class}}")
	for params, want := range map[string]struct{ labels, codes string }{
		"extraPatches" + own: {"{a: class, b: set}", ""},
		"patches" + own:      {"{b: set}", "patches-dropped"},
		"patches: []":        {"{}", ""},
	} {
		input.setParams = params
		result := valid(t, input)
		has(t, find(t, result.Objects, vm), "metadata.labels.{a,b}", want.labels)
		assert.Equal(t, want.codes, strings.Join(codes(result.Findings), " "))
	}
}

func TestWhatFollowsAPatch(t *testing.T) {
	cloned := volumePatch("serviceAccount: {serviceAccountName: runner}")
	cloned.setParams = "storage: {size: 1Gi, cloneGrant: true, source: {http: null, pvc: {name: g, namespace: images}}}"
	checkEffects(t, []effect{
		{
			"the clone grant", cloned, "RoleBinding/jumpset-clone.vms.pool", "subjects.#.name",
			"[default, jumpset-watcher, runner]",
		},
		{
			"the open ports", patched(vms, "spec: {template: {spec: {livenessProbe: {httpGet: {port: 8080}}}}}"),
			vm, devices + "interfaces.0.ports.#.port", "[22, 8080]",
		},
	})
}

func TestTheSizeLimitHoldsForEveryReplica(t *testing.T) {
	input := patched("kind: Service, name: pool-3-ssh",
		"metadata: {annotations: {a: "+strings.Repeat("x", 251<<10)+"}}")
	assert.Equal(t, []string{"limit"}, codes(try(input, render.Options{}).Findings))
}

func TestLaterReplicasArePatchedLikeTheFirst(t *testing.T) {
	for _, patch := range []string{
		domain("memory: {guest: 2048Mi}"), domain("cpu: {newerThanTheTypes: true}"),
		"metadata: {labels: {virtual: true}}",
		"spec: {template: {spec: {hostname: 'h{index}'}}}",
		"[{op: copy, from: /metadata/name, path: /spec/template/spec/hostname}]",
	} {
		all, alone := patched(vms, patch), patched(vms+", name: pool-7", patch)
		all.set, alone.set = "maxReplicas: 9", "maxReplicas: 9"
		const later = "VirtualMachine/pool-7"
		assert.JSONEq(t, string(find(t, valid(t, alone).Objects, later).JSON),
			string(find(t, valid(t, all).Objects, later).JSON), patch)
	}
}

func TestAPatchThatSuitsOnlySomeReplicasIsRefused(t *testing.T) {
	for name, pairs := range map[string][]string{
		"the first's own name": {vms, add("/metadata/name", "pool-0")},
		"the first's selector": {"kind: Service", "spec: {selector: {gitops.jumpstarter.dev/vm: pool-0}}"},
		"a later one's only": {
			vms, domain("cpu: {model: host-model}"), vms + ", name: pool-7", add("/spec/runStrategy", "Always"),
		},
	} {
		input := patched(pairs...)
		input.set = "maxReplicas: 9"
		assert.True(t, try(input, render.Options{}).Findings.HasErrors(), name)
	}
}
