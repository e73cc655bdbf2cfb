//go:build live

package live_test

import (
	"fmt"
	"image/png"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

// This file is a lab's daily jobs: logging in, evidence, keeping a failed VM, and baking.

const keyed = "ssh: {user: tester, keyPerLease: true}"

func (s *session) saveKey(file string) {
	s.enter(`python -c 'from jumpstarter.utils.env import env
with env() as client: open("` + file + `", "w").write(client.ssh.identity)' && chmod 600 ` + file)
}

// assertOnlyItsKeyWorks logs in with an earlier lease's key, and then in the same way with its own.
func (s *session) assertOnlyItsKeyWorks(earlier string) {
	s.saveKey(earlier + ".next")
	logIn := func(key string) string {
		return s.enter(`python -c 'import os
from jumpstarter.utils.env import env
from jumpstarter_driver_network.adapters import TcpPortforwardAdapter as forward
with env() as client, forward(client=client.ssh.tcp) as address:
  os.system(f"{client.ssh.command} -F none -o BatchMode=yes -i ` + key + ` -p {address[1]} tester@127.0.0.1 uname")'`)
	}
	assert.Contains(s.t, logIn(earlier), "Permission denied")
	assert.Contains(s.t, logIn(earlier+".next"), "Linux")
}

func (l *lab) assertEvidenceIn(dir string) {
	assert.Contains(l.t, l.read(dir+"/boot.log"), "booted the first image")
	screen, err := png.DecodeConfig(strings.NewReader(l.read(dir + "/screen.png")))
	require.NoError(l.t, err)
	assert.Greater(l.t, screen.Width, 300)
}

func (s *session) assertEvidence() {
	port := 10000 + sessions.Add(1)
	s.enter("mkdir -p seen && j bootlog dump seen/boot.log && j screenshot dump seen/screen.png")
	s.assertEvidenceIn("seen")
	s.enter(fmt.Sprintf("j vnc forward-tcp %d >/dev/null 2>&1 & vnc=$!", port))
	s.awaitSuccess(fmt.Sprintf("timeout 10 bash -c 'head -c 3 </dev/tcp/127.0.0.1/%d' | grep RFB", port))
	s.enter("kill $vnc")
}

// aFailedJobKeepsItsVM runs examples/ci/lease.sh on a warm pool.
func aFailedJobKeepsItsVM(l *lab) {
	l.newGuestPool("job", append(containerDisk(diskImage), with(keyed, "powerOn: true")...)...)
	l.run("mkdir job")
	job := func(command string) (string, error) {
		return l.try(l.loggedIn("dave") + "cd job; rm -rf evidence; KEEP_AS=carol " +
			filepath.Join(cluster.Root(l.t), "examples/ci/lease.sh") + " pool=job j ssh -- '" + command + "'")
	}
	output, err := job("touch /root/passed")
	require.NoError(l.t, err, output)
	l.assertEvidenceIn("job/evidence")

	output, err = job("touch /root/failed; exit 3")
	require.EqualError(l.t, err, "exit status 3", output)
	l.assertEvidenceIn("job/evidence")
	words := strings.Fields(output)
	carol := l.shell("carol", "--lease="+words[len(words)-1])
	carol.keyed = true
	carol.assertDisk("first", "failed")
	carol.leave()
	l.jmp("carol", "delete leases", words[len(words)-1])
	l.awaitState("job-0", contract.StateAvailable)
}

func aGuestThatDoesNotBootShowsItsConsole(l *lab) {
	l.newPool("unready", slices.Concat([]string{httpSource, httpSource + diskSize}, containerDisk(diskImage),
		with("resources: {cpu: 1, memory: 256Mi}", "powerOn: true", "bootTimeout: 5s",
			"readinessProbe: {tcpSocket: {port: 9}}"))...)
	l.awaitSuccess("{ jumpset status unready --target-context target || true; } | grep 'its console ends: .*booted the first image'")
}

func anImageIsBakedOnce(l *lab) {
	const script = `cat /proc/sys/kernel/random/uuid >/etc/baked; cp /etc/machine-id /etc/builder-id`
	p := l.newGuestPool("baked", storageKey, storageKey+`      prepare: {cloudInit: "#!/bin/sh\n`+script+`"}`+"\n")
	var bakes, machines []string
	visit := func(client string) {
		s := l.shell(client, ofSet("baked"))
		s.enter("j power on")
		found := strings.Fields(s.ssh("cat /etc/baked /etc/builder-id /etc/machine-id"))
		require.Len(l.t, found, 3)
		assert.NotContains(l.t, append(machines, found[1]), found[2], "each clone is a new machine")
		bakes, machines = append(bakes, found[0]), append(machines, found[2])
		s.leave()
	}
	visit("alice")
	assert.Regexp(l.t, `baked-image-\w+ +baked +Succeeded +\d`, l.run("jumpset status baked --target-context target"))
	assert.NotContains(l.t, l.target.Run("get", "virtualmachineinstances,pvc"), "baked-bake-")

	p.merge(script, "echo no such package; exit 1")
	l.awaitSuccess("{ jumpset status baked --target-context target || true; } | grep 'cloud-init has failed.*no such package'")
	l.run("! jumpset status baked --target-context target")
	visit("bob")
	visit("carol")
	assert.Len(l.t, slices.Compact(bakes), 1)

	p.merge("echo no such package; exit 1", script)
	p.awaitHealthy()
}
