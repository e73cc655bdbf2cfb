package simulation_test

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/watcher/internal/control"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

var quietly = log.IntoContext(context.Background(), logr.Discard())

// process is one run of the watcher, with the queue and the worker that its manager would give it.
type process struct {
	*control.Controller
	world    *world
	clusters []*fakeCluster
	queue    []queued
	dead     bool
	// busy says that it is in a task, so others may get in between its requests.
	busy bool
}

type queued struct {
	task control.Task
	due  time.Time
}

func (w *world) startWatcher() {
	p := &process{world: w}
	w.management.watches, w.target.watches = nil, nil
	answers := func(context.Context, string) bool { return !w.JumpstarterDown }
	var err error
	p.Controller, err = control.New(quietly, p.dial, nil, w.management.namespace, answers)
	w.check(err == nil && p.Health() == nil, "the watcher does not start: %v", err)
	p.Lead(p)
	w.say("the watcher starts")
	w.watcher = p
}

func (p *process) dial(
	_ context.Context, _ *rest.Config, namespace string, listener kube.Listener,
) (kube.Cluster, error) {
	s := p.world.target
	if namespace == p.world.management.namespace {
		s = p.world.management
	}
	c := &fakeCluster{store: s, process: p, listener: listener}
	s.watches, p.clusters = append(s.watches, c), append(p.clusters, c)
	return c, nil
}

// AddAfter rounds down to the simulation's second.
func (p *process) AddAfter(task control.Task, after time.Duration) {
	due := time.Now().Add(after.Truncate(time.Second))
	if i := slices.IndexFunc(p.queue, func(q queued) bool { return q.task == task }); i < 0 {
		p.queue = append(p.queue, queued{task, due})
	} else if due.Before(p.queue[i].due) {
		p.queue[i].due = due
	}
}

func (p *process) catchUp(lags func() bool) (told bool) {
	for i := 0; i < len(p.clusters); i++ {
		told = p.clusters[i].catchUp(lags) || told
	}
	return told
}

// work does tasks until none is due and its caches have caught up.
func (p *process) work() {
	w := p.world
	for tasks := 0; !p.dead && w.broken == ""; tasks++ {
		w.check(tasks < 5000, "the watcher spins")
		p.catchUp(func() bool { return w.stormy && w.chance(3) })
		if !p.doTask() && !p.catchUp(func() bool { return false }) {
			return
		}
	}
}

func (p *process) doTask() bool {
	at, pick, due := time.Now(), -1, 0
	for i, q := range p.queue {
		// Those that gather changes first go last.
		if !q.due.After(at) && (q.task.Replica != "" || due == 0 || p.world.chance(8)) {
			if due++; p.world.chance(due) || p.queue[pick].task.Replica == "" {
				pick = i
			}
		}
	}
	if pick < 0 {
		return false
	}
	task := p.queue[pick].task
	p.queue = slices.Delete(p.queue, pick, pick+1)
	p.world.beginTask(task.Replica)
	p.busy = true
	result, err := p.Reconcile(quietly, task)
	if p.busy = false; err != nil {
		p.AddAfter(task, time.Second)
	} else if result.RequeueAfter > 0 {
		p.AddAfter(task, result.RequeueAfter+time.Second-time.Nanosecond)
	}
	return true
}

func (p *process) interleave() {
	switch w := p.world; {
	case !p.busy || !w.stormy || p.dead || !w.chance(12):
	case w.chance(25):
		w.stopWatcher()
	case w.chance(3):
		w.happen(instantEvents)
	default:
		w.stir(2)
	}
}

// nextDue is how long the watcher would sleep.
func (p *process) nextDue(atMost time.Duration) time.Duration {
	for _, q := range p.queue {
		atMost = min(atMost, time.Until(q.due))
	}
	return atMost
}

func (w *world) stopWatcher() {
	w.say("the watcher dies")
	w.watcher.dead = true
}

func (w *world) setTargetDown(down bool) {
	w.say("target down: %t", down)
	w.targetDown, w.TargetCutOff = down, down && w.chance(2)
	for _, c := range w.target.watches {
		if !w.watcher.dead && !c.closed {
			c.catchUp(func() bool { return false })
			c.listener.Health()
		}
	}
}
