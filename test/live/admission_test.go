//go:build live

package live_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

// admissionCase is an entry of testdata/admission.yaml.
type admissionCase struct {
	Params json.RawMessage `json:"params"`
	// VMI is a merge patch for the template's spec.
	VMI json.RawMessage `json:"vmi"`
}

// needsClusterSettings matches refusals that depend on the cluster, which jumpset cannot see.
var needsClusterSettings = regexp.MustCompile(`(?i)feature ?gate|not enabled|not found|not registered`)

// senseless are the cases that can never run, whether or not KubeVirt admits them.
var senseless = []string{"spinlocks", "named-probe-port", "p-relative-path", "cdrom-path"}

// jumpsetAgreesWithKubeVirt renders each case, past any refusal that can be accepted, and asks the
// real webhooks about the result.
func jumpsetAgreesWithKubeVirt(l *lab) {
	var cases map[string]admissionCase
	for _, file := range []string{"test/live/testdata/admission.yaml", "../shared/live/kubevirt/cases.yaml"} {
		if text, err := os.ReadFile(filepath.Join(cluster.Root(l.t), file)); err == nil {
			require.NoError(l.t, yaml.Unmarshal(text, &cases))
		}
	}
	require.NotEmpty(l.t, cases)
	var acceptable []string
	for _, c := range finding.Codes {
		if c.Acceptable {
			acceptable = append(acceptable, c.Name)
		}
	}
	for name, c := range cases {
		ours, all := c.render(l.t, name, ""), c.render(l.t, name, strings.Join(acceptable, ","))
		if all.Findings.HasErrors() {
			assert.Contains(l.t, senseless, name, "a dead end: %v", all.Findings)
			continue
		}
		switch refusal := l.admit(all.Objects); {
		case refusal == nil && !slices.Contains(senseless, name):
			assert.False(l.t, slices.ContainsFunc(ours.Findings, claimsRefusal),
				"%s: KubeVirt admits it, and jumpset says %v", name, ours.Findings)
		case refusal != nil && c.VMI == nil && !needsClusterSettings.MatchString(refusal.Error()):
			assert.True(l.t, slices.ContainsFunc(ours.Findings, func(f finding.Finding) bool {
				return f.Severity != finding.Note
			}),
				"%s: jumpset renders it, and KubeVirt says %v", name, refusal)
		}
	}
	l.t.Log(len(cases), "cases")
}

// claimsRefusal is false for an error about what a cluster takes, and goes wrong later.
func claimsRefusal(f finding.Finding) bool {
	code, _ := finding.CodeNamed(f.Code)
	return f.Severity == finding.Error && (code.Upstream || !code.Acceptable)
}

func (c admissionCase) render(t *testing.T, name, accept string) render.Result {
	patches := "[]"
	if c.VMI != nil {
		patches = fmt.Sprintf(`[{target: {kind: VirtualMachine}, patch: %q}]`,
			`{"spec": {"template": {"spec": `+string(c.VMI)+"}}}")
	}
	documents, findings := render.Parse(name, fmt.Appendf(nil, `
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: VirtualTargetClass
metadata: {name: case, annotations: {gitops.jumpstarter.dev/accept: %q}}
spec:
  provisioner: kubevirt.jumpstarter.dev
  credentialsSecretRef: {name: credentials}
  parameters: {namespace: my-vms, image: "example.org/os:1", patches: %s}
---
apiVersion: virtualtarget.jumpstarter.dev/v1alpha1
kind: ExporterSet
metadata: {name: case}
spec: {virtualTargetClassName: case, maxReplicas: 1, selector: {}, template: {}, parameters: %s}
`, accept, patches, c.Params))
	require.Empty(t, findings)
	return render.Render(documents, render.Options{Namespace: "lab", Cluster: render.Target})
}

// admit offers the target some objects, and the disks and the instance that a VM among them would make.
func (l *lab) admit(objects []render.Object) (refusals error) {
	offer := func(apiVersion, kind, name string, spec gjson.Result) {
		object := &unstructured.Unstructured{}
		require.NoError(l.t, object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "spec": %s}`,
			apiVersion, kind, spec.Raw)))
		object.SetNamespace(l.target.Namespace)
		object.SetName(name)
		refusals = errors.Join(refusals,
			l.target.Create(l.t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")))
	}
	for _, object := range objects {
		spec := gjson.GetBytes(object.JSON, "spec")
		if !spec.Exists() {
			continue
		}
		offer(object.APIVersion, object.Kind, object.Name, spec)
		for _, template := range spec.Get("dataVolumeTemplates").Array() {
			offer("cdi.kubevirt.io/v1beta1", "DataVolume", template.Get("metadata.name").Str, template.Get("spec"))
		}
		// KubeVirt's controller adds what an instancetype or a preference says.
		if object.Kind == "VirtualMachine" && !spec.Get("instancetype").Exists() && !spec.Get("preference").Exists() {
			offer(object.APIVersion, "VirtualMachineInstance", object.Name, spec.Get("template.spec"))
		}
	}
	return refusals
}
