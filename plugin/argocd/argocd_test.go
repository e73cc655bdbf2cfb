package argocd

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/golden"
)

const appPath = "pools/app"

type (
	files map[string]string
	env   map[string]string
)

// pool is a set of one replica, named fedora, with no namespace.
func pool(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/kustomize/base/pool.yaml")
	require.NoError(t, err)
	return string(text)
}

// checkOut enters the application's directory in a new repository. Paths are
// relative to that directory, and content that starts with "-> " is a link.
func checkOut(t *testing.T, content files) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "repo", appPath)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	t.Chdir(dir)
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

// generate returns the VMs and Exporters, and all that was said.
func generate(t *testing.T, variables env) (objects []string, said string) {
	t.Helper()
	defaults := env{"ARGOCD_APP_SOURCE_PATH": appPath, "ARGOCD_APP_NAMESPACE": "destination"}
	maps.Copy(defaults, variables)
	var environ []string
	for name, value := range defaults {
		environ = append(environ, name+"="+value)
	}
	result, err := Generate(environ)
	require.NoError(t, err)
	for _, object := range result.Objects {
		if object.Kind == "VirtualMachine" || object.Kind == "Exporter" {
			objects = append(objects, object.Kind+" "+object.Namespace+"/"+object.Name)
		}
	}
	for _, finding := range result.Findings {
		said += fmt.Sprintln(finding)
	}
	return objects, said
}

func parameters(list string) env { return env{"ARGOCD_APP_PARAMETERS": list} }

func TestParameters(t *testing.T) {
	const vm, exporter = "VirtualMachine my-vms/fedora-0", "Exporter destination/fedora-0"
	checkOut(t, files{"pool.yaml": pool(t)})
	for name, test := range map[string]struct {
		env  env
		want []string
	}{
		"management in the destination": {parameters(`[{"name":"cluster","string":"management"}]`), []string{exporter}},
		"one cluster":                   {parameters(`[{"name":"cluster","string":"all"}]`), []string{exporter, vm}},
		"env": {
			env{"ARGOCD_ENV_CLUSTER": "management", "ARGOCD_APP_PARAMETERS": "null"}, []string{exporter},
		},
		"env agrees": {env{
			"ARGOCD_ENV_CLUSTER": "management", "ARGOCD_APP_PARAMETERS": `[{"name":"cluster","string":"management"}]`,
		}, []string{exporter}},
		"namespace beats destination": {
			env{"ARGOCD_ENV_CLUSTER": "management", "ARGOCD_ENV_NAMESPACE": "lab"}, []string{"Exporter lab/fedora-0"},
		},
		"target with a namespace": {
			parameters(`[{"name":"cluster","string":"target"},{"name":"namespace","string":"lab"}]`), []string{vm},
		},
	} {
		objects, said := generate(t, test.env)
		assert.ElementsMatch(t, test.want, objects, name)
		assert.Empty(t, said, name)
	}
}

func TestBadParametersRenderNothing(t *testing.T) {
	checkOut(t, files{"pool.yaml": pool(t)})
	for _, test := range []struct {
		env  env
		want string
	}{
		{nil, "plugin parameter cluster: is required"},
		{parameters("null"), "plugin parameter cluster: is required"},
		{parameters(`[{"name":"cluster","string":""}]`), "use management, target or all"},
		{parameters(`[{"name":"cluster","string":"taget"}]`), `"taget" is not valid`},
		{parameters(`[{"name":"clustre","string":"target"}]`), "clustre: unknown setting"},
		{parameters(`[{"name":"cluster","array":["target"]}]`), "has no string value"},
		{parameters(`{"cluster":"target"}`), "not a JSON list"},
		{
			env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_APP_PARAMETERS": `[{"name":"cluster","string":"target"}]`},
			`is both "target" and "all"`,
		},
		{env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_ENV_STRICT": "yes"}, "use true or false"},
		{env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_ENV_NAMESPACE": "Not OK"}, `namespace: "Not OK"`},
		// The target's destination is not the namespace of the set.
		{env{"ARGOCD_ENV_CLUSTER": "target"}, "`namespace` parameter"},
	} {
		objects, said := generate(t, test.env)
		assert.Empty(t, objects, test.want)
		assert.Contains(t, said, test.want)
	}
}

func TestStrictMakesWarningsErrors(t *testing.T) {
	checkOut(t, files{"pool.yaml": strings.Replace(pool(t), "maxReplicas: 1",
		"maxReplicas: 1\n  images: {runtime: {image: a}}", 1)})
	for strict, want := range map[string]int{"false": 2, "true": 0} {
		objects, said := generate(t, env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_ENV_STRICT": strict})
		assert.Len(t, objects, want)
		assert.Contains(t, said, "spec.images.runtime")
	}
}

func TestPluginEnvAsPeopleTypeIt(t *testing.T) {
	checkOut(t, files{"pool.yaml": pool(t)})
	objects, said := generate(t, env{"ARGOCD_ENV_cluster": "all", "ARGOCD_ENV_allowEmpty": "true"})
	assert.Len(t, objects, 2, said)
	objects, said = generate(t, env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_ENV_STRCT": "true"})
	assert.Empty(t, objects)
	assert.Contains(t, said, `STRCT: unknown setting; did you mean "strict"?`)
}

func TestAnEmptyPathMustBeAllowed(t *testing.T) {
	for _, content := range []files{nil, {"kustomization.yaml": "resources: []"}} {
		t.Run("", func(t *testing.T) {
			checkOut(t, content)
			_, said := generate(t, env{"ARGOCD_ENV_CLUSTER": "all"})
			assert.Contains(t, said, "allowEmpty")
			_, said = generate(t, env{"ARGOCD_ENV_CLUSTER": "all", "ARGOCD_ENV_ALLOW_EMPTY": "true"})
			assert.Empty(t, said)
		})
	}
}

func TestRepositoryRoot(t *testing.T) {
	for _, test := range []struct{ dir, sourcePath, want string }{
		{"/tmp/copy/a/b", "a/b", "/tmp/copy"},
		{"/tmp/copy/a/b", "./a/b/", "/tmp/copy"},
		{"/tmp/copy", ".", "/tmp/copy"},
		{"/tmp/copy/a/b", "", "/tmp/copy/a/b"},
		{"/tmp/copy/b", "only/part/b", "/tmp/copy"},
		{"/tmp/copy/a", "../../a", "/tmp/copy"},
	} {
		assert.Equal(t, test.want, repositoryRoot(test.dir, test.sourcePath), test)
	}
}

func TestManifestIsCurrent(t *testing.T) {
	text, err := Manifest()
	require.NoError(t, err)
	golden.Check(t, "../../manifests/argocd/plugin.yaml", string(text))
}

func TestAnApplicationThatWouldHang(t *testing.T) {
	text := pool(t)
	const management, strict = `{"name": "cluster", "string": "management"}`, `{"name": "strict", "string": "true"}`
	for _, c := range []struct {
		replicas         int
		parameters, says string
	}{
		{600, management + "," + strict, "^$"},
		{
			800, management + "," + strict,
			"note: .*the management cluster's 2401 objects .* about 5\\d% .*application-size",
		},
		{1600, management, `^pool.yaml:\d+: ExporterSet/fedora: .*4801 objects.*another path`},
	} {
		checkOut(t, files{
			"pool.yaml": strings.Replace(text, "maxReplicas: 1", fmt.Sprint("maxReplicas: ", c.replicas), 1),
		})
		objects, said := generate(t, parameters("["+c.parameters+"]"))
		assert.Regexp(t, c.says, said)
		assert.Equal(t, strings.HasPrefix(c.says, "^pool.yaml"), len(objects) == 0, c.says)
	}
}
