package simulation_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/fake"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// An afterLease hook takes hookTime, and is allowed hookTimeout.
const hookTime, hookTimeout = 6 * time.Second, 10 * time.Second

// world is both clusters, and all that is true of them.
type world struct {
	fake.Site
	truth
	random *rand.Rand
	// replicas are all that the pool may come to have.
	replicas []string
	// stormy is the first part of a history, in which things go wrong.
	stormy bool
	// slowKind is one that the watcher hears nothing of for seconds on end, while it is stormy.
	slowKind *kube.Kind
	// upgraded has VMs begin as an earlier release rendered them, and Argo CD go on ignoring their runStrategy.
	upgraded bool
	// broken is the first guarantee to fail.
	broken string
	writes int
	trace  io.Writer

	git                commit
	management, target *store
	applications       [2]*application
	watcher            *process
	targetDown         bool
	// stuck is a replica whose PVC has a finalizer that nobody lifts.
	stuck string
	// lockless has the replicas that have had disks and no lock, and mended says that people reset those.
	lockless map[string]bool
	mended   bool
}

const kubeconfig = `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
"clusters": [{"name": "c", "cluster": {"server": "https://target.example.com"}}], "users": [{"name": "c", "user": {"token": "token"}}]}`

var slowKinds = []*kube.Kind{
	kube.Leases.Kind, kube.Locks.Kind, kube.Pods.Kind, kube.Exporters.Kind,
	kube.VMs.Kind, kube.Instances.Kind, kube.Volumes.Kind, kube.Claims.Kind,
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), stormy: true, truth: newTruth(), lockless: map[string]bool{}}
	w.management = &store{world: w, namespace: "lab", tables: map[reflect.Type]table{}}
	w.target = &store{world: w, namespace: "vms", tables: map[reflect.Type]table{}}
	w.Site = fake.Site{
		Management: w.management, Target: w.target, Observer: w, Endpoint: "grpc.example.com:443",
		Skew: oneOf(w, 0, time.Minute, -5*time.Minute, time.Hour),
		Pace: fake.Pace{
			Start: time.Second, Linger: 4 * time.Second, Hook: hookTime, Boot: time.Second, Shutdown: 2 * time.Second,
			Silence: time.Minute, NodeTimeout: 40 * time.Second,
		},
	}
	// Most faults need only one replica, and each costs time.
	for index := range oneOf(w, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 5, 8) {
		w.replicas = append(w.replicas, fmt.Sprint("pool-", index))
	}
	if w.upgraded = w.chance(5); w.chance(3) {
		w.slowKind = oneOf(w, slowKinds...)
	}
	w.git = w.firstCommit()
	w.applications = [2]*application{
		{store: w.management, cluster: render.Management}, {store: w.target, cluster: render.Target},
	}
	for _, name := range []string{"old", "new"} {
		w.management.Create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"kubeconfig": []byte(kubeconfig)},
		})
	}
	if w.git.adopted {
		for _, replica := range w.replicas {
			w.addDisk(rootOf(replica), nil)
		}
	} else if w.chance(8) {
		w.replaceVM(w.replicas[0])
	}
	w.startWatcher()
	return w
}

func (w *world) firstCommit() commit {
	git := commit{
		replicas: len(w.replicas), reuse: w.chance(3), retain: w.chance(3), lateDisks: w.chance(4),
		adopted: w.chance(16),
		powerOn: w.chance(2), hook: w.chance(6), keepPrevious: w.chance(4), schedule: w.chance(8),
		image: "first", guest: "one", port: "ssh", tunnel: w.chance(2), credentials: "old",
		canary: oneOf(w, "", "", "", "second", "typo"),
	}
	if git.keys = w.chance(3) && !w.upgraded; w.chance(4) && !git.adopted {
		git.script = "first"
	}
	switch w.random.IntN(3) {
	case 0:
		git.least = 1
	case 1:
		git.leastFree = 1 + len(w.replicas)/3
	}
	return git
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) Races(oneIn int) bool { return w.stormy && w.chance(oneIn) }

// now is the time of every machine but the watcher's.
func (w *world) now() metav1.Time { return metav1.NewTime(time.Now().Add(w.Skew)) }

var controllers = []func(*world){
	(*world).argoCD, (*world).deployments, (*world).Kubelet, (*world).RunExporters,
	(*world).ExporterController, (*world).LeaseController, (*world).KubeVirt, (*world).CDI, (*world).collect,
	(*world).builders, (*world).launchers,
}

func (w *world) argoCD() {
	for _, a := range w.applications {
		a.beginSync(false)
		for a.step(); len(a.writes) > 0 && (!w.stormy || !w.chance(4*len(w.replicas))); {
			a.step()
		}
	}
}

// stir gives each controller a turn, or else one in so many.
func (w *world) stir(oneIn int) {
	for _, turn := range controllers {
		if w.chance(oneIn) {
			turn(w)
		}
	}
}

// settle lets the controllers and the watcher answer each other, as they do within a second.
func (w *world) settle() {
	for range 3 {
		before := w.writes
		w.stir(1)
		if w.watcher.work(); w.writes == before {
			break
		}
	}
	// Neither of these is ever seconds late.
	w.Kubelet()
	w.ExporterController()
	w.watcher.work()
	w.ExporterController()
}

func (w *world) pass(seconds int) { time.Sleep(time.Duration(seconds) * time.Second) }
