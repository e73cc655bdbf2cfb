// Package argocd runs the renderer as an Argo CD config management plugin. It
// knows Argo CD's environment, and nothing of what a pool is.
package argocd

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/plugin/source"
	"github.com/jumpset/jumpset/render"
)

// Generate renders the application in the working directory, with the
// environment that Argo CD gave the plugin. What is in the repository can make
// it neither run a program nor read anything outside.
func Generate(environ []string) (render.Result, error) {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	options, findings := readOptions(env)
	if findings.HasErrors() {
		return render.Result{Findings: findings}, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return render.Result{}, err
	}
	docs, findings, err := source.Load([]string{"."},
		source.Options{Root: repositoryRoot(dir, env["ARGOCD_APP_SOURCE_PATH"])})
	if err != nil {
		return render.Result{}, err
	}
	options.Earlier = findings
	return checkSize(render.Render(docs, options)), nil
}

// checkSize raises the renderer's note once this Application is too large to sync.
// Elsewhere the objects may be meant for no Application at all.
func checkSize(result render.Result) render.Result {
	size := 0
	for _, o := range result.Objects {
		size += render.ApplicationSize(o.APIVersion, o.Kind, o.Namespace, o.Name, o.JSON)
	}
	for i := range result.Findings {
		if found := &result.Findings[i]; found.Code == finding.ApplicationSize.Name && size >= render.ApplicationLimit {
			found.Severity, result.Objects, result.Pools = finding.Error, nil, nil
		}
	}
	return result
}

// repositoryRoot climbs from the application's directory for as long as its
// source path agrees. Argo CD may have copied only a part of the repository.
func repositoryRoot(dir, sourcePath string) string {
	rest := path.Clean("/" + sourcePath)
	for ; rest != "/" && path.Base(rest) == filepath.Base(dir); rest = path.Dir(rest) {
		dir = filepath.Dir(dir)
	}
	return dir
}
