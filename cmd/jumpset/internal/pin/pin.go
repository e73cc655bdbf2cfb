// Package pin writes into sets and classes what their moving sources are today: a tag's digest,
// and a URL's revision. It changes no other byte of a file.
package pin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/install"
	"github.com/jumpset/jumpset/internal/safe"
)

// SourceError says that a file or a source is at fault, and that nothing was written.
type SourceError struct{ error }

// Update pins the sources in some files and folders. It tells progress of each, and changes of each that has moved.
func Update(ctx context.Context, paths []string, progress, changes io.Writer) error {
	files, err := read(paths)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return SourceError{errors.New("no ExporterSet or VirtualTargetClass there has a source to pin; give the folder that has them")}
	}
	var failed error
	asker := asker{known: map[string]answer{}}
	for _, f := range files {
		for _, s := range f.sources {
			fmt.Fprintln(progress, safe.Printable(f.position(s)+": asking for "+s.location()))
			pinned, err := asker.ask(ctx, s)
			switch {
			case errors.As(err, new(skipped)):
				fmt.Fprintln(progress, safe.Printable(fmt.Sprintf("%s: left as it is: %v", f.position(s), err)))
			case err != nil:
				failed = errors.Join(failed, errors.New(safe.Printable(fmt.Sprintf("%s: %v", f.position(s), err))))
			case pinned != s.pin():
				failed = errors.Join(failed, f.set(s, pinned))
			}
		}
	}
	if failed != nil {
		return SourceError{errors.Join(failed,
			errors.New("no file was changed; correct those sources, or log in to their registries as for docker pull"))}
	}
	for _, f := range files {
		if err := f.write(changes); err != nil {
			return err
		}
	}
	return nil
}

// read returns the files that have sources, each once.
func read(paths []string) (files []*file, err error) {
	for _, root := range paths {
		// A link that is given is followed, and so is one to a file.
		resolved, err := filepath.EvalSymlinks(root)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error {
			isInput := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != resolved && strings.HasPrefix(entry.Name(), "."):
				return filepath.SkipDir
			case entry.IsDir(), path != resolved && !isInput:
				return nil
			}
			f, err := open(path)
			if err == nil && len(f.sources) > 0 && !slices.ContainsFunc(files, f.isSame) {
				files = append(files, f)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (f *file) write(changes io.Writer) error {
	if len(f.edits) == 0 {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return err
	}
	if err := install.File(resolved, []byte(f.edited()), f.info.Mode().Perm()); err != nil {
		return err
	}
	for _, e := range f.edits {
		fmt.Fprintln(changes, safe.Printable(e.summary))
	}
	return nil
}

func (f *file) isSame(other *file) bool { return os.SameFile(f.info, other.info) }
