package simulation_test

import (
	"encoding/json"
	"fmt"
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
	// userData and driver are revisions of what a guest and an exporter take in.
	userData, driver int
	// canary gives pool-1 an image and a label of its own, skip leaves pool-0 out,
	// and schedule keeps one replica free for the first minute.
	canary, skip, schedule bool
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
    service: {type: ClusterIP, host: target.example.com}
    storage: {type: dataVolume, source: {http: {url: "https://example.com/%s"}}%s}
    %s
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: pool, namespace: lab, annotations: {gitops.jumpstarter.dev/quarantine: "%s"}}
spec:
  virtualTargetClassName: pool
  recycleStrategy: %s
  maxReplicas: %d
  minReplicas: %d
  minAvailableReplicas: %d
  scaleDownCooldown: 10s
  selector: {matchLabels: {pool: pool}}
  template: {metadata: {labels: {pool: pool}}, spec: {drivers: [{name: own, type: a.B, config: {revision: %d}}]}}
`

func (c commit) hasCanary() bool { return c.canary && c.replicas > 1 }

func (c commit) skips() bool { return c.skip && c.replicas > 1 }

func (c commit) more() string {
	return strings.Join([]string{
		fmt.Sprintf("cloudInit: '#!/bin/%d'", c.userData),
		either(c.powerOn, "powerOn: true\n    bootTimeout: 30s", ""),
		either(c.suspend, "suspend: true", ""),
		either(c.hook,
			fmt.Sprintf("exporter: {hooks: {afterLease: {script: j, timeout: %.0f}}}", hookTimeout.Seconds()), ""),
		either(c.keepPrevious, "rollout: {keepPrevious: 3m}", ""),
		either(c.atOnce > 0, fmt.Sprintf("rollout: {maxUnavailable: %d}", c.atOnce), ""),
		either(c.hasCanary(),
			"overrides: [{replicas: 1, labels: {image: canary}, parameters: {storage: {source: {http: {url: 'https://example.com/second'}}}}}]", ""),
		either(c.skips(), "skipReplicas: 0", ""),
		either(c.schedule, "schedules: [{cron: '0 0 1 1 *', duration: 1m, minAvailableReplicas: 1}]", ""),
	}, "\n    ")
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
		c.port, c.image, either(c.adopted, ", persistentVolumeClaim: {claimName: '{replica}-root'}", ""), c.more(),
		c.quarantine, either(c.reuse || c.adopted, "InPlaceReuse", "ExitAndReplace"),
		c.replicas, c.least, c.leastFree, c.driver))
	result := render.Render(documents, render.Options{Earlier: findings})
	if result.Findings.HasErrors() {
		panic(result.Findings)
	}
	sides := map[render.Cluster][]client.Object{}
	for _, object := range result.Objects {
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
