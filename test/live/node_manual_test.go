//go:build live

package live_test

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/manual"
)

// usingALease follows docs/leases.md, in a pool that has all that the page speaks of.
func usingALease(l *lab) {
	l.newGuestPool("manual", slices.Concat(l.flashable(), with(keyed, "forwardPorts: {web: 8080, adb: 6520}"))...)
	here := strings.NewReplacer("pool=fedora", "pool=manual", "nightly.qcow2", "second.qcow2")
	page := manual.Page(here.Replace(string(manual.Read(l.t, "docs/leases.md"))))
	l.run("mkdir manual; cd manual; cp " + disks + "/third.qcow2 new-image.qcow2; " +
		"cp " + cluster.Root(l.t) + "/examples/ci/lease.sh .; echo fixtures >fixtures.img; truncate -s 1M fixtures.img")
	home := folder{l.t, scratch + "/manual"}
	home.write("test_vm.py", []byte(page.Blocks("python")[0]))

	s := l.shell("alice", "--selector", "pool=manual")
	s.keyed = true
	s.enter("cd manual")
	steps := page.Steps()
	inCI := page.Section(l.t, "CI").Steps()
	for _, step := range steps[:len(steps)-len(inCI)] {
		if command, stays := strings.CutSuffix(step.Command, " &"); stays {
			s.enter(command + ` >/dev/null 2>&1 & running="$running $!"`)
			continue
		}
		printed := s.enter(step.Command)
		l.t.Log("$ " + step.Command + "\n" + printed)
		step.AssertPrinted(l.t, printed)
	}
	s.assertDisk("second")
	assert.Equal(l.t, "fixtures", s.ssh(readData))
	assert.Equal(l.t, "second\n", l.run("curl --silent localhost:8000/image"))
	l.run("timeout 30 head -c 3 </dev/tcp/127.0.0.1/5900 | grep RFB")
	s.enter("kill $running")
	s.leave()
	assert.Contains(l.t, home.read("console.log"), "booted the first image")
	l.assertEvidenceIn("manual")

	for _, step := range inCI {
		home.typeIn(l.loggedIn("bob"), step)
	}
	l.assertEvidenceIn("manual/evidence")
}
