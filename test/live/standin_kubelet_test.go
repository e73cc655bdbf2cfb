//go:build live

package live_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

// node is the loop of a cluster's stand-ins. Like controllers, they read from a
// cache, shrug off errors and try again.
type node struct {
	client.Client
	ctx     context.Context
	running *sync.WaitGroup
	cache   cache.Cache
	// turn lets one part play at a time.
	turn *sync.Mutex
}

func (l *lab) newNode(side cluster.Side) node {
	addNode(side)
	side.Cluster = &cluster.Cluster{Config: side.As(l.t, virtController).Config()}
	return l.follow(side)
}

// follow returns a client that reads from a cache.
func (l *lab) follow(side cluster.Side) node {
	ctx, stop := context.WithCancel(context.Background())
	cached, err := cache.New(side.Config, cache.Options{Scheme: cluster.Scheme})
	require.NoError(l.t, err)
	c, err := client.New(side.Config, client.Options{
		Scheme: cluster.Scheme, Cache: &client.CacheOptions{Reader: cached},
	})
	require.NoError(l.t, err)
	n := node{c, ctx, &sync.WaitGroup{}, cached, &sync.Mutex{}}
	n.running.Go(func() { _ = cached.Start(ctx) })
	l.t.Cleanup(func() { stop(); n.running.Wait() })
	return n
}

func (n node) play(parts ...func()) {
	n.running.Go(func() {
		for ; n.ctx.Err() == nil; time.Sleep(tick) {
			for _, part := range parts {
				n.playOnce(part)
			}
		}
	})
}

func (n node) playOnce(part func()) {
	n.turn.Lock()
	defer n.turn.Unlock()
	part()
}

// react also plays a part whenever an object of a kind changes. The real ones do not poll,
// and their delays count in what is measured.
func (n node) react(t *testing.T, kind client.Object, part func()) {
	informer, err := n.cache.GetInformer(n.ctx, kind)
	require.NoError(t, err)
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(_, _ any) {
		n.playOnce(part)
	}})
	require.NoError(t, err)
}

func all[T any, P interface {
	*T
	client.ObjectList
}](n node, options ...client.ListOption) P {
	found := P(new(T))
	_ = n.List(n.ctx, found, options...)
	return found
}

// report sets what a kubelet would of a pod whose containers are all in one state.
func (n node) report(pod *corev1.Pod, phase corev1.PodPhase, status corev1.ContainerStatus) {
	_ = cluster.EditStatus(n, pod.DeepCopy(), func(pod *corev1.Pod) {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
		if status.Ready {
			ready.Status = corev1.ConditionTrue
		}
		pod.Status.Phase, pod.Status.ContainerStatuses = phase, nil
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, ready}
		for _, c := range pod.Spec.Containers {
			status.Name, status.Image = c.Name, c.Image
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		}
	})
}

func running() corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
}

func (n node) remove(pod *corev1.Pod) {
	_ = n.Delete(n.ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}

// startManagementNode runs the pods of Jumpstarter's namespace as containers, and says that Argo CD's run.
func (l *lab) startManagementNode() {
	n, started := l.newNode(l.management), map[types.UID]bool{}
	n.play(func() {
		for _, pod := range all[corev1.PodList](n, client.InNamespace(l.management.Namespace)).Items {
			if pod.Spec.NodeName != "" && !started[pod.UID] {
				started[pod.UID] = true
				n.running.Go(podWorker{n, container{l.management, &pod, pod.Spec.Containers[0]}}.run)
			}
		}
	}, func() {
		for _, pod := range all[corev1.PodList](n, client.InNamespace(argoCDNamespace)).Items {
			if pod.DeletionTimestamp != nil {
				n.remove(&pod)
			} else if pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodRunning {
				n.report(&pod, corev1.PodRunning, corev1.ContainerStatus{Ready: true, State: running()})
			}
		}
	})
}

// leastGrace is what a kubelet gives a container whose pod has less.
const leastGrace = 2 * time.Second

type podWorker struct {
	node
	container
}

// current is the pod as it is now. One that is gone has no time left.
func (w podWorker) current() *corev1.Pod {
	pod := &corev1.Pod{}
	if w.Get(w.ctx, client.ObjectKeyFromObject(w.pod), pod) != nil || pod.UID != w.pod.UID || w.ctx.Err() != nil {
		pod = w.pod.DeepCopy()
		pod.DeletionTimestamp = &metav1.Time{}
	}
	return pod
}

// run restarts the container whenever it ends, until the pod is deleted.
func (w podWorker) run() {
	defer w.remove(w.pod)
	for status := (corev1.ContainerStatus{}); w.current().DeletionTimestamp == nil; time.Sleep(time.Second) {
		if w.mountVolumes(w.ctx) != nil {
			continue
		}
		status.State = running()
		code := w.runOnce(status)
		status.RestartCount++
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: code, StartedAt: status.State.Running.StartedAt, FinishedAt: metav1.Now(),
		}
	}
}

func (w podWorker) runOnce(status corev1.ContainerStatus) int32 {
	cmd, log := w.command(), logFile(w.side.T, "pod-"+w.pod.Name)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	ended := make(chan error, 1)
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(log, err)
		return 128
	}
	go func() { ended <- cmd.Wait() }()
	w.report(w.current(), corev1.PodRunning, status)

	// As with a real kubelet, the first delete sets the deadline, and a later one changes nothing.
	var deadline time.Time
	for ticks := 1; ; ticks++ {
		select {
		case <-ended:
			return int32(cmd.ProcessState.ExitCode())
		case <-time.After(tick):
		}
		switch pod := w.current(); {
		case pod.DeletionTimestamp == nil:
			if !status.Ready && ticks%8 == 0 && w.ready() {
				status.Ready = true
				w.report(pod, corev1.PodRunning, status)
			}
		case deadline.IsZero():
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			deadline = time.Now().Add(max(grace, leastGrace))
			_ = cmd.Process.Signal(syscall.SIGTERM)
		case time.Now().After(deadline) || w.ctx.Err() != nil:
			_ = exec.Command("podman", "kill", w.name()).Run()
		}
	}
}

func (w podWorker) ready() bool {
	probe := w.spec.ReadinessProbe
	if probe.Exec != nil {
		return exec.Command("podman", append([]string{"exec", w.name()}, probe.Exec.Command...)...).Run() == nil
	}
	port := w.spec.Ports[slices.IndexFunc(w.spec.Ports, func(p corev1.ContainerPort) bool {
		return p.Name == probe.HTTPGet.Port.StrVal
	})]
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port.ContainerPort, probe.HTTPGet.Path))
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
