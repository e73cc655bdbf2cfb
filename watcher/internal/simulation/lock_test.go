package simulation_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// No lease of a random history lasts long enough for this.
func TestALongLeaseOutlastsItsLock(t *testing.T) {
	inCalm(t, func(c *commit) { c.replicas, c.leastFree = 1, 1 }, func(_ *testing.T, w *world) {
		lease := &jumpstarter.Lease{ObjectMeta: metav1.ObjectMeta{Name: "long"}}
		lease.Spec.ExporterRef.Name = "pool-0"
		w.management.Create(lease)
		w.runFor(10 * time.Second)
		w.deleteLock("pool-0")
		w.runFor(3 * time.Minute)
		w.check(w.withReason("Serving") == 1, "pool-0 serves a lease, and its status does not say so")
	})
}
