package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/health"
	"github.com/jumpset/jumpset/manifests"
)

// planArgoCD returns the steps that set Argo CD up, unless it must be done by hand.
func (r *run) planArgoCD() ([]func() error, error) {
	argo, watcher := r.management.in(r.ArgoCD), &appsv1.Deployment{}
	err := r.management.Read(r.ctx, remote.Watcher, watcher)
	if apierrors.IsNotFound(err) {
		return nil, refuse("namespace %s has no watcher, whose image the plugin shares; install the Helm chart first",
			r.management.Namespace)
	}
	repoServer, repoErr := argo.RepoServer(r.ctx)
	registered, secretsErr := argo.Registered(r.ctx)
	switch err := cmp.Or(err, repoErr, secretsErr); {
	case err != nil:
		return nil, fmt.Errorf("cannot read the management cluster: %w", err)
	case repoServer == nil:
		return nil, refuse("namespace %s has no Argo CD; give its namespace with --argocd-namespace", r.ArgoCD)
	case metav1.GetControllerOf(repoServer) != nil:
		return nil, refuse(
			"an operator owns %s and would undo the change; leave out --argocd, and follow docs/tasks/argocd.md",
			describe(repoServer))
	}
	image := watcher.Spec.Template.Spec.Containers[0].Image
	steps := []func() error{func() error { return r.addPlugin(argo, repoServer, image) }}
	name, err := r.knownAs(registered)
	if name == "" {
		return append(steps, func() error { return r.register(argo) }), err
	}
	if name != r.ClusterName {
		r.say("Note: Argo CD knows the target as %s, so give `jumpset init` --target-cluster %[1]s.", name)
	}
	return steps, nil
}

func (r *run) knownAs(registered []corev1.Secret) (name string, err error) {
	if r.oneCluster() {
		return "in-cluster", nil
	}
	for _, secret := range registered {
		name, server := string(secret.Data["name"]), string(secret.Data["server"])
		if remote.SameServer(server, r.entry.Server) || remote.SameServer(server, r.target.Config.Host) {
			return cmp.Or(name, server), nil
		}
		if name == r.ClusterName {
			err = refuse("Argo CD has another cluster named %s, at %s; choose a name with --target-cluster",
				name, server)
		}
	}
	return "", err
}

func (r *run) addPlugin(argo side, repoServer *appsv1.Deployment, image string) error {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: argo.Namespace, Name: remote.ArgoCDConfig}}
	if err := r.ensure(argo, config, func() {
		if config.Data == nil {
			config.Data = map[string]string{}
		}
		maps.Copy(config.Data, health.Config())
	}); err != nil {
		return err
	}
	wanted := manifests.Object[*appsv1.Deployment](manifests.Sidecar).Spec.Template.Spec
	before := repoServer.Generation
	err := r.ensure(argo, repoServer, func() {
		pod := &repoServer.Spec.Template.Spec
		i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool {
			return c.Name == wanted.Containers[0].Name
		})
		if i < 0 {
			i = len(pod.Containers)
			pod.Containers = append(pod.Containers, wanted.Containers...)
			pod.Volumes = append(pod.Volumes, wanted.Volumes...)
		}
		pod.Containers[i].Image = image
	})
	if err == nil && !r.DryRun && repoServer.Generation != before {
		r.awaitRollout(argo, repoServer)
	}
	return err
}

// awaitRollout spares the first Application a repo server with no plugin, whose error
// Argo CD would keep for minutes.
func (r *run) awaitRollout(argo side, repoServer *appsv1.Deployment) {
	r.say("Waiting for %s to restart.", describe(repoServer))
	rolledOut := func(ctx context.Context) (bool, error) {
		return argo.Read(ctx, repoServer.Name, repoServer) == nil && isRolledOut(repoServer), nil
	}
	if wait.PollUntilContextTimeout(r.ctx, time.Second, 3*time.Minute, true, rolledOut) != nil {
		r.say("Note: it has not restarted yet, and no pool syncs before that; read `kubectl -n %s describe deployment %s`.",
			repoServer.Namespace, repoServer.Name)
	}
}

// isRolledOut says that a Deployment has only pods of its present template, and that those are ready.
func isRolledOut(deployment *appsv1.Deployment) bool {
	status := deployment.Status
	return status.ObservedGeneration >= deployment.Generation &&
		status.UpdatedReplicas == status.Replicas && status.UnavailableReplicas == 0
}

// register does what `argocd cluster add` does, but always with a token.
func (r *run) register(argo side) error {
	system := r.target.in(metav1.NamespaceSystem)
	account, binding, token := argoCDManager()
	for _, object := range []client.Object{account, binding, token} {
		if err := r.ensure(system, object, func() {}); err != nil {
			return err
		}
	}
	if err := r.awaitToken(token); err != nil {
		return err
	}
	access := remote.ClusterAccess{BearerToken: string(token.Data[corev1.ServiceAccountTokenKey])}
	access.TLS.CAData = r.entry.CertificateAuthorityData
	access.TLS.Insecure = r.entry.InsecureSkipTLSVerify
	access.TLS.ServerName = r.entry.TLSServerName
	config, err := json.Marshal(access)
	if err != nil {
		return err
	}
	return r.create(argo, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: argo.Namespace, Name: "cluster-" + r.ClusterName, Labels: remote.ClusterSecret,
		},
		Data: map[string][]byte{"name": []byte(r.ClusterName), "server": []byte(r.entry.Server), "config": config},
	})
}

// argoCDManager is whom Argo CD acts as on the target.
func argoCDManager() (*corev1.ServiceAccount, *rbacv1.ClusterRoleBinding, *corev1.Secret) {
	account := &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "argocd-manager"},
	}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "jumpset-argocd-manager"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name},
		},
	}
	token := tokenSecret(account.Namespace, account.Name)
	token.Name = account.Name + "-long-lived-token"
	return account, binding, token
}
