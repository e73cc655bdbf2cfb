// Package scaffold writes a first pool and the Argo CD objects that sync it, or
// only the latter for pools that exist.
package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/install"
)

// PoolDir is the folder that the Applications render. The Argo CD objects lie
// outside it, or they would be synced as a part of the pool.
const PoolDir = "pool"

// kubectl applies a folder in the order of its names. An ApplicationSet that comes
// before its project makes no Application for three minutes.
var files = []string{PoolDir + "/pool.yaml", "argocd/app-project.yaml", "argocd/applicationset.yaml"}

//go:embed templates
var sources embed.FS

// The delimiters leave {{ }} to the ApplicationSet.
var templates = template.Must(template.New("").Delims("[[", "]]").
	Funcs(template.FuncMap{"yaml": scalar}).ParseFS(sources, "templates/*/*.yaml"))

// scalar quotes a value where YAML would otherwise misread it.
func scalar(value string) (string, error) {
	if strings.ContainsAny(value, " \t\r\n") {
		// Marshal would fold it over several lines.
		return strconv.Quote(value), nil
	}
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

// Write creates the files in dir and returns their paths. It finishes what an
// interrupted run began. If all are there, or one has other content, it writes
// none, and the error is fs.ErrExist.
func Write(dir string, pool Pool) (paths []string, err error) {
	occupied := func(file string) error {
		return fmt.Errorf("%s: %w; nothing was written: choose another directory",
			filepath.Join(dir, file), fs.ErrExist)
	}
	texts, files := map[string][]byte{}, files
	if pool.Existing {
		files = files[1:]
	}
	for _, file := range files {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(file), pool); err != nil {
			return nil, err
		}
		name := filepath.Join(dir, file)
		if _, err := os.Lstat(name); err != nil {
			paths, texts[name] = append(paths, name), text.Bytes()
		} else if old, _ := os.ReadFile(name); !bytes.Equal(old, text.Bytes()) {
			return nil, occupied(file)
		}
	}
	if len(paths) == 0 {
		return nil, occupied(files[0])
	}
	for _, name := range paths {
		if err := install.File(name, texts[name], 0o644); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
