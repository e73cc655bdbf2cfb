//go:build live

package live_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jumpset/jumpset/internal/cluster"
)

// walk installs jumpset, and takes a first lease, with the commands of docs/start.md.
func (l *lab) walk() {
	page, err := os.ReadFile(filepath.Join(cluster.Root(l.t), "docs", "start.md"))
	require.NoError(l.t, err)
	l.run(`git init --quiet --bare --initial-branch=main origin.git; git clone --quiet "$PWD/origin.git" first
		git config --global user.name lab; git config --global user.email lab@example.com
		cp -R manifests first; echo manifests > first/.git/info/exclude`)
	p := pool{l, folder{l.t, filepath.Join(scratch, "first")}, "fedora"}
	here := strings.NewReplacer("registry.example.com/jumpset:v1.2.3", image,
		"jmp shell", "PATH="+program("")+":$PATH jmp shell --client-config ../"+clientFile("alice"))
	var last string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		for line := range strings.Lines(here.Replace(block[1])) {
			last = p.git.run(line)
			l.t.Log("$ " + line + last)
			if strings.Contains(line, "--argocd") {
				l.startSidecar()
			}
		}
	}
	assert.Contains(l.t, last, "voltage", "the walk ends in a lease")
	p.remove()
}
