// Package observe gathers a replica's objects from both clusters and reduces
// them to the facts that the state machine decides on. It writes nothing.
package observe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/reach"
)

// Target is a namespace of VMs, and the Secret that reaches it.
type Target struct{ Secret, Namespace string }

// TargetOf returns where a replica's VM is.
func TargetOf(spec *contract.Replica) Target {
	return Target{spec.Target.CredentialsSecret, spec.Target.Namespace}
}

// Key finds the target's replicas.
func (t Target) Key() string { return kube.KeyTarget(t.Secret, t.Namespace) }

// Observer watches a management namespace and the targets that its replicas use.
type Observer struct {
	Management *kube.Cluster
	// TargetConfig, if set, reaches every target in place of its Secret.
	TargetConfig *rest.Config

	ctx    context.Context
	listen func(Target) kube.Listener
	prober reach.Prober

	mu          sync.Mutex
	connections map[Target]*Connection
}

// New returns an observer that watches until ctx ends. listen is asked for the
// listener of each target, and with the zero Target for the management cluster's.
func New(ctx context.Context, config *rest.Config, namespace string, listen func(Target) kube.Listener) (*Observer, error) {
	management, err := kube.Connect(ctx, config, namespace, listen(Target{}))
	if err != nil {
		return nil, err
	}
	return &Observer{Management: management, ctx: ctx, listen: listen, connections: map[Target]*Connection{}}, nil
}

// Health starts the management cluster's watches, and is nil once they work.
func (o *Observer) Health() error {
	r := o.Management.Read(o.ctx, false)
	kube.ConfigMaps.Watch(r)
	kube.Exporters.Watch(r)
	kube.Leases.Watch(r)
	kube.Deployments.Watch(r)
	kube.Pods.Watch(r)
	kube.Secrets.Watch(r)
	return r.Err()
}

// Connection is what a target's credentials Secret gives.
type Connection struct {
	// Cluster is nil when Problem says why.
	Cluster *kube.Cluster
	Problem lifecycle.Problem
	// Drivers is what the exporter pods reach the target with, if that is usable.
	Drivers *rest.Config

	secret     *corev1.Secret
	kubeconfig []byte
}

// Connect returns a target's connection, which is a new one if its kubeconfig
// has changed. All of a target's replicas share it.
func (o *Observer) Connect(r *kube.Reader, target Target) *Connection {
	o.mu.Lock()
	defer o.mu.Unlock()
	secret, old := kube.Secrets.Get(r, target.Secret), o.connections[target]
	if old != nil && old.secret == secret {
		return old
	}
	c := &Connection{secret: secret}
	config := o.credentials(c, target)
	switch {
	case config != nil && old != nil && old.Cluster != nil && bytes.Equal(old.kubeconfig, c.kubeconfig):
		c.Cluster = old.Cluster
	case config != nil:
		var err error
		if c.Cluster, err = kube.Connect(o.ctx, config, target.Namespace, o.listen(target)); err != nil {
			c.Problem = fault("the kubeconfig in Secret %s cannot be used; try it with `kubectl --kubeconfig FILE version`", target.Secret)
		}
	}
	if old != nil && old.Cluster != nil && old.Cluster != c.Cluster {
		old.Cluster.Close()
	}
	o.connections[target] = c
	return c
}

// credentials reads the Secret into c, and returns the watcher's own config.
func (o *Observer) credentials(c *Connection, target Target) *rest.Config {
	if c.secret == nil {
		c.Problem = await("Secret %s is missing; create it with `kubectl create secret generic %[1]s --from-file=kubeconfig=FILE`", target.Secret)
		return o.TargetConfig
	}
	var config *rest.Config
	for _, key := range []string{contract.KubeconfigKey, contract.WatcherKubeconfigKey} {
		text, ok := c.secret.Data[key]
		if !ok && key == contract.WatcherKubeconfigKey {
			break
		}
		var err error
		if config, err = kube.ParseKubeconfig(text); !ok {
			err = errors.New("is missing; the exporters' drivers need it")
		}
		if err != nil {
			c.Problem = fault("key %s of Secret %s %v", key, target.Secret, err)
			return o.TargetConfig
		}
		if c.kubeconfig = text; c.Drivers == nil {
			c.Drivers = config
		}
	}
	if o.TargetConfig != nil {
		return o.TargetConfig
	}
	return config
}

// Connected returns a target's cluster if it is being watched, or else nil.
func (o *Observer) Connected(target Target) *kube.Cluster {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c := o.connections[target]; c != nil {
		return c.Cluster
	}
	return nil
}

// Disconnect ends a target's watches.
func (o *Observer) Disconnect(target Target) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if c := o.connections[target]; c != nil && c.Cluster != nil {
		c.Cluster.Close()
	}
	delete(o.connections, target)
}

// Unreadable explains an error from a target.
func Unreadable(target Target, err error) lifecycle.Problem {
	if kube.IsRefused(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return fault("cannot read namespace %s of the target: %v; check the kubeconfig in Secret %s, that the target has KubeVirt, and its roles (manifests/target)",
			target.Namespace, err, target.Secret)
	}
	return await("cannot reach the target: %v; check its API server, and its address and CA in Secret %s", err, target.Secret)
}

func fault(format string, args ...any) lifecycle.Problem {
	return lifecycle.Problem{Cause: fmt.Sprintf(format, args...), Fault: true}
}

func await(format string, args ...any) lifecycle.Problem {
	return lifecycle.Problem{Cause: fmt.Sprintf(format, args...)}
}

// labelled returns an object only if it was rendered for the replica.
func labelled[T interface {
	client.Object
	comparable
}](object T, replica string) (none T) {
	if object == none || object.GetLabels()[contract.LabelReplica] != replica {
		return none
	}
	return object
}
