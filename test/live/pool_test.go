//go:build live

package live_test

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
)

//go:embed testdata/pool.yaml
var poolYAML string

// pool is a Git repository that `jumpset init` has written to, and its two Applications.
type pool struct {
	*lab
	git  folder
	name string
}

func (l *lab) initPool(name string, flags ...string) pool {
	p := pool{l, folder{l.t, filepath.Join(scratch, "repositories", name)}, name}
	l.run("rm -rf " + p.git.dir + "; git init --quiet --initial-branch=main " + p.git.dir)
	p.git.run(fmt.Sprintf("jumpset init pools/%s --repo %s --target-cluster kubevirt %s",
		name, l.gitServer+p.git.dir, strings.Join(flags, " ")))
	l.t.Cleanup(p.remove)
	return p
}

// newPool syncs testdata/pool.yaml, with pieces replaced as for change.
func (l *lab) newPool(name string, pairs ...string) pool {
	p := l.initPool(name)
	p.git.write(p.file("pool.yaml"), []byte(strings.ReplaceAll(poolYAML, "NAME", name)))
	p.change("pool.yaml", pairs...)
	p.install()
	// Jumpstarter refuses a lease that no Exporter matches.
	eventually(l.t, "the first Exporter of "+name, func(c *assert.CollectT) {
		assert.NotNil(c, cluster.Get[jumpstarter.Exporter](l.management, contract.ReplicaName(name, 0)))
	})
	return p
}

func (p pool) file(name string) string { return "pools/" + p.name + "/pool/" + name }

// change replaces pieces of a file, given as pairs of old and new.
func (p pool) change(name string, pairs ...string) {
	p.t.Helper()
	text := p.git.read(p.file(name))
	for pair := range slices.Chunk(pairs, 2) {
		require.Contains(p.t, text, pair[0])
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	p.git.write(p.file(name), []byte(text))
}

func (p pool) commit() {
	p.git.run("git add --all; git commit --quiet --allow-empty --message=change")
}

func (p pool) install() {
	p.commit()
	p.git.run("kubectl apply -f pools/" + p.name + "/argocd")
}

// push commits, and refreshes the Applications as a webhook from Git would.
func (p pool) push() {
	p.commit()
	p.run("kubectl -n argocd annotate --overwrite applications " +
		strings.Join(p.applications(), " ") + " argocd.argoproj.io/refresh=normal")
}

// merge changes pool.yaml and waits for both clusters to have the change.
func (p pool) merge(pairs ...string) {
	p.t.Helper()
	p.change("pool.yaml", pairs...)
	p.push()
	p.awaitSynced()
}

func (p pool) applications() []string { return []string{p.name + "-management", p.name + "-target"} }

// application is the part of Argo CD's Application that the tests read.
type application struct {
	Status struct {
		Sync struct {
			Status   string `json:"status"`
			Revision string `json:"revision"`
		} `json:"sync"`
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		Conditions []struct {
			Message string `json:"message"`
		} `json:"conditions"`
		OperationState struct {
			Phase      string `json:"phase"`
			Message    string `json:"message"`
			RetryCount int    `json:"retryCount"`
		} `json:"operationState"`
	} `json:"status"`
	Bytes int `json:"-"`
}

func (p pool) application(t require.TestingT, name string) (app application) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("argoproj.io/v1alpha1")
	object.SetKind("Application")
	require.NoError(t,
		p.management.Get(context.Background(), client.ObjectKey{Namespace: argoCDNamespace, Name: name}, object))
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &app))
	encoded, err := object.MarshalJSON()
	require.NoError(t, err)
	app.Bytes = len(encoded)
	return app
}

func (p pool) await(what string, check func(*assert.CollectT, application)) {
	p.t.Helper()
	head := strings.TrimSpace(p.git.run("git rev-parse HEAD"))
	eventually(p.t, p.name+" to be "+what, func(c *assert.CollectT) {
		for _, name := range p.applications() {
			app := p.application(c, name)
			require.Equal(c, []string{"Synced", head, "Succeeded"},
				[]string{app.Status.Sync.Status, app.Status.Sync.Revision, app.Status.OperationState.Phase},
				"%s: %+v", name, app)
			check(c, app)
		}
	})
}

func (p pool) awaitSynced() {
	p.t.Helper()
	p.await("Synced", func(*assert.CollectT, application) {})
}

func (p pool) awaitHealthy() {
	p.t.Helper()
	p.await("Healthy", func(c *assert.CollectT, app application) {
		assert.Equal(c, "Healthy", app.Status.Health.Status)
	})
}

// remove makes room for the next test, by a quicker way than the docs'.
func (p pool) remove() {
	if p.t.Failed() {
		status, _ := p.try("jumpset status; kubectl get pods; kubectl --context target get virtualmachines,virtualmachineinstances,datavolumes,pvc,pods")
		p.t.Log(status)
	}
	p.git.run(`kubectl delete --ignore-not-found -f pools/` + p.name + `/argocd/applicationset.yaml --cascade=foreground
		for side in management target; do
		  jumpset render -f pools/` + p.name + `/pool --cluster $side --allow-empty >.git/gone.yaml 2>/dev/null
		  kubectl --context $side annotate -f .git/gone.yaml ` + contract.AnnotationUnprotected + `=true >/dev/null 2>&1 || true
		  kubectl --context $side delete --ignore-not-found --cascade=foreground --wait=false -f .git/gone.yaml
		done`)
}

// state is a replica's, with its cause.
func (l *lab) state(replica string) (contract.State, string) {
	exporter := cluster.Get[jumpstarter.Exporter](l.management, replica)
	if exporter == nil {
		return "", ""
	}
	return contract.State(exporter.Annotations[contract.AnnotationState]),
		exporter.Annotations[contract.AnnotationCause]
}

// awaitState waits for a state whose cause mentions each of some texts.
func (l *lab) awaitState(replica string, want contract.State, mentions ...string) {
	l.t.Helper()
	eventually(l.t, replica+" to be "+string(want), func(c *assert.CollectT) {
		state, cause := l.state(replica)
		assert.Equal(c, want, state, cause)
		for _, text := range mentions {
			assert.Contains(c, cause, text)
		}
	})
}

// statesOf returns every state that the watcher has reported of a replica.
func (l *lab) statesOf(replica string) string {
	return l.management.Run("get", "events", "--field-selector=involvedObject.name="+replica+",source=jumpset-watcher",
		"-o",
		`jsonpath={range .items[*]}{.message}{"\n"}{end}`)
}
