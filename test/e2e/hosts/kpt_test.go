//go:build e2e

package hosts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	pkg       = "examples/kpt"
	kptRender = "kpt fn render --allow-exec " + pkg
	namespace = `# Both clusters need it.
apiVersion: v1
kind: Namespace
metadata:
  name: shared
  annotations:
    gitops.jumpstarter.dev/cluster: both
`
)

// generated returns the objects that a package holds for one side.
func (w workspace) generated(side string) map[string]*unstructured.Unstructured {
	w.Helper()
	objects := w.objects("find " + pkg + "/generated/" + side + " -type f -exec cat {} ';' -exec echo --- ';'")
	for _, object := range objects {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", contract.AnnotationCopyOf)
		if len(object.GetAnnotations()) == 0 {
			object.SetAnnotations(nil)
		}
	}
	return objects
}

func TestKptGivesWhatRenderGives(t *testing.T) {
	for name, command := range map[string]string{
		"render":    kptRender,
		"eval":      "kpt fn eval --exec 'jumpset fn' " + pkg,
		"container": "kpt fn eval --image " + image + " " + pkg,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.standInForDocker()
			w.write(pkg+"/namespace.yaml", namespace)
			before, want := w.files(pkg), w.run("jumpset render -f "+pkg)

			w.run(command)
			for _, side := range []string{"management", "target"} {
				assert.Equal(t, w.objects("jumpset render -f "+pkg+" --cluster "+side), w.generated(side))
			}
			assert.Equal(t, want, w.run("jumpset render -f "+pkg))

			after := w.files(pkg)
			const mark = "  annotations:\n    config.kubernetes.io/local-config: 'true'\n"
			assert.Equal(t, 2, strings.Count(after["pool.yaml"], mark))
			assert.Equal(t, before["pool.yaml"], strings.ReplaceAll(after["pool.yaml"], mark, ""))
			for _, name := range []string{"Kptfile", "README.md", "namespace.yaml"} {
				assert.Equal(t, before[name], after[name])
			}

			w.run(command)
			assert.Equal(t, after, w.files(pkg), "a second run changes no byte")
		})
	}
}

func TestKptRemovesOnlyItsOwnStaleFiles(t *testing.T) {
	w := newWorkspace(t)
	w.write(pkg+"/namespace.yaml", namespace)
	w.write(pkg+"/generated/target/mine.yaml", strings.ReplaceAll(namespace, "shared", "mine"))
	w.run(kptRender)
	assert.Contains(t, w.generated("target"), "VirtualMachine/my-vms/fedora-2")

	w.edit(pkg+"/pool.yaml", "maxReplicas: 3", "maxReplicas: 2")
	w.run("rm " + pkg + "/namespace.yaml; " + kptRender)
	files := w.files(pkg)
	assert.Contains(t, files, "generated/target/mine.yaml")
	assert.Contains(t, files, "generated/target/my-vms/virtualmachine_fedora-1.yaml")
	for name := range files {
		assert.NotRegexp(t, "fedora-2|shared", name)
	}
}

func TestKptLosesNothingOnFailure(t *testing.T) {
	for name, test := range map[string]struct{ file, old, replacement, want string }{
		"a bad field": {"pool.yaml", "sshAccess", "sshAcess", "spec.parameters.sshAcess"},
		"a bad setting": {
			"Kptfile", "jumpset fn\n", "jumpset fn\n      configMap: {cluster: taget}\n", "data.cluster",
		},
		"no pool":        {"pool.yaml", "provisioner: kubevirt", "provisioner: qemu", "allowEmpty"},
		"no fn argument": {"Kptfile", "jumpset fn", "jumpset", "FAIL"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.run(kptRender)
			w.edit(pkg+"/"+test.file, test.old, test.replacement)
			before := w.files(pkg)
			assert.Contains(t, w.fail(kptRender), test.want)
			assert.Equal(t, before, w.files(pkg))
		})
	}
}

func TestKptReadsFilesAsPeopleSaveThem(t *testing.T) {
	w := newWorkspace(t)
	w.edit(pkg+"/pool.yaml", "    metadata:\n", "    metadata:\n      annotations: {team: a}\n")
	w.run(kptRender)
	want := w.files(pkg + "/generated")

	// What kpt and jumpset add to the set's annotations shows through the alias.
	w = newWorkspace(t)
	w.edit(pkg+"/pool.yaml", "ExporterSet\nmetadata:\n", "ExporterSet\nmetadata:\n  annotations: &notes {team: a}\n")
	w.edit(pkg+"/pool.yaml", "matchLabels:", "matchLabels: &labels")
	w.edit(pkg+"/pool.yaml", "      labels:\n        os: fedora\n",
		"      labels: *labels\n      annotations: *notes\n---\n")
	w.write(pkg+"/pool.yaml", "\ufeff"+strings.ReplaceAll(w.read(pkg+"/pool.yaml"), "\n", "\r\n"))
	for range 2 {
		w.run(kptRender)
		assert.Equal(t, want, w.files(pkg+"/generated"))
	}
	assert.Contains(t, w.read(pkg+"/pool.yaml"), "*labels")
}
