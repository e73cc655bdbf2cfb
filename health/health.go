// Package health holds the Lua health checks that jumpset gives to Argo CD, and
// runs them as Argo CD does.
//
// A check applies to a whole Argo CD instance, so each gives a pool's objects
// the pool's meaning and all other objects the answers they would get without
// it. The package knows nothing of ExporterSets, files or API servers.
package health

import (
	"context"
	"embed"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Status is an Argo CD health status.
type Status string

// The statuses that the checks give.
const (
	Healthy     Status = "Healthy"
	Suspended   Status = "Suspended"
	Progressing Status = "Progressing"
	Degraded    Status = "Degraded"
	Unknown     Status = "Unknown"
)

// Result is the health of one object.
type Result struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
}

//go:embed lua
var parts embed.FS

var scripts = map[schema.GroupKind]string{
	{Group: "kubevirt.io", Kind: "VirtualMachine"}:         assemble("guest", "virtualmachine"),
	{Group: "kubevirt.io", Kind: "VirtualMachineInstance"}: assemble("guest", "virtualmachineinstance"),
	{Group: "cdi.kubevirt.io", Kind: "DataVolume"}:         assemble("datavolume"),
	{Group: "jumpstarter.dev", Kind: "Exporter"}:           assemble("exporter"),
}

// assemble joins parts into one script, since Argo CD's cannot load each other.
func assemble(own ...string) string {
	names := slices.Concat([]string{"common"}, own, []string{"answer"})
	texts := make([]string, len(names))
	for i, name := range names {
		text, err := parts.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		texts[i] = string(text)
	}
	return strings.Join(texts, "\n")
}

// Config returns the checks as keys of Argo CD's argocd-cm ConfigMap.
func Config() map[string]string {
	config := make(map[string]string, len(scripts))
	for kind, script := range scripts {
		config["resource.customizations.health."+kind.Group+"_"+kind.Kind] = script
	}
	return config
}

// Assess runs the check for an object's kind. The Result is zero for a kind that
// has none.
func Assess(ctx context.Context, object *unstructured.Unstructured) (Result, error) {
	script, ok := scripts[object.GroupVersionKind().GroupKind()]
	if !ok {
		return Result{}, nil
	}
	return run(ctx, script, object.Object)
}
