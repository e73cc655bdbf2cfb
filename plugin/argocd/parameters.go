package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/internal/settings"
	"github.com/jumpset/jumpset/render"
)

// parameter is an entry of an Application's plugin.parameters.
type parameter struct {
	Name   string  `json:"name"`
	String *string `json:"string"`
}

func readOptions(env map[string]string) (render.Options, finding.List) {
	var options render.Options
	parameters, findings := readParameters(env)
	given := map[string]string{}
	for _, p := range parameters {
		if p.String == nil {
			given[p.Name] = ""
			findings = append(findings,
				settings.Fault(p.Name, "has no string value", "write `string:`, not `array:` or `map:`")...)
		} else if earlier, again := given[p.Name]; !again {
			given[p.Name] = *p.String
			findings = append(findings, settings.Set(&options, p.Name, *p.String)...)
		} else if earlier != *p.String {
			findings = append(findings, settings.Fault(p.Name, fmt.Sprintf("is both %q and %q", earlier, *p.String),
				"set it once, in plugin.parameters or in plugin.env")...)
		}
	}
	if _, ok := given[settings.Cluster]; !ok {
		findings = append(findings, settings.Fault(settings.Cluster, "is required",
			"add {name: cluster, string: management} or {name: cluster, string: target} to the Application's spec.source.plugin.parameters")...)
	}
	for i := range findings {
		findings[i].Field = "plugin parameter " + findings[i].Field
	}
	// The target's destination says nothing of where its VMs' Exporters are.
	if options.Cluster != render.Target {
		options.Namespace = cmp.Or(options.Namespace, env["ARGOCD_APP_NAMESPACE"])
	}
	return options, findings
}

// readParameters returns the entries of plugin.parameters and of plugin.env.
func readParameters(env map[string]string) ([]parameter, finding.List) {
	var parameters []parameter
	if err := json.Unmarshal([]byte(cmp.Or(env["ARGOCD_APP_PARAMETERS"], "null")), &parameters); err != nil {
		return nil, settings.Fault("list", "ARGOCD_APP_PARAMETERS is not a JSON list of parameters",
			`write it as [{"name": "cluster", "string": "target"}]`)
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		if name, ok := strings.CutPrefix(variable, "ARGOCD_ENV_"); ok && env[variable] != "" {
			parameters = append(parameters, parameter{name, new(env[variable])})
		}
	}
	for i := range parameters {
		parameters[i].Name = settings.Named(parameters[i].Name)
	}
	return parameters, nil
}
