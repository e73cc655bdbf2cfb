//go:build e2e

package watcher_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/drivers"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

func TestAddresses(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"config appears and follows":      configAppearsAndFollows,
		"quiet when nothing changes":      quietWhenNothingChanges,
		"node ports":                      nodePorts,
		"target outage":                   targetOutage,
		"a target that hangs":             targetHangs,
		"a target that says only 429":     targetIsOverloaded,
		"bad credentials":                 badCredentials,
		"two watchers":                    twoWatchers,
		"pool removed":                    poolRemoved,
		"somebody else's VM":              somebodyElsesVM,
		"a role that allows too little":   roleAllowsTooLittle,
		"a role lists and does not watch": roleListsAndDoesNotWatch,
	})
}

func configAppearsAndFollows(t *testing.T, l *lab) {
	w := l.watch()
	l.commit()
	l.sync(render.Management)
	l.awaitState("pool-0", contract.StateWaiting, "VirtualMachine", "sync the target")
	l.sync(render.Target)
	l.play(l.exporters, l.kubeVirt, l.world.CDI)

	l.moveService("pool-0-ssh", "192.0.2.10")
	l.moveService("pool-0-adb", "2001:db8::10")
	l.awaitState("pool-0", contract.StateWaiting, "pool-0-web", "load balancer")
	assert.Nil(t, l.configSecret("pool-0"), "nothing is published with a port missing")
	assert.Zero(t, *cluster.Get[appsv1.Deployment](l.management, "pool-0").Spec.Replicas)
	l.eventually("an Event", func(c *assert.CollectT) {
		assert.Contains(c, l.history("pool-0"), "pool-0-web")
	})
	waited := l.jumpset("", "status", "--wait", "--timeout", "15s")
	assert.Equal(t, 1, waited.code)
	assert.Contains(t, waited.stdout, "pool-0-web has no load balancer address")

	l.moveService("pool-0-web", "192.0.2.12")
	waited = l.jumpset("", "status", "pool", "--wait", "--timeout", patience.String())
	require.Equal(t, 0, waited.code, waited)
	assert.Regexp(t, `pool-0 +Available +\S+ +- +Available +Stopped +root=Succeeded +.*adb=\[2001:db8::10\]:6520`,
		waited.stdout)
	assertComplete(t, l, l.config(t, "pool-0"))
	assert.Equal(t, drivers.Archive(), l.configSecret("pool-0").Data[contract.DriversKey])

	l.moveService("pool-0-ssh", "192.0.2.20")
	l.awaitRunning(func(c config) bool { return c.Export["ssh"].Config["host"] == "192.0.2.20" })
	l.setSecret("pool-0-exporter", map[string][]byte{"token": []byte(fake.TokenPrefix + "new")})
	l.awaitRunning(func(c config) bool { return c.Token == fake.TokenPrefix+"new" })
	l.management.Run("create", "configmap", "jumpstarter-service-ca-cert", "--from-literal=ca.crt=PEM")
	l.awaitRunning(func(c config) bool { return string(c.TLS.CA) == "PEM" })
	l.merge("drivers: []", `drivers: [{name: relay, type: jumpstarter_driver_gpiod.driver.Relay, config: {initial: "on"}}]`)
	l.awaitRunning(func(c config) bool { return c.Export["relay"].Config["initial"] == "on" })
	l.awaitState("pool-0", contract.StateAvailable)

	// Its turn in the rollout is taken back a moment after it is Available.
	l.awaitQuiet(w)
	assertReapplyChangesNothing(t, l)
	l.assertNoSecrets(l.management.Run("get", "events,exporters", "-o", "yaml"))
}

func assertComplete(t *testing.T, l *lab, c config) {
	vm := map[string]any{
		"namespace": l.target.Namespace, "vm_name": "pool-0", "kubeconfig": "/etc/jumpstarter/kubevirt/kubeconfig",
	}
	lease := maps.Clone(vm)
	lease["exporter_config"] = contract.ConfigFile
	want := config{
		APIVersion: "jumpstarter.dev/v1alpha1", Kind: "ExporterConfig",
		Endpoint: l.world.Endpoint, ExitOnLeaseEnd: true,
		Token: fake.TokenPrefix + string(cluster.Get[jumpstarter.Exporter](l.management, "pool-0").UID),
		Export: map[string]driver{
			"power":         {"jumpset_drivers.exporter.Power", vm},
			"console":       {"jumpset_drivers.exporter.Console", vm},
			"storage":       {"jumpset_drivers.exporter.Storage", vm},
			"bootlog":       {"jumpset_drivers.exporter.BootLog", vm},
			"screenshot":    {"jumpset_drivers.exporter.Screenshot", vm},
			"vnc":           {"jumpset_drivers.exporter.vnc", vm},
			"jumpset lease": {"jumpset_drivers.exporter.Lease", lease},
			"ssh": {
				"jumpstarter_driver_network.driver.TcpNetwork", map[string]any{"host": "192.0.2.10", "port": 22.0},
			},
			"adb": {"jumpset_drivers.exporter.Adbd", map[string]any{"host": "2001:db8::10", "port": 6520.0}},
			"web": {
				"jumpstarter_driver_network.driver.TcpNetwork", map[string]any{"host": "192.0.2.12", "port": 8080.0},
			},
		},
	}
	want.Metadata.Namespace, want.Metadata.Name, want.TLS.CA = l.management.Namespace, "pool-0", []byte{}
	assert.Equal(t, want, c)
}

// awaitRunning waits until pool-0 has an exporter that started with a config.
func (l *lab) awaitRunning(wanted func(config) bool) {
	l.t.Helper()
	l.eventually("an exporter with the new config", func(c *assert.CollectT) {
		l.standIns.Lock()
		defer l.standIns.Unlock()
		running := l.world.Running("pool-0")
		assert.True(c, running != nil && wanted(parseConfig(c, running.Config)))
	})
}

func (l *lab) awaitQuiet(w *process) {
	l.t.Helper()
	l.eventually("the watcher to settle", func(c *assert.CollectT) {
		before := w.metric(c, "controller_runtime_reconcile_total")
		time.Sleep(aWhile)
		assert.Equal(c, before, w.metric(c, "controller_runtime_reconcile_total"))
	})
}

func assertReapplyChangesNothing(t *testing.T, l *lab) {
	written := func() string {
		return l.management.Run("get", "exporter/pool-0", "deployment/pool-0", "secret/exporter-config-pool-0", "-o",
			"jsonpath={range .items[*]}{.metadata.annotations}{.spec.replicas}{.data}{end}") +
			l.target.Run("get", "virtualmachines,datavolumes", "-o", "jsonpath={.items[*].metadata.annotations}")
	}
	before := written()
	for _, where := range []render.Cluster{render.Management, render.Target} {
		manifests := l.manifests(l.render(where))
		assert.Empty(t, l.side(where).Kubectl(t, manifests, "diff", "-f", "-"))
		l.side(where).Kubectl(t, manifests, "apply", "-f", "-")
	}
	assert.Equal(t, before, written())
}

func quietWhenNothingChanges(t *testing.T, l *lab) {
	l.commit()
	l.sync(render.Target)
	w := l.watch()
	l.playAll()
	l.sync(render.Management)
	l.awaitState("pool-0", contract.StateAvailable)
	l.awaitState("pool-1", contract.StateStandby)
	l.awaitState("pool-2", contract.StateStandby)
	assert.Equal(t, "ok", fetch(t, w.health, "/healthz"))
	assert.Equal(t, "ok", fetch(t, w.health, "/readyz"))
	l.awaitQuiet(w)
	assert.EqualValues(t, 1, w.metric(t, `jumpset_replica_state{replica="pool-0",set="pool",state="Available"}`))
	assert.EqualValues(t, 3, w.metric(t, "jumpset_replica_state"))
	assert.EqualValues(t, 1, w.metric(t, "jumpset_target_up"))

	writes, reconciles := w.metric(t, allWrites), w.metric(t, "controller_runtime_reconcile_total")
	require.NotZero(t, writes)
	beat := time.Now()
	l.steadily(func() { beat = beat.Add(10 * time.Second); l.heartbeat("pool-0", beat) })
	assert.Equal(t, writes, w.metric(t, allWrites), "it does not answer a heartbeat")
	assert.Equal(t, reconciles, w.metric(t, "controller_runtime_reconcile_total"))

	w.stop()
	for line := range strings.Lines(w.logged()) {
		assert.True(t, json.Valid([]byte(line)) && !strings.Contains(line, `"ERROR"`), line)
	}
	again := l.watch()
	l.eventually("the restart", func(c *assert.CollectT) {
		assert.EqualValues(c, 1, again.metric(c, "jumpset_target_up"))
	})
	time.Sleep(aWhile)
	assert.Zero(t, again.metric(t, allWrites), "a restart writes nothing")
}

func (l *lab) heartbeat(replica string, at time.Time) {
	exporter := &jumpstarter.Exporter{ObjectMeta: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: replica}}
	patch := client.RawPatch(types.MergePatchType,
		[]byte(`{"status":{"lastSeen":"`+at.UTC().Format(time.RFC3339)+`"}}`))
	assert.NoError(l.t, l.management.Status().Patch(context.Background(), exporter, patch))
}

func nodePorts(t *testing.T, l *lab) {
	l.watch()
	l.play(l.world.ExporterController)
	l.merge("sshAccess: LoadBalancer", "sshAccess: NodePort")
	l.awaitState("pool-0", contract.StateWaiting, "pool-0-", "no Ready node")

	l.setNode("inner", true, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "10.0.0.1"})
	l.awaitSSH("pool-0", "10.0.0.1")
	assert.EqualValues(t, cluster.Get[corev1.Service](l.target, "pool-0-ssh").Spec.Ports[0].NodePort,
		l.config(t, "pool-0").Export["ssh"].Config["port"])

	l.setNode("outer", true, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "192.0.2.2"})
	l.steadily(func() { require.Equal(t, "10.0.0.1", l.config(t, "pool-0").Export["ssh"].Config["host"]) })
	l.setNode("inner", false)
	l.awaitSSH("pool-0", "192.0.2.2")

	l.merge("sshAccess: NodePort", "sshAccess: NodePort\n    service: {host: lab.example.com}")
	l.awaitSSH("pool-0", "lab.example.com")
}

func (l *lab) setNode(name string, ready bool, addresses ...corev1.NodeAddress) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	require.NoError(l.t, client.IgnoreAlreadyExists(l.target.Create(context.Background(), node)))
	node = cluster.Get[corev1.Node](l.target, name)
	require.NoError(l.t, cluster.EditStatus(l.target, node, func(node *corev1.Node) {
		node.Status.Addresses = slices.Concat(node.Status.Addresses, addresses)
		node.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionFalse},
		}
		if ready {
			node.Status.Conditions[0].Status = corev1.ConditionTrue
		}
	}))
}
