//go:build live

package live_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What the lab reads below UPSTREAM_SRC.
const (
	argoCDInstall   = "argocd/manifests/install.yaml"
	argoCDHelpers   = "argocd/hack"
	jumpstarterCRDs = "jumpstarter/controller/deploy/operator/config/crd/bases"
	kubeVirtSchemas = "kubevirt/pkg/virt-operator/resource/generate/components/validations_generated.go"
	kubeVirtStock   = "kubevirt/pkg/virt-operator/resource/generate/components/data/common-instancetypes"
	cdiCRDs         = "cdi/pkg/operator/resources/crds_generated.go"
	snapshotCRDs    = "cdi/tests/manifests/snapshot"
)

func program(name string) string { return filepath.Join(os.Getenv("UPSTREAM_BIN"), name) }

func source(path string) string { return filepath.Join(os.Getenv("UPSTREAM_SRC"), path) }

// parts are what a lab needs: tools on PATH, programs in UPSTREAM_BIN and sources in UPSTREAM_SRC.
type parts struct{ tools, programs, sources []string }

var (
	commonParts = parts{
		tools: []string{"adb", "git", "ip"},
		programs: []string{
			"argocd", "jumpstarter-controller", "jumpstarter-router", "jmp", "j", "python",
			"virt-api", "virt-controller", "cdi-apiserver", "cdi-controller",
		},
		sources: []string{argoCDInstall, argoCDHelpers, jumpstarterCRDs},
	}
	standInParts = parts{
		tools:   []string{"podman", "redis-server", "runc"},
		sources: []string{kubeVirtSchemas, kubeVirtStock, cdiCRDs, snapshotCRDs},
	}
	nodeParts = parts{
		tools: []string{"curl", "mmdebstrap", "setcap", "ssh", "unshare"},
		programs: []string{
			"virt-operator", "virt-handler", "virt-launcher", "virt-launcher-monitor", "virt-chroot", "virt-tail",
			"virt-exportproxy", "container-disk", "cdi-operator", "cdi-importer", "cdi-cloner", "cdi-uploadproxy",
			"cdi-uploadserver", "manifest-generator", "kube-router-netpol", "python-main", "pytest",
		},
		sources: []string{"kubevirt/manifests/generated", "kubevirt/cmd/virt-launcher", "cdi/cmd/cdi-cloner"},
	}
)

// requireParts lists all that is missing.
func requireParts(t *testing.T, own parts) {
	var missing []string
	if os.Geteuid() != 0 {
		missing = append(missing, "root, to make namespaces and run containers")
	}
	for _, tool := range slices.Concat(commonParts.tools, own.tools) {
		if _, err := exec.LookPath(tool); err != nil {
			missing = append(missing, tool+" on PATH")
		}
	}
	missing = slices.Concat(missing, missingFrom("UPSTREAM_BIN", slices.Concat(commonParts.programs, own.programs)),
		missingFrom("UPSTREAM_SRC", slices.Concat(commonParts.sources, own.sources)))
	if len(missing) > 0 {
		t.Fatalf("this lab needs (see docs/contributing/testing.md):\n%s", strings.Join(missing, "\n"))
	}
}

func missingFrom(variable string, names []string) (missing []string) {
	dir := os.Getenv(variable)
	if !filepath.IsAbs(dir) || strings.HasPrefix(dir, "/tmp/") || strings.HasPrefix(dir, "/run/") {
		return []string{
			variable + ": an absolute path outside /tmp and /run, to a folder with " + strings.Join(names, ", "),
		}
	}
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			missing = append(missing, name+" in "+variable+" ("+dir+")")
		}
	}
	return missing
}

// embedded returns the map of strings in a generated Go file, which is the only
// form that KubeVirt's and CDI's sources have their CRDs in.
func embedded(t *testing.T, path string) map[string]string {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	require.NoError(t, err)
	texts := map[string]string{}
	for node := range ast.Preorder(file) {
		if entry, ok := node.(*ast.KeyValueExpr); ok {
			texts[joinLiterals(t, entry.Key)] = joinLiterals(t, entry.Value)
		}
	}
	return texts
}

func joinLiterals(t *testing.T, expression ast.Expr) string {
	var joined strings.Builder
	for node := range ast.Preorder(expression) {
		if literal, ok := node.(*ast.BasicLit); ok {
			text, err := strconv.Unquote(literal.Value)
			require.NoError(t, err)
			joined.WriteString(text)
		}
	}
	return joined.String()
}
