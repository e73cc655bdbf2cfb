package check

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/manifests"
)

const installWatcher = "install or upgrade the Helm chart, or apply manifests/watcher"

func (r *run) checkWatcher() {
	namespace, deployment := r.Management.Namespace, &appsv1.Deployment{}
	subject := contract.Ref(namespace, remote.Watcher)
	switch err := r.Management.Read(r.ctx, remote.Watcher, deployment); {
	case apierrors.IsNotFound(err):
		r.add("watcher", subject,
			fail("check -n; "+installWatcher, "there is no such Deployment, so no exporter starts"))
		return
	case err != nil:
		r.add("watcher", subject, unread(err))
		return
	}
	pod := deployment.Spec.Template.Spec
	r.image = pod.Containers[0].Image
	r.add("watcher", subject, r.watcherRuns(deployment))

	account := &rbacv1.Subject{Namespace: namespace, Name: cmp.Or(pod.ServiceAccountName, "default")}
	rights := rightsOf(manifests.Object[*rbacv1.Role](manifests.ManagementWatcher).Rules, namespace)
	if lacks, err := r.lacking(r.Management, account, rights); err != nil {
		r.add("watcher-rights", subject, unread(err))
	} else {
		r.add("watcher-rights", subject, mayNot(lacks, installWatcher))
	}
}

func (r *run) watcherRuns(deployment *appsv1.Deployment) verdict {
	remedy := fmt.Sprintf("read `kubectl -n %s describe deployment %s` and its log",
		deployment.Namespace, deployment.Name)
	if deployment.Status.AvailableReplicas == 0 {
		return fail(remedy, "no pod of it is ready, so no replica is woken or reset")
	}
	election := &coordinationv1.Lease{}
	if err := r.Management.Read(r.ctx, remote.Watcher, election); client.IgnoreNotFound(err) != nil {
		return unread(err)
	}
	// A minute allows for this machine's clock.
	if renewed := election.Spec.RenewTime; renewed == nil || time.Since(renewed.Time) > time.Minute {
		return fail(remedy, "no watcher has led the namespace in the last minute")
	}
	return verdict{}
}
