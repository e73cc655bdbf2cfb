package scaffold

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Pool is what differs from one scaffold to the next.
type Pool struct {
	Name string
	// Namespace is on the management cluster, TargetNamespace on TargetCluster.
	Namespace       string
	TargetNamespace string
	TargetCluster   string
	ArgoNamespace   string
	// Repo and Path say where Argo CD finds the pool.
	Repo string
	Path string

	// Existing says that the path has its pools already. The rest follows from those.
	Existing bool
	// Unplaced says that they name no namespace.
	Unplaced bool
	// MoreManagement and MoreTarget are further namespaces that they render into.
	MoreManagement, MoreTarget []string
	// ClusterKinds are the kinds among them that have no namespace.
	ClusterKinds []metav1.GroupKind
}

// maxName leaves room in an Application's name, which Argo CD may use as a label value.
const maxName = validation.LabelValueMaxLength - len("-management")

// Check returns an error, naming the flag, for each name that is not valid.
func (p Pool) Check() error {
	check := func(flag, value string, limit int) error {
		if len(value) > limit || len(validation.IsDNS1123Label(value)) > 0 {
			return fmt.Errorf("--%s %q: use at most %d lower-case letters, digits and inner hyphens",
				flag, value, limit)
		}
		return nil
	}
	return errors.Join(
		check("name", p.Name, maxName),
		check("namespace", p.Namespace, validation.DNS1123LabelMaxLength),
		check("target-namespace", p.TargetNamespace, validation.DNS1123LabelMaxLength),
		check("argocd-namespace", p.ArgoNamespace, validation.DNS1123LabelMaxLength),
	)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NameFor returns a pool name that is close to that of dir, an absolute path.
func NameFor(dir string) string {
	name := notInName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
	if name = strings.Trim(name[:min(len(name), maxName)], "-"); name == "" {
		return "pool"
	}
	return name
}
