package control

import (
	"cmp"
	"slices"
	"sync"
	"time"
	"unique"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// gather is how long a task that reads every replica waits for more changes. A lease may wait for
// scaling, so that counts the time from its last run.
const gather = 200 * time.Millisecond

// readers has the tasks that have read each subject since it last changed. So a task
// runs again when anything changes that it has looked at, or has looked for.
type readers struct {
	mu sync.Mutex
	of map[kube.Subject]map[unique.Handle[Task]]struct{}
}

func (r *readers) add(subject kube.Subject, t Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.of[subject] == nil {
		r.of[subject] = map[unique.Handle[Task]]struct{}{}
	}
	r.of[subject][unique.Make(t)] = struct{}{}
}

// take sorts them, so that a history of the simulation can be repeated.
func (r *readers) take(subject kube.Subject) (tasks []Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for t := range r.of[subject] {
		tasks = append(tasks, t.Value())
	}
	delete(r.of, subject)
	slices.SortFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Replica, b.Replica), cmp.Compare(a.Target.Key(), b.Target.Key()))
	})
	return tasks
}

// anyHealth is read by every task.
const anyHealth kube.Subject = ""

// changed enqueues whoever has read an object, and the replica that it belongs to, which may be new.
func (c *Controller) changed(object client.Object, keys []string) {
	for _, subject := range kube.SubjectsOf(object, keys) {
		c.enqueue(c.readers.take(subject)...)
	}
	if replica := object.GetLabels()[contract.LabelReplica]; replica != "" {
		c.enqueue(Task{Replica: replica})
	}
}

func (c *Controller) healthChanged() { c.enqueue(c.readers.take(anyHealth)...) }

// enqueue keeps the tasks of a watcher that does not lead for when it does.
func (c *Controller) enqueue(tasks ...Task) {
	for _, t := range tasks {
		if c.queue.Load() == nil {
			c.readers.add(anyHealth, t)
		}
		switch q := c.queue.Load(); {
		case q == nil:
		case t.Replica != "":
			(*q).AddAfter(t, 0)
		case t == Task{}:
			(*q).AddAfter(t, max(0, gather-time.Since(*c.scaled.Load())))
		default:
			(*q).AddAfter(t, gather)
		}
	}
}
