//go:build e2e

package watcher_test

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

const firstAddress = "192.0.2.1"

// world is the fakes, which only change may touch while they play.
type world struct {
	fake.Site
	lab *lab
	// ca is that of Jumpstarter's certificate, and down makes its endpoint answer with an error.
	ca   []byte
	down atomic.Bool
}

func (l *lab) makeWorld() {
	w := &l.world
	server := httptest.NewTLSServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		if w.down.Load() {
			answer.WriteHeader(http.StatusBadGateway)
		}
	}))
	l.t.Cleanup(server.Close)
	w.lab, w.ca = l, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	w.Site = fake.Site{
		Management: store{l.management}, Target: store{l.target}, Observer: w,
		Endpoint: server.Listener.Addr().String(), Pace: fake.Pace{Silence: time.Minute},
	}
}

// Races is never so: a test that wants one brings it about.
func (w *world) Races(int) bool { return false }

func (w *world) Tell(e fake.Event) {
	switch t := w.lab.t; e.Kind {
	case fake.ExporterStarts:
		assert.Nil(t, w.Running(e.Replica), "two exporters share the identity of %s", e.Replica)
	case fake.ExporterIsKilled:
		active := func(lease *jumpstarter.Lease) bool { return lease.Name == e.Lease }
		assert.False(t, slices.ContainsFunc(w.Active()[e.Replica], active), "%s is killed in its lease", e.Replica)
	case fake.ClaimIsAdopted:
		assert.Fail(t, string(e.Kind), e.Replica)
	default:
	}
}

// exporters is the scheduler, the kubelet, the exporters and their controller.
func (l *lab) exporters() {
	for pod := range fake.Each[*corev1.Pod](l.world.Management) {
		if pod.Labels[contract.LabelExporter] != "" && len(pod.Spec.SchedulingGates) == 0 && pod.Spec.NodeName == "" {
			_ = l.management.SubResource("binding").Create(context.Background(), pod,
				&corev1.Binding{Target: corev1.ObjectReference{Name: "node"}})
		}
	}
	l.world.Kubelet()
	l.world.RunExporters()
	l.world.ExporterController()
}

func (l *lab) kubeVirt() {
	l.world.KubeVirt()
	for vm := range fake.Each[*kubevirtv1.VirtualMachine](l.world.Target) {
		for _, template := range vm.Spec.DataVolumeTemplates {
			// In this order, a disk that is gone was so while the instance was still there.
			gone := cluster.Get[cdiv1.DataVolume](l.target, template.Name) == nil
			assert.False(l.t, gone && vm.DeletionTimestamp == nil && l.runs(vm.Name) &&
				cluster.Get[kubevirtv1.VirtualMachine](l.target, vm.Name) != nil,
				"%s was deleted under a running VM", template.Name)
		}
	}
}

func (l *lab) loadBalancer() {
	for service := range fake.Each[*corev1.Service](l.world.Target) {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			_ = l.setIngress(service, firstAddress)
		}
	}
}

func (l *lab) setIngress(service *corev1.Service, ip string) error {
	return cluster.EditStatus(l.target, service, func(s *corev1.Service) {
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
	})
}

// powerOff is what a guest does with `poweroff`.
func (l *lab) powerOff(replica string) {
	l.change(func(w *world) { w.PowerOff(cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica)) })
}
