package argocd

import (
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/plugin/internal/settings"
)

// manifest is a ConfigManagementPlugin. It has no version, so that Applications
// stay valid across upgrades, and no discovery: when a probe fails, Argo CD
// falls back to applying the ExporterSets as they are.
type manifest struct {
	yaml.ResourceMeta `yaml:",inline"`
	Spec              struct {
		Generate struct {
			Command []string `yaml:"command,flow"`
		} `yaml:"generate"`
		Parameters struct {
			Static []announcement `yaml:"static"`
		} `yaml:"parameters"`
	} `yaml:"spec"`
}

// announcement describes a parameter to Argo CD's web interface.
type announcement struct {
	Name     string `yaml:"name"`
	Tooltip  string `yaml:"tooltip"`
	Required bool   `yaml:"required,omitempty"`
	ItemType string `yaml:"itemType,omitempty"`
	Default  string `yaml:"string,omitempty"`
}

// Manifest returns plugin.yaml, which tells Argo CD how to run the plugin.
func Manifest() ([]byte, error) {
	var m manifest
	m.APIVersion, m.Kind, m.Name = "argoproj.io/v1alpha1", "ConfigManagementPlugin", "jumpset"
	m.Spec.Generate.Command = []string{"jumpset", "argocd", "generate"}
	for _, setting := range settings.All {
		a := announcement{Name: setting.Name, Tooltip: setting.Description, Required: setting.Name == settings.Cluster}
		if setting.Boolean {
			a.ItemType, a.Default = "boolean", "false"
		}
		m.Spec.Parameters.Static = append(m.Spec.Parameters.Static, a)
	}
	return yaml.Marshal(m)
}
