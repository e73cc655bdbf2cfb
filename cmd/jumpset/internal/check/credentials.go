package check

import (
	"crypto/tls"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/kubeconfig"
	"github.com/jumpset/jumpset/manifests"
)

// checkCredentials returns the cluster as the watcher reaches it, if it does from here.
func (r *run) checkCredentials(t *target) (cluster remote.Cluster) {
	if apierrors.IsNotFound(t.unread) {
		r.add("credentials", t.String(), fail(t.connect(""), "pools name Secret %s, which is missing", t.secret))
		return cluster
	} else if t.unread != nil {
		r.add("credentials", t.String(), unread(t.unread))
		return cluster
	}
	r.checkKubeconfig(t, "drivers", contract.KubeconfigKey,
		rightsOf(manifests.Object[*rbacv1.Role](manifests.Drivers).Rules, t.namespace))
	key := contract.WatcherKubeconfigKey
	if t.kubeconfigs[key] == nil {
		key = contract.KubeconfigKey
	}
	return r.checkKubeconfig(t, "watcher", key, slices.Concat(
		rightsOf(manifests.Object[*rbacv1.Role](manifests.TargetWatcher).Rules, t.namespace),
		rightsOf(manifests.Object[*rbacv1.ClusterRole](manifests.Nodes).Rules, "")))
}

func (r *run) checkKubeconfig(t *target, who, key string, rights []right) remote.Cluster {
	subject := who + ", " + t.String()
	config, err := kubeconfig.Parse(t.kubeconfigs[key])
	if err != nil {
		r.add("credentials", subject, fail(t.connect(""), "key %s %v", key, err))
		return remote.Cluster{}
	}
	cluster, err := remote.Open(config, t.namespace)
	var lacks []right
	if err == nil {
		// Unlike discovery, this gives the server's own error.
		if _, err = serverVersion(cluster); err == nil {
			lacks, err = r.lacking(cluster, nil, rights)
		}
	}
	if err == nil && who == "watcher" {
		t.nodePorts = r.mayHaveNodePorts(cluster)
	}
	v := mayNot(lacks, t.connect(""))
	switch {
	case apierrors.IsUnauthorized(err):
		v = fail(t.connect(" --rotate"), "the target refuses key %s", key)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		v = fail(t.connect(""), "key %s does not trust the target: %v", key, err)
	case err != nil:
		v = unread(err)
	case lacks != nil && !slices.ContainsFunc(lacks, t.needs):
		v = v.asWarning()
	}
	if r.add("credentials", subject, v); err != nil {
		return remote.Cluster{}
	}
	return cluster
}

func (r *run) mayHaveNodePorts(c remote.Cluster) bool {
	var services corev1.ServiceList
	err := c.List(r.ctx, &services, client.InNamespace(c.Namespace), client.HasLabels{contract.LabelReplica})
	return err != nil || slices.ContainsFunc(services.Items, func(s corev1.Service) bool {
		return s.Spec.Type == corev1.ServiceTypeNodePort
	})
}

// needs is false for a right that manifests/target says may be taken out.
func (t *target) needs(right right) bool {
	return slices.ContainsFunc(append(t.replicas, &contract.Replica{}), func(replica *contract.Replica) bool {
		switch right.Resource {
		case "configmaps", "events":
			return false
		case "pods":
			return right.Verb != "deletecollection"
		case "secrets":
			return len(replica.Target.Secrets) > 0
		case "nodes":
			return t.nodePorts && len(replica.Ports) > 0 && replica.Target.Host == ""
		}
		return true
	})
}
