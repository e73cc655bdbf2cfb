//go:build live

package live_test

import (
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/manual"
)

// This file follows docs/start.md.

func (l *lab) gettingStarted(section string) []manual.Step {
	steps := manual.Read(l.t, "docs/start.md").Section(l.t, section).Steps()
	require.NotEmpty(l.t, steps)
	return steps
}

// firstPool is the one that the docs have a user write.
func (l *lab) firstPool() pool {
	return pool{l, folder{l.t, filepath.Join(scratch, "first")}, "fedora"}
}

// cloneFirstPool gives the user an empty repository, and jumpset's manifests beside it.
func (l *lab) cloneFirstPool() pool {
	l.run(`git init --quiet --bare --initial-branch=main origin.git
		git clone --quiet ` + l.gitServer + scratch + `/origin.git first
		git -C first symbolic-ref HEAD refs/heads/main
		cp -R manifests first; echo manifests > first/.git/info/exclude`)
	return l.firstPool()
}

// loggedIn is what a command needs before it to find `jmp`, logged in as a client.
func (l *lab) loggedIn(client string) string {
	home := filepath.Join(scratch, "logins", client)
	login := "export PATH=" + program("") + ":$PATH JMP_CLIENT_CONFIG_HOME=" + home + "; "
	l.run("mkdir -p " + home + "/clients; cp " + clientFile(client) + " " + home + "/clients/" + client + ".yaml; " +
		login + "jmp config client use " + client)
	return login
}

// typeIn runs a page's command after a prelude, and compares the output with the page's.
func (f folder) typeIn(prelude string, step manual.Step) {
	f.t.Helper()
	printed := f.run("exec 2>&1; " + prelude + step.Command)
	f.t.Log("$ " + step.Command + "\n" + printed)
	step.AssertPrinted(f.t, printed)
}

func (p pool) followSteps(steps []manual.Step) {
	login := p.loggedIn("alice")
	for _, step := range steps {
		p.git.typeIn(login, step)
	}
}

func (l *lab) startOnTwoClusters() {
	l.cloneFirstPool().followSteps(l.gettingStarted("On two clusters"))
}

// startOnOneCluster takes the first pool's connection away, so it comes last.
func startOnOneCluster(l *lab) {
	p := l.firstPool()
	p.remove()
	l.awaitSuccess(`test -z "$(kubectl get exporters -o name)"`)
	l.run("jumpset disconnect --target-context target --target-namespace " + l.target.Namespace)
	p.followSteps(l.gettingStarted("On one cluster"))
}

// walk takes all steps but the last on two real clusters. Their stand-in guests have no SSH server.
func (l *lab) walk() {
	p, steps := l.cloneFirstPool(), l.gettingStarted("On two clusters")
	for _, step := range steps[:len(steps)-1] {
		step.Command = strings.ReplaceAll(step.Command, docsImage, image)
		if p.git.typeIn("", step); strings.Contains(step.Command, "--argocd") {
			l.startSidecar()
		}
	}
	l.run("jumpset check --target-context target")
	assert.Contains(l.t,
		l.run(l.loggedIn("alice")+"jmp shell --selector pool=fedora -- sh -c 'j power on && j power read'"), "voltage=5")
	p.remove()
}
