package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jumpset/jumpset/internal/jumpstarter"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/golden"
)

const ubuntuExample = "../../examples/ubuntu"

// editedExample is the Ubuntu example's text with (old, new) replacements.
func editedExample(t *testing.T, pairs ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(ubuntuExample, "pool.yaml"))
	require.NoError(t, err)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, string(text), pairs[i])
	}
	return strings.NewReplacer(pairs...).Replace(string(text))
}

func TestExamplesMatchTheirGoldenFiles(t *testing.T) {
	pools, err := filepath.Glob("../../examples/*/pool.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, pools)
	for _, pool := range pools {
		dir := filepath.Dir(pool)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			got := jumpset(t, "", "render", "--strict", "-f", dir)
			require.Equal(t, outcome{code: exitOK, stdout: got.stdout}, got)
			golden.Check(t, filepath.Join(dir, "rendered.golden"), got.stdout)
			assert.FileExists(t, filepath.Join(dir, "README.md"))
		})
	}
}

func kindsIn(stream string) map[string]int {
	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^kind: (\w+)$`).FindAllStringSubmatch(stream, -1) {
		counts[match[1]]++
	}
	return counts
}

func TestRenderSelectsACluster(t *testing.T) {
	for cluster, want := range map[string]map[string]int{
		"management": {"ConfigMap": 3, "Deployment": 2, "Exporter": 2},
		"target":     {"DataVolume": 1, "Secret": 2, "Service": 4, "VirtualMachine": 2},
	} {
		assert.Equal(t, want, kindsIn(jumpset(t, "", "render", "-f", ubuntuExample, "--cluster", cluster).stdout))
	}
}

func TestRenderOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		stdin  string
		args   []string
		code   int
		stderr string
		prints bool
	}{
		"standard input": {editedExample(t), []string{"-f", "-"}, exitOK, "", true},
		"paths after -f": {"", []string{"-f", ubuntuExample, "../../examples/basic"}, exitOK, "", true},
		"a default": {
			editedExample(t, "  namespace: jumpstarter-lab\n", ""), []string{"-f", "-", "-n", "lab"}, exitOK, "", true,
		},
		"a warning": {
			editedExample(t, "    forwardPorts:", "    hostname: same\n    forwardPorts:"),
			[]string{"-f", "-"}, exitOK, "<stdin>:22: warning: ", true,
		},
		"a strict warning": {
			editedExample(t, "    forwardPorts:", "    hostname: same\n    forwardPorts:"),
			[]string{"-f", "-", "--strict"}, exitFault, "hostname", false,
		},
		"a strict note": {
			editedExample(t, "  parameters:",
				"  images: {exporter: {image: "+jumpstarter.GuideImage+"}}\n  parameters:"),
			[]string{"-f", "-", "--strict"}, exitOK, ": note: ", true,
		},
		"one bad pool": {
			editedExample(t, "sshAccess", "sshAcess"), []string{"-f", "../../examples/basic", "-f", "-"}, exitFault,
			`<stdin>:21: VirtualTargetClass/ubuntu: spec.parameters.sshAcess: unknown field; did you mean "sshAccess"?`,
			false,
		},
		"no pool":           {"", []string{"-f", "-"}, exitFault, "--allow-empty", false},
		"no pool, as meant": {"", []string{"-f", "-", "--allow-empty"}, exitOK, "", false},
		"no -f":             {"", nil, exitCannotRun, "give -f PATH", false},
		"no such file":      {"", []string{"-f", "absent.yaml"}, exitCannotRun, "absent.yaml: no such file", false},
		"a wrong cluster": {
			"", []string{"-f", ubuntuExample, "--cluster", "both"}, exitCannotRun,
			"use one of all, management, target", false,
		},
		"JSON in a manifest": {
			"", []string{"-f", ubuntuExample, "-o", "json", "--output-dir", "out"}, exitCannotRun,
			"leave out -o json", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := jumpset(t, test.stdin, append([]string{"render"}, test.args...)...)
			assert.Equal(t, test.code, got.code, got.stderr)
			assert.Contains(t, got.stderr, test.stderr)
			assert.Equal(t, test.stderr == "", got.stderr == "")
			assert.Equal(t, test.prints, got.stdout != "")
		})
	}
}

func TestRenderPrintsAnEmptyJSONList(t *testing.T) {
	assert.JSONEq(t, `{"apiVersion": "v1", "kind": "List", "items": []}`,
		jumpset(t, "", "render", "-f", "-", "--allow-empty", "-o", "json").stdout)
}

func filesBelow(t *testing.T, dir string) []string {
	t.Helper()
	var files []string
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	return files
}

func TestOutputDirRemovesOnlyItsOwnStaleFiles(t *testing.T) {
	dir := t.TempDir()
	input := filepath.Join(dir, "pool.yaml") // the output is inside the input
	renderWith := func(replicas string, more ...string) outcome {
		require.NoError(t,
			os.WriteFile(input, []byte(editedExample(t, "maxReplicas: 2", "maxReplicas: "+replicas)), 0o644))
		return jumpset(t, "", append([]string{"render", "-f", dir, "--output-dir", dir}, more...)...)
	}
	require.Equal(t, outcome{}, renderWith("2"))
	const stale, copied = "target/my-vms/virtualmachine_ubuntu-1.yaml", "target/my-vms/my-copy.yaml"
	require.NoError(t, os.Link(filepath.Join(dir, stale), filepath.Join(dir, copied)))
	before := filesBelow(t, dir)

	assert.Equal(t, exitFault, renderWith("many").code)
	assert.Equal(t, before, filesBelow(t, dir), "a failed render changes nothing")

	require.Equal(t, outcome{}, renderWith("1", "--cluster", "target"))
	after := filesBelow(t, dir)
	assert.NotContains(t, after, stale)
	assert.Subset(t, after, []string{
		copied, "target/my-vms/virtualmachine_ubuntu-0.yaml", "management/jumpstarter-lab/exporter_ubuntu-1.yaml",
	})

	require.NoError(t, os.WriteFile(filepath.Join(dir, stale), []byte("mine"), 0o644))
	before = filesBelow(t, dir)
	got := renderWith("3")
	assert.Equal(t, exitFault, got.code)
	assert.Contains(t, got.stderr, "virtualmachine_ubuntu-1.yaml was not written by jumpset")
	assert.Equal(t, before, filesBelow(t, dir))
}

func TestValidate(t *testing.T) {
	assert.Equal(t,
		outcome{stdout: `NAMESPACE        POOL           TARGET NAMESPACE  VMS  CPU            MEMORY         STORAGE  SERVICES  LOAD BALANCERS
jumpstarter-lab  fedora-medium  my-vms            2    2 x u1.medium  2 x u1.medium  60Gi     0         0
jumpstarter-lab  ubuntu         my-vms            2    8              16Gi           90Gi     4         4
`}, jumpset(t, "", "validate", "-f", ubuntuExample, "-f", "../../examples/fedora-instancetype"))

	assert.JSONEq(t,
		`{"valid": true, "findings": [], "pools": [{"name": "ubuntu", "namespace": "jumpstarter-lab", "class": "ubuntu",
		"targetNamespace": "my-vms", "vms": 2, "cpu": 8, "memory": "16Gi", "storage": "90Gi", "services": 4, "loadBalancers": 4}]}`,
		jumpset(t, "", "validate", "-f", ubuntuExample, "-o", "json").stdout)

	bad := jumpset(t, editedExample(t, "memory: 8Gi", "memory: 8"), "validate", "-f", "-", "-o", "json")
	assert.Equal(t, exitFault, bad.code)
	assert.JSONEq(t,
		`{"valid": false, "pools": [], "findings": [{"severity": "error", "code": "invalid-value", "file": "<stdin>", "line": 14,
		"object": {"apiVersion": "virtualtarget.jumpstarter.dev/v1alpha1", "kind": "VirtualTargetClass",
		"namespace": "jumpstarter-lab", "name": "ubuntu"},
		"field": "spec.parameters.resources.memory", "message": "8 has no unit, so it means 8 bytes", "remedy": "write 8Gi or 8Mi"}]}`,
		bad.stdout)
}

func TestValidateAnnotatesPullRequests(t *testing.T) {
	input := editedExample(t, "sshAccess", `"100%\n::stop-commands::x"`)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("a,b.yaml", []byte(input), 0o644))
	got := jumpset(t, "", "validate", "-f", "a,b.yaml", "-o", "github")
	assert.Equal(t, exitFault, got.code)
	assert.Regexp(t,
		`^::error file=a%2Cb.yaml,line=21,title=jumpset::VirtualTargetClass/ubuntu: spec.parameters\["100%25\\n::stop.*\n$`,
		got.stdout)
}

func TestImages(t *testing.T) {
	input := editedExample(t, "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img",
		"https://example.com/a.img?v=1&share=hunter2")
	got := jumpset(t, input, "images", "-f", "-", "../../examples/android", "../../examples/windows-pool")
	assert.Equal(t, `quay.io/jumpstarter-dev/jumpstarter:0.9.0
quay.io/kubevirt/virtio-container-disk:v1.6.0
registry.example.com/lab/cuttlefish-host:2026.12
https://example.com/a.img?REDACTED
https://files.example.com/windows-server-2022-noprompt.iso
`, got.stdout)
}

func TestSchemaVersionAndCompletion(t *testing.T) {
	assert.True(t, json.Valid([]byte(jumpset(t, "", "schema").stdout)))
	assert.Regexp(t, `^jumpset \S+ \(go1`, jumpset(t, "", "version").stdout)
	assert.Contains(t, jumpset(t, "", "completion", "bash").stdout, "__start_jumpset")
	assert.Contains(t, jumpset(t, "", "__complete", "render", "--cluster", "").stdout, "all\nmanagement\ntarget\n")
}

func TestEveryCommandHasExamples(t *testing.T) {
	commands := newRootCommand().Commands()
	for i := 0; i < len(commands); i++ {
		if commands = append(commands, commands[i].Commands()...); !commands[i].HasSubCommands() {
			assert.Contains(t, commands[i].Example, "jumpset", commands[i].CommandPath())
		}
	}
}

func TestOutputDirChangesNoFileUnlessItCanWriteAll(t *testing.T) {
	dir := t.TempDir()
	write := func(pairs ...string) outcome {
		return jumpset(t, editedExample(t, pairs...), "render", "-f", "-", "--output-dir", dir)
	}
	require.Equal(t, exitOK, write().code)
	files, vm := filesBelow(t, dir), filepath.Join(dir, "target/my-vms/virtualmachine_ubuntu-0.yaml")
	before, err := os.ReadFile(vm)
	require.NoError(t, err)

	// A folder in the way of one draft stands for a full disk.
	obstacle := filepath.Join(dir, "target/my-vms/virtualmachine_ubuntu-1.yaml.jumpset-draft")
	require.NoError(t, os.MkdirAll(obstacle+"/full", 0o755))
	assert.Equal(t, exitCannotRun, write("8Gi", "16Gi").code)
	after, err := os.ReadFile(vm)
	require.NoError(t, err)
	assert.Equal(t, string(before), string(after))

	require.NoError(t, os.RemoveAll(obstacle))
	for _, draft := range []string{vm, filepath.Join(dir, "target/my-vms/gone.yaml")} {
		require.NoError(t, os.WriteFile(draft+".jumpset-draft", []byte("# Writ"), 0o644))
	}
	assert.Equal(t, exitOK, write("8Gi", "16Gi").code)
	assert.Equal(t, files, filesBelow(t, dir), "what an interrupted run left is gone")
}

func TestNoCommandPrintsACredential(t *testing.T) {
	inURL := editedExample(t, "https://cloud-images", "https://user:hunter2@cloud-images")
	for _, input := range []string{inURL, "password: *hunter2", "password: !!int hunter2", "{hunter2: 1}: 2"} {
		for _, command := range []string{"images -f -", "images -o json -f -", "validate -o json -f -", "diff " +
			ubuntuExample + " -"} {
			got := jumpset(t, input, strings.Fields(command)...)
			require.NotEmpty(t, got.stdout+got.stderr)
			assert.NotContains(t, got.stdout+got.stderr, "hunter2", command)
		}
	}
	got := jumpset(t, "", "render", "-f", "https://user:hunter2@example.com/pool.yaml")
	assert.Contains(t, got.stderr, "example.com")
	assert.NotContains(t, got.stderr, "hunter2")
}

func TestValidateCountsWarmVMs(t *testing.T) {
	assert.Contains(t, jumpset(t, "", "validate", "-f", "../../examples/warm").stdout,
		"\njumpstarter-lab/ci runs 2 VMs (4 CPU, 8Gi) with no lease, and up to 4 VMs (8 CPU, 16Gi) on schedule.\n")
}
