package simulation_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// This file is KubeVirt's start and stop, with the refusals of the real ones.

type request = kubevirtv1.VirtualMachineStateChangeRequest

// shutdownTime is what a guest takes unless its power is cut.
const shutdownTime = 2 * time.Second

var errUnderway = apierrors.NewInternalError(errors.New("stop/start already underway"))

func askedTo(vm *virtualMachine, action kubevirtv1.StateChangeRequestAction) bool {
	return slices.ContainsFunc(vm.Status.StateChangeRequests, func(r request) bool { return r.Action == action })
}

func (w *world) isOn(vm *virtualMachine) bool {
	if strategy := *vm.Spec.RunStrategy; strategy != kubevirtv1.RunStrategyManual {
		return strategy == kubevirtv1.RunStrategyAlways
	}
	running := get[*instance](w.target, vm.Name)
	return askedTo(vm, kubevirtv1.StartRequest) ||
		running != nil && !running.IsFinal() && running.DeletionTimestamp == nil && !askedTo(vm, kubevirtv1.StopRequest)
}

func (w *world) setRequests(vm *virtualMachine, requests ...request) {
	edit(w.target, vm, func(vm *virtualMachine) { vm.Status.StateChangeRequests = requests })
}

func (w *world) setStrategy(vm *virtualMachine, strategy kubevirtv1.VirtualMachineRunStrategy) {
	edit(w.target, vm, func(vm *virtualMachine) { vm.Spec.RunStrategy = &strategy })
}

func (w *world) start(vm *virtualMachine, dryRun bool) error {
	switch running := get[*instance](w.target, vm.Name); {
	case running != nil && !running.IsFinal(), *vm.Spec.RunStrategy == kubevirtv1.RunStrategyAlways:
		return errConflict
	case len(vm.Status.StateChangeRequests) > 0:
		return errUnderway
	case dryRun:
	case *vm.Spec.RunStrategy == kubevirtv1.RunStrategyHalted:
		w.setStrategy(vm, kubevirtv1.RunStrategyAlways)
	case running != nil:
		w.setRequests(vm, request{Action: kubevirtv1.StopRequest, UID: &running.UID},
			request{Action: kubevirtv1.StartRequest})
	default:
		w.setRequests(vm, request{Action: kubevirtv1.StartRequest})
	}
	return nil
}

func (w *world) stop(vm *virtualMachine, grace *int64) error {
	running := get[*instance](w.target, vm.Name)
	if *vm.Spec.RunStrategy == kubevirtv1.RunStrategyAlways {
		w.setStrategy(vm, kubevirtv1.RunStrategyHalted)
		return nil
	}
	if running == nil || running.IsFinal() {
		return errConflict
	}
	if grace != nil {
		edit(w.target, running, func(i *instance) { i.Spec.TerminationGracePeriodSeconds = grace })
	}
	w.setRequests(vm, request{Action: kubevirtv1.StopRequest, UID: &running.UID})
	return nil
}

// power is the driver's switch, or a person's.
func (w *world) power(vm *virtualMachine, on bool) {
	if on {
		_ = w.start(vm, false)
	} else if w.stop(vm, nil) != nil {
		w.setRequests(vm)
	}
}

// takeRequest moves an instance, or the requests about it, one step on. It says whether it has.
func (w *world) takeRequest(vm *virtualMachine, running *instance) bool {
	requests, strategy := vm.Status.StateChangeRequests, *vm.Spec.RunStrategy
	stopAsked := len(requests) > 0 && requests[0].Action == kubevirtv1.StopRequest
	switch {
	case stopAsked && (running == nil || *requests[0].UID != running.UID):
		w.setRequests(vm, requests[1:]...)
	case running == nil:
		return false
	case running.DeletionTimestamp != nil:
		if running.IsFinal() || ptr.Deref(running.Spec.TerminationGracePeriodSeconds, 1) == 0 ||
			time.Since(running.DeletionTimestamp.Time) >= shutdownTime {
			w.target.remove(running)
		}
	case stopAsked, strategy == kubevirtv1.RunStrategyHalted,
		strategy == kubevirtv1.RunStrategyAlways && running.IsFinal():
		markDeleted(w.target, running)
	case len(requests) > 0 && !running.IsFinal():
		w.setRequests(vm, requests[1:]...)
	default:
		return false
	}
	return true
}

func (c *fakeCluster) AskKubeVirt(_ context.Context, name, action string, body []byte) error {
	if err := (fakeClient{cluster: c}).request(); err != nil {
		return err
	}
	w, vm := c.store.world, get[*virtualMachine](c.store, name)
	if vm == nil {
		return errNotFound
	}
	var options kubevirtv1.StopOptions // it has all that the watcher gives a start, too
	if err := json.Unmarshal(body, &options); err != nil {
		return err
	}
	var err error
	if wasOn := w.isOn(vm); action == "stop" {
		if err = w.stop(vm, options.GracePeriod); err == nil {
			w.judgeStop(vm, wasOn, options.GracePeriod != nil)
		}
	} else if err = w.start(vm, options.DryRun != nil); err == nil && options.DryRun == nil {
		w.judgePower(name, "the watcher")
		w.judgeBoot(vm)
	}
	return err
}
