//go:build e2e

package watcher_test

import (
	"bytes"
	"context"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

//go:embed testdata/pool.yaml
var poolYAML string

// argoCD is whom the admission policies take a sync to be from.
const argoCD = "system:serviceaccount:argocd:argocd-application-controller"

// git is what has been merged, and what Argo CD has applied of it.
type git struct {
	source string
	// renderer is another build of jumpset, if set.
	renderer string
	// ignoresPower is the rule for runStrategy that the Applications of earlier releases had.
	ignoresPower bool
	applied      map[render.Ref]render.Object
	// extraneous have left Git and are not yet pruned.
	extraneous map[render.Ref]render.Object
}

// commit replaces pieces of the pool's source, given as pairs of old and new.
func (l *lab) commit(pairs ...string) {
	l.t.Helper()
	if l.git.applied == nil {
		l.git = git{
			source:  strings.NewReplacer("LAB", l.management.Namespace, "VMS", l.target.Namespace).Replace(poolYAML),
			applied: map[render.Ref]render.Object{}, extraneous: map[render.Ref]render.Object{},
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		require.Contains(l.t, l.git.source, pair[0])
		l.git.source = strings.ReplaceAll(l.git.source, pair[0], pair[1])
	}
}

// addPool adds a copy of the first pool under another name, with pieces replaced.
func (l *lab) addPool(name string, pairs ...string) {
	first := strings.SplitAfter(l.git.source, "virtualTargetClassName: ubuntu\n")[0]
	renames := []string{"name: pool", "name: " + name, "ubuntu\n", name + "\n", "app: pool", "app: " + name}
	l.git.source += "---\n" + strings.NewReplacer(append(renames, pairs...)...).Replace(first)
}

// merge commits, and syncs both clusters.
func (l *lab) merge(pairs ...string) {
	l.t.Helper()
	l.commit(pairs...)
	l.sync(render.Target)
	l.sync(render.Management)
}

func (l *lab) render(where render.Cluster) []render.Object {
	if l.git.renderer != "" {
		return l.renderWith(l.git.renderer, where)
	}
	documents, findings := render.Parse("pool.yaml", []byte(l.git.source))
	result := render.Render(documents, render.Options{Cluster: where, AllowEmpty: true, Earlier: findings})
	require.False(l.t, result.Findings.HasErrors(), "%v", result.Findings)
	return result.Objects
}

func (l *lab) side(where render.Cluster) cluster.Side {
	if where == render.Target {
		return l.target
	}
	return l.management
}

// sync does as the shipped Applications do: it applies what differs, and
// leaves what has left Git to prune.
func (l *lab) sync(where render.Cluster) {
	l.standIns.Lock()
	defer l.standIns.Unlock()
	objects := l.render(where)
	for ref, old := range l.git.applied {
		if old.Cluster == where && !slices.ContainsFunc(objects, func(o render.Object) bool { return o.Ref == ref }) {
			l.git.extraneous[ref] = old
			delete(l.git.applied, ref)
		}
	}
	l.prune()

	var changed []render.Object
	for _, object := range objects {
		if bytes.Equal(l.git.applied[object.Ref].JSON, object.JSON) {
			continue
		}
		l.git.applied[object.Ref] = object
		delete(l.git.extraneous, object.Ref)
		if object.Kind == "VirtualMachine" && l.git.ignoresPower {
			if vm := cluster.Get[kubevirtv1.VirtualMachine](l.target, object.Name); vm != nil {
				object.JSON = runStrategy.ReplaceAll(object.JSON, []byte("${1}"+*vm.Spec.RunStrategy))
			}
		}
		changed = append(changed, object)
	}
	if len(changed) > 0 {
		l.side(where).Kubectl(l.t, l.manifests(changed), "--as", argoCD,
			"--as-group=system:masters", "apply", "-f", "-")
	}
}

var runStrategy = regexp.MustCompile(`("runStrategy": ?")\w+`)

func (l *lab) manifests(objects []render.Object) string {
	var text strings.Builder
	require.NoError(l.t, render.WriteJSON(&text, objects))
	return text.String()
}

// prune deletes what has left Git, unless its first Prune= option says not to.
func (l *lab) prune() {
	ctx := context.Background()
	for ref, object := range l.git.extraneous {
		live, s := &unstructured.Unstructured{}, l.side(object.Cluster)
		if live.UnmarshalJSON(object.JSON) != nil || s.Get(ctx, client.ObjectKeyFromObject(live), live) != nil {
			continue
		}
		options := strings.Split(live.GetAnnotations()[contract.AnnotationSyncOptions], ",")
		i := slices.IndexFunc(options, func(o string) bool { return strings.HasPrefix(o, "Prune=") })
		if i >= 0 && options[i] == "Prune=false" {
			continue
		}
		if s.Delete(ctx, live, client.PropagationPolicy(metav1.DeletePropagationForeground)) == nil {
			delete(l.git.extraneous, ref)
		}
	}
}
