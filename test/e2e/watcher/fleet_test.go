//go:build e2e

package watcher_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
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
	f := &fleet{lab: startBareSite(b).newLab(b)}
	f.commit("minReplicas: 1", fmt.Sprint("minReplicas: ", size/awakeOneIn),
		"maxReplicas: 3", fmt.Sprint("maxReplicas: ", size))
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
	f.restore()
	w := f.watch()
	// The stand-ins poll, which at this size would leave the API servers no time.
	stop := f.play(f.world.CDI, f.exporters, func() {
		time.Sleep(time.Duration(len(f.replicas)) * 4 * time.Millisecond)
	})
	f.awaitRest(w)
	stop()
	return f, w
}

func (f *fleet) awake() int { return len(f.replicas) / awakeOneIn }

func (f *fleet) startsAwake(replica string) bool {
	return slices.Contains(f.replicas[:f.awake()], replica)
}

func (f *fleet) awaitRest(w *process) {
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		// A spare that was woken for a slow one never gets a pod.
		assert.InDelta(c, f.awake(), w.metric(c, `jumpset_pool_replicas.*"Available"`), float64(f.awake()/100))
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

// restore puts in what a first sync leaves, with each controller's first word on it.
func (f *fleet) restore() {
	decoder := serializer.NewCodecFactory(cluster.Scheme).UniversalDeserializer()
	objects := map[render.Cluster][]client.Object{}
	for _, rendered := range f.render(render.All) {
		decoded, _, err := decoder.Decode(rendered.JSON, nil, nil)
		require.NoError(f.t, err)
		object := decoded.(client.Object)
		// As Argo CD's apply leaves it, which doubles an object's size.
		object.GetAnnotations()[corev1.LastAppliedConfigAnnotation] = string(rendered.JSON)
		objects[rendered.Cluster] = append(append(objects[rendered.Cluster], object), f.settle(object)...)
	}
	for side, all := range objects {
		f.side(side).Restore(all)
	}
}

// settle gives an object its status, and returns what a controller would have made for it.
func (f *fleet) settle(object client.Object) (made []client.Object) {
	switch o := object.(type) {
	case *corev1.Service:
		o.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: firstAddress}}
	case *kubevirtv1.VirtualMachine:
		o.Status.PrintableStatus = kubevirtv1.VirtualMachineStatusStopped
	case *jumpstarter.Exporter:
		// Left to choose, the watcher could wake one that has no pod: no controller makes any here.
		if f.startsAwake(o.Name) {
			o.Annotations[contract.AnnotationHeld] = "true"
		}
		o.Status.Credential, o.Status.Endpoint = &corev1.LocalObjectReference{Name: o.Name + "-exporter"},
			f.world.Endpoint
		token := fake.TokenPrefix + strings.Repeat("x", 400)
		return []client.Object{&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: o.Status.Credential.Name},
			Data:       map[string][]byte{"token": []byte(token)},
		}}
	case *appsv1.Deployment:
		if !f.startsAwake(o.Name) {
			o.Spec.Replicas = new(int32(0))
			return nil
		}
		return []client.Object{&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: o.Name, Labels: o.Spec.Template.Labels}, Spec: o.Spec.Template.Spec,
		}}
	}
	return nil
}

// addEndedLeases gives every replica a past, as Jumpstarter leaves it.
func (f *fleet) addEndedLeases(each int) {
	f.request("past", "")
	lease := cluster.Get[jumpstarter.Lease](f.management, "past")
	exporters := cluster.List[jumpstarter.ExporterList](f.management).Items
	require.NoError(f.t, cluster.EditStatus(f.management, lease, func(lease *jumpstarter.Lease) {
		lease.Status = jumpstarter.LeaseStatus{Ended: true, BeginTime: metav1.Unix(-1, 0)}
		fake.SetCondition(&lease.Status.Conditions, "Pending", true)
		fake.SetCondition(&lease.Status.Conditions, "Ready", false)
	}))
	lease.Labels = map[string]string{jumpstarter.LabelLeaseEnded: "true"}
	var past []client.Object
	for i := range each * len(exporters) {
		exporter, ended := &exporters[i%len(exporters)], lease.DeepCopy()
		ended.Name, ended.Status.ExporterRef.Name = string(uuid.NewUUID()), exporter.Name
		require.NoError(f.t, controllerutil.SetControllerReference(exporter, ended, cluster.Scheme))
		past = append(past, ended)
	}
	f.management.Restore(past)
}
