package fake

import (
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// This file is KubeVirt's start and stop, with the refusals of the real ones.

type request = kubevirtv1.VirtualMachineStateChangeRequest

// AskedTo says whether a VM has a request that KubeVirt has yet to finish.
func AskedTo(vm *virtualMachine, action kubevirtv1.StateChangeRequestAction) bool {
	return slices.ContainsFunc(vm.Status.StateChangeRequests, func(r request) bool { return r.Action == action })
}

// IsOn says that a VM runs or is going to.
func (s *Site) IsOn(vm *virtualMachine) bool {
	if strategy := *vm.Spec.RunStrategy; strategy != kubevirtv1.RunStrategyManual {
		return strategy == kubevirtv1.RunStrategyAlways
	}
	running := Get[*instance](s.Target, vm.Name)
	alive := running != nil && !running.IsFinal() && running.DeletionTimestamp == nil
	return AskedTo(vm, kubevirtv1.StartRequest) || alive && !AskedTo(vm, kubevirtv1.StopRequest)
}

func conflict(vm *virtualMachine, why string) error {
	return apierrors.NewConflict(kubevirtv1.Resource("virtualmachine"), vm.Name, errors.New(why))
}

// SetRequests replaces a VM's.
func (s *Site) SetRequests(vm *virtualMachine, requests ...request) error {
	if !Edit(s.Target, vm, func(vm *virtualMachine) { vm.Status.StateChangeRequests = requests }) {
		return conflict(vm, "it has changed")
	}
	return nil
}

// SetStrategy is how the drivers of an earlier release switched the power.
func (s *Site) SetStrategy(vm *virtualMachine, strategy kubevirtv1.VirtualMachineRunStrategy) error {
	if !Edit(s.Target, vm, func(vm *virtualMachine) { vm.Spec.RunStrategy = &strategy }) {
		return conflict(vm, "it has changed")
	}
	return nil
}

// Ask is the subresource "start" or "stop", with its options in JSON. It uses nothing of a Site but its Target.
func (s *Site) Ask(name, subresource string, body []byte) error {
	var options kubevirtv1.StopOptions // it has all that a start is given, too
	if err := json.Unmarshal(body, &options); err != nil {
		return err
	}
	vm, running := Get[*virtualMachine](s.Target, name), Get[*instance](s.Target, name)
	switch {
	case vm == nil:
		return apierrors.NewNotFound(kubevirtv1.Resource("virtualmachine"), name)
	case subresource == "start":
		return s.start(vm, running, options.DryRun != nil)
	}
	return s.stop(vm, running, options.GracePeriod)
}

func (s *Site) start(vm *virtualMachine, running *instance, dryRun bool) error {
	switch {
	case running != nil && !running.IsFinal(), *vm.Spec.RunStrategy == kubevirtv1.RunStrategyAlways:
		return conflict(vm, "VM is already running")
	case len(vm.Status.StateChangeRequests) > 0:
		return apierrors.NewInternalError(errors.New("stop/start already underway"))
	case dryRun:
		return nil
	case *vm.Spec.RunStrategy == kubevirtv1.RunStrategyHalted:
		return s.SetStrategy(vm, kubevirtv1.RunStrategyAlways)
	case running != nil:
		return s.SetRequests(vm, request{Action: kubevirtv1.StopRequest, UID: &running.UID},
			request{Action: kubevirtv1.StartRequest})
	}
	return s.SetRequests(vm, request{Action: kubevirtv1.StartRequest})
}

func (s *Site) stop(vm *virtualMachine, running *instance, grace *int64) error {
	if *vm.Spec.RunStrategy == kubevirtv1.RunStrategyAlways {
		return s.SetStrategy(vm, kubevirtv1.RunStrategyHalted)
	}
	if running == nil || running.IsFinal() {
		return conflict(vm, "VM is not running")
	}
	if grace != nil {
		Edit(s.Target, running, func(i *instance) { i.Spec.TerminationGracePeriodSeconds = grace })
	}
	return s.SetRequests(vm, request{Action: kubevirtv1.StopRequest, UID: &running.UID})
}

// takeRequest moves an instance, or the requests about it, one step on. It says whether it has.
func (s *Site) takeRequest(vm *virtualMachine, running *instance) bool {
	requests, strategy := vm.Status.StateChangeRequests, *vm.Spec.RunStrategy
	stopAsked := len(requests) > 0 && requests[0].Action == kubevirtv1.StopRequest
	switch {
	case stopAsked && (running == nil || *requests[0].UID != running.UID):
		_ = s.SetRequests(vm, requests[1:]...)
	case running == nil, running.DeletionTimestamp != nil:
		return false
	case stopAsked, strategy == kubevirtv1.RunStrategyHalted,
		strategy == kubevirtv1.RunStrategyAlways && running.IsFinal():
		s.Target.Delete(running)
	case len(requests) > 0 && !running.IsFinal():
		_ = s.SetRequests(vm, requests[1:]...)
	default:
		return false
	}
	return true
}
