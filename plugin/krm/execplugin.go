package krm

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/settings"
)

// PluginName is the name that kustomize calls the exec plugin by.
const PluginName = settings.Kind

// PluginPath returns where kustomize will look for the exec plugin.
func PluginPath() string {
	return filepath.Join(pluginHome(), settings.APIVersion, strings.ToLower(settings.Kind), PluginName)
}

func pluginHome() string {
	if home := os.Getenv(konfig.KustomizePluginHomeEnv); home != "" {
		return home
	}
	// kustomize uses only the first home that exists, so a new one could hide
	// the user's other plugins.
	if home, err := konfig.DefaultAbsPluginHome(filesys.MakeFsOnDisk()); err == nil {
		return home
	}
	config := cmp.Or(os.Getenv(konfig.XdgConfigHomeEnv),
		filepath.Join(konfig.HomeDir(), konfig.XdgConfigHomeEnvDefault))
	return filepath.Join(config, konfig.ProgramName, konfig.RelPluginHome)
}

// RunPlugin answers kustomize's exec-plugin protocol: the configuration is in a
// file, and the objects come and go as YAML streams. After an error in the
// findings it writes nothing.
func RunPlugin(configFile string, in io.Reader, out io.Writer) (finding.List, error) {
	config, err := yaml.ReadFile(configFile)
	if err != nil {
		return nil, err
	}
	in, findings, err := readStream(in)
	if err != nil || findings != nil {
		return findings, err
	}
	items, err := (&kio.ByteReader{Reader: in, OmitReaderAnnotations: true}).Read()
	if err != nil {
		return unreadable("a stream"), nil //nolint:nilerr // it has become a finding
	}
	if len(items) == 0 {
		return noResources(), nil
	}
	answer, err := transform(items, config)
	if err != nil {
		return nil, err
	}
	return answer.findings, answer.writeStream(out)
}
