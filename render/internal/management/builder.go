// Package management builds a pool's objects for the cluster that runs
// Jumpstarter. It takes a resolved spec.Pool, and knows nothing of VMs' insides.
package management

import "github.com/jumpset/jumpset/render/internal/spec"

// Replica returns a replica's objects. secrets names those rendered for its VM.
// The objects share memory with the pool, so they must not be changed in place.
func Replica(pool *spec.Pool, replica spec.Replica, secrets []string) []spec.Object {
	return []spec.Object{exporter(pool, replica), configMap(pool, replica, secrets), deployment(pool, replica)}
}
