package kube

import (
	"maps"
	"slices"
	"sync"
)

// Digest has a value for each of many replicas, and works out again only those that
// it was told of. Only one task may call Values.
type Digest[V any] struct {
	mu sync.Mutex
	// stale is nil when all are.
	stale map[string]bool

	// names is sorted, and values is in its order.
	names  []string
	values []V
}

// Touch says that what a replica's value is made from has changed in the caches.
func (d *Digest[V]) Touch(replica string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stale != nil {
		d.stale[replica] = true
	}
}

// Forget is for whenever changes may have gone unseen.
func (d *Digest[V]) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stale = nil
}

// Values returns them by name, until the next call. all lists the replicas that may have one.
func (d *Digest[V]) Values(all func() []string, of func(replica string) (V, bool)) []V {
	d.mu.Lock()
	stale := d.stale
	d.stale = map[string]bool{}
	d.mu.Unlock()

	names := slices.Sorted(maps.Keys(stale))
	if stale == nil {
		d.names, d.values, names = nil, nil, all()
	}
	for _, name := range names {
		i, had := slices.BinarySearch(d.names, name)
		switch value, has := of(name); {
		case had && has:
			d.values[i] = value
		case has:
			d.names, d.values = slices.Insert(d.names, i, name), slices.Insert(d.values, i, value)
		case had:
			d.names, d.values = slices.Delete(d.names, i, i+1), slices.Delete(d.values, i, i+1)
		}
	}
	return d.values
}
