// Package settings is what a user can tell an adapter: the parameters of the
// Argo CD plugin and the fields of the KRM function's configuration.
package settings

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render"
)

// The function's own configuration. kustomize finds an exec plugin by these names.
const (
	APIVersion = contract.Group + "/v1alpha1"
	Kind       = "Render"
)

// Cluster is the name of the setting that picks a side.
const Cluster = "cluster"

// Setting is one of render.Options.
type Setting struct {
	Name string
	// Env is the name of the plugin.env entry that Argo CD users may set instead.
	Env         string
	Description string
	Boolean     bool

	// set returns the remedy for a value that is not valid.
	set func(options *render.Options, value string) (remedy string)
}

// All lists the settings.
var All = []Setting{
	{
		Name: Cluster, Env: "CLUSTER",
		Description: "Which objects to render: management, target, or all if one cluster is both.",
		set: func(o *render.Options, value string) string {
			var err error
			if o.Cluster, err = render.ParseCluster(value); err != nil {
				return "use management, target or all"
			}
			return ""
		},
	},
	{
		Name: "namespace", Env: "NAMESPACE",
		Description: "The namespace of sets and classes that have none. Give both Applications the same.",
		set: func(o *render.Options, value string) string {
			o.Namespace = value // Render checks it
			return ""
		},
	},
	{
		Name: "target", Env: "TARGET",
		Description: "The name of a credentials Secret, to render only the VMs of the cluster that it reaches.",
		set: func(o *render.Options, value string) string {
			o.Target = value // Render checks it
			return ""
		},
	},
	boolean("strict", "STRICT", "Make warnings errors, since Argo CD does not show warnings.",
		func(o *render.Options) *bool { return &o.Strict }),
	boolean("allowEmpty", "ALLOW_EMPTY", "Accept a path with no pool in it, so that the last pool can be pruned.",
		func(o *render.Options) *bool { return &o.AllowEmpty }),
}

func boolean(name, env, description string, field func(*render.Options) *bool) Setting {
	return Setting{
		Name: name, Env: env, Description: description, Boolean: true,
		set: func(o *render.Options, value string) string {
			var err error
			if *field(o), err = strconv.ParseBool(value); err != nil {
				return "use true or false"
			}
			return ""
		},
	}
}

// Named returns the name of the setting that a word stands for, in any letter case, or else the word.
func Named(word string) string {
	for _, setting := range All {
		if strings.EqualFold(word, setting.Name) || strings.EqualFold(word, setting.Env) {
			return setting.Name
		}
	}
	return word
}

// Set applies one setting, or returns the finding that says why not. The
// finding's Field is the setting's name.
func Set(options *render.Options, name, value string) finding.List {
	var names []string
	for _, setting := range All {
		if names = append(names, setting.Name); setting.Name != name {
			continue
		}
		if remedy := setting.set(options, value); remedy != "" {
			return Fault(name, fmt.Sprintf("%q is not valid", value), remedy)
		}
		return nil
	}
	return Fault(name, "unknown setting", render.Suggest(name, names))
}

// Fault is one error about a setting.
func Fault(field, message, remedy string) finding.List {
	return finding.List{finding.Setting.At("", field, message, remedy)}
}
