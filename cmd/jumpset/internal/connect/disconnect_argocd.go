package connect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/manifests"
)

// planLeavingArgoCD refuses to take from an Application its plugin or its destination.
func (r *run) planLeavingArgoCD() ([]func() error, error) {
	argo := r.management.in(r.ArgoCD)
	var applications unstructured.UnstructuredList
	applications.SetAPIVersion("argoproj.io/v1alpha1")
	applications.SetKind("ApplicationList")
	if err := argo.List(r.ctx, &applications, client.InNamespace(argo.Namespace)); err != nil &&
		!meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("cannot read Argo CD's Applications: %w", err)
	}
	registration := &corev1.Secret{}
	if err := argo.Read(r.ctx, "cluster-"+r.ClusterName, registration); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	_, binding, _ := argoCDManager()
	if err := r.target.Read(r.ctx, binding.Name, binding); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	registered := binding.UID != ""
	server := string(registration.Data["server"])
	if registered && !remote.SameServer(server, r.entry.Server) && !remote.SameServer(server, r.target.Config.Host) {
		// Under another name, it may still be in use.
		if name, err := r.registeredAs(argo); err != nil || name != "" {
			return nil, cmp.Or(err, refuse("Argo CD knows the target as %s; give that with --target-cluster", name))
		}
		registration = nil
	}
	for _, application := range applications.Items {
		text, _ := application.MarshalJSON() // it was decoded from JSON
		spec := gjson.GetBytes(text, "spec")
		syncsThere := spec.Get("destination.name").Str == r.ClusterName ||
			server != "" && spec.Get("destination.server").Str == server
		if strings.Contains(spec.Get("[source.plugin.name,sources.#.plugin.name]").Raw, `"jumpset"`) || registered && syncsThere {
			return nil, refuse("Application %s needs the plugin or the target, so nothing was changed; delete it, or leave out --argocd",
				application.GetName())
		}
	}
	steps := []func() error{func() error { return r.removePlugin(argo) }}
	if registered {
		steps = append(steps, func() error { return r.unregister(argo, registration) })
	}
	return steps, nil
}

func (r *run) registeredAs(argo side) (string, error) {
	registered, err := argo.Registered(r.ctx)
	name, _ := r.knownAs(registered) // its error is about a name that is not the target's
	return name, err
}

func (r *run) removePlugin(argo side) error {
	repoServer, err := argo.RepoServer(r.ctx)
	if repoServer == nil {
		return err
	}
	added := manifests.Object[*appsv1.Deployment](manifests.Sidecar).Spec.Template.Spec
	if err := r.change(argo, "update", repoServer, func() {
		pod := &repoServer.Spec.Template.Spec
		pod.Containers = slices.DeleteFunc(pod.Containers, func(c corev1.Container) bool {
			return c.Name == added.Containers[0].Name
		})
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool {
			return slices.ContainsFunc(added.Volumes, func(own corev1.Volume) bool { return own.Name == v.Name })
		})
	}); err != nil {
		return err
	}
	config := &corev1.ConfigMap{}
	if err := argo.Read(r.ctx, remote.ArgoCDConfig, config); err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.change(argo, "update", config, func() {
		for key := range health.Config() {
			delete(config.Data, key)
		}
	})
}

// unregister leaves the account to an `argocd cluster add` that has bound it too.
func (r *run) unregister(argo side, registration *corev1.Secret) error {
	if registration != nil {
		if err := r.remove(argo, registration); err != nil {
			return err
		}
	}
	account, own, token := argoCDManager()
	var bindings rbacv1.ClusterRoleBindingList
	if err := r.target.List(r.ctx, &bindings); err != nil {
		return err
	}
	if slices.ContainsFunc(bindings.Items, func(b rbacv1.ClusterRoleBinding) bool {
		return b.Name != own.Name && slices.Contains(b.Subjects, own.Subjects[0])
	}) {
		return r.remove(r.target, own)
	}
	return r.remove(r.target, token, account, own)
}

func (r *run) noteArgoCDManager() {
	if _, binding, _ := argoCDManager(); r.ArgoCD == "" && r.target.Read(r.ctx, binding.Name, binding) == nil {
		r.say("Note: Argo CD still has an administrator's token for the target; --argocd removes that, and the plugin.")
	}
}
