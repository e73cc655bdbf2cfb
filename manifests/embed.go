// Package manifests has no API. Importing it gives the program the files that
// `jumpset connect` applies, which Go can embed only from this folder.
package manifests

import (
	"embed"

	"github.com/jumpset/jumpset/internal/shipped"
)

//go:embed argocd/sidecar.yaml policy/policy.yaml target/*.yaml watcher/rbac.yaml
var files embed.FS

func init() { shipped.Files = files }
