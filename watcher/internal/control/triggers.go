package control

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

// gather is how long a task that reads every replica waits for more changes.
const gather = 200 * time.Millisecond

func (c *Controller) listener(target observe.Target) kube.Listener {
	if target == (observe.Target{}) {
		return kube.Listener{Object: c.managementChanged, Health: c.enqueueAll}
	}
	return kube.Listener{
		Object: func(object client.Object, keys []string) { c.targetChanged(target, object, keys) },
		Health: func() { c.enqueueFound(target.Key()); c.enqueue(task{target: target}) },
	}
}

func (c *Controller) managementChanged(object client.Object, keys []string) {
	c.enqueueReplicas(keys)
	switch object := object.(type) {
	case *jumpstarter.Exporter, *jumpstarter.Lease:
		c.enqueue(task{})
	case *corev1.ConfigMap:
		c.enqueueFound(kube.KeyUses(object.Name))
		if spec, err := contract.DecodeReplica(object.Data); err == nil && kube.IsReplicaConfig(object) {
			c.enqueue(task{})
			c.enqueue(task{target: observe.TargetOf(spec)})
		}
		if object.Name == Name {
			for _, target := range listed(object) {
				c.enqueue(task{target: target})
			}
		}
	case *corev1.Secret:
		c.enqueueFound(kube.KeyUses(object.Name))
		for _, target := range listed(kube.ConfigMaps.Get(c.cached(), Name)) {
			if target.Secret == object.Name {
				c.enqueue(task{target: target})
			}
		}
	}
}

func (c *Controller) targetChanged(target observe.Target, object client.Object, keys []string) {
	c.enqueueReplicas(keys)
	switch object := object.(type) {
	case *corev1.Event:
		c.enqueueUsers(target, object.InvolvedObject.Name)
	case *corev1.PersistentVolumeClaim, *corev1.Secret, *corev1.ConfigMap:
		c.enqueueUsers(target, object.GetName())
	case *corev1.Node:
		c.enqueueFound(target.Key())
	case *kubevirtv1.VirtualMachine:
		c.enqueueFound(kube.KeyVM(object.GetName()))
		c.enqueue(task{target: target})
	case *cdiv1.DataVolume:
		c.enqueueUsers(target, object.Name)
		if slices.Contains(keys, kube.KeyImages) {
			c.enqueueFound(target.Key())
		}
		c.enqueue(task{target: target})
	}
}

// enqueueUsers enqueues the replicas whose VMs name an object.
func (c *Controller) enqueueUsers(target observe.Target, name string) {
	if cluster := c.Connected(target); cluster != nil {
		for _, vm := range kube.VMs.Find(cluster.Read(context.Background(), false), kube.KeyUses(name)) {
			c.enqueueFound(kube.KeyVM(vm.Name))
		}
	}
}

func (c *Controller) enqueue(t task) {
	switch q := c.queue.Load(); {
	case q == nil:
	case t.replica != "":
		(*q).Add(t)
	default:
		(*q).AddAfter(t, gather)
	}
}

func (c *Controller) enqueueReplicas(keys []string) {
	for _, key := range keys {
		if kube.IsReplica(key) {
			c.enqueue(task{replica: key})
		}
	}
}

// enqueueFound enqueues the replicas whose ConfigMap or Exporter has a key.
func (c *Controller) enqueueFound(key string) {
	for _, configMap := range kube.ConfigMaps.Find(c.cached(), key) {
		c.enqueue(task{replica: configMap.Name})
	}
	for _, exporter := range kube.Exporters.Find(c.cached(), key) {
		c.enqueue(task{replica: exporter.Name})
	}
}

// enqueueAll takes in what is left of a replica that has lost its ConfigMap.
func (c *Controller) enqueueAll() {
	kube.ConfigMaps.Each(c.cached(), c.managementChanged)
	kube.Exporters.Each(c.cached(), c.managementChanged)
	kube.Deployments.Each(c.cached(), c.managementChanged)
	kube.Pods.Each(c.cached(), c.managementChanged)
}

// cached reads the management cluster's watches, whose health Reconcile checks.
func (c *Controller) cached() *kube.Reader { return c.Management.Read(context.Background(), false) }
