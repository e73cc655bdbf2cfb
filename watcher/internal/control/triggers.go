package control

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/hold"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// gather is how long a task that reads every replica waits for more changes.
const gather = 200 * time.Millisecond

// beginAgain is for whenever changes to the management cluster may have gone unseen.
// It takes in what is left of a replica that has lost its ConfigMap.
func (c *Controller) beginAgain() {
	c.watchedSince.Store(new(time.Now()))
	c.census.Forget()
	c.images.Clear()
	if c.queue.Load() == nil {
		return
	}
	if active.Reset(); c.Health() == nil {
		active.WithLabelValues().Set(1)
	}
	kube.ConfigMaps.Each(c.cached(), c.managementChanged)
	kube.Exporters.Each(c.cached(), c.managementChanged)
	kube.Deployments.Each(c.cached(), c.managementChanged)
	kube.Pods.Each(c.cached(), c.managementChanged)
}

func (c *Controller) managementChanged(object client.Object, keys []string) {
	if c.queue.Load() == nil {
		return
	}
	c.enqueueReplicas(keys)
	switch object := object.(type) {
	case *jumpstarter.Exporter, *jumpstarter.Lease:
		c.enqueue(Task{})
	case *corev1.ConfigMap:
		c.enqueueFound(kube.KeyUses(object.Name))
		if object.Labels[contract.LabelSet] != "" {
			c.enqueue(Task{})
		}
		if kube.IsReplicaConfig(object) {
			if spec, err := kube.SpecOf(object); err == nil {
				c.enqueue(Task{Target: targets.Of(spec)})
			}
		}
		if object.Name == hold.Ledger {
			for _, target := range hold.ListedIn(object) {
				c.enqueueHeld(target)
			}
		} else if object.Data[contract.PoolKey] != "" {
			for _, target := range hold.Listed(c.cached()) {
				c.enqueue(Task{Target: target})
			}
		}
	case *corev1.Secret:
		c.enqueueFound(kube.KeyUses(object.Name))
		for _, target := range hold.Listed(c.cached()) {
			if target.Secret == object.Name {
				c.enqueue(Task{Target: target})
			}
		}
	}
}

func (c *Controller) targetListener(target targets.Target) kube.Listener {
	changed := func(object client.Object, keys []string) { c.targetChanged(target, object, keys) }
	return kube.Listener{Object: changed, Health: func() {
		c.images.Delete(target)
		c.enqueueFound(target.Key())
		c.enqueueHeld(target)
	}}
}

func (c *Controller) targetChanged(target targets.Target, object client.Object, keys []string) {
	c.enqueueReplicas(keys)
	if hold.Held(object.GetAnnotations()) {
		c.enqueue(Task{Target: target})
	}
	switch object := object.(type) {
	case *corev1.Event:
		c.diskChanged(target, object.InvolvedObject.Name)
	case *corev1.PersistentVolumeClaim:
		c.diskChanged(target, object.Name)
	case *corev1.Secret, *corev1.ConfigMap:
		c.enqueueUsers(target, object.GetName())
	case *corev1.Node:
		c.enqueueFound(target.Key())
	case *kubevirtv1.VirtualMachine:
		c.enqueueFound(kube.KeyVM(object.Name))
		c.enqueue(Task{Target: target})
	case *cdiv1.DataVolume:
		c.diskChanged(target, object.Name)
		c.enqueue(Task{Target: target})
	}
}

func (c *Controller) enqueue(t Task) {
	switch q := c.queue.Load(); {
	case q == nil:
	case t.Replica != "":
		c.census.Touch(t.Replica)
		for _, images := range c.images.Range {
			images.(*hold.Images).Touch(t.Replica)
		}
		(*q).AddAfter(t, 0)
	default:
		(*q).AddAfter(t, gather)
	}
}

// enqueueHeld enqueues a target and the replicas that have holds in it, which may be all that is left of them.
func (c *Controller) enqueueHeld(target targets.Target) {
	c.enqueue(Task{Target: target})
	if cached := c.cachedTarget(target); cached != nil {
		hold.Each(cached, c.Management.Namespace(), func(_ client.Object, keys []string) { c.enqueueReplicas(keys) })
	}
}

func (c *Controller) enqueueReplicas(keys []string) {
	for _, key := range keys {
		if kube.IsReplica(key) {
			c.enqueue(Task{Replica: key})
		}
	}
}

// enqueueFound enqueues the replicas whose ConfigMap or Exporter has a key.
func (c *Controller) enqueueFound(key string) {
	for _, configMap := range kube.ConfigMaps.Find(c.cached(), key) {
		c.enqueue(Task{Replica: configMap.Name})
	}
	for _, exporter := range kube.Exporters.Find(c.cached(), key) {
		c.enqueue(Task{Replica: exporter.Name})
	}
}

// enqueueUsers enqueues the replicas whose VMs name an object.
func (c *Controller) enqueueUsers(target targets.Target, name string) {
	if cached := c.cachedTarget(target); cached != nil {
		for _, vm := range kube.VMs.Find(cached, kube.KeyUses(name)) {
			c.enqueue(Task{Replica: vm.Name})
		}
	}
}

// cachedTarget is nil unless the target is connected.
func (c *Controller) cachedTarget(target targets.Target) *kube.Reader {
	if cluster := c.Targets.Connected(target); cluster != nil {
		return kube.Read(context.Background(), cluster, false)
	}
	return nil
}
