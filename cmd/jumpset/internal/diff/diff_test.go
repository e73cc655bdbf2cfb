package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/overlays"
	"github.com/jumpset/jumpset/render"
)

const template = `apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: class, namespace: $namespace}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: $credentials}
  reclaimPolicy: $reclaim
  images: {exporter: {image: $exporter}}
  parameters:
    namespace: $vms
    resources: {memory: $memory}
    storage: {type: dataVolume, size: $size, storageClassName: $class, source: {http: {url: "https://a.example/$url"}}}
    sshAccess: $ssh
    forwardPorts: {$ports}
    cloudInit: "#!/bin/sh\n$cloudInit"
    disks: [$disks]
    $more
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: $name, namespace: $namespace, annotations: {gitops.jumpstarter.dev/quarantine: "$quarantine",
  gitops.jumpstarter.dev/accept: "quarantine-range,open-node-port"}}
spec:
  virtualTargetClassName: class
  minReplicas: $floor
  maxReplicas: $replicas
  recycleStrategy: $recycle
  selector: {}
  template: {metadata: {labels: {$labels}}}
---
$other
`

// edit gives values to the template's variables.
type edit map[string]string

// choices are the values that each variable may have; the first is its default.
var choices = map[string][]string{
	"namespace": {"lab", "lab2"}, "reclaim": {"Delete", "Retain"}, "exporter": {"jmp", "jmp2"}, "vms": {"vms", "vms2"},
	"memory": {"4Gi", "4096Mi", "8Gi"}, "size": {"10Gi", "10240Mi", "20Gi"},
	"class": {"slow", "fast"}, "url": {"a.img", "b.img?token=hunter2"},
	"ssh": {"LoadBalancer", "NodePort", "Tunnel"}, "ports": {"", "web: 80", "web: 81"},
	"cloudInit": {"hello", "hunter2", strings.Repeat("hunter2", 400)},
	"disks":     {"", dataDisk}, "name": {"pool", "farm"}, "quarantine": {"", "2"},
	"floor": {"0", "1"}, "replicas": {"3", "2", "12"},
	"recycle": {"ExitAndReplace", "InPlaceReuse"}, "credentials": {"s", "other"},
	"labels": {"os: a", "os: b", "os: a, gpu: x"},
	"more": {
		"", "tpm: {persistent: true}", "labels: {a: b}", "service: {shared: true, labels: {a: b}}",
		"service: {host: nat}", "service: {annotations: {a: hunter2}}",
		`patches: [{target: {kind: ConfigMap}, patch: "data: {a: hunter2}"}]`,
		"service: {allowFrom: [10.0.0.0/8]}", "powerOn: true", "suspend: true", "skipReplicas: 1",
		"exporter: {hooks: {afterLease: {script: hunter2}}}",
		"overrides: [{replicas: 1, labels: {a: b}, parameters: {cloudInit: '#!hunter2'}}]",
	},
	"other": {"", claim, secret("a"), secret("hunter2"), "{apiVersion: v1, kind: Namespace, metadata: {name: vms}}"},
}

const (
	dataDisk = "{name: data, size: 1Gi, source: {blank: {}}}"
	policy   = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: vms}}"
	claim    = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: golden, namespace: vms}}"
)

func ranges(cidr string) string {
	return "service: {loadBalancerSourceRanges: [" + cidr + "], allowFrom: [" + cidr + "]}"
}

func allowFrom(cidr string) edit { return edit{"more": "service: {allowFrom: [" + cidr + "]}"} }

func secret(value string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: lab}, stringData: {k: " + value + "}}"
}

func rendered(t *testing.T, edits ...edit) render.Result {
	t.Helper()
	text := os.Expand(template, func(name string) string {
		value := choices[name][0]
		for _, e := range edits {
			if given, ok := e[name]; ok {
				value = given
			}
		}
		return value
	})
	documents, findings := render.Parse("pool.yaml", []byte(text))
	result := render.Render(documents, render.Options{Earlier: findings})
	require.False(t, result.Findings.HasErrors(), result.Findings)
	return result
}

func changesOf(report Report) []Change {
	all := slices.Clone(report.Others)
	for _, pool := range report.Pools {
		all = append(all, pool.Changes...)
	}
	return all
}

var (
	reused   = edit{"recycle": "InPlaceReuse"}
	retained = edit{"recycle": "InPlaceReuse", "reclaim": "Retain"}
	allRoots = []string{"vms/pool-0-root", "vms/pool-1-root", "vms/pool-2-root"}
)

func TestWhatAnEditMeans(t *testing.T) {
	const p = "spec.parameters."
	for name, test := range map[string]struct {
		from, change edit
		effect       Effect
		field        string
		disks        []string
	}{
		"guests are closed": {
			nil, allowFrom("10.0.0.0/8"), LosesCapacity, p + "service.allowFrom[0]", nil,
		},
		"guests are opened wider": {
			allowFrom("10.0.0.0/24"), allowFrom("10.0.0.0/8"), WeakensIsolation, p + "service.allowFrom[0]", nil,
		},
		"guests are opened": {
			allowFrom("10.0.0.0/8"), edit{"more": ""}, WeakensIsolation, p + "service.allowFrom[0]", nil,
		},
		"a Service becomes a tunnel": {nil, edit{"ssh": "Tunnel"}, ChangesAddresses, p + "sshAccess", nil},
		"a tunnel becomes a Service": {edit{"ssh": "Tunnel"}, edit{"ssh": "NodePort"}, WeakensIsolation,
			p + "sshAccess", nil},
		"one more tunnel": {edit{"ssh": "Tunnel"}, edit{"ports": "web: 80"}, RestartsExporters,
			p + "forwardPorts.web", nil},
		"addresses beside a tunnel": {
			edit{"ssh": "Tunnel"}, allowFrom("10.0.0.0/8"), WeakensIsolation, p + "service.allowFrom[0]", nil,
		},
		"another Multus network": {
			edit{"more": "networks: [{name: a, multus: {networkName: x}}]"},
			edit{"more": "networks: [{name: a, multus: {networkName: z}}]"},
			ChangesAddresses, p + "networks[0].multus.networkName", nil,
		},
		"a hotpluggable disk": {
			nil, edit{"disks": "{name: d, hotpluggable: true, persistentVolumeClaim: {claimName: 'd-{index}'}}"},
			RestartsExporters, p + "disks[0].hotpluggable", nil,
		},
		"scale up":                 {nil, edit{"replicas": "4"}, Harmless, "spec.maxReplicas", nil},
		"scale down, wiped anyway": {nil, edit{"replicas": "2"}, LosesCapacity, "spec.maxReplicas", nil},
		"scale down, reused":       {reused, edit{"replicas": "2"}, LosesData, "spec.maxReplicas", allRoots[2:]},
		"scale down, retained":     {retained, edit{"replicas": "2"}, LosesCapacity, "spec.maxReplicas", nil},
		"scale down, quarantined": {
			edit{"quarantine": "2"}, edit{"replicas": "2"}, LosesData, "spec.maxReplicas", allRoots[2:],
		},
		"Retain comes too late": {
			reused, edit{"replicas": "2", "reclaim": "Retain"}, LosesData, "spec.maxReplicas", allRoots[2:],
		},
		"Retain goes in time": {retained, edit{"reclaim": "Delete"}, Harmless, "spec.reclaimPolicy", nil},
		"Retain goes from used VMs": {
			edit{"reclaim": "Retain"}, edit{"reclaim": "Delete"}, LosesData, "spec.reclaimPolicy", allRoots,
		},
		"reuse ends": {
			reused, edit{"recycle": "ExitAndReplace"}, LosesData, "spec.recycleStrategy", allRoots,
		},
		"reuse starts":   {nil, reused, WeakensIsolation, "spec.recycleStrategy", nil},
		"rename":         {nil, edit{"name": "farm"}, ChangesAddresses, "metadata.name", nil},
		"rename, reused": {reused, edit{"name": "farm"}, LosesData, "metadata.name", allRoots},
		"the VMs move":   {reused, edit{"vms": "vms2"}, LosesData, p + "namespace", allRoots},
		"the exporters move": {
			reused, edit{"namespace": "lab2"}, RestartsExporters, "metadata.namespace", nil,
		},
		"a new image": {
			nil, edit{"url": "b.img"}, AtNextPowerOn, p + "storage.source.http.url", nil,
		},
		"a new image, reused": {
			reused, edit{"url": "b.img"}, SparesDisks, p + "storage.source.http.url", allRoots,
		},
		"a new size, reused": {reused, edit{"size": "20Gi"}, SparesDisks, p + "storage.size", allRoots},
		"a new storage class, retained": {
			retained, edit{"class": "fast"}, SparesDisks, p + "storage.storageClassName", allRoots,
		},
		"a disk goes": {
			edit{"disks": dataDisk, "replicas": "1", "recycle": "InPlaceReuse"}, edit{"disks": ""},
			LosesData, p + "disks[0].name", []string{"vms/pool-0-data"},
		},
		"TPM state goes": {
			edit{"more": "tpm: {persistent: true}", "replicas": "1", "recycle": "InPlaceReuse"}, edit{"more": ""},
			LosesData, p + "tpm.persistent", []string{"vms/persistent-state-for-pool-0"},
		},
		"memory":     {nil, edit{"memory": "8Gi"}, AtNextPowerOn, p + "resources.memory", nil},
		"cloud-init": {nil, edit{"cloudInit": "bye"}, AtNextPowerOn, p + "cloudInit", nil},
		"the exporter image": {
			nil, edit{"exporter": "jmp2"}, RestartsExporters, "spec.images.exporter.image", nil,
		},
		"the Service type": {nil, edit{"ssh": "NodePort"}, ChangesAddresses, p + "sshAccess", nil},
		"a new port": {
			nil, edit{"ports": "web: 80"}, WeakensIsolation, p + "forwardPorts.web", nil,
		},
		"a port on a load balancer": {
			edit{"ssh": "NodePort"}, edit{"ssh": "LoadBalancer"}, WeakensIsolation, p + "sshAccess", nil,
		},
		"the same ports on one Service": {
			nil, edit{"more": "service: {shared: true}"}, ChangesAddresses, p + "service.shared", nil,
		},
		"a host": {
			nil, edit{"more": "service: {host: nat}"}, ChangesAddresses, p + "service.host", nil,
		},
		"another architecture": {nil, edit{"more": "architecture: arm64"}, Refused, p + "architecture", nil},
		"and back": {
			edit{"more": "architecture: arm64"}, edit{"more": ""}, Refused, p + "architecture", nil,
		},
		"the architecture that it had": {
			nil, edit{"more": "architecture: amd64"}, AtNextPowerOn, p + "architecture", nil,
		},
		"a load balancer's class": {
			nil, edit{"more": `patches: [{target: {kind: Service}, patch: "spec: {loadBalancerClass: a.io/b}"}]`},
			Refused, p + "patches[0].patch", nil,
		},
		"the floor": {nil, edit{"floor": "1"}, Harmless, "spec.minReplicas", nil},
		"quarantine": {
			nil, edit{"quarantine": "1"}, LosesCapacity,
			`metadata.annotations["gitops.jumpstarter.dev/quarantine"]`, nil,
		},
		"a patch": {nil, edit{
			"floor": "1",
			"more":  `patches: [{target: {kind: Deployment}, patch: "spec: {template: {spec: {hostname: h}}}"}]`,
		}, RestartsExporters, p + "patches[0].patch", nil},
		"a claim that passes through": {
			edit{"other": claim}, edit{"other": ""}, LosesData, "", []string{"vms/golden"},
		},
		"the namespace changes its side": {edit{"other": choices["other"][4]}, edit{"vms": "vms2"}, LosesData, "", nil},
		"the credentials change": {
			edit{"other": secret("a")}, edit{"other": secret("b")}, LosesCapacity, "", nil,
		},
		"one that no pool names": {
			edit{"other": secret("a"), "credentials": "other"}, edit{"other": secret("b")}, Harmless, "", nil,
		},
		"the credentials go": {edit{"other": secret("a")}, edit{"other": ""}, LosesCapacity, "", nil},
		"other credentials": {
			nil, edit{"credentials": "other"}, LosesCapacity, "spec.credentialsSecretRef.name", nil,
		},
		"resets end under Retain": {nil, edit{"reclaim": "Retain"}, LosesCapacity, "spec.reclaimPolicy", nil},
		"a label that leases select": {
			nil, edit{"labels": "os: b"}, LosesCapacity, "spec.template.metadata.labels.os", nil,
		},
		"one more label": {
			nil, edit{"labels": "os: a, gpu: x"}, RestartsExporters, "spec.template.metadata.labels.gpu", nil,
		},
		"more clients": {
			edit{"more": ranges("10.1.0.0/16")}, edit{"more": ranges("10.0.0.0/8")},
			WeakensIsolation, p + "service.allowFrom[0]", nil,
		},
		"fewer clients": {
			nil, edit{"more": ranges("10.0.0.0/8")}, LosesCapacity, p + "service.allowFrom[0]", nil,
		},
		"suspension":        {nil, edit{"more": "suspend: true"}, LosesCapacity, p + "suspend", nil},
		"a skipped replica": {reused, edit{"more": "skipReplicas: 0"}, LosesData, p + "skipReplicas", allRoots[:1]},
		"another in its place": {
			edit{"more": "skipReplicas: 0"}, edit{"more": "skipReplicas: 1"}, LosesCapacity, p + "skipReplicas", nil,
		},
		"the pace": {
			nil, edit{"more": "rollout: {maxUnavailable: 2}"}, Harmless, p + "rollout.maxUnavailable", nil,
		},
		"powerOn": {nil, edit{"more": "powerOn: true"}, RestartsExporters, p + "powerOn", nil},
		"a warm VM's memory": {
			edit{"more": "powerOn: true"}, edit{"memory": "8Gi"}, RestartsExporters, p + "resources.memory", nil,
		},
		"a hook": {
			nil, edit{"more": "exporter: {hooks: {afterLease: {script: a}}}"},
			RestartsExporters, p + "exporter.hooks.afterLease.script", nil,
		},
		"a canary": {
			nil, edit{"more": "overrides: [{replicas: 0, parameters: {storage: {size: 11Gi}}}]"},
			AtNextPowerOn, p + "overrides[0].parameters.storage.size", nil,
		},
		"a NetworkPolicy goes": {edit{"other": policy}, edit{"other": ""}, WeakensIsolation, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			report := compare(rendered(t, test.from), rendered(t, test.from, test.change))
			require.Equal(t, test.effect, report.Effect, report.Text(false))
			all := changesOf(report)
			change := all[slices.IndexFunc(all, func(c Change) bool {
				return c.Effect == test.effect && (test.disks == nil || c.Disks != nil)
			})]
			assert.Equal(t, test.disks, change.Disks)
			if test.field != "" {
				require.NotEmpty(t, change.Causes)
				assert.Equal(t, test.field, change.Causes[0].Field)
			}
		})
	}
}

func TestPowerOnIsNoChangeToTheMachine(t *testing.T) {
	const said = "the machine changes"
	assert.NotContains(t, compare(rendered(t), rendered(t, edit{"more": "powerOn: true"})).Text(false), said)
	annotated := edit{
		"memory": "8Gi",
		"more":   `patches: [{target: {kind: VirtualMachine}, patch: "spec: {template: {metadata: {annotations: {a: b}}}}"}]`,
	}
	assert.Contains(t, compare(rendered(t, edit{"memory": "8Gi"}), rendered(t, annotated)).Text(false), said)
	text := compare(rendered(t), rendered(t, annotated)).Text(false)
	assert.Equal(t, 1, strings.Count(text, said), text)
	assert.Equal(t, 1, strings.Count(text, "pool-0"), text)
}

func TestRemovingThePool(t *testing.T) {
	report := compare(rendered(t, reused), render.Result{})
	require.Equal(t, LosesData, report.Effect)
	assert.Equal(t, []Cause{{Field: "metadata.name", File: "pool.yaml", Line: 21, Old: `"pool"`, New: "unset"}},
		report.Pools[0].Changes[0].Causes)
	assert.Equal(t, LosesCapacity, compare(rendered(t), render.Result{}).Effect)
	assert.Equal(t, Harmless, compare(render.Result{}, rendered(t)).Effect)
}

func TestAPoolTakesOverAVM(t *testing.T) {
	byHand := func(disk string) render.Result {
		return rendered(t,
			edit{"replicas": "1", "other": "{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: pool-1, namespace: vms}, " +
				"spec: {dataVolumeTemplates: [{metadata: {name: " + disk + "}}]}}"})
	}
	for _, test := range []struct {
		disk   string
		pool   edit
		effect Effect
	}{{"own", nil, LosesData}, {"pool-1-root", nil, LosesCapacity}, {"pool-1-root", reused, WeakensIsolation}} {
		gravest := compare(byHand(test.disk), rendered(t, test.pool)).Pools[0].Changes
		i := slices.IndexFunc(gravest, func(c Change) bool { return slices.Contains(c.Disks, "vms/"+test.disk) })
		require.GreaterOrEqual(t, i, 0)
		assert.Equal(t, test.effect, gravest[i].Effect)
	}
}

func TestAChangeToTheApplications(t *testing.T) {
	text, err := os.ReadFile("../../../../examples/argocd/argocd/applicationset.yaml")
	require.NoError(t, err)
	before := rendered(t, edit{"other": string(text)})
	for change, want := range map[[2]string]Effect{
		{"ApplyOutOfSyncOnly=true", "Force=true"}:   LosesData,
		{"examples/argocd/pool", "elsewhere"}:       LosesCapacity,
		{"destination: kubevirt", "destination: b"}: LosesCapacity,
		{"refresh: true", "refresh: false"}:         Harmless,
	} {
		after := rendered(t, edit{"other": strings.ReplaceAll(string(text), change[0], change[1])})
		assert.Equal(t, want, compare(before, after).Effect, change)
	}
	assert.Equal(t, Harmless, compare(before, rendered(t)).Effect)
	cascading := rendered(t, edit{"other": strings.ReplaceAll(string(text), "preserveResourcesOnDeletion: true", "{}")})
	assert.Equal(t, LosesData, compare(cascading, rendered(t)).Effect)
}

func TestOldAndNewValuesAreShown(t *testing.T) {
	text := compare(rendered(t),
		rendered(t, edit{"exporter": "'jmp:2'", "labels": "os: b", "other": claim})).Text(false)
	assert.Contains(t, text, `spec.images.exporter.image "jmp" → "jmp:2"`)
	assert.Contains(t, text, `spec.template.metadata.labels.os "a" → "b"`)
	assert.Contains(t, text, "objects on the target cluster: PersistentVolumeClaim/golden")
}

func TestEveryChangeIsReportedAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	variables := slices.Sorted(maps.Keys(choices))
	pick := func(n int) edit {
		e := edit{}
		for range n {
			name := variables[random.IntN(len(variables))]
			e[name] = choices[name][random.IntN(len(choices[name]))]
		}
		return e
	}
	equal := 0
	for range 400 {
		from, change := pick(8), pick(random.IntN(3)+1)
		before, after := rendered(t, from), rendered(t, from, change)
		want := differing(before.Objects, after.Objects)
		report, got := compare(before, after), map[render.Ref]bool{}
		for _, c := range changesOf(report) {
			for _, ref := range c.Objects {
				got[ref.Ref] = true
			}
		}
		require.Equal(t, want, got, "from %v, with %v", from, change)
		require.Equal(t, len(want) == 0, report.Effect == "")
		encoded, err := json.Marshal(report)
		require.NoError(t, err)
		require.NotContains(t, report.Text(true)+report.Markdown()+string(encoded), "hunter2")
		if len(want) == 0 {
			equal++
		}
	}
	assert.InDelta(t, 200, equal, 150, "both halves of the property need cases")
}

// differing returns the objects that only one side has just so.
func differing(before, after []render.Object) map[render.Ref]bool {
	refs := map[render.Ref]bool{}
	for _, sides := range [][2][]render.Object{{before, after}, {after, before}} {
		for _, o := range sides[0] {
			if !slices.ContainsFunc(sides[1], func(other render.Object) bool {
				return o.Cluster == other.Cluster && string(o.JSON) == string(other.JSON)
			}) {
				refs[o.Ref] = true
			}
		}
	}
	return refs
}

//nolint:lll // the report as it is printed
func TestText(t *testing.T) {
	from := edit{"recycle": "InPlaceReuse", "replicas": "52", "disks": dataDisk}
	assert.Equal(t, `Pool lab/pool
  loses data: VMs are deleted with disks that InPlaceReuse has kept between leases
      50 replicas: pool-2 … pool-51
      100 disks: vms/pool-2-data … vms/pool-51-data, vms/pool-2-root … vms/pool-51-root
      because: spec.maxReplicas 52 → 2 (pool.yaml:26)
  loses capacity: replicas are removed, each after any lease
      50 replicas: pool-2 … pool-51
      because: spec.maxReplicas 52 → 2 (pool.yaml:26)
  totals: VMs 52 → 2 (-50), CPU 104 → 4 (-100), memory 208Gi → 8Gi (-200Gi), storage 582Gi → 32Gi (-550Gi), load balancers 52 → 2 (-50)

Gravest effect: loses data
`, compare(rendered(t, from), rendered(t, from, edit{"replicas": "2"})).Text(false))
}

func TestUsersTextStaysText(t *testing.T) {
	name := "`@team <img src=x> [a](b)\n\x1b[2J"
	report := compare(rendered(t),
		rendered(t, edit{"other": fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %q}}", name)}))
	assert.Contains(t, report.Markdown(),
		"  - objects on the management cluster: `` Secret/`@team <img src=x> [a](b)\\n\\x1b[2J ``\n")
	assert.NotContains(t, report.Text(false), "\x1b")
	assert.Contains(t, report.Text(true), "\x1b[32mharmless\x1b[0m")
}

func compare(before, after render.Result) Report {
	return Compare([]overlays.Unit{{Result: before}}, []overlays.Unit{{Result: after}},
		func(string) bool { return false })
}

func TestTotalsCountWhatAlwaysRuns(t *testing.T) {
	assert.Contains(t, Totals{WarmAfter: render.Totals{VMs: 3, CPU: 6}}.describe(),
		"VMs that always run 0 → 3 (+3), their CPU 0 → 6 (+6)")
}
