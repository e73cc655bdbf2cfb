//go:build live

package live_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// This file measures the figures of docs/reference/performance.md. It logs times, and asserts none.

const (
	rounds = 5
	// turns are the rounds of what has a clone and a boot in it, which differ by seconds.
	turns = 7
	// settling lets the last measurement's pods and clients go. The bare script gets that from its own stop.
	settling = 5 * time.Second
)

var (
	// asInit adds what `jumpset init` writes.
	asInit = append(with("ssh: {user: root, keyPerLease: true}"),
		"  provisioner:", "  scheduling: {resources: {requests: {cpu: 100m, memory: 128Mi}}}\n  provisioner:")
	warm = with("powerOn: true", "readinessProbe: {tcpSocket: {port: 22}, periodSeconds: 1}")
)

// pauseArgoCD is for the rest of a scenario. Argo CD takes no part in a lease, but it would
// compare its Applications after each write, on the guests' own cores.
func (l *lab) pauseArgoCD() {
	const scale = "kubectl -n argocd scale statefulset argocd-application-controller --replicas="
	l.run(scale + "0")
	l.t.Cleanup(func() { l.run(scale + "1") })
}

// tester is Jumpstarter's Python client, which has started and waits to be told of its lease.
type tester struct {
	*lab
	input io.Writer
	// done has the time at which its first SSH command has returned.
	done chan time.Time
}

func (l *lab) startTester(args ...string) tester {
	script := filepath.Join(cluster.Root(l.t), "test", "live", "testdata", "first_command.py")
	cmd := exec.CommandContext(l.t.Context(), program("python"),
		append([]string{script, clientFile("alice")}, args...)...)
	log := logFile(l.t, "first-command")
	defer log.Close()
	cmd.Dir, cmd.Stderr = scratch, log
	input, err := cmd.StdinPipe()
	require.NoError(l.t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(l.t, err)
	require.NoError(l.t, cmd.Start())
	lines, t := bufio.NewScanner(output), tester{l, input, make(chan time.Time, 1)}
	require.True(l.t, lines.Scan(), "see %s", log.Name())
	go func() {
		defer close(t.done)
		// Its progress is on the same output.
		for lines.Scan() {
			if lines.Text() == "done" {
				t.done <- time.Now()
			}
		}
		_ = cmd.Wait()
	}()
	return t
}

func (t tester) tell(lease client.Object) {
	_, err := fmt.Fprintln(t.input, lease.GetName())
	require.NoError(t.t, err)
}

func (t tester) await() time.Time {
	at, ok := <-t.done
	require.True(t.t, ok, "the first command has failed; see first-command.log")
	return at
}

// logIn tells a tester of a lease the moment that it is assigned. Left to itself, it would look every five seconds.
func (s stopwatch) logIn(t tester, lease client.Object, lap func(string)) {
	s.when("the lease", func() bool { return s.isAssigned(lease) })
	lap("until the lease is assigned")
	t.tell(lease)
	t.await()
	lap("until the command has run")
}

// steadyClones has the kubelet probe CDI's upload pods as soon as it may. Otherwise a clone takes
// five seconds more or not, by the fraction of a second at which it begins.
func (s stopwatch) steadyClones() {
	s.remote.play(func() {
		pods := &corev1.PodList{}
		_ = s.remote.List(s.remote.ctx, pods, client.MatchingLabels{"cdi.kubevirt.io": "cdi-upload-server"})
		for _, pod := range pods.Items {
			for _, container := range pod.Status.ContainerStatuses {
				running := container.State.Running
				if running != nil && !container.Ready && time.Since(running.StartedAt.Time) > 2*time.Second {
					// Any change to a pod that is not ready makes the kubelet probe it.
					_ = s.remote.Patch(s.remote.ctx, &pod, client.RawPatch(types.MergePatchType,
						fmt.Appendf(nil, `{"metadata": {"annotations": {"probe": "%d"}}}`, time.Now().Unix())))
				}
			}
		}
	})
}

// turnarounds takes turns between a bare script and four pools of one.
func turnarounds(l *lab) {
	standby := []string{"minReplicas: 1", "scaleDownCooldown: 0s"}
	l.newGuestPool("probed", slices.Concat(asInit, warm)...)
	l.newGuestPool("unprobed", slices.Concat(asInit, with("powerOn: true"))...)
	for set, pairs := range map[string][]string{"warm-standby": warm, "cold-standby": nil} {
		l.newPool(set, slices.Concat(guestSized, asInit, standby, pairs)...).awaitHealthy()
	}
	l.pauseArgoCD()
	s, f := l.newStopwatch(), &figures{}
	s.steadyClones()
	bare, probed, unprobed := s.copyVM("probed-0"), s.request("probed"), s.request("unprobed")
	bare.bringUp(func(string) {})
	for round := range turns {
		// The kubelet and Jumpstarter act each second, and the stock client each five. The rounds spread over both.
		spread := time.Duration(round) * time.Second / turns
		time.Sleep(spread)
		began := time.Now()
		lap := f.laps("bare", began)
		bare.wipe(lap)
		wiped := time.Now()
		bare.bringUp(lap)
		f.since("BARE", began)
		f.since("BARE, from its clone on", wiped)

		s.wake(f, "cold-standby", spread, "on")
		s.wake(f, "warm-standby", spread)
		probed = s.turnAround(f, "probed", probed, 6*spread)
		unprobed = s.turnAround(f, "unprobed", unprobed, 6*spread)
	}
	f.compare("BARE, from its clone on", "COLD-STANDBY", "WARM-STANDBY")
	f.compare("BARE", "PROBED", "UNPROBED")
	s.release(probed)
	s.release(unprobed)
	f.log(l.t)
}

// turnAround hands a pool of one to the next lease, which it returns.
func (s stopwatch) turnAround(f *figures, set string, lease client.Object, pause time.Duration) client.Object {
	replica, disk := set+"-0", set+"-0-root"
	prompt, stock := s.startTester(), s.startTester()
	next, used := s.request(set), s.volume(disk).UID
	stock.tell(next)
	time.Sleep(settling + pause)
	began := time.Now()
	lap := f.laps(set, began)
	until := func(part string, seen func() bool) { s.when(part, seen); lap(part) }
	s.release(lease)
	until("until the power is cut", func() bool { return s.isStopping(replica) })
	until("the stop", func() bool { return s.instance(replica).UID == "" })
	until("the disk's deletion", func() bool { return !slices.Contains([]types.UID{used, ""}, s.volume(disk).UID) })
	until("the clone", func() bool { return s.volume(disk).Status.Phase == cdiv1.Succeeded })
	until("until KubeVirt calls it ready", func() bool { return s.guestIsReady(replica) })
	s.logIn(prompt, next, lap)
	f.since(strings.ToUpper(set), began)
	f.add(strings.ToUpper(set)+", with the stock client's polling", stock.await().Sub(began).Seconds())
	return next
}

// wake leases a replica that has no disk, and leaves it so.
func (s stopwatch) wake(f *figures, set string, pause time.Duration, args ...string) {
	t, replica := s.startTester(args...), set+"-0"
	time.Sleep(settling + pause)
	began, lease := time.Now(), s.request(set)
	lap := f.laps(set, began)
	s.when("the clone", func() bool { return s.volume(replica+"-root").Status.Phase == cdiv1.Succeeded })
	lap("the clone")
	s.logIn(t, lease, lap)
	f.since(strings.ToUpper(set), began)
	s.release(lease)
	s.awaitState(replica, contract.StateStandby)
	require.Empty(s.t, s.volume(replica+"-root").UID)
}

func freeReplicas(l *lab) {
	l.newGuestPool("free", slices.Concat(containerDisk(diskImage), asInit, warm,
		// Each probe costs an emulated guest a tenth of a second.
		[]string{"Replicas: 1", fmt.Sprint("Replicas: ", rounds), "periodSeconds: 1", "periodSeconds: 10"})...)
	l.pauseArgoCD()
	s, f := l.newStopwatch(), &figures{}
	l.startStaticExporter("static", s.copyVM("free-0").bringUp(func(string) {}))
	for index := range rounds {
		l.awaitState(contract.ReplicaName("free", index), contract.StateAvailable)
	}
	for range rounds {
		for _, set := range []string{"static", "free"} {
			t := l.startTester()
			s.when("the static exporter", func() bool {
				return s.exporter("static").Status.ExporterStatus == "Available"
			})
			time.Sleep(2 * time.Second)
			began, lease := time.Now(), s.request(set)
			s.logIn(t, lease, f.laps(set, began))
			f.since(strings.ToUpper(set), began)
			if set == "static" {
				s.release(lease)
			} else {
				// A reset would load the machine during the next rounds.
				defer s.release(lease)
			}
		}
	}
	f.compare("STATIC", "FREE")
	f.log(l.t)
}

// tunnels downloads from a guest through a lease, as its holder would.
func tunnels(l *lab) {
	const megabytes = 32
	ways, ports := []string{"Tunnel", "NodePort"}, map[string]int32{}
	for _, way := range ways {
		set := strings.ToLower(way)
		l.newGuestPool(set, slices.Concat(containerDisk(diskImage), warm, with("forwardPorts: {web: 8080}"),
			[]string{"Tunnel", way})...)
		s := l.shell("alice", ofSet(set))
		s.ssh(fmt.Sprintf("head -c %d000000 /dev/zero >/tmp/large && ln -s /tmp/large /etc", megabytes))
		ports[way] = 10000 + sessions.Add(1)
		s.enter(fmt.Sprintf("j web forward-tcp %d >/dev/null 2>&1 & web=$!", ports[way]))
		l.awaitSuccess(fmt.Sprintf("curl --fail 127.0.0.1:%d/image", ports[way]))
		defer s.leave()
		defer s.enter("kill $web")
	}
	l.pauseArgoCD()
	download := func(way, file string) (size int64, took time.Duration) {
		began := time.Now()
		answer, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/%s", ports[way], file))
		require.NoError(l.t, err)
		defer answer.Body.Close()
		size, err = io.Copy(io.Discard, answer.Body)
		require.NoError(l.t, err)
		return size, time.Since(began)
	}
	f := &figures{}
	for range rounds {
		for _, way := range ways {
			time.Sleep(2 * time.Second)
			_, took := download(way, "image")
			f.add(way+": milliseconds to connect and get a first answer", took.Seconds()*1000)
			size, took := download(way, "large")
			assert.EqualValues(l.t, megabytes*1e6, size)
			f.add(way+": MB in a second", megabytes/took.Seconds())
		}
	}
	f.log(l.t)
}
