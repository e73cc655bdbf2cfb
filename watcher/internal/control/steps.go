package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

func (p *pass) step(ctx context.Context) error {
	step := p.plan.Step
	if step.Action == "" || step.Action == lifecycle.ScaleUp && p.seen.Deployment == nil {
		return nil
	}
	if err := p.apply(ctx, step); err != nil {
		return explain(err, strings.TrimSpace(fmt.Sprint("do ", step.Action, " ", step.Name)))
	}
	p.last.step, p.last.stepped = step, time.Now()
	p.count(ctx, string(step.Action), step.Name)
	return nil
}

func (p *pass) apply(ctx context.Context, step lifecycle.Step) error {
	switch seen := p.seen; step.Action {
	case lifecycle.Hold:
		return p.hold(ctx)
	case lifecycle.Migrate:
		return migrate.VM(ctx, seen.Target.Cluster, seen.VM)
	case lifecycle.MakeLock, lifecycle.OpenLock, lifecycle.UpdateLock, lifecycle.MarkDirty, lifecycle.MarkClean:
		return p.writeLock(ctx, step.Lock)
	case lifecycle.CreateDisk:
		return p.createDisk(ctx, step)
	case lifecycle.BootVM:
		return seen.Start(ctx, seen.Target.Cluster, func() error { return p.writeLock(ctx, step.Lock) })
	case lifecycle.ScaleUp:
		return p.scaleTo(ctx, 1)
	case lifecycle.AdmitPod:
		return kube.Patch(ctx, p.Management, p.pod(step.Name), p.admit)
	case lifecycle.CloseQueue:
		return kube.PatchStatus(ctx, p.Management, seen.Exporter, func(e *jumpstarter.Exporter) {
			e.Status.Devices = nil
		})
	case lifecycle.ScaleDown:
		return p.scaleTo(ctx, 0)
	case lifecycle.EvictPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name))
	case lifecycle.KillPod:
		// This is the least that still waits for the word of its node.
		return kube.Delete(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(1))
	case lifecycle.ForgetPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(0))
	case lifecycle.HaltVM:
		return seen.Stop(ctx, seen.Target.Cluster)
	case lifecycle.CutPower:
		return seen.Cut(ctx, seen.Target.Cluster)
	case lifecycle.DeleteDisk:
		return p.deleteDisk(ctx, step.Name)
	case lifecycle.Release:
		return seen.Holds.Release(ctx)
	case lifecycle.ReleaseLeftovers:
		return seen.Holds.ReleaseLeftovers(ctx)
	case lifecycle.DropResetRequest:
		return p.dropResetRequest(ctx)
	}
	return fmt.Errorf("unknown action %s", step.Action)
}

func (p *pass) hold(ctx context.Context) error {
	// A hold must be found again, but is worth more than its entry: the target's task reports a refusal.
	if len(p.seen.Holds.Target) > 0 {
		if err := p.setListed(ctx, targets.Of(p.seen.Spec), true); err != nil && !refused(err) {
			return err
		}
	}
	return p.seen.Holds.Place(ctx)
}

// writeLock fails if an exporter has written the lock since it was read.
func (p *pass) writeLock(ctx context.Context, lock contract.Lock) error {
	vm, cluster := p.seen.VM, p.seen.Target.Cluster
	edit := func(stored *policyv1.PodDisruptionBudget) {
		stored.Labels = map[string]string{
			contract.LabelSet: vm.Labels[contract.LabelSet], contract.LabelReplica: p.name,
		}
		stored.OwnerReferences = ownedBy(vm)
		contract.SetLock(stored, lock)
	}
	if p.seen.Lock != nil {
		return kube.Patch(ctx, cluster, p.seen.Lock, edit)
	}
	stored := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: vm.Namespace, Name: contract.LockName(vm.Name)},
	}
	edit(stored)
	return cluster.Client().Create(ctx, stored)
}

func (p *pass) admit(pod *corev1.Pod) {
	seen := p.seen
	pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, observe.IsGate)
	contract.Annotate(pod, contract.AnnotationConfigRevision, seen.Revision())
	if seen.Config.Secret != nil && !seen.Config.Differs(seen.Published) {
		ties := seen.Config.Ties(seen.Target.DriversKubeconfig)
		contract.Annotate(pod, contract.AnnotationTies, strings.Join(ties, " "))
	}
}

func (p *pass) dropResetRequest(ctx context.Context) error {
	err := p.editExporter(ctx, func(e *jumpstarter.Exporter) {
		contract.Annotate(e, contract.AnnotationResetRequest, "")
	})
	if err == nil && p.seen.Facts.VM.Lock.Dirty != contract.ReasonResetRequested {
		p.event(ctx, corev1.EventTypeWarning, "ResetDropped",
			"Its disks have been used or replaced since `jumpset reset` looked at them; run that again")
	}
	return err
}

func (p *pass) editExporter(ctx context.Context, edit func(*jumpstarter.Exporter)) error {
	return kube.Patch(ctx, p.Management, p.seen.Exporter, edit)
}

func (p *pass) scaleTo(ctx context.Context, replicas int32) error {
	return kube.Patch(ctx, p.Management, p.seen.Deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
}

func (p *pass) pod(name string) *corev1.Pod {
	return p.seen.Pods[slices.IndexFunc(p.seen.Pods, func(pod *corev1.Pod) bool { return pod.Name == name })]
}
