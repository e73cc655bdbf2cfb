package simulation_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// commit is the pool as Git has it. It has no pool if replicas is 0.
type commit struct {
	replicas, least, leastFree           int
	reuse, retain, lateDisks             bool
	image                                string
	exporterImage                        int
	quarantine                           string
	port                                 string
	credentials                          string
	powerOn, suspend, hook, keepPrevious bool
	// tunnel has a NetworkPolicy in place of Services.
	tunnel bool
	// keys is keyPerLease, and script what a builder runs, if there is one.
	keys   bool
	script string
	// guest is the start of each host name, and driver a revision of what an exporter takes in.
	guest  string
	driver int
	// canary is an image that an override gives some replicas, with a label of their own.
	canary string
	// skip leaves pool-0 out, and schedule keeps one replica free for the first minute.
	skip, schedule bool
	// unreadable is rendered by a release from the future.
	unreadable bool
	// adopted boots from disks that were there before, under the pool's own names.
	adopted bool
	// atOnce is rollout.maxUnavailable, if set.
	atOnce int
}

const poolYAML = `
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: pool, namespace: lab}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: %s}
  reclaimPolicy: %s
  bindingMode: %s
  images: {exporter: {image: "exporter:%d"}}
  parameters:
    namespace: vms
    forwardPorts: {%s: 22}
    storage: {type: dataVolume, source: {http: {url: "https://example.com/%s"}}%s}
    %s
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: pool, namespace: lab, annotations: {gitops.jumpstarter.dev/quarantine: "%s",
  gitops.jumpstarter.dev/accept: "quarantine-range,overruled"}}
spec:
  virtualTargetClassName: pool
  recycleStrategy: %s
  maxReplicas: %d
  minReplicas: %d
  minAvailableReplicas: %d
  scaleDownCooldown: 10s
  selector: {matchLabels: {pool: pool}}
  template: {metadata: {labels: {pool: pool}},
    spec: {drivers: [{name: own, type: jumpstarter_driver_power.B, config: {revision: %d}}]}}
`

// canaries are the indexes that the override is for. Three are enough to stop a pool that takes their
// fault for its own.
func (c commit) canaries() (first, last int) {
	if c.replicas > 3 {
		return 0, 2
	}
	return 1, 1
}

func (c commit) hasCanary() bool { return c.canary != "" && c.replicas > 1 && !c.adopted }

func (c commit) imageOf(index int) string {
	if first, last := c.canaries(); c.hasCanary() && first <= index && index <= last {
		return c.canary
	}
	return c.image
}

func (c commit) lists(index int) bool { return index < c.replicas && (index > 0 || !c.skips()) }

func (c commit) quarantines(index int) bool { return c.quarantine == strconv.Itoa(index) }

func (c commit) guestWorks() bool { return c.guest == "one" || c.guest == "two" }

func (c commit) bakeWorks() bool {
	return !slices.Contains([]string{scriptFails, scriptHangs, scriptQuits}, c.script)
}

// mend corrects every mistake.
func (c *commit) mend() {
	c.image, c.canary = strings.Replace(c.image, "typo", "second", 1), strings.Replace(c.canary, "typo", "third", 1)
	if !c.guestWorks() {
		c.guest = "one"
	}
	if !c.bakeWorks() {
		c.script = "mended"
	}
}

func (c commit) skips() bool { return c.skip && c.replicas > 1 }

func (c commit) more() string {
	first, last := c.canaries()
	return strings.Join([]string{
		fmt.Sprintf("hostname: %s-{index}", c.guest),
		either(c.tunnel, "", "service: {type: ClusterIP, host: target.example.com}"),
		either(c.keys, "ssh: {keyPerLease: true}", ""),
		either(c.powerOn, "powerOn: true\n    bootTimeout: 30s", ""),
		either(c.suspend, "suspend: true", ""),
		either(c.hook,
			fmt.Sprintf("exporter: {hooks: {afterLease: {script: j, timeout: %.0f}}}", hookTimeout.Seconds()), ""),
		either(c.keepPrevious, "rollout: {keepPrevious: 3m}", ""),
		either(c.atOnce > 0, fmt.Sprintf("rollout: {maxUnavailable: %d}", c.atOnce), ""),
		either(c.hasCanary(), fmt.Sprintf(
			"overrides: [{replicas: '%d-%d', labels: {image: canary}, parameters: {storage: {source: {http: {url: 'https://example.com/%s'}}}}}]",
			first, last, c.canary), ""),
		either(c.skips(), "skipReplicas: 0", ""),
		either(c.schedule, "schedules: [{cron: '0 0 1 1 *', duration: 1m, minAvailableReplicas: 1}]", ""),
	}, "\n    ")
}

func (c commit) storage() string {
	switch {
	case c.adopted:
		return ", persistentVolumeClaim: {claimName: '{replica}-root'}"
	case c.script != "":
		return `, prepare: {timeout: 1m, cloudInit: "#!/bin/sh\n# ` + c.script + `"}`
	}
	return ""
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// rendered has the objects of each commit by cluster, and decoded each object by its text.
var rendered, decoded sync.Map

// objects are shared, and the same pointer for as long as one does not change.
func (c commit) objects(cluster render.Cluster) []client.Object {
	if c.replicas == 0 {
		return nil
	}
	sides, ok := rendered.Load(c)
	if !ok {
		sides, _ = rendered.LoadOrStore(c, c.render())
	}
	return sides.(map[render.Cluster][]client.Object)[cluster]
}

func (c commit) render() map[render.Cluster][]client.Object {
	documents, findings := render.Parse("pool.yaml", fmt.Appendf(nil, poolYAML,
		c.credentials, either(c.retain, "Retain", "Delete"),
		either(c.lateDisks, "WaitForFirstConsumer", "Immediate"), c.exporterImage,
		c.port, c.image, c.storage(), c.more(),
		c.quarantine, either(c.reuse || c.adopted, "InPlaceReuse", "ExitAndReplace"),
		c.replicas, c.least, min(c.leastFree, c.replicas-strings.Count(c.more(), "skipReplicas")), c.driver))
	result := render.Render(documents, render.Options{Earlier: findings})
	if result.Findings.HasErrors() {
		panic(fmt.Sprint(result.Findings))
	}
	sides := map[render.Cluster][]client.Object{}
	for _, object := range result.Objects {
		if c.unreadable && object.Name == "jumpset-pool.pool" {
			object.JSON = bytes.Replace(object.JSON, []byte(`format\": 1`), []byte(`format\": 2`), 1)
		}
		typed, ok := decoded.Load(string(object.JSON))
		if !ok {
			fresh, err := kube.Scheme.New(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind))
			if err != nil || json.Unmarshal(object.JSON, fresh) != nil {
				panic(object)
			}
			typed, _ = decoded.LoadOrStore(string(object.JSON), fresh)
		}
		sides[object.Cluster] = append(sides[object.Cluster], typed.(client.Object))
	}
	return sides
}
