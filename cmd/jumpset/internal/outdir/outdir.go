// Package outdir keeps a directory in step with rendered objects. It tells its
// own files by their first line, and never changes or removes any other.
package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/jumpset/jumpset/render"
)

// ErrOccupied is returned when somebody else's file has a name that is needed.
var ErrOccupied = errors.New("was not written by jumpset; move it away, or choose another directory")

// header names the file, so that a copy which a user keeps is theirs.
func header(name string) string {
	return "# Written by jumpset render as " + name + ". Edits will be lost."
}

// Sides are the subdirectories that Write uses for a cluster.
func Sides(cluster render.Cluster) []string {
	if cluster == render.All {
		return []string{string(render.Management), string(render.Target)}
	}
	return []string{string(cluster)}
}

// Write puts each object in its own file below dir, and removes the files of an
// earlier run that are no longer wanted. It leaves the other cluster's alone.
func Write(dir string, cluster render.Cluster, objects []render.Object) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	files := map[string]render.Object{}
	for _, object := range objects {
		for _, name := range object.Paths() {
			if cluster != render.All && !strings.HasPrefix(name, string(cluster)+"/") {
				continue
			}
			if _, err := root.Lstat(name); err == nil && !isOwn(root, name) {
				return fmt.Errorf("%s %w", path.Join(dir, name), ErrOccupied)
			}
			files[name] = object
		}
	}
	// New files come first, so that an interrupted run has lost no object.
	if err := replace(root, files); err != nil {
		return err
	}
	for _, side := range Sides(cluster) {
		if err := removeStale(root, side, files); err != nil {
			return err
		}
	}
	return nil
}

func isOwn(root *os.Root, name string) bool {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := root.ReadFile(name)
	return err == nil && bytes.HasPrefix(data, []byte(header(name)))
}

// draftSuffix is on a file that is still being written. No tool takes it for a manifest.
const draftSuffix = ".jumpset-draft"

// replace changes no file until all have been written, and then each in one step.
func replace(root *os.Root, files map[string]render.Object) error {
	defer func() {
		for name := range files {
			_ = root.Remove(name + draftSuffix) // there is none unless something failed
		}
	}()
	for name, object := range files {
		if err := writeDraft(root, name, object); err != nil {
			return err
		}
	}
	for name := range files {
		if err := root.Rename(name+draftSuffix, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// writeDraft leaves none for a file that is right as it is.
func writeDraft(root *os.Root, name string, object render.Object) error {
	_ = root.Remove(name + draftSuffix) // an interrupted run's
	data := append([]byte(header(name)+"\n"), object.YAML()...)
	if old, err := root.ReadFile(name); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if object.Kind == "Secret" {
		mode = 0o600
	}
	return root.WriteFile(name+draftSuffix, data, mode)
}

func removeStale(root *os.Root, side string, wanted map[string]render.Object) error {
	if err := root.MkdirAll(side, 0o755); err != nil {
		return err
	}
	return fs.WalkDir(root.FS(), side, func(name string, _ fs.DirEntry, err error) error {
		_, keep := wanted[name]
		stale := !keep && path.Ext(name) == ".yaml" && isOwn(root, name)
		if err != nil || (!stale && path.Ext(name) != draftSuffix) {
			return err
		}
		if err := root.Remove(name); err != nil {
			return err
		}
		if dir := path.Dir(name); dir != side {
			_ = root.Remove(dir) // it fails, as it should, while anything is left in it
		}
		return nil
	})
}
