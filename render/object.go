package render

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Ref identifies a Kubernetes object.
type Ref = finding.Ref

// Cluster is a side of the output.
type Cluster string

// The clusters. All is only for Options, and Both only for an Object.
const (
	All        Cluster = "all"
	Management Cluster = "management"
	Target     Cluster = "target"
	Both       Cluster = "both"
)

// ParseCluster reads a value for Options.Cluster.
func ParseCluster(text string) (Cluster, error) {
	if cluster := Cluster(text); cluster == All || cluster == Management || cluster == Target {
		return cluster, nil
	}
	return "", fmt.Errorf("%s is not a cluster; %s",
		tree.Quote(text), tree.Suggest(text, []string{"all", "management", "target"}))
}

// Object is one object of the output.
type Object struct {
	Ref
	Cluster Cluster
	// JSON is the object, compact and with sorted keys.
	JSON []byte
	// Source is the input that passed through, or nil if a pool made the object.
	Source *Document
}

// YAML is the object as one document.
func (o Object) YAML() []byte { return canonical.YAML(o.JSON) }

// Node is the object as a new kyaml node.
func (o Object) Node() *yaml.RNode { return yaml.MustParse(string(o.YAML())) }

// On reports whether the object is in the output for a cluster.
func (o Object) On(cluster Cluster) bool {
	return cluster == All || o.Cluster == Both || o.Cluster == cluster
}

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9._-]`)

// maxFileName leaves room for a hash and an extension on any file system.
const maxFileName = 200

// Paths are the object's own files in a tree of output, one for each cluster
// that it is on: <cluster>/<namespace>/<kind>_<name>.yaml.
func (o Object) Paths() []string {
	kind, name := strings.ToLower(o.Kind), o.Name
	if group := o.Group(); o.Source != nil && group != "" {
		kind += "." + group
	}
	if name == "" {
		name = contract.Hash(o.JSON)
	}
	file := kind + "_" + name
	if safe := unsafeInFileName.ReplaceAllString(file, "-"); safe != file || len(file) > maxFileName {
		file = safe[:min(len(safe), maxFileName)] + "_" + contract.Hash([]byte(file))
	}
	var paths []string
	for _, cluster := range []Cluster{Management, Target} {
		if o.On(cluster) {
			paths = append(paths, path.Join(string(cluster), o.Namespace, file+".yaml"))
		}
	}
	return paths
}
