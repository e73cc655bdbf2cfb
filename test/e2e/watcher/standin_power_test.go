//go:build e2e

package watcher_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

const subresources = "/apis/subresources.kubevirt.io/v1"

type changeRequest = kubevirtv1.VirtualMachineStateChangeRequest

// virtAPI is KubeVirt's start and stop. As the real one is, it is behind the API server, which checks the roles.
type virtAPI struct{ client.Client }

func serveVirtAPI(t testing.TB, target *cluster.Cluster) {
	side, mux := target.NewSide(t, "kubevirt"), http.NewServeMux()
	mux.HandleFunc("GET "+subresources, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(metav1.APIResourceList{
			GroupVersion: kubevirtv1.SubresourceStorageGroupVersion.String(),
			APIResources: []metav1.APIResource{{Name: "expand-vm-spec", Namespaced: true, Kind: "VirtualMachine"}},
		})
	})
	mux.Handle("PUT "+subresources+"/namespaces/{namespace}/virtualmachines/{name}/{action}", virtAPI{side})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)

	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	side.Run("create", "service", "externalname", "virt-api", "--external-name", host)
	side.Run("apply", "-f", "testdata/virt-api.yaml")
	side.Run("patch", "-f", "testdata/virt-api.yaml", "--type=merge", "-p", `{"spec": {"service": {"port": `+port+`}}}`)
	side.Run("wait", "-f", "testdata/virt-api.yaml", "--for=condition=Available", "--timeout", patience.String())
}

func (v virtAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	vm, instance := &kubevirtv1.VirtualMachine{}, &kubevirtv1.VirtualMachineInstance{}
	var options kubevirtv1.StopOptions // it has all that a start is given, too
	err := errors.Join(json.NewDecoder(r.Body).Decode(&options), v.Get(r.Context(), key, vm))
	if v.Get(r.Context(), key, instance) != nil {
		instance = nil
	}
	if err == nil && r.PathValue("action") == "start" {
		err = v.start(r.Context(), vm, instance, options)
	} else if err == nil {
		err = v.stop(r.Context(), vm, instance, options)
	}
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	refusal := apierrors.NewInternalError(err)
	errors.As(err, &refusal)
	refusal.ErrStatus.APIVersion, refusal.ErrStatus.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(refusal.ErrStatus.Code))
	_ = json.NewEncoder(w).Encode(refusal.ErrStatus)
}

func conflict(vm *kubevirtv1.VirtualMachine, why string) error {
	return apierrors.NewConflict(kubevirtv1.Resource("virtualmachine"), vm.Name, errors.New(why))
}

func (v virtAPI) start(
	ctx context.Context, vm *kubevirtv1.VirtualMachine, instance *kubevirtv1.VirtualMachineInstance,
	options kubevirtv1.StopOptions,
) error {
	requests := []changeRequest{{Action: kubevirtv1.StartRequest}}
	switch {
	case instance != nil && !instance.IsFinal():
		return conflict(vm, "VM is already running")
	case len(vm.Status.StateChangeRequests) > 0:
		return errors.New("stop/start already underway")
	case options.DryRun != nil:
		return nil
	case *vm.Spec.RunStrategy == kubevirtv1.RunStrategyHalted:
		return setStrategy(v, vm, kubevirtv1.RunStrategyAlways)
	case instance != nil:
		requests = append([]changeRequest{{Action: kubevirtv1.StopRequest, UID: &instance.UID}}, requests...)
	}
	return v.request(ctx, vm, requests)
}

func (v virtAPI) stop(
	ctx context.Context, vm *kubevirtv1.VirtualMachine, instance *kubevirtv1.VirtualMachineInstance,
	options kubevirtv1.StopOptions,
) error {
	if instance == nil || instance.IsFinal() {
		return conflict(vm, "VM is not running")
	}
	if options.GracePeriod != nil {
		before := instance.DeepCopy()
		instance.Spec.TerminationGracePeriodSeconds = options.GracePeriod
		if err := v.Patch(ctx, instance, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	return v.request(ctx, vm, []changeRequest{{Action: kubevirtv1.StopRequest, UID: &instance.UID}})
}

func (v virtAPI) request(ctx context.Context, vm *kubevirtv1.VirtualMachine, requests []changeRequest) error {
	before := vm.DeepCopy()
	vm.Status.StateChangeRequests = requests
	return v.Status().Patch(ctx, vm, client.MergeFrom(before))
}

func setStrategy(c client.Client, vm *kubevirtv1.VirtualMachine, to kubevirtv1.VirtualMachineRunStrategy) error {
	return cluster.Edit(c, vm, func(vm *kubevirtv1.VirtualMachine) { vm.Spec.RunStrategy = &to })
}

// takeRequests is virt-controller's part. It says whether the VM is to have an instance.
func (l *lab) takeRequests(
	ctx context.Context, vm *kubevirtv1.VirtualMachine, instance *kubevirtv1.VirtualMachineInstance,
) (on bool) {
	requests := vm.Status.StateChangeRequests
	if strategy := *vm.Spec.RunStrategy; strategy != kubevirtv1.RunStrategyManual {
		return strategy == kubevirtv1.RunStrategyAlways
	}
	if len(requests) == 0 {
		return instance != nil
	}
	starts := requests[0].Action == kubevirtv1.StartRequest
	if starts && instance != nil || !starts && (instance == nil || instance.UID != *requests[0].UID) {
		before := vm.DeepCopy()
		vm.Status.StateChangeRequests = requests[1:]
		_ = l.target.Status().Patch(ctx, vm, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		return instance != nil
	}
	return starts
}

// shutsDown is false for a guest with such a name, which ignores the power button.
func shutsDown(instance *kubevirtv1.VirtualMachineInstance) bool {
	return instance.Spec.Hostname != "deaf" || instance.IsFinal() ||
		ptr.Deref(instance.Spec.TerminationGracePeriodSeconds, 30) == 0
}

// powerOff is what a guest does with `poweroff`.
func (l *lab) powerOff(replica string) {
	l.change(func(*world) {
		assert.NoError(l.t, cluster.Edit(l.target, cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica),
			func(instance *kubevirtv1.VirtualMachineInstance) {
				instance.Status.Phase, instance.Status.Conditions = kubevirtv1.Succeeded, nil
			}))
	})
}
