//go:build e2e

package watcher_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/manual"
)

func TestAppliers(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"the policy refuses everyone":   thePolicyRefusesEveryone,
		"kubectl":                       prunesByHand("kubectl"),
		"kpt":                           prunesByHand("kpt"),
		"client-side, then server-side": appliesInEitherWay,
	})
}

func thePolicyRefusesEveryone(t *testing.T, l *lab) {
	w := l.watch()
	l.playAll()
	l.merge()
	l.awaitState("pool-0", contract.StateAvailable)
	// The lease begins unwatched, and is protected all the same.
	w.kill()
	l.request("test", "pool-0")
	l.awaitServed("test")
	l.use("pool-0")

	try := func(side cluster.Side, user, stdin string, args ...string) error {
		_, _, err := side.TryKubectl(t, stdin,
			append([]string{"-n", side.Namespace, "--as", user, "--as-group=system:masters", "--dry-run=server"},
				args...)...)
		return err
	}
	const vm, unprotected = "virtualmachine/pool-0", contract.AnnotationUnprotected + "=true"
	for _, user := range []string{
		argoCD, "arn:aws:iam::1:role/argocd", "system:serviceaccount:flux-system:kustomize-controller", "a-person",
	} {
		assert.ErrorContains(t, try(l.target, user, "", "delete", vm), "(Forbidden)", user)
	}
	for side, objects := range map[*cluster.Side][]string{
		&l.management: {"configmap/pool-0", "exporter/pool-0", "deployment/pool-0"},
		&l.target:     {vm, "service/pool-0-ssh", "datavolume/" + l.image("pool-0")},
	} {
		for _, object := range objects {
			assert.ErrorContains(t, try(*side, "a-person", "", "delete", object), "jumpset holds this object", object)
		}
	}
	for _, where := range []render.Cluster{render.Management, render.Target} {
		manifests := l.manifests(l.render(where))
		assert.ErrorContains(t, try(l.side(where), "a-person", manifests, "replace", "-f", "-"), "without replacing it")
	}
	assert.NoError(t, try(l.target, argoCD, "", "delete", "virtualmachine/pool-1"), "standby is not held")
	assert.NoError(t, try(l.management, argoCD, "", "delete", "configmap/jumpset-pool.pool"), "nor is the pool")

	release := []string{"annotate", vm, contract.AnnotationHeld + "-"}
	assert.Error(t, try(l.target, "a-person", "", release...))
	assert.NoError(t, try(l.target, "own-watcher", "", append(release, "--field-manager", contract.FieldManager)...))
	takeOver := []string{"annotate", "--overwrite", "virtualmachine/pool-1",
		contract.AnnotationOwner + "=staging/pool-1"}
	assert.ErrorContains(t, try(l.target, argoCD, "", takeOver...), "belongs to an Exporter in another namespace")
	assert.NoError(t, try(l.target, "a-person", "", append(takeOver, unprotected)...))
	l.target.Run("annotate", "--overwrite", "virtualmachine/pool-2", contract.AnnotationReclaimPolicy+"=Retain")
	assert.ErrorContains(t, try(l.target, "a-person", "", "delete", "virtualmachine/pool-2"), "never pruned")
	l.target.Run("annotate", "virtualmachine/pool-2", "argocd.argoproj.io/tracking-id=pool")
	assert.NoError(t, try(l.target, "a-person", "", "delete", "virtualmachine/pool-2"), "Argo CD would not prune it")
	l.target.Run("annotate", "service/pool-0-ssh", unprotected)
	assert.NoError(t, try(l.target, "a-person", "", "delete", "service/pool-0-ssh"))

	// The stand-ins would take the namespace's end for a fault.
	l.change(func(*world) {
		l.target.Run("delete", "namespace", l.target.Namespace, "--wait=false")
		l.eventually("the namespace to take its held VM", func(c *assert.CollectT) {
			assert.Empty(c, l.target.Run("get", "virtualmachines,datavolumes,services", "-o", "name"))
		})
	})
}

// prunesByHand scales a pool down in mid-lease, with the commands of docs/tasks/other-tools.md.
func prunesByHand(tool string) func(*testing.T, *lab) {
	return func(t *testing.T, l *lab) {
		script := manual.Read(t, "docs/tasks/other-tools.md").Section(t, "Apply with "+tool).Blocks("sh")[0]
		script = strings.NewReplacer("jumpstarter-lab", l.management.Namespace, "my-vms", l.target.Namespace,
			"jumpset ", cluster.Binary(t)+" ").Replace(script)
		dir := t.TempDir()
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "pools/fedora/pool"), 0o755))
		apply := func(pairs ...string) (string, error) {
			l.commit(pairs...)
			require.NoError(t,
				os.WriteFile(filepath.Join(dir, "pools/fedora/pool/pool.yaml"), []byte(l.git.source), 0o600))
			cmd := exec.Command("bash", "-c", script)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "KUBECONFIG="+l.contexts, "HOME="+dir)
			output, err := cmd.CombinedOutput()
			return string(output), err
		}
		l.watch()
		l.playAll()
		output, err := apply()
		require.NoError(t, err, output)
		l.request("test", "pool-2")
		session := l.awaitServed("test")
		disk := l.use("pool-2")

		output, _ = apply("maxReplicas: 3", "maxReplicas: 1")
		assert.Contains(t, output, "jumpset holds this object")
		l.steadily(func() {
			require.Equal(t, []any{session, disk, true},
				[]any{l.serving("test"), l.rootDisk("pool-2"), l.runs("pool-2")})
		})
		l.release("test")
		l.eventually("a later run to prune it", func(c *assert.CollectT) {
			output, err := apply()
			assert.NoError(c, err, output)
			for _, replica := range []string{"pool-1", "pool-2"} {
				assert.Nil(c, cluster.Get[jumpstarter.Exporter](l.management, replica))
				assert.Nil(c, cluster.Get[kubevirtv1.VirtualMachine](l.target, replica))
			}
		})
		l.awaitState("pool-0", contract.StateAvailable)
	}
}

func appliesInEitherWay(t *testing.T, l *lab) {
	l.commit()
	for _, flag := range []string{"--server-side=false", "--server-side", "--server-side", "--server-side=false"} {
		for _, where := range []render.Cluster{render.Management, render.Target} {
			l.side(where).Kubectl(t, l.manifests(l.render(where)), "apply", flag, "-f", "-")
		}
	}
	assert.False(t, cluster.Get[jumpstarter.Exporter](l.management, "pool-0").Disabled())
}
