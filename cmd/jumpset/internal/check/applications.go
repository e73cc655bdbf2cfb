package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// application is the part of Argo CD's that matters here. Its own types come with its controller.
type application struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Source      source      `json:"source"`
		Sources     []source    `json:"sources"`
		Destination destination `json:"destination"`
		SyncPolicy  struct {
			Automated *struct {
				Prune    bool `json:"prune"`
				SelfHeal bool `json:"selfHeal"`
			} `json:"automated"`
			Retry struct {
				Limit   int  `json:"limit"`
				Refresh bool `json:"refresh"`
			} `json:"retry"`
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		Resources  []resource `json:"resources"`
		Conditions []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"conditions"`
	} `json:"status"`
}

type source struct {
	Plugin struct {
		Name string `json:"name"`
	} `json:"plugin"`
}

type destination struct {
	Name      string `json:"name"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
}

func (d destination) String() string { return cmp.Or(d.Name, d.Server) }

type resource struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// applications returns those that sync the namespace's pools.
func (r *run) applications(targets []*target) ([]application, error) {
	objects, err := r.list(r.ArgoCD, argoAPI.WithKind("Application"))
	if err != nil {
		return nil, err
	}
	namespaces := map[string]bool{r.Management.Namespace: true}
	for _, t := range targets {
		namespaces[t.namespace] = true
	}
	var found []application
	for _, object := range objects {
		var app application
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &app); err != nil {
			return nil, err
		} else if r.syncsPools(app, namespaces) {
			found = append(found, app)
		}
	}
	return found, nil
}

func (r *run) checkApplications(applications []application) {
	if len(applications) == 0 {
		r.add("application", r.ArgoCD.Namespace, fail("write a pool with `jumpset init`, and apply its folder argocd",
			"no Application here syncs a pool of namespace %s", r.Management.Namespace).asWarning())
	}
	destinations := map[string]bool{}
	for _, app := range applications {
		destinations[app.Spec.Destination.String()] = true
		r.add("application", app.Metadata.Name, app.judge())
	}
	for _, name := range slices.Sorted(maps.Keys(destinations)) {
		if name != "in-cluster" && name != "https://kubernetes.default.svc" {
			r.add("argocd-cluster", name, r.isRegistered(name))
		}
	}
}

// syncsPools is also true of one whose manifests were rendered beforehand.
func (r *run) syncsPools(app application, namespaces map[string]bool) bool {
	usesPlugin := slices.ContainsFunc(append(app.Spec.Sources, app.Spec.Source), func(s source) bool {
		return s.Plugin.Name == "jumpset"
	})
	hasReplicas := slices.ContainsFunc(app.Status.Resources, func(o resource) bool {
		return (o.Kind == "Exporter" || o.Kind == "VirtualMachine") &&
			namespaces[o.Namespace] && r.replicas[o.Name] != nil
	})
	return usesPlugin && namespaces[app.Spec.Destination.Namespace] || hasReplicas
}

func (app application) judge() verdict {
	policy := app.Spec.SyncPolicy
	var changes []string
	want := func(holds bool, change string) {
		if !holds {
			changes = append(changes, change)
		}
	}
	want(slices.Contains(policy.SyncOptions, "ApplyOutOfSyncOnly=true"), "ApplyOutOfSyncOnly=true")
	want(!slices.Contains(policy.SyncOptions, "Replace=true"), "no Replace=true")
	want(!slices.Contains(policy.SyncOptions, "Validate=false"), "no Validate=false, which drops unknown fields")
	if automated := policy.Automated; automated != nil {
		want(policy.Retry.Limit < 0 && policy.Retry.Refresh, "retry with limit: -1 and refresh: true")
		want(!automated.Prune || automated.SelfHeal, "selfHeal, to prune what the watcher has released")
	}
	if changes != nil {
		return fail("set that in its ApplicationSet, as `jumpset init` does",
			"it needs %s", strings.Join(changes, "; "))
	}
	for _, condition := range app.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return fail("correct that; `jumpset validate --strict` shows what the plugin refuses",
				"%s", condition.Message)
		}
	}
	return verdict{}
}
