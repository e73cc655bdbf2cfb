//go:build e2e

package hosts_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	pluginManifest   = "manifests/argocd/plugin.yaml"
	pluginConfigPath = "/home/argocd/cmp-server/config/plugin.yaml"
)

// application is the part of an Application that reaches a plugin.
type application struct {
	Source struct {
		Path   string
		Plugin struct {
			Name       string
			Parameters []struct {
				Name   string `json:"name"`
				String string `json:"string"`
			}
		}
	}
	Destination struct{ Name, Namespace string }
}

// applications expands an ApplicationSet's list generator, by the element's cluster.
func (w workspace) applications(file string) map[string]application {
	w.Helper()
	var set struct {
		Spec struct {
			Generators []struct {
				List struct{ Elements []map[string]string }
			}
			Template struct{ Spec yaml.Node }
		}
	}
	require.NoError(w, yaml.Unmarshal([]byte(w.read(file)), &set))
	spec := template.Must(template.New("").Option("missingkey=error").
		Parse(yaml.NewRNode(&set.Spec.Template.Spec).MustString()))
	applications := map[string]application{}
	for _, element := range set.Spec.Generators[0].List.Elements {
		var text bytes.Buffer
		var app application
		require.NoError(w, spec.Execute(&text, element))
		require.NoError(w, yaml.Unmarshal(text.Bytes(), &app))
		applications[element["cluster"]] = app
	}
	return applications
}

// generate returns the command line that Argo CD runs for an application, with
// the workspace as its copy of the repository.
func (w workspace) generate(app application) string {
	w.Helper()
	var plugin struct {
		Metadata struct{ Name string }
		Spec     struct{ Generate struct{ Command []string } }
	}
	require.NoError(w, yaml.Unmarshal([]byte(w.read(pluginManifest)), &plugin))
	require.Equal(w, plugin.Metadata.Name, app.Source.Plugin.Name)
	parameters, err := json.Marshal(app.Source.Plugin.Parameters)
	require.NoError(w, err)
	return fmt.Sprintf(`cd %[1]s; env -i PATH="$PATH" ARGOCD_APP_SOURCE_PATH=%[1]s ARGOCD_APP_NAMESPACE=%s ARGOCD_APP_PARAMETERS='%s' %s </dev/null`,
		app.Source.Path, app.Destination.Namespace, parameters, strings.Join(plugin.Spec.Generate.Command, " "))
}

func TestInitGivesApplicationsThatShareOutThePool(t *testing.T) {
	w := newWorkspace(t)
	w.run("git init --quiet; jumpset init pools/fedora")
	applications := w.applications("pools/fedora/argocd/applicationset.yaml")
	require.Len(t, applications, 2)

	synced := map[string]*unstructured.Unstructured{}
	for side, app := range applications {
		objects := w.objects(w.generate(app))
		assert.Equal(t, w.objects("jumpset render -f pools/fedora/pool --cluster "+side), objects)
		for key, object := range objects {
			assert.Equal(t, app.Destination.Namespace, object.GetNamespace(), "the AppProject must allow %s", key)
		}
		maps.Copy(synced, objects)

		app.Source.Plugin.Parameters = nil
		assert.Contains(t, w.fail(w.generate(app)), "cluster: is required")
	}
	assert.Equal(t, w.objects("jumpset render -f pools/fedora/pool"), synced)
}

func TestArgoCDBuildsAKustomizationThatListsJumpset(t *testing.T) {
	w := newWorkspace(t)
	w.run("jumpset install kustomize")
	for side, app := range w.applications("examples/argocd/argocd/applicationset.yaml") {
		app.Source.Path = prod
		got := w.objects(w.generate(app))
		w.write(prod+"/jumpset.yaml",
			"{apiVersion: gitops.jumpstarter.dev/v1alpha1, kind: Render, metadata: {name: jumpset}, cluster: "+side+"}")
		assert.Equal(t, w.objects(modes[0].build+prod), got)
	}
}

func TestInstallArgoCDFillsTheSidecarsVolume(t *testing.T) {
	w := newWorkspace(t)
	w.run("jumpset install argocd volume")
	assert.Equal(t, w.read(pluginManifest), w.read("volume/plugin.yaml"))
	assert.Equal(t, w.run("jumpset argocd config"), w.run("volume/jumpset argocd config"))
}
