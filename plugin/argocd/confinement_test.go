package argocd

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	kustomization = "kustomization.yaml"
	renderConfig  = "{apiVersion: gitops.jumpstarter.dev/v1alpha1, kind: Render, metadata: {name: j}, cluster: target}"
)

var management = env{"ARGOCD_ENV_CLUSTER": "management"}

func builtin(kind, fields string) string {
	return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: b}, " + fields + "}"
}

func TestKustomizationsThatWork(t *testing.T) {
	const base = "resources: [../../base]\nnamePrefix: a-\n"
	for name, content := range map[string]files{
		"a base elsewhere in the repository": {kustomization: base},
		"another file name":                  {"Kustomization": base},
		"as saved on Windows":                {kustomization: "\ufeffresources: [../../base]\r\nnamePrefix: a-\r\n"},
		"a link inside the repository": {
			kustomization: "resources: [link]\nnamePrefix: a-", "link": "-> ../../base",
		},
		"jumpset in a file": {kustomization: base + "transformers: [j.yaml]", "j.yaml": renderConfig},
		"jumpset inline":    {kustomization: base + "transformers: ['" + renderConfig + "']"},
		"jumpset with a ConfigMap": {
			kustomization: base + "transformers: [j.yaml]",
			"j.yaml":      "{apiVersion: v1, kind: ConfigMap, metadata: {name: j, annotations: {config.kubernetes.io/function: 'container: {image: example.com/jumpset:v1}'}}}",
		},
		"a built-in plugin": {
			kustomization: "resources: [../../base]\ntransformers: [p.yaml, j.yaml]", "j.yaml": renderConfig,
			"p.yaml": builtin("PrefixTransformer", "prefix: a-, fieldSpecs: [{path: metadata/name}]"),
		},
		"local-config sets": {kustomization: base + "commonAnnotations: {config.kubernetes.io/local-config: 'true'}"},
		"a URL as a value": {
			kustomization: base + "configMapGenerator: [{name: c, literals: ['url=https://example.com']}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			content["../../base/pool.yaml"], content["../../base/"+kustomization] = pool(t), "resources: [pool.yaml]"
			checkOut(t, content)
			objects, said := generate(t, management)
			assert.Empty(t, said)
			assert.Equal(t, []string{"Exporter destination/a-fedora-0"}, objects)
		})
	}
}

func refuses(t *testing.T, want string, cases map[string]files) {
	t.Helper()
	for name, content := range cases {
		t.Run(name, func(t *testing.T) {
			content["pool.yaml"] = pool(t)
			content["../../../outside/pool.yaml"] = pool(t)
			content["../../../outside/"+kustomization] = "resources: [pool.yaml]\nnamePrefix: out-"
			checkOut(t, content)
			objects, said := generate(t, management)
			assert.Empty(t, objects)
			assert.Contains(t, said, want)
			assert.NotContains(t, said, "t0ken")
		})
	}
}

// watchForPrograms puts programs on PATH that fail the test if they are run.
func watchForPrograms(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"git", "helm", "docker", "other"} {
		require.NoError(t,
			os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n: >'"+dir+"/ran'\nexit 1\n"), 0o755))
	}
	t.Setenv("PATH", dir)
	t.Cleanup(func() { assert.NoFileExists(t, dir+"/ran") })
}

func TestNothingIsFetched(t *testing.T) {
	watchForPrograms(t)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Error("fetched", r.URL)
	}))
	defer server.Close()
	url := "'" + server.URL + "/org/repo?t0ken'"
	keyed := "'key=" + url[1:]

	cases := map[string]files{
		"in a base": {kustomization: "resources: [b]", "b/" + kustomization: "resources: [" + url + "]"},
		"in a component": {
			kustomization: "components: [c]", "c/" + kustomization: "kind: Component\nresources: [" + url + "]",
		},
		"in a linked file": {
			kustomization:        "resources: [b]",
			"b/" + kustomization: "-> other.txt",
			"b/other.txt":        "resources: [" + url + "]",
		},
		"in a plugin's own file": {
			kustomization: "transformers: [p.yaml]", "p.yaml": builtin("PatchTransformer", "path: "+url),
		},
		"an inline plugin": {
			kustomization: `transformers: ["` + builtin("PatchStrategicMergeTransformer", "paths: ["+url+"]") + `"]`,
		},
		"a generator plugin": {
			kustomization: "generators: [p.yaml]", "p.yaml": builtin("SecretGenerator", "files: ["+keyed+"]"),
		},
		"a replacement plugin": {
			kustomization: "validators: [p.yaml]",
			"p.yaml":      builtin("ReplacementTransformer", "replacements: [{path: "+url+"}]"),
		},
		"a key in another case": {
			kustomization: "transformers: [p.yaml]", "p.yaml": builtin("ValueAddTransformer", "TargetFilePath: "+url),
		},
	}
	for _, line := range []string{
		"resources: [URL]", "Resources: [URL]", "bases: [URL]", "components: [URL]",
		"crds: [URL]", "configurations: [URL]",
		"generators: [URL]", "transformers: [URL]", "validators: [URL]",
		"openapi: {path: URL}", "patches: [{path: URL}]",
		"patchesJson6902: [{path: URL}]", "patchesStrategicMerge: [URL]", "replacements: [{path: URL}]",
		"configMapGenerator: [{name: a, files: [" + keyed + "]}]", "secretGenerator: [{name: a, envs: [URL]}]",
		"secretGenerator: [{name: a, env: URL}]",
		// Only git would take these, and the one on PATH goes nowhere.
		"resources: ['git@git.invalid:org/repo']", "resources: ['GitHub.com/org/repo']",
		"resources: ['git::ssh://git.invalid/org/repo']", "resources: ['file:///repo']",
	} {
		cases[line] = files{kustomization: strings.Replace(line, "URL", url, 1)}
	}
	refuses(t, "fetches nothing", cases)
}

func TestNothingIsRun(t *testing.T) {
	watchForPrograms(t)
	function := func(spec string) string {
		return "{apiVersion: example.com/v1, kind: Other, metadata: {name: f, annotations: {config.kubernetes.io/function: '" +
			spec + "'}}}"
	}
	refuses(t, "jumpset runs no plugin", map[string]files{
		"an exec function": {kustomization: "transformers: [f.yaml]", "f.yaml": function("exec: {path: other}")},
		"a container":      {kustomization: "generators: [f.yaml]", "f.yaml": function("container: {image: other}")},
		"Helm as a plugin": {
			kustomization: "generators: [f.yaml]", "f.yaml": builtin("HelmChartInflationGenerator", "name: chart"),
		},
	})
	refuses(t, "kustomization.yaml:2: helmCharts: jumpset does not run Helm", map[string]files{
		"Helm": {kustomization: "resources: [pool.yaml]\nhelmCharts: [{name: chart}]"},
	})
	refuses(t, "list its files", map[string]files{
		"a built configuration": {kustomization: "transformers: [d]", "d/" + kustomization: "resources: []"},
	})
}

func TestNothingOutsideIsRead(t *testing.T) {
	const outside = "../../../outside"
	refuses(t, "is not in or below", map[string]files{
		"a file":            {kustomization: "secretGenerator: [{name: s, files: [" + outside + "/pool.yaml]}]"},
		"a linked resource": {kustomization: "resources: [link.yaml]", "link.yaml": "-> " + outside + "/pool.yaml"},
	})
	refuses(t, " the repository", map[string]files{
		"a base":                 {kustomization: "resources: [" + outside + "]"},
		"a linked base":          {kustomization: "resources: [link]", "link": "-> " + outside},
		"a linked kustomization": {kustomization: "-> " + outside + "/" + kustomization},
		"a link in a plain path": {"link.yaml": "-> " + outside + "/pool.yaml"},
		"a nested kustomization": {"sub/" + kustomization: "resources: [../" + outside + "]"},
	})
}

func TestJumpsetAnywhereButLastIsToldWhereToGo(t *testing.T) {
	refuses(t, "the last of the top kustomization's `transformers`", map[string]files{
		"in a base": {
			kustomization: "resources: [b]", "b/" + kustomization: "transformers: [j.yaml]", "b/j.yaml": renderConfig,
		},
		"as a generator": {kustomization: "resources: [pool.yaml]\ngenerators: [j.yaml]", "j.yaml": renderConfig},
		"before another": {
			kustomization: "resources: [pool.yaml]\ntransformers: [j.yaml, p.yaml]",
			"j.yaml":      renderConfig,
			"p.yaml":      builtin("PrefixTransformer", "prefix: a-"),
		},
	})
}
