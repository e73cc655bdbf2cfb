// Package remote is a cluster as `connect` and `check` see it: no caches, and with the
// rights of whoever runs them.
package remote

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// Watcher names the watcher's Deployment, account and leader Lease.
const Watcher = "jumpset-watcher"

// LabelTargetNamespace is on a credentials Secret that `connect` has written.
const LabelTargetNamespace = contract.Group + "/target-namespace"

var scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, jumpstarter.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// Cluster is one API server, and the namespace that matters on it.
type Cluster struct {
	client.Client
	Config    *rest.Config
	Namespace string
}

// Open sends no request.
func Open(config *rest.Config, namespace string) (Cluster, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS, config.WarningHandler = 15*time.Second, -1, rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme()})
	return Cluster{c, config, namespace}, err
}

// In returns the same cluster with another namespace.
func (c Cluster) In(namespace string) Cluster {
	c.Namespace = namespace
	return c
}

// Read gets an object of the namespace, or one that has none.
func (c Cluster) Read(ctx context.Context, name string, into client.Object) error {
	return c.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: name}, into)
}

// Replicas returns those of a management namespace by name, less any that cannot be decoded.
func (c Cluster) Replicas(ctx context.Context) (map[string]*contract.Replica, error) {
	var configMaps corev1.ConfigMapList
	err := c.List(ctx, &configMaps, client.InNamespace(c.Namespace), client.HasLabels{contract.LabelReplica})
	replicas := map[string]*contract.Replica{}
	for _, configMap := range configMaps.Items {
		if replica, err := contract.DecodeReplica(configMap.Data); err == nil {
			replicas[configMap.Name] = replica
		}
	}
	return replicas, err
}

// SameServer compares two URLs of API servers.
func SameServer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
