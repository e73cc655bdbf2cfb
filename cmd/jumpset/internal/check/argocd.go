package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/manifests"
)

var argoAPI = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

const setUpArgoCD = "run `jumpset connect` with --argocd, or follow docs/tasks/argocd.md"

func (r *run) checkArgoCD(targets []*target) {
	served := serves(r.ArgoCD, argoAPI, "install Argo CD, or name its cluster with --argocd-context",
		"Application", "ApplicationSet")
	applications, err := r.applications(targets)
	// Pools that no Application has put there have come by kubectl, kpt or Flux.
	otherwise := served.status == Failed || err == nil && len(r.replicas) > 0
	if otherwise && len(applications) == 0 && !r.NeedsArgoCD {
		r.add("argocd", r.ArgoCD.Namespace, verdict{
			NotChecked, "no Argo CD here syncs these pools",
			"if one does, say where it is with --argocd-context or --argocd-namespace",
		})
		return
	}
	if served.status == "" {
		r.add("crds", "Argo CD", r.argoCDIsRecent())
	} else {
		r.add("crds", "Argo CD", served)
	}
	r.add("plugin", r.ArgoCD.Namespace, r.pluginRuns())
	r.add("health-checks", r.ArgoCD.Namespace, r.healthChecksAreCurrent())
	if err == nil {
		r.checkApplications(applications)
	} else if served.status != Failed {
		r.add("application", r.ArgoCD.Namespace, unread(err))
	}
}

func (r *run) pluginRuns() verdict {
	deployment, err := r.ArgoCD.RepoServer(r.ctx)
	if err != nil {
		return unread(err)
	} else if deployment == nil {
		return fail("give Argo CD's namespace with --argocd-namespace", "the namespace has no repo server")
	}
	pod := deployment.Spec.Template.Spec
	sidecar := manifests.Object[*appsv1.Deployment](manifests.Sidecar).Spec.Template.Spec.Containers[0]
	// On OpenShift an init container has jumpset's image.
	hasImage := slices.ContainsFunc(slices.Concat(pod.Containers, pod.InitContainers), func(c corev1.Container) bool {
		return c.Image == r.image
	})
	switch status := deployment.Status; {
	case !slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == sidecar.Name }):
		return fail(setUpArgoCD, "%s has no container %s", deployment.Name, sidecar.Name)
	case r.image != "" && !hasImage:
		return fail(setUpArgoCD, "the plugin has another image than the watcher's, %s", r.image)
	case status.AvailableReplicas == 0 || status.UpdatedReplicas < status.Replicas:
		return fail(fmt.Sprintf("read `kubectl -n %s describe deployment %s` and its pods",
			deployment.Namespace, deployment.Name),
			"no repo server is ready, or its rollout has not finished")
	}
	return verdict{}
}

func (r *run) healthChecksAreCurrent() verdict {
	config, wanted := &corev1.ConfigMap{}, health.Config()
	if err := r.ArgoCD.Read(r.ctx, remote.ArgoCDConfig, config); client.IgnoreNotFound(err) != nil {
		return unread(err)
	}
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		// Helm trims them.
		if strings.TrimSpace(config.Data[key]) != strings.TrimSpace(wanted[key]) {
			return fail(setUpArgoCD, "key %s of %s is missing, or is not this release's", key, remote.ArgoCDConfig)
		}
	}
	return verdict{}
}

func (r *run) isRegistered(destination string) verdict {
	registered, err := r.ArgoCD.Registered(r.ctx)
	if err != nil {
		return unread(err)
	}
	for _, secret := range registered {
		if string(secret.Data["name"]) == destination || string(secret.Data["server"]) == destination {
			return verdict{}
		}
	}
	return fail(setUpArgoCD, "Argo CD does not know this cluster")
}
