// Package install puts files in place, each in one step: the running program,
// where a host looks for it, and others.
package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Self copies the running program to path.
func Self(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return File(path, program, 0o755)
}

// File replaces path in one step, so that a build which is running the old
// program neither fails nor starts half of the new one.
func File(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".jumpset-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Chmod(mode), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
