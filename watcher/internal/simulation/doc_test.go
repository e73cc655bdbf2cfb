// Package simulation_test runs the real watcher, on a fake client, through random
// histories of leases, merges and faults.
//
// The files named after Argo CD, Jumpstarter, the kubelet and KubeVirt behave as
// those did in `make live`. The oracle judges by what they know, never by what the
// watcher has stored. Time is that of testing/synctest, in whole seconds: within
// one, everybody's requests interleave and the watcher's caches lag, and a watcher
// that is up has caught up before the next.
package simulation_test
