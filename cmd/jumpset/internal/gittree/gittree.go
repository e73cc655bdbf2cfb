// Package gittree lays out the files of a Git revision in a directory, without
// touching the repository's work tree or index.
package gittree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Copy is a revision of a repository, laid out in a directory.
type Copy struct {
	// Root is the top of the copy, and WorkTree that of the repository itself.
	Root, WorkTree string
	// Path is where the path that was asked for is in the copy.
	Path string
}

// Export writes below dir the whole repository that path is in, as of revision,
// since a kustomization may reach anywhere in it. path need exist in neither.
func Export(ctx context.Context, revision, path, dir string) (Copy, error) {
	existing, rest, err := splitExisting(path)
	if err != nil {
		return Copy{}, err
	}
	git := func(where string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", where}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(dir, "index"), "GIT_LFS_SKIP_SMUDGE=1")
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
		}
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	places, err := git(existing, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Copy{}, err
	}
	top, prefix, _ := strings.Cut(places, "\n")
	tree, err := git(top, "rev-parse", "--verify", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return Copy{}, fmt.Errorf("the repository has no revision %q; in a shallow clone, fetch it first (%w)",
			revision, err)
	}
	// git archive would be shorter, but leaves out files marked export-ignore.
	if _, err := git(top, "read-tree", "--no-sparse-checkout", tree); err != nil {
		return Copy{}, err
	}
	root := filepath.Join(dir, "tree")
	_, err = git(top, "checkout-index", "--all", "--prefix="+root+"/")
	return Copy{root, top, filepath.Join(root, prefix, rest)}, err
}

// splitExisting splits a path after the last directory that exists.
func splitExisting(path string) (dir, rest string, err error) {
	if dir, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	for {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir, rest, nil
		}
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
	}
}
