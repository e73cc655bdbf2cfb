package simulation_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/fake"
)

// This file has the histories that chance brings too seldom.

func TestRareHistories(t *testing.T) {
	for name, history := range map[string]func(*world){
		"a long lease outlasts its lock": func(w *world) {
			w.leaseFirst()
			w.deleteLock("pool-0")
			w.runFor(3 * time.Minute)
			w.check(w.withReason("Serving") == 1, "pool-0 serves a lease, and its status does not say so")
		},
		"an exporter starts while its guest boots, and gets no lease": func(w *world) {
			w.Pace.Boot = 25 * time.Second
			w.Release(w.leaseFirst())
			next := &jumpstarter.Lease{ObjectMeta: metav1.ObjectMeta{Name: "next"}}
			next.Spec.ExporterRef.Name = "pool-0"
			w.runFor(15 * time.Second)
			w.management.Create(next)
			w.runFor(5 * time.Second)
			w.check(w.withReason("Booting") == 1 && w.Running("pool-0") != nil, "the exporter waits for the boot")
			w.check(len(w.Active()["pool-0"]) == 0, "a lease is assigned before the guest is ready")
			w.runFor(30 * time.Second)
			w.check(w.withReason("Serving") == 1, "the next lease is not served")
		},
		"a builder loses its disk while its image is copied": func(w *world) {
			image := w.publishImage()
			w.target.remove(get[*cdiv1.DataVolume](w.target, image.Spec.Source.PVC.Name))
			w.runFor(time.Minute)
			image = get[*cdiv1.DataVolume](w.target, image.Name)
			w.check(image != nil && image.Status.Phase == cdiv1.Succeeded, "the image is not baked again")
		},
		"a baked image is being restored": func(w *world) {
			image := w.publishImage()
			w.runFor(time.Minute)
			fake.Edit(w.target, get[*cdiv1.DataVolume](w.target, image.Name),
				func(v *cdiv1.DataVolume) { v.Status.Phase = "" })
			w.runFor(time.Minute)
			now := get[*cdiv1.DataVolume](w.target, image.Name)
			w.check(now != nil && now.UID == image.UID, "the image is taken for an unfinished copy")
		},
		"a config changes as its pod starts, and changes back": func(w *world) {
			hasRevision := func(revision string) bool {
				config := get[*corev1.Secret](w.management, contract.ConfigSecretName("pool-0"))
				return strings.Contains(string(config.Data[contract.ConfigKey]), "revision: "+revision)
			}
			w.Crash(w.Running("pool-0"))
			w.until(func() bool {
				pods := slices.Collect(each[*corev1.Pod](w.management))
				return len(pods) == 1 && len(pods[0].Spec.SchedulingGates) == 0 && w.ExporterIn(pods[0].Name) == nil
			})
			w.git.driver = 1
			w.argoCD()
			w.watcher.catchUp(func() bool { return false })
			for busy := true; busy && !hasRevision("1"); {
				busy = w.watcher.doTask()
			}
			w.stopWatcher()
			w.runFor(10 * time.Second)
			w.check(strings.Contains(w.Running("pool-0").Config, "revision: 1"), "the pod has started too soon")
			w.git.driver = 0
			w.runFor(10 * time.Second)
			w.startWatcher()
			w.runFor(2 * time.Minute)
			w.check(strings.Contains(w.Running("pool-0").Config, "revision: 0"), "the exporter keeps the wrong config")
		},
		"the cache has a lock from the last reset": func(w *world) {
			w.leaseFirst()
			old := get[*policyv1.PodDisruptionBudget](w.target, contract.LockName("pool-0")).DeepCopy()
			contract.SetLock(old, contract.Lock{Dirty: contract.ReasonUsed})
			w.runBehind(old)
		},
		"the cache has a VM from before InPlaceReuse": func(w *world) {
			old := get[*virtualMachine](w.target, "pool-0")
			w.git.reuse = true
			w.runFor(time.Minute)
			w.Release(w.leaseFirst())
			w.runFor(10 * time.Second)
			guest := get[*instance](w.target, "pool-0")
			w.runBehind(old)
			now := get[*instance](w.target, "pool-0")
			w.check(now != nil && now.UID == guest.UID, "the watcher stops a guest that is to be reused")
		},
		"the pool is deleted while the watcher is down": func(w *world) {
			w.stopWatcher()
			w.git.replicas = 0
			w.management.remove(get[*jumpstarter.Exporter](w.management, "pool-0"))
			w.management.remove(get[*corev1.ConfigMap](w.management, "pool-0"))
			w.management.remove(get[*appsv1.Deployment](w.management, "pool-0"))
			w.runFor(time.Minute)
			w.startWatcher()
			w.runFor(4 * time.Minute)
			vm := get[*virtualMachine](w.target, "pool-0")
			w.check(vm == nil || !isHeld(vm), "the VM is never let go")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inCalm(t, func(c *commit) { c.replicas, c.leastFree = 1, 1 }, func(_ *testing.T, w *world) { history(w) })
		})
	}
}

func TestRareCanariesThatAllFailKeepNoOtherReplicaAsleep(t *testing.T) {
	inCalm(t, func(c *commit) { c.canary, c.leastFree = "typo", 3 }, func(_ *testing.T, w *world) {
		w.runFor(time.Minute)
		w.check(w.withReason("Idle") == 3, "the pool stays below its minimum")
	})
}

// leaseFirst returns a lease that pool-0 serves.
func (w *world) leaseFirst() *jumpstarter.Lease {
	lease := &jumpstarter.Lease{ObjectMeta: metav1.ObjectMeta{Name: "first"}}
	lease.Spec.ExporterRef.Name = "pool-0"
	w.management.Create(lease)
	w.runFor(10 * time.Second)
	w.check(w.withReason("Serving") == 1, "pool-0 does not serve its lease")
	return get[*jumpstarter.Lease](w.management, lease.Name)
}

// until returns straight after the watcher's turn in which something has come about.
func (w *world) until(seen func() bool) {
	for range 60 {
		w.pass(1)
		w.stir(1)
		if w.watcher.work(); seen() {
			return
		}
	}
	panic("the history does not get that far")
}

// publishImage gives the pool a builder, and returns its image before that is filled.
func (w *world) publishImage() (image *cdiv1.DataVolume) {
	w.git.script = "installs"
	w.until(func() bool {
		for volume := range each[*cdiv1.DataVolume](w.target) {
			if volume.Annotations[contract.AnnotationBakes] != "" {
				image = volume
			}
		}
		return image != nil
	})
	return image
}

// runBehind keeps an old version of an object in the watcher's cache, as a new leader may have it.
func (w *world) runBehind(old client.Object) {
	for range 20 {
		for _, cluster := range w.watcher.clusters {
			cluster.notice(reflect.TypeOf(old), change{after: old})
		}
		w.runFor(time.Second)
	}
}
