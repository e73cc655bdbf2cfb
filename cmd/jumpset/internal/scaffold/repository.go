package scaffold

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jumpset/jumpset/internal/safe"
)

// Repository is the Git work tree that holds a folder.
type Repository struct {
	// Root is empty if there is none.
	Root string
	// URL is that of its remote origin, less any credentials, if it has one.
	URL string
}

// RepositoryOf takes an absolute path, which need not exist.
func RepositoryOf(ctx context.Context, dir string) Repository {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
			continue
		}
		// With no origin, or no Git, there is no output.
		output, _ := exec.CommandContext(ctx, "git", "-C", dir, "config", "--local", "remote.origin.url").Output()
		return Repository{dir, forArgoCD(strings.TrimSpace(string(output)))}
	}
	return Repository{}
}

func forArgoCD(origin string) string {
	switch {
	case filepath.IsAbs(origin):
		return "file://" + origin
	case strings.HasPrefix(origin, "http"):
		return safe.Redact(origin)
	}
	// SSH needs its user.
	return origin
}

// PathOf returns where an absolute path is in the repository.
func (r Repository) PathOf(dir string) string {
	path, _ := filepath.Rel(r.Root, dir) // both are absolute
	return filepath.ToSlash(path)
}
