package simulation_test

import (
	"math"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/fake"
)

// inCalm runs a test on a pool of 20 that has come to rest with 4 free.
func inCalm(t *testing.T, start func(*commit), test func(*testing.T, *world)) {
	for seed := range uint64(3) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(seed)
			w.stormy, w.upgraded = false, false
			w.git = commit{replicas: 20, leastFree: 4, powerOn: true, image: "first", guest: "one", port: "ssh",
				credentials: "old"}
			clear(w.target.tables)
			start(&w.git)
			w.runFor(30 * time.Second)
			test(t, w)
			if w.broken != "" {
				t.Errorf("seed %d: %s", seed, w.broken)
			}
		})
	}
}

// runFor returns the fewest replicas that could be leased at any moment.
func (w *world) runFor(d time.Duration) (fewest int) {
	fewest = math.MaxInt
	for end := time.Now().Add(d); time.Now().Before(end); w.pass(1) {
		for range 3 {
			w.stir(1)
			w.watcher.work()
			fewest = min(fewest, w.countExporters(func(e *jumpstarter.Exporter) bool {
				return len(e.Status.Devices) > 0
			}))
		}
	}
	return fewest
}

func (w *world) countExporters(counts func(*jumpstarter.Exporter) bool) (n int) {
	for e := range each[*jumpstarter.Exporter](w.management) {
		if counts(e) {
			n++
		}
	}
	return n
}

func (w *world) withReason(reason string) int {
	return w.countExporters(func(e *jumpstarter.Exporter) bool {
		return e.Annotations["gitops.jumpstarter.dev/reason"] == reason
	})
}

func TestARolloutKeepsTheMinimumFree(t *testing.T) {
	for name, change := range map[string]func(*commit){
		"an image":    func(c *commit) { c.image = "second" },
		"user data":   func(c *commit) { c.guest = "two" },
		"a driver":    func(c *commit) { c.driver = 1 },
		"powerOn":     func(c *commit) { c.powerOn = false },
		"all at once": func(c *commit) { c.image, c.guest, c.driver, c.atOnce = "second", "two", 1, 20 },
	} {
		t.Run(name, func(t *testing.T) {
			inCalm(t, func(*commit) {}, func(t *testing.T, w *world) {
				before := w.git
				for _, after := range []func(*commit){change, func(c *commit) { *c = before }} {
					after(&w.git)
					assert.Equal(t, 4, w.runFor(2*time.Minute))
					assert.Equal(t, 4, w.withReason("Idle"))
					for _, e := range w.Exporters {
						w.judgeIdle(get[*virtualMachine](w.target, e.Replica))
					}
				}
			})
		})
	}
}

func TestAPoolWithNoSpareMovesAFewAtATime(t *testing.T) {
	for atOnce, fewest := range map[int]int{0: 6, 1: 7, 5: 3} {
		inCalm(t, func(c *commit) { c.replicas, c.leastFree, c.atOnce = 8, 8, atOnce }, func(t *testing.T, w *world) {
			w.git.image = "second"
			assert.Equal(t, fewest, w.runFor(2*time.Minute))
			assert.Equal(t, 8, w.withReason("Idle"))
		})
	}
}

func TestARolloutStopsWhenItsFirstReplicasFail(t *testing.T) {
	for replicas, left := range map[int]int{20: 4, 4: 3} {
		inCalm(t, func(c *commit) { c.replicas = replicas }, func(t *testing.T, w *world) {
			w.git.guest = fake.NeverReady
			assert.Equal(t, left, w.runFor(5*time.Minute))
			assert.Equal(t, left, w.withReason("RolloutStopped"))
			assert.Contains(t, []int{1, 3}, w.withReason("BootTimedOut"))

			w.git.guest = "one"
			assert.Equal(t, left, w.runFor(time.Minute))
			assert.Equal(t, 4, w.withReason("Idle"))
		})
	}
}

func TestThePreviousImageIsKeptForAWhile(t *testing.T) {
	inCalm(t, func(c *commit) { c.keepPrevious = true }, func(t *testing.T, w *world) {
		images := func() (names []string) {
			for volume := range each[*cdiv1.DataVolume](w.target) {
				if http := volume.Spec.Source.HTTP; http != nil {
					names = append(names, path.Base(http.URL))
				}
			}
			return names
		}
		for _, step := range []struct{ image, kept string }{
			{"second", "first"}, {"first", "second"}, {"third", "first"},
		} {
			w.git.image = step.image
			w.runFor(time.Minute)
			assert.ElementsMatch(t, []string{step.image, step.kept}, images())
		}
		w.runFor(2*time.Minute + 10*time.Second)
		assert.Equal(t, []string{"third"}, images())
	})
}

func TestNoOtherReplicaFallsBackOnACanarysImage(t *testing.T) {
	inCalm(t, func(c *commit) { c.canary = "second" }, func(t *testing.T, w *world) {
		clonedFrom := func(replica string) string {
			return get[*cdiv1.DataVolume](w.target,
				get[*cdiv1.DataVolume](w.target, rootOf(replica)).Spec.Source.PVC.Name).Spec.Source.HTTP.URL
		}
		w.git.image, w.git.leastFree = "typo", 5
		w.runFor(time.Minute)
		assert.Equal(t, []string{"https://example.com/second", "https://example.com/first"},
			[]string{clonedFrom("pool-1"), clonedFrom("pool-4")})
	})
}

func TestAScheduleKeepsMoreFreeWhileItLasts(t *testing.T) {
	inCalm(t, func(c *commit) { c.leastFree, c.schedule = 0, true }, func(t *testing.T, w *world) {
		assert.Equal(t, 1, w.runFor(30*time.Second))
		w.runFor(15 * time.Second)
		assert.Zero(t, w.withReason("Idle"))
	})
}
