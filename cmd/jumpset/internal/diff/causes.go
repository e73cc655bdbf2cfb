package diff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/render"
)

// fields are beginnings of input paths. One that starts with - is excluded.
type fields []string

func parameters(names ...string) fields {
	var all fields
	for _, name := range names {
		all = append(all, "spec.parameters."+name)
	}
	return all
}

func except(excluded fields) fields {
	var all fields
	for _, field := range excluded {
		all = append(all, "-"+field)
	}
	return all
}

var (
	nameFields    = append(parameters("namespace"), "metadata.name")
	countFields   = append(parameters("skipReplicas"), "spec.maxReplicas")
	scalingFields = fields{
		"spec.minReplicas", "spec.minAvailableReplicas", "spec.scaleDownCooldown", "spec.bindingMode",
	}
	policyFields     = fields{"spec.recycleStrategy", "spec.reclaimPolicy"}
	quarantineFields = fields{`metadata.annotations["` + contract.AnnotationQuarantine}
	labelFields      = fields{"spec.template.metadata.labels"}
	diskFields       = parameters("storage", "resources.storage", "disks", "tpm", "firmware")
	networkFields    = parameters("networks", "autoattachPodInterface",
		"cloudInitNoCloud.networkData", "cloudInitConfigDrive.networkData")
	guestFields   = parameters("cloudInit", "ssh.", "networks")
	serviceFields = parameters("sshAccess", "forwardPorts", "service")
	machineFields = append(except(parameters("rollout", "schedules", "suspend", "skipReplicas", "service", "exporter",
		"storage.source", "storage.prepare", "storage.size", "storage.storageClassName", "resources.storage")),
		"spec.parameters")
	podFields = append(parameters("exporter.platformUID", "exporter.imagePullSecrets"), "spec.images",
		`metadata.annotations["`+contract.Group+"/default", "spec.scheduling",
		"spec.template.metadata", "spec.credentialsSecretRef")
	configFields = append(
		parameters("namespace", "sshAccess", "forwardPorts", "service.shared", "exporter.hooks", "ssh."),
		"spec.template.spec", "spec.recycleStrategy", "spec.caBundleConfigMapRef")
)

// asOwn gives a field of an override the path that it stands in for.
func asOwn(path string) string {
	return overridden.ReplaceAllStringFunc(path, func(prefix string) string {
		if strings.HasSuffix(prefix, "labels") {
			return "spec.template.metadata.labels"
		}
		return "spec.parameters"
	})
}

var overridden = regexp.MustCompile(`^spec\.parameters\.overrides\[\d+\]\.(parameters|labels)`)

func (f fields) cover(path string) bool {
	path = asOwn(path)
	for _, field := range f {
		if prefix, excluded := strings.CutPrefix(field, "-"); strings.HasPrefix(path, prefix) {
			return !excluded
		}
	}
	return false
}

// causes returns the changed fields among those that can be responsible. If there
// are none, as when a patch did it, any changed field may be.
func (p *pair) causes(responsible fields) []Cause {
	changed := changedFields(p.old, p.now)
	for _, suspects := range []fields{responsible, parameters("patches", "extraPatches", "overrides")} {
		found := slices.DeleteFunc(slices.Clone(changed), func(c Cause) bool { return !suspects.cover(c.Field) })
		if len(found) > 0 {
			return found
		}
	}
	return changed
}

func changedFields(old, now *render.Pool) []Cause {
	was, is := settingsOf(old), settingsOf(now)
	var causes []Cause
	for key, setting := range is {
		if before := was[key]; before == nil || string(before.Value) != string(setting.Value) {
			causes = append(causes, causeOf(before, setting))
		}
	}
	for key, setting := range was {
		if is[key] == nil {
			causes = append(causes, causeOf(setting, nil))
		}
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	if old == nil || now == nil {
		return slices.DeleteFunc(causes, func(c Cause) bool { return c.Field != "metadata.name" })
	}
	// A map that was or becomes empty says less than the entries that come or go.
	return slices.DeleteFunc(slices.Clone(causes), func(c Cause) bool {
		next, _ := slices.BinarySearchFunc(causes, c.Field+".", func(inner Cause, field string) int {
			return strings.Compare(inner.Field, field)
		})
		return next < len(causes) && strings.HasPrefix(causes[next].Field, c.Field+".")
	})
}

// settingsOf keys parameters alike, whether the set or the class has them.
func settingsOf(pool *render.Pool) map[string]*render.Setting {
	settings := map[string]*render.Setting{}
	if pool == nil {
		return settings
	}
	for _, setting := range pool.Settings {
		key := setting.Field
		if !strings.HasPrefix(key, "spec.parameters") {
			key += " of " + setting.Object.Kind
		}
		if value := string(setting.Value); value != "null" && value != "[]" {
			settings[key] = &setting
		}
	}
	return settings
}

// showable are the fields whose values cannot be secret.
var showable = regexp.MustCompile(`^(metadata\..*|spec\.\w+|spec\.(images|credentialsSecretRef|template\.metadata\.labels)[.[].*|` +
	`spec\.parameters\.(namespace|image|sshAccess|architecture|powerOn|bootTimeout|suspend|skipReplicas|overrides\[\d+\]\.replicas|` +
	`(rollout|schedules)[.[].*|service\.(type|shared|host)|` +
	`(resources|cpu|machine|instancetype|preference|forwardPorts|labels|service\.labels|service\.loadBalancerSourceRanges)[.[].*|` +
	`(storage|disks\[\d+\])\.(name|type|size|storageClassName|volumeMode|containerDisk\.image|persistentVolumeClaim\.\w+|sourceRef\.\w+|` +
	`source\.(revision|registry\.(image|url|imageStream)|(pvc|snapshot)\.\w+))))$`)

func causeOf(old, now *render.Setting) Cause {
	where := cmp.Or(now, old)
	cause := Cause{Field: where.Field, File: where.File, Line: where.Line}
	if showable.MatchString(asOwn(where.Field)) {
		cause.Old, cause.New = valueOf(old), valueOf(now)
	}
	return cause
}

const unset = "unset"

func valueOf(setting *render.Setting) string {
	if setting == nil {
		return unset
	}
	return safe.Redact(string(setting.Value))
}
