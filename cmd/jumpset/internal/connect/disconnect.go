package connect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/manifests"
)

// Undo removes what Run has made, less the VMs' namespace and whatever another connection shares.
// It reads all that could make it refuse before it writes.
func Undo(ctx context.Context, options Options) error {
	r := newRun(ctx, options)
	if err := r.survey("give the --secret, --target-context and --target-namespace that it was connected with"); err != nil {
		return err
	}
	if err := r.refuseLeases(); err != nil {
		return err
	}
	steps := []func() error{r.revoke, r.forget, func() error { return r.release(r.target, heldOnTarget) }}
	if r.ArgoCD != "" {
		more, err := r.planLeavingArgoCD()
		if err != nil {
			return err
		}
		steps = append(steps, more...)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	if r.changes == 0 {
		r.say("Nothing to change: namespace %s is not connected.", r.target.Namespace)
	} else {
		r.say("Namespace %s stays on the target, with any VMs and disks in it.", r.target.Namespace)
	}
	r.noteArgoCDManager()
	return nil
}

func (r *run) refuseLeases() error {
	var leases jumpstarter.LeaseList
	err := r.management.List(r.ctx, &leases, client.InNamespace(r.management.Namespace))
	if err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("cannot tell whether a lease runs: %w", err)
	}
	var leased []string
	for _, lease := range leases.Items {
		if lease.Active() && r.replicas[lease.Status.ExporterRef.Name] != nil {
			leased = append(leased, lease.Status.ExporterRef.Name)
		}
	}
	if slices.Sort(leased); leased != nil {
		return refuse("leases run on %s, so nothing was changed; suspend or remove the pools, and run this again when those have ended",
			strings.Join(leased, ", "))
	}
	return nil
}

// revoke deletes the tokens, and then the accounts unless another credentials Secret has tokens of theirs.
func (r *run) revoke() error {
	own, err := r.allTokens()
	if err != nil {
		return err
	}
	for _, t := range own {
		if err := r.end(t); err != nil {
			return err
		}
	}
	var secrets corev1.SecretList
	ofType := client.MatchingFields{"type": string(corev1.SecretTypeServiceAccountToken)}
	if err := r.target.List(r.ctx, &secrets, client.InNamespace(r.target.Namespace), ofType); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if other := secret.Annotations[annotationFor]; other != "" && other != r.owner() {
			r.say("Note: the accounts stay, since Secret %s uses them too.", other)
			return nil
		}
	}
	return r.removeGrants()
}

func (r *run) removeGrants() error {
	var own string
	for _, object := range manifests.Objects(manifests.Drivers, manifests.TargetWatcher, manifests.Nodes) {
		switch r.place(object); object.(type) {
		case *rbacv1.ClusterRole:
			continue
		case *rbacv1.ClusterRoleBinding:
			own = object.GetName()
		}
		if err := r.remove(r.target, object); err != nil {
			return err
		}
	}
	// Each connected namespace has a binding of this role.
	role := manifests.Object[*rbacv1.ClusterRole](manifests.Nodes)
	var bindings rbacv1.ClusterRoleBindingList
	if err := r.target.List(r.ctx, &bindings); err != nil {
		return err
	}
	if slices.ContainsFunc(bindings.Items, func(b rbacv1.ClusterRoleBinding) bool {
		return b.RoleRef.Name == role.Name && b.Name != own
	}) {
		return nil
	}
	if err := r.remove(r.target, role); err != nil {
		return err
	}
	return r.removePolicy()
}

// removePolicy leaves it to a cluster that also runs a watcher, whose installation has it too.
func (r *run) removePolicy() error {
	var watchers appsv1.DeploymentList
	if err := r.target.List(r.ctx, &watchers, client.MatchingFields{"metadata.name": remote.Watcher}); err != nil {
		return err
	} else if len(watchers.Items) > 0 {
		return nil
	}
	return r.remove(r.target, manifests.Object[*admissionv1.ValidatingAdmissionPolicyBinding](manifests.Policy),
		manifests.Object[*admissionv1.ValidatingAdmissionPolicy](manifests.Policy))
}

// forget deletes the credentials, and what a watcher has stored if that is gone.
func (r *run) forget() error {
	if err := r.remove(r.management, r.credentials); err != nil {
		return err
	}
	ledger := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.management.Namespace, Name: contract.LedgerName},
	}
	if err := r.management.Read(r.ctx, ledger.Name, ledger); client.IgnoreNotFound(err) != nil {
		return err
	}
	line := r.Secret + "/" + r.target.Namespace + "\n"
	others := strings.Replace("\n"+ledger.Data[contract.LedgerKey], "\n"+line, "\n", 1)[1:]
	if others != ledger.Data[contract.LedgerKey] {
		if err := r.change(r.management, "update", ledger, func() { ledger.Data[contract.LedgerKey] = others }); err != nil {
			return err
		}
	}
	if err := r.management.Read(r.ctx, remote.Watcher, &appsv1.Deployment{}); !apierrors.IsNotFound(err) {
		return err
	}
	if err := r.release(r.management, heldOnManagement); err != nil || others != "" {
		return err
	}
	election := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.management.Namespace, Name: remote.Watcher},
	}
	return r.remove(r.management, ledger, election)
}
