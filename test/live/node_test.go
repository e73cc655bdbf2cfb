//go:build live

package live_test

import (
	"os"
	"testing"
	"time"
)

func TestNode(t *testing.T) {
	if !enclosed() {
		encloseWithNode(t)
		return
	}
	if keep, err := time.ParseDuration(os.Getenv("KEEP")); err == nil {
		defer time.Sleep(keep)
		defer t.Log("the lab is kept for", keep)
	}
	l := startNodeLab(t)
	l.sideBySide("leases",
		scenario{"the README's pool", theFirstLease},
		scenario{"using a lease", usingALease},
		scenario{"the guide's pool", theGuidesPoolBoots},
		scenario{"flash", flashesBoot},
		scenario{"reuse", aReusedReplicaCanBeStopped},
		scenario{"faulty exporters", faultyExportersAreReplaced},
		scenario{"cannot start", powerOnGivesKubeVirtsReason},
		scenario{"warm", aBrokenWarmGuestIsReplaced},
		scenario{"closed", onlyTheHolderGetsIn},
		scenario{"bake", anImageIsBakedOnce},
		scenario{"failed job", aFailedJobKeepsItsVM},
		scenario{"no boot", aGuestThatDoesNotBootShowsItsConsole},
		scenario{"allowFrom", allowFromIsEnforced},
	)
	l.sideBySide("by hand", scenario{"merge, prune and drain", nothingEndsALease})
	// Alone, since it takes the watcher from everyone.
	l.sideBySide("watcher down", scenario{"one lease", aPodServesOneLease})
	// Each alone, since they measure.
	l.sideBySide("speed of a turnaround", scenario{"measured", turnarounds})
	l.sideBySide("speed of a free replica", scenario{"measured", freeReplicas})
	l.sideBySide("speed of a tunnel", scenario{"measured", tunnels})
	l.sideBySide("one cluster", scenario{"getting started", startOnOneCluster})
}
