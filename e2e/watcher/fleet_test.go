//go:build e2e

package watcher_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/jumpset/jumpset/internal/cluster"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/render/contract"
)

// fleet is a lab with large pools, for benchmarks. Each replica has three load
// balancers, and a tenth are awake, with a disk and a running pod.
type fleet struct {
	*lab
	// replicas are in order of index, so the awake ones come first.
	replicas []string
}

const awakeOneIn = 10

// newFleet leaves it at rest, with the watcher that has brought it there.
func newFleet(b *testing.B, pools, size int) (*fleet, *process) {
	f := &fleet{lab: startSite(b).newLab(b)}
	f.commit("minReplicas: 1", fmt.Sprint("minReplicas: ", size/awakeOneIn), "maxReplicas: 3", fmt.Sprint("maxReplicas: ", size))
	names := []string{"pool"}
	for n := 1; n < pools; n++ {
		names = append(names, fmt.Sprint("pool", n))
		f.addPool(names[n])
	}
	for index := range size {
		for _, pool := range names {
			f.replicas = append(f.replicas, contract.ReplicaName(pool, index))
		}
	}
	f.inParallel(f.createAll())
	w := f.watch()
	// The stand-ins poll, which at this size would leave the API servers no time.
	stop := f.play(f.cdi, f.kubelet, f.reportOnline, func(context.Context) { time.Sleep(time.Duration(len(f.replicas)) * 2 * time.Millisecond) })
	f.awaitRest(w)
	stop()
	return f, w
}

func (f *fleet) awake() int { return len(f.replicas) / awakeOneIn }

func (f *fleet) awaitRest(w *process) {
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		assert.EqualValues(c, f.awake(), w.metric(c, `jumpset_pool_replicas.*"Available"`))
		assert.EqualValues(c, len(f.replicas)-f.awake(), w.metric(c, `jumpset_pool_replicas.*"Standby"`))
		assert.Zero(c, w.metric(c, "workqueue_depth"))
	}, 10*time.Minute, 2*time.Second)
}

func (f *fleet) inParallel(jobs []func() error) {
	var group errgroup.Group
	group.SetLimit(16)
	for _, job := range jobs {
		group.Go(job)
	}
	require.NoError(f.t, group.Wait())
}

// createAll is a first sync, with each controller's first word on what it makes.
func (f *fleet) createAll() (jobs []func() error) {
	for _, object := range f.render(render.All) {
		jobs = append(jobs, func() error {
			decoded, _, err := serializer.NewCodecFactory(cluster.Scheme).UniversalDeserializer().Decode(object.JSON, nil, nil)
			require.NoError(f.t, err)
			live := &unstructured.Unstructured{}
			require.NoError(f.t, live.UnmarshalJSON(object.JSON))
			// As Argo CD's apply leaves it, which doubles an object's size.
			annotations := live.GetAnnotations()
			annotations[corev1.LastAppliedConfigAnnotation] = string(object.JSON)
			live.SetAnnotations(annotations)
			if err := f.side(object.Cluster).Create(context.Background(), live); err != nil {
				return err
			}
			require.NoError(f.t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, decoded))
			switch created := decoded.(type) {
			case *corev1.Service:
				return f.setIngress(created, firstAddress)
			case *jumpstarter.Exporter:
				return f.issueToken(context.Background(), created)
			case *kubevirtv1.VirtualMachine:
				return f.setPrintable(created, kubevirtv1.VirtualMachineStatusStopped)
			}
			return nil
		})
	}
	return jobs
}

func (f *fleet) setPrintable(vm *kubevirtv1.VirtualMachine, status kubevirtv1.VirtualMachinePrintableStatus) error {
	return cluster.EditStatus(f.target, vm, func(vm *kubevirtv1.VirtualMachine) { vm.Status.PrintableStatus = status })
}

// addEndedLeases gives every replica a past, as Jumpstarter leaves it. It all lies
// before the VM's record, as after a reset.
func (f *fleet) addEndedLeases(each int) {
	f.request("past", "")
	lease, exporters := cluster.Get[jumpstarter.Lease](f.management, "past"), cluster.List[jumpstarter.ExporterList](f.management).Items
	require.NoError(f.t, cluster.EditStatus(f.management, lease, func(lease *jumpstarter.Lease) {
		lease.Status = jumpstarter.LeaseStatus{Ended: true, BeginTime: metav1.Unix(-1, 0)}
		meta.SetStatusCondition(&lease.Status.Conditions, condition("Pending", true))
		meta.SetStatusCondition(&lease.Status.Conditions, condition("Ready", false))
	}))
	lease.APIVersion, lease.Kind, lease.ResourceVersion = jumpstarter.GroupVersion.String(), "Lease", ""
	lease.Labels = map[string]string{jumpstarter.LabelLeaseEnded: "true"}
	var past []*unstructured.Unstructured
	for i := range each * len(exporters) {
		exporter := &exporters[i%len(exporters)]
		lease.UID, lease.OwnerReferences = uuid.NewUUID(), nil
		lease.Name, lease.Status.ExporterRef.Name = string(uuid.NewUUID()), exporter.Name
		require.NoError(f.t, controllerutil.SetControllerReference(exporter, lease, cluster.Scheme))
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(lease)
		require.NoError(f.t, err)
		past = append(past, &unstructured.Unstructured{Object: fields})
	}
	f.management.Restore(jumpstarter.GroupVersion.WithResource("leases").GroupResource(), past)
}
