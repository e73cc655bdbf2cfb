//go:build live

package live_test

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/test/cluster"
)

// commands returns the lines of a page's shell blocks.
func commands(page string) (lines []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		lines = append(lines, strings.Split(strings.TrimSpace(block[1]), "\n")...)
	}
	return lines
}

func (l *lab) page(name string) string { return folder{l.t, cluster.Root(l.t)}.read(name) }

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

func (p pool) typeIn(line string) string {
	p.t.Helper()
	output := p.git.run(line)
	p.t.Log("$ " + line + "\n" + output)
	return output
}

// walk installs jumpset, and takes a first lease, with the commands of docs/start.md.
func (l *lab) walk() {
	p := l.cloneFirstPool()
	here := strings.NewReplacer(docsImage, image,
		"jmp shell", "PATH="+program("")+":$PATH jmp shell --client-config ../"+clientFile("alice"))
	var last string
	for _, line := range commands(here.Replace(l.page("docs/start.md"))) {
		if last = p.typeIn(line); strings.Contains(line, "--argocd") {
			l.startSidecar()
		}
	}
	assert.Contains(l.t, last, "voltage", "the walk ends in a lease")
	p.remove()
}

// followREADME installs jumpset and a first pool with the README's commands, as they are.
func (l *lab) followREADME() {
	_, section, found := strings.Cut(l.page("README.md"), "## A first lease\n")
	require.True(l.t, found)
	section, _, _ = strings.Cut(section, "\n## ")
	p := l.cloneFirstPool()
	for _, line := range commands(section) {
		p.typeIn(strings.Replace(line, "jmp shell",
			"PATH="+program("")+":$PATH jmp shell --client-config ../"+clientFile("alice"), 1))
	}
}
