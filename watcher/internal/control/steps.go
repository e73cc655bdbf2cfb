package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
	"github.com/jumpset/jumpset/watcher/internal/stored"
	"github.com/jumpset/jumpset/watcher/internal/targets"
)

// timeToClose is what an exporter gets after its last lease, to close its drivers and sign off.
const timeToClose = 15 * time.Second

func (p *pass) step(ctx context.Context) error {
	step := p.plan.Step
	if step.Action == "" || step.Action == lifecycle.WriteExits && p.seen.Exporter == nil ||
		step.Action == lifecycle.ScaleUp && p.seen.Deployment == nil {
		return nil
	}
	if err := p.apply(ctx, step); err != nil {
		return explain(err, strings.TrimSpace(fmt.Sprint("do ", step.Action, " ", step.Name)))
	}
	p.lastSteps.Store(p.name, taken{step, time.Now()})
	p.count(ctx, string(step.Action), step.Name)
	return nil
}

func (p *pass) apply(ctx context.Context, step lifecycle.Step) error {
	switch seen := p.seen; step.Action {
	case lifecycle.Hold:
		// A hold must be found again, but is worth more than its entry: the target's task reports a refusal.
		if len(seen.Holds.Target) > 0 {
			if err := p.setListed(ctx, targets.Of(seen.Spec), true); err != nil && !refused(err) {
				return err
			}
		}
		return seen.Holds.Place(ctx)
	case lifecycle.WriteRecord:
		return kube.Patch(ctx, seen.Target.Cluster, seen.VM, func(vm *kubevirtv1.VirtualMachine) {
			stored.SetRecord(vm, step.Record)
		})
	case lifecycle.CreateDisk:
		return p.createDisk(ctx, step)
	case lifecycle.MakeManual:
		return seen.MakeManual(ctx, seen.Target.Cluster)
	case lifecycle.BootVM:
		return seen.Start(ctx, seen.Target.Cluster, func(vm *kubevirtv1.VirtualMachine) {
			stored.SetRecord(vm, step.Record)
		})
	case lifecycle.ScaleUp:
		return p.scaleTo(ctx, 1)
	case lifecycle.AdmitPod:
		return kube.Patch(ctx, p.Management, p.pod(step.Name), func(pod *corev1.Pod) {
			pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, observe.IsGate)
			stored.Set(pod, contract.AnnotationConfigRevision, seen.Revision())
			if seen.Config.Secret != nil && !seen.Config.Differs(seen.Published) {
				stored.Set(pod, stored.Ties, strings.Join(seen.Config.Ties(seen.Target.DriversKubeconfig), " "))
			}
			if stored.Set(pod, stored.Mode, string(step.Mode)); step.Lease != "" {
				stored.SetClosed(pod, step.Lease)
			}
		})
	case lifecycle.ClosePod:
		return kube.Patch(ctx, p.Management, p.pod(step.Name), func(pod *corev1.Pod) {
			stored.SetClosed(pod, step.Lease)
		})
	case lifecycle.CloseQueue:
		return kube.PatchStatus(ctx, p.Management, seen.Exporter, func(e *jumpstarter.Exporter) {
			e.Status.Devices = nil
		})
	case lifecycle.ScaleDown:
		return p.scaleTo(ctx, 0)
	case lifecycle.EvictPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name))
	case lifecycle.DismissPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(timeToClose.Seconds()))
	case lifecycle.KillPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(observe.KillGrace.Seconds()))
	case lifecycle.ForgetPod:
		return kube.Delete(ctx, p.Management, p.pod(step.Name), client.GracePeriodSeconds(0))
	case lifecycle.HaltVM:
		return seen.Stop(ctx, seen.Target.Cluster, nil)
	case lifecycle.CutPower:
		return seen.Stop(ctx, seen.Target.Cluster, new(int64(0)))
	case lifecycle.DeleteDisk:
		return p.deleteDisk(ctx, step.Name)
	case lifecycle.Release:
		return seen.Holds.Release(ctx)
	case lifecycle.ReleaseLeftovers:
		return seen.Holds.ReleaseLeftovers(ctx)
	case lifecycle.WriteExits:
		return p.writeExits(ctx, step.Exits)
	case lifecycle.DropResetRequest:
		return p.editExporter(ctx, func(e *jumpstarter.Exporter) {
			stored.SetResetRequest(e, lifecycle.ResetRequest{})
		})
	}
	return fmt.Errorf("unknown action %s", step.Action)
}

// writeExits also puts a new exit where it outlasts the count: in an Event and the log.
func (p *pass) writeExits(ctx context.Context, exits lifecycle.Exits) error {
	err := p.editExporter(ctx, func(e *jumpstarter.Exporter) { stored.SetExits(e, exits) })
	if err == nil && exits.End != "" {
		log.FromContext(ctx).Info("An exporter has ended", "end", exits.End)
		p.event(ctx, corev1.EventTypeWarning, "ExporterExited", "The exporter has ended with "+exits.End)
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
