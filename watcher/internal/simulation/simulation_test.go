package simulation_test

import (
	"flag"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

var (
	histories = flag.Uint64("histories", 1000, "how many random histories to run")
	failures  = flag.Uint64("failures", 1, "how many may fail before the rest are given up")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first; with -histories=1 -v, every write is printed")
)

func TestRandomHistoriesKeepTheGuarantees(t *testing.T) {
	var next, served, failed atomic.Uint64
	t.Run("workers", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(worker), func(t *testing.T) {
				t.Parallel()
				for n := next.Add(1); n <= *histories; n = next.Add(1) {
					seed, broken := *firstSeed+n-1, ""
					// Time starts anew in each bubble, so a seed gives the same history anywhere.
					synctest.Test(t, func(t *testing.T) {
						w := newWorld(seed)
						if *histories == 1 {
							w.trace = t.Output()
						}
						w.runHistory()
						served.Add(uint64(len(w.had)))
						broken = w.broken
					})
					if broken != "" {
						t.Errorf("seed %d: %s", seed, broken)
						if failed.Add(1) >= *failures {
							next.Store(*histories)
						}
					}
				}
			})
		}
	})
	t.Logf("%d histories served %d leases", *histories, served.Load())
	if *histories >= 100 && !t.Failed() {
		assert.Greater(t, served.Load(), 3**histories, "the histories are too idle to show anything")
	}
}
