package simulation_test

import (
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
)

var replicas = []string{"pool-0", "pool-1"}

// world is both clusters, and all that is true of them.
type world struct {
	random *rand.Rand
	// stormy is the first part of a history, in which things go wrong.
	stormy bool
	// slowWatch has the watcher hear nothing of Leases for seconds on end, while it is stormy.
	slowWatch bool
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
	exporters          []*exporter
	registry           map[string]*registry
	targetDown         bool
	jumpstarterDown    bool

	// The oracle's own, by lease.
	served         map[string]*exporter
	hadVM, doubled map[string]bool
	endedAt        map[string]time.Time
	// By replica, or by PVC.
	excused, asked, everLeft, everKept, startedByHand map[string]bool
	lastReused, lastDisposable, quarantinedSince      map[string]time.Time
	lastUnwatched, lastDown                           time.Time
	// lastAssigned is each replica's newest lease.
	lastAssigned map[string]*jumpstarter.Lease
	// fleeting Leases were deleted as soon as they were assigned, and may never be seen.
	fleeting map[string]bool
	// admittedFor is the lease that a pod's replica had at its admission.
	admittedFor      map[string]string
	evictedByWatcher map[string]bool
	contents         map[types.UID]*content
}

const kubeconfig = `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
"clusters": [{"name": "c", "cluster": {"server": "https://target.example.com"}}], "users": [{"name": "c", "user": {"token": "token"}}]}`

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), stormy: true, slowWatch: seed%8 == 7, upgraded: seed%5 == 4,
		registry:     map[string]*registry{},
		lastAssigned: map[string]*jumpstarter.Lease{}, fleeting: map[string]bool{}, endedAt: map[string]time.Time{},
		admittedFor: map[string]string{}, evictedByWatcher: map[string]bool{}, served: map[string]*exporter{},
		hadVM: map[string]bool{}, doubled: map[string]bool{},
		excused: map[string]bool{}, asked: map[string]bool{}, everLeft: map[string]bool{},
		everKept: map[string]bool{}, contents: map[types.UID]*content{},
		lastReused: map[string]time.Time{}, lastDisposable: map[string]time.Time{},
		startedByHand: map[string]bool{}, quarantinedSince: map[string]time.Time{},
	}
	w.git = commit{
		replicas: 1 + w.random.IntN(2), reuse: w.chance(3), retain: w.chance(3),
		lateDisks: w.chance(4), image: "first", port: "ssh", credentials: "old",
	}
	w.git.powerOn, w.git.hook, w.git.keepPrevious, w.git.schedule = w.chance(2), w.chance(6), w.chance(4), w.chance(8)
	switch w.random.IntN(3) {
	case 0:
		w.git.least = 1
	case 1:
		w.git.leastFree = 1
	}
	w.management = &store{world: w, namespace: "lab", tables: map[reflect.Type]table{}}
	w.target = &store{world: w, namespace: "vms", tables: map[reflect.Type]table{}}
	w.applications = [2]*application{
		{store: w.management, cluster: render.Management}, {store: w.target, cluster: render.Target},
	}
	for _, name := range []string{"old", "new"} {
		w.management.create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"kubeconfig": []byte(kubeconfig)},
		})
	}
	if w.git.adopted = w.chance(16); w.git.adopted {
		for _, replica := range replicas {
			w.addDisk(rootOf(replica))
		}
	} else if w.chance(8) {
		w.replaceVM(replicas[0])
	}
	w.startWatcher()
	return w
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) inGit(replica string) bool {
	return slices.Index(replicas, replica) < w.git.replicas && (replica != replicas[0] || !w.git.skips())
}

var controllers = []func(*world){
	(*world).argoCD, (*world).deployments, (*world).kubelet, (*world).runExporters,
	(*world).reconcileExporters, (*world).assignLeases,
	(*world).kubeVirt, (*world).cdi, (*world).collectTarget, (*world).collectManagement,
}

func (w *world) argoCD() {
	for _, a := range w.applications {
		a.beginSync(false)
		for a.step(); len(a.writes) > 0 && (!w.stormy || !w.chance(4)); {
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
	w.observe()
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
	w.kubelet()
	w.reconcileExporters()
	w.watcher.work()
	w.observe()
}

func (w *world) pass(seconds int) {
	time.Sleep(time.Duration(seconds) * time.Second)
	// Heartbeats go on meanwhile.
	for _, e := range w.exporters {
		if known := w.registry[e.replica]; e.registered && !e.ended && known != nil {
			known.lastSeen = time.Now()
		}
	}
}

// storm is up to 30 seconds of leases, merges and faults. A short one leaves a pool that is
// still starting to find its own rest.
func (w *world) storm() {
	for left := 5 + w.random.IntN(26); left > 0 && w.broken == ""; left-- {
		for range w.random.IntN(4) {
			if w.happen(events); w.chance(2) {
				w.stir(2)
			}
		}
		w.settle()
		if w.pass(1); w.chance(20) {
			w.settle()
			w.pass(20)
		}
		w.recover(6)
	}
}

func (w *world) recover(oneIn int) {
	w.observe()
	if w.stormy && w.git.replicas == 0 && w.chance(2*oneIn) {
		w.git.replicas = 1
	}
	if w.watcher.dead && w.chance(oneIn) {
		w.startWatcher()
	}
	if w.targetDown && w.chance(oneIn) {
		w.setTargetDown(false)
	}
	if w.jumpstarterDown && w.chance(min(oneIn, 2)) {
		w.jumpstarterDown = false
		w.reconcileExporters()
	}
}

// calm lets every lease be served, and the pool come to rest.
func (w *world) calm() {
	w.stormy = false
	if w.git.image == "typo" {
		w.git.image = "second"
	}
	w.git.userData %= 2
	w.recover(1)
	// Longer than any wait of the watcher's.
	const rest, limit = 6 * time.Minute, time.Hour
	began, lastWrite := time.Now(), time.Now()
	for w.broken == "" && time.Since(lastWrite) < rest {
		w.check(time.Since(began) < limit, "the pool never comes to rest")
		before := w.writes
		w.settle()
		w.behave()
		if w.writes != before {
			lastWrite = time.Now()
		}
		w.pass(int(max(w.watcher.nextDue(min(time.Since(lastWrite), 2*time.Minute))/time.Second, 1)))
	}
	for lease := range each[*jumpstarter.Lease](w.management) {
		w.check(lease.Status.Ended || !w.servable(lease), "%s is never served", lease.Name)
	}
	w.judgeAtRest()
}

func (w *world) servable(lease *jumpstarter.Lease) bool {
	return slices.ContainsFunc(replicas, func(replica string) bool {
		wanted := lease.Spec.ExporterRef.Name == "" || lease.Spec.ExporterRef.Name == replica
		return wanted && w.inGit(replica) && !w.git.suspend && w.git.quarantine != replica[len(replica)-1:]
	})
}

// behave is the users in calm weather: they leave once served, and reset what is retained.
func (w *world) behave() {
	for _, replica := range replicas {
		e := get[*jumpstarter.Exporter](w.management, replica)
		if e == nil {
			continue
		}
		state := e.Annotations["gitops.jumpstarter.dev/state"]
		if state == "Retained" {
			w.askToReset(replica)
		}
		w.followRemedy(e)
		for _, lease := range w.activeOn(replica) {
			if s := w.session(replica); s != nil && s.lease == lease.Name {
				w.observe()
				w.release(lease, true)
			} else if state == "Quarantined" || w.undetectable(e, lease) || w.beyondRepair(replica) {
				w.end(lease)
			}
		}
	}
}

// followRemedy ends an exporter whose pod status says does not stop. That may be said only
// of one that Kubernetes has evicted, and whose lease has been followed by another with no gap.
func (w *world) followRemedy(exporter *jumpstarter.Exporter) {
	if !strings.Contains(exporter.Annotations["gitops.jumpstarter.dev/cause"], "does not stop") {
		return
	}
	for _, e := range w.exporters {
		if e.replica == exporter.Name && !e.ended {
			w.check(e.lease != "" && e.lease != w.registry[e.replica].leaseRef && !w.evictedByWatcher[e.pod],
				"pod %s needs a person to stop", e.pod)
			w.crash(e)
		}
	}
}

// beyondRepair says that a replica has left Git, so that no merge can give it what a
// new pod lacks. A lease that waits on it expires.
func (w *world) beyondRepair(replica string) bool {
	if w.inGit(replica) {
		return false
	}
	port := either(strings.Contains(w.configOf(replica), replica+"-web"), "-web", "-ssh")
	vm := get[*virtualMachine](w.target, replica)
	if vm == nil || get[*corev1.Service](w.target, replica+port) == nil {
		return true
	}
	if isWarm(vm) && userDataOf(vm) == neverBoots || w.git.adopted {
		return userDataOf(vm) == neverBoots
	}
	image := get[*cdiv1.DataVolume](w.target, vm.Spec.DataVolumeTemplates[0].Spec.Source.PVC.Name)
	return image == nil || strings.HasSuffix(image.Spec.Source.HTTP.URL, "typo")
}

// undetectable says that the exporter still claims to serve a lease that has been
// followed by this one with no gap. Only this one's client can tell, and it gives up.
func (w *world) undetectable(e *jumpstarter.Exporter, lease *jumpstarter.Lease) bool {
	return e.Status.ExporterStatus == "LeaseReady" && time.Since(lease.Status.BeginTime.Time) > 90*time.Second &&
		slices.ContainsFunc(w.exporters, func(x *exporter) bool {
			return x.replica == e.Name && !x.ended && x.lease != "" && x.lease != lease.Name
		})
}
