package render_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

const (
	poolConfigMap = "ConfigMap/jumpset-pool.pool"
	policy        = `data.pool\.json|@fromstr|`
	bootRevision  = `metadata.annotations.gitops\.jumpstarter\.dev/boot-revision`
	canary        = "overrides: [{replicas: 0-1, labels: {image: next}, parameters: {storage: {source: {http: {url: 'https://example.com/next.img'}}}}}]"
)

func TestPooling(t *testing.T) {
	drivers := func(list string) pool { return pool{params: containerDisk, set: ownExporterImage, drivers: list} }
	overridden := func(overrides string) pool { return with("overrides: [" + overrides + "]") }
	checkEffects(t, []effect{
		{"nothing unless asked", with(""), poolConfigMap, policy + "@keys", "[format, replicas]"},
		{"nor on the VM", with(""), vm, bootRevision, ""},
		{"only the watcher starts a warm VM", with("powerOn: true"), vm, "spec.runStrategy", "Manual"},
		{
			"its timeout", with("powerOn: true, bootTimeout: 90s"), vm,
			`metadata.annotations.gitops\.jumpstarter\.dev/boot-timeout`, "1m30s",
		},
		{
			"a rollout", with("rollout: {maxUnavailable: '2', keepPrevious: 24h}"), poolConfigMap, policy + "rollout",
			"{maxUnavailable: 2, keepPrevious: 24h0m0s}",
		},
		{
			"a schedule", with("schedules: [{cron: '0 8 * * 1-5', duration: 10h, minAvailableReplicas: 3}]"),
			poolConfigMap, policy + "schedules.0",
			"{cron: '0 8 * * 1-5', duration: 10h0m0s, timeZone: UTC, minAvailableReplicas: 3}",
		},
		{"suspension", with("suspend: true"), poolConfigMap, policy + "suspended", "true"},
		{
			"skipped replicas", with("skipReplicas: '1 - 2'"), poolConfigMap, policy + "replicas",
			"[{first: 0, last: 0}, {first: 3, last: 3}]",
		},
		{
			"a range in quarantine",
			pool{params: containerDisk, metadata: "annotations: {gitops.jumpstarter.dev/quarantine: '0,2-3'}"},
			"ConfigMap/pool-2", config + "quarantined", "true",
		},
		{
			"an existing root disk", pool{
				params: "storage: {persistentVolumeClaim: {claimName: 'old-{index}'}}",
				set:    "recycleStrategy: InPlaceReuse",
			},
			"VirtualMachine/pool-1", "spec.[dataVolumeTemplates,template.spec.volumes]",
			"[[{name: root, persistentVolumeClaim: {claimName: old-1}}]]",
		},
		{
			"hooks", with("exporter: {hooks: {afterLease: {script: j power off}}}"),
			configMap, config + "hooks", "{afterLease: {script: j power off, timeout: 120, onFailure: warn}}",
		},
		{
			"children", drivers("{name: a, type: a.B, children: {tcp: {ref: power}}}"), configMap, config + "drivers.a",
			"{type: a.B, children: {tcp: {ref: power}}}",
		},
		{
			"a KubeVirt driver among them",
			drivers("{name: a, children: {b: {children: {c: {type: jumpstarter_driver_kubevirt.driver.KubevirtPower}}}}}"),
			configMap, config + "drivers.a.children.b.children.c.config.vm_name", "pool-0",
		},
		{
			"an override's labels", overridden("{replicas: 2, labels: {gpu: t4}}"),
			"Exporter/pool-2", "metadata.labels.[app,gpu]", "[x, t4]",
		},
		{
			"the later of two",
			overridden("{replicas: 0-1, parameters: {resources: {cpu: 3, memory: 1Gi}}}, {replicas: 0, parameters: {resources: {cpu: 5}}}"),
			vm, instance + "domain.[cpu.cores,memory.guest]", "[5, 1Gi]",
		},
		{
			"another kind of disk", overridden("{replicas: 0, parameters: {" + imported + "}}"),
			vm, instance + "volumes.0.dataVolume.name", "pool-0-root",
		},
		{
			"a patch for a replica outside it",
			with("patches: [{target: {name: pool-3}, patch: 'metadata: {labels: {a: b}}'}], overrides: [{replicas: 0, labels: {a: b}}]"),
			"VirtualMachine/pool-3", "metadata.labels.a", "b",
		},
	})
}

func TestBadPooling(t *testing.T) {
	schedule := func(fields, field, says string) fault {
		return param("schedules: [{minAvailableReplicas: 1, duration: 1h, "+fields+"}]", "schedules[0]."+field, says)
	}
	override := func(fields, field, says string) fault {
		return param("overrides: [{"+fields+"}]", "overrides[0]."+field, says)
	}
	checkFaults(t, finding.Error, []fault{
		param("rollout: {maxUnavailable: 0}", "rollout.maxUnavailable", "write 1 or more"),
		param("rollout: {maxUnavailable: 120%}", "rollout.maxUnavailable", "nor a percentage"),
		param("rollout: {maxUnavailable: 0.5}", "rollout.maxUnavailable", "whole number or text"),
		param("rollout: {keepPrevious: 1M}", "rollout.keepPrevious", "not a duration"),
		param("skipReplicas: 2-4", "skipReplicas", "has no replica 4"),
		param("skipReplicas: 1-999999999", "skipReplicas", "has no replica 999999999"),
		param("skipReplicas: 3-1", "skipReplicas", "rising range"),
		param("skipReplicas: 0-3", "skipReplicas", "no replica is left"),
		{
			pool{params: containerDisk + ", skipReplicas: 0", set: "minReplicas: 4"}, setLine, "spec.minReplicas",
			"maxReplicas less skipReplicas, which is 3",
		},
		schedule("cron: '0 8 * *'", "cron", "not a cron line"),
		schedule("cron: '0 25 * * *'", "cron", "not a cron line"),
		schedule("cron: '0 0 30 2 *'", "cron", "no time that comes"),
		schedule("cron: '@every 1h'", "cron", "no time that comes"),
		schedule("cron: 'TZ=UTC'", "cron", "belongs in timeZone"),
		schedule("cron: '@daily', timeZone: Europe/Berln", "timeZone", "no time zone"),
		schedule("cron: '@daily', timeZone: Local", "timeZone", "no time zone"),
		param("schedules: [{cron: '@daily', duration: 5s, minAvailableReplicas: 1}]",
			"schedules[0].duration", "1m or more"),
		param("schedules: [{cron: '@daily', duration: 1h, minAvailableReplicas: 5}]",
			"schedules[0].minAvailableReplicas", "more than maxReplicas"),
		override("labels: {a: b}", "replicas", "required"),
		override("replicas: 4, labels: {a: b}", "replicas", "has no replica 4"),
		override("replicas: 0, parameters: {namespace: other}", "parameters.namespace", "the whole pool"),
		override("replicas: 0, parameters: {overrides: []}", "parameters.overrides", "the whole pool"),
		override("replicas: 0, parameters: {imge: a}", "parameters.imge", `did you mean "image"?`),
		override("replicas: 0, parameters: {gpus: [{name: g}]}", "parameters.gpus[0]", "deviceName"),
		override("replicas: 0, labels: {app: y}", "labels", "would not match"),
		override("replicas: 0, labels: {jumpstarter.dev/a: b}", `labels["jumpstarter.dev/a"]`, "deletes labels"),
		param("resources: {cpu: 1}, overrides: [{replicas: 0, parameters: {instancetype: {name: u1}}}]",
			"overrides[0].parameters.instancetype", "null in the override"),
		param("overrides: ["+strings.Repeat("{replicas: 0},", 257)+"]", "overrides", "limit of 256"),
		{
			pool{params: "storage: {persistentVolumeClaim: {claimName: 'old-{index}'}}"},
			paramsLine, "storage.persistentVolumeClaim", "InPlaceReuse",
		},
		param("exporter: {hooks: {afterLease: {script: a, onFailure: stop}}}",
			"exporter.hooks.afterLease.onFailure", "use one of warn"),
		{
			pool{params: containerDisk, drivers: "{name: a, children: {b: {ref: a}}}"}, driversLine,
			"spec.template.spec.drivers[0].children.b.ref", "itself",
		},
		{
			pool{params: containerDisk, drivers: "{name: a, children: {b: {}}}"}, driversLine,
			"spec.template.spec.drivers[0].children.b", "needs one of",
		},
	})
}

// changed names the objects that after has, and before lacks or has otherwise.
func changed(t *testing.T, before, after pool) (refs []string) {
	old := valid(t, before).Objects
	for _, object := range valid(t, after).Objects {
		if !slices.ContainsFunc(old, func(o render.Object) bool { return bytes.Equal(o.JSON, object.JSON) }) {
			refs = append(refs, regexp.MustCompile(`image-\w+`).ReplaceAllString(object.String(), "image"))
		}
	}
	return refs
}

func TestOtherReplicasStayByteForByte(t *testing.T) {
	plain := pool{params: imported + ", powerOn: true, sshAccess: NodePort"}
	more := func(params string) pool { return pool{params: plain.params, setParams: params} }
	assert.ElementsMatch(t, []string{
		"DataVolume/pool-image", "VirtualMachine/pool-0", "Exporter/pool-0", "Deployment/pool-0", "ConfigMap/pool-0",
		"VirtualMachine/pool-1", "Exporter/pool-1", "Deployment/pool-1", "ConfigMap/pool-1",
	}, changed(t, plain, more(canary)))
	for _, params := range []string{"skipReplicas: 0-1", "suspend: true", "rollout: {maxUnavailable: 50%}"} {
		assert.Equal(t, []string{poolConfigMap}, changed(t, plain, more(params)), params)
	}
	promoted := more("storage: {source: {http: {url: 'https://example.com/next.img'}}}")
	assert.NotContains(t, changed(t, more(canary), promoted), "DataVolume/pool-image",
		"promoting a canary imports nothing")
}

func TestAWarmVMsRevisionCoversWhatItsGuestTakesIn(t *testing.T) {
	revision := func(params string) string {
		input := pool{params: imported + ", powerOn: true, ssh: {authorizedKeys: [ssh-rsa A]}", setParams: params}
		return gjson.GetBytes(find(t, valid(t, input).Objects, vm).JSON, bootRevision).Str
	}
	for params, differs := range map[string]bool{
		"resources: {memory: 8Gi}": true, "ssh: {authorizedKeys: [ssh-rsa B]}": true, "preference: {name: a}": true,
		"storage: {size: 30Gi}": false, "bootTimeout: 1m": false, "suspend: true": false,
	} {
		assert.Equal(t, differs, revision(params) != revision(""), params)
	}
}
