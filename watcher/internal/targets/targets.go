// Package targets turns credentials Secrets into connections to the clusters that
// run the VMs. It knows nothing of replicas' states.
package targets

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/kubeconfig"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// Target is a namespace of VMs, and the Secret that reaches it.
type Target struct{ Secret, Namespace string }

// Of returns where a replica's VM is.
func Of(spec *contract.Replica) Target {
	return Target{spec.Target.CredentialsSecret, spec.Target.Namespace}
}

// Key finds the target's replicas.
func (t Target) Key() string { return kube.KeyTarget(t.Secret, t.Namespace) }

// Unreadable explains an error from the target.
func (t Target) Unreadable(err error) lifecycle.Problem {
	if kube.IsRefused(err) {
		return lifecycle.Fault(contract.ReasonBadCredentials,
			"cannot read namespace %s of the target: %v; run `jumpset check` to test the kubeconfig in Secret %s, its roles, and that the target has KubeVirt",
			t.Namespace, err, t.Secret)
	}
	return lifecycle.Await(contract.ReasonTargetUnreachable,
		"cannot reach the target: %v; check its API server, and its address and CA in Secret %s", err, t.Secret)
}

// Connection is what a target's credentials Secret gives.
type Connection struct {
	// Cluster is nil when Problem says why.
	Cluster kube.Cluster
	Problem lifecycle.Problem
	// Drivers is what the exporter pods reach the target with, if that is usable.
	Drivers *rest.Config
	// DriversKubeconfig is its text, usable or not.
	DriversKubeconfig []byte

	secretVersion string
	own           []byte
	// apart says that the drivers have another identity than Cluster.
	apart bool
	trial atomic.Pointer[trial]
}

// Connections has one for each target, which all its replicas share.
type Connections struct {
	// Instead, if set, reaches every target in place of its Secret.
	Instead *rest.Config

	ctx      context.Context
	dial     kube.Dialer
	listener kube.Listener

	mu   sync.Mutex
	open map[Target]*Connection
}

// NewConnections returns connections that last until ctx ends.
func NewConnections(ctx context.Context, dial kube.Dialer, listener kube.Listener) *Connections {
	return &Connections{ctx: ctx, dial: dial, listener: listener, open: map[Target]*Connection{}}
}

// Connect returns a target's connection, which is a new one if its kubeconfig has changed.
func (cs *Connections) Connect(management *kube.Reader, target Target) *Connection {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	secret, old, c := kube.Secrets.Get(management, target.Secret), cs.open[target], &Connection{}
	if secret != nil {
		c.secretVersion = secret.ResourceVersion
	}
	// A management cluster that cannot be read is no news of the Secret.
	if old != nil && (old.secretVersion == c.secretVersion || management.Err() != nil) {
		return old
	}
	config := c.read(secret, target)
	if cs.Instead != nil {
		config = cs.Instead
	}
	c.apart = c.Drivers != nil && c.Drivers != config
	switch {
	case config != nil && old != nil && old.Cluster != nil && bytes.Equal(old.own, c.own):
		c.Cluster = old.Cluster
	case config != nil:
		var err error
		if c.Cluster, err = cs.dial(cs.ctx, config, target.Namespace, cs.listener); err != nil {
			c.Problem = lifecycle.Fault(contract.ReasonBadCredentials,
				"the kubeconfig in Secret %s cannot be used; try it with `kubectl --kubeconfig FILE version`",
				target.Secret)
		}
	}
	if old != nil && old.Cluster != nil && old.Cluster != c.Cluster {
		old.Cluster.Close()
	}
	cs.open[target] = c
	return c
}

// read takes in the Secret, and returns the watcher's own config.
func (c *Connection) read(secret *corev1.Secret, target Target) (config *rest.Config) {
	if secret == nil {
		c.Problem = lifecycle.Await(contract.ReasonBadCredentials,
			"Secret %s is missing; create it with `jumpset connect --secret %[1]s --target-context CONTEXT --target-namespace %s`",
			target.Secret, target.Namespace)
		return nil
	}
	c.DriversKubeconfig = secret.Data[contract.KubeconfigKey]
	for _, key := range []string{contract.KubeconfigKey, contract.WatcherKubeconfigKey} {
		text, ok := secret.Data[key]
		if !ok && key == contract.WatcherKubeconfigKey {
			break
		}
		var err error
		if config, err = kubeconfig.Parse(text); !ok {
			err = errors.New("is missing; the exporters' drivers need it")
		}
		if err != nil {
			c.Problem = lifecycle.Fault(contract.ReasonBadCredentials,
				"key %s of Secret %s %v", key, target.Secret, err)
			return nil
		}
		if c.own = text; c.Drivers == nil {
			c.Drivers = config
		}
	}
	return config
}

// Connected returns a target's cluster if it is being watched, or else nil.
func (cs *Connections) Connected(target Target) kube.Cluster {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.open[target]; c != nil {
		return c.Cluster
	}
	return nil
}

// Disconnect ends a target's watches.
func (cs *Connections) Disconnect(target Target) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.open[target]; c != nil && c.Cluster != nil {
		c.Cluster.Close()
	}
	delete(cs.open, target)
}
