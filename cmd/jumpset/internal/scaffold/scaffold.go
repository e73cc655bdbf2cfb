// Package scaffold writes a first pool and the Argo CD objects that sync it. It
// knows nothing of rendering.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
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

// Write creates the files in dir and returns their paths. If one of them exists
// it writes none, and the error is fs.ErrExist.
func Write(dir string, pool Pool) ([]string, error) {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = filepath.Join(dir, file)
		if _, err := os.Lstat(paths[i]); err == nil {
			return nil, fmt.Errorf("%s: %w; nothing was written: choose another directory", paths[i], fs.ErrExist)
		}
	}
	for i, file := range files {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, path.Base(file), pool); err != nil {
			return nil, err
		}
		if err := create(paths[i], text.Bytes()); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
