package lifecycle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/jumpset/jumpset/render/contract"
)

// world is the truth of one simulated history. Its parts move one small step at
// a time, in any order, as the controllers of two real clusters do.
type world struct {
	guards
	random *rand.Rand
	now    time.Time
	serial int

	reuse, retain, lateDisks bool
	scaling                  contract.Scaling
	// image is the one in Git.
	image    *simImage
	images   []*simImage
	machines []*machine
	leases   []*simLease

	watcherDown, targetDown bool
	// broken is the first invariant that was.
	broken         string
	writes, served int
}

type simImage struct {
	Image
	mistyped bool
}

type simLease struct {
	uid     types.UID
	byName  *machine
	on      *machine
	created time.Time
	began   time.Time

	pending, served, ended bool
	// witnessed says that the watcher has had one fair look at it.
	witnessed bool
}

// machine is one replica.
type machine struct {
	name               string
	index              int
	inGit, quarantined bool
	// The two sides, which Argo CD makes and prunes apart.
	*exporterSide
	*vmSide
	// views are what a cache may still show.
	views []view
}

type exporterSide struct {
	wish        Wish
	notes       Notes
	state       contract.State
	since       time.Time
	onlineUntil time.Time
	config      int
	scaled      bool
	pods        []*simPod
	held        bool
}

type simPod struct {
	Pod
	config  int
	serving *simLease
	// hungUp is SIGHUP, and hasServed makes it wait for one more lease.
	hungUp, hasServed bool
	missedLease       bool
}

type vmSide struct {
	uid                 types.UID
	version, generation int64
	record              Record
	on, instance        bool
	vmHeld              bool
	volume              *simVolume
	claim               *simClaim
	// foreign is somebody's data under the name of its second disk.
	foreign bool
	// servedBy and poweredBy are the last lease that had it, and that started it.
	servedBy, poweredBy *simLease
	// consent is the number of writes that a person agreed to lose, or -1.
	consent int
}

type simVolume struct {
	uid types.UID
	// from is nil for a flashed disk.
	from             *simImage
	filled, deleting bool
}

type simClaim struct {
	writtenBy *simLease
	writes    int
}

func newWorld(seed uint64, without guard) *world {
	w := &world{guards: guards{without}, random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0)}
	w.reuse, w.retain, w.lateDisks = w.chance(4), w.chance(4), w.chance(3)
	size := 1 + w.random.IntN(3)
	w.scaling.MinReplicas, w.scaling.MinAvailableReplicas = w.random.Int32N(int32(size)+1), w.random.Int32N(2)
	w.scaling.ScaleDownCooldown.Duration = time.Duration(w.random.IntN(3)) * 15 * time.Second
	w.mergeImage(false)
	w.image.Imported = true
	for i := range size {
		m := &machine{name: "pool-" + strconv.Itoa(i), index: i, inGit: true}
		w.machines = append(w.machines, m)
		w.argoCD(m)
		m.foreign = w.chance(25)
	}
	w.keepImages()
	return w
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) newUID() types.UID {
	w.serial++
	return types.UID(strconv.Itoa(w.serial))
}

func (w *world) check(holds bool, invariant string, m *machine) {
	if !holds && w.broken == "" {
		w.broken = fmt.Sprintf("%s: %s", m.name, invariant)
	}
}

func (m *machine) whole() bool { return m.exporterSide != nil && m.vmSide != nil }

func (w *world) activeOn(m *machine) *simLease {
	for _, lease := range w.leases {
		if lease.on == m && !lease.ended {
			return lease
		}
	}
	return nil
}

func (p *simPod) running() bool { return !p.Started.IsZero() && p.Exited.IsZero() }

func (w *world) online(m *machine) bool {
	return m.exporterSide != nil && (w.now.Before(m.onlineUntil) || slices.ContainsFunc(m.pods, (*simPod).running))
}

// user is the lease that an exporter of the machine serves now, if any.
func (w *world) user(m *machine) *simLease {
	if lease := w.activeOn(m); lease != nil && m.exporterSide != nil &&
		slices.ContainsFunc(m.pods, func(p *simPod) bool { return p.running() && p.serving == lease }) {
		return lease
	}
	return nil
}

// checkClean is the first invariant.
func (w *world) checkClean(m *machine) {
	lease := w.user(m)
	if lease == nil || w.reuse || m.vmSide == nil {
		return
	}
	other := func(earlier *simLease) bool { return earlier != nil && earlier != lease }
	dirty := other(m.servedBy) || (m.on || m.instance) && other(m.poweredBy) || m.claim != nil && other(m.claim.writtenBy)
	w.check(!dirty, "a lease is served by a VM that an earlier lease used", m)
}
