// Package simulation_test runs the real watcher, on a fake client, through random
// histories of leases, merges and faults.
//
// Package fake plays the programs around it, and this one Argo CD and Kubernetes' own
// controllers. The oracle judges by what they know, never by what the watcher has
// stored. Time is that of testing/synctest, in whole seconds: within one, everybody's
// requests interleave and the watcher's caches lag.
package simulation_test
