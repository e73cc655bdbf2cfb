//go:build e2e

package watcher_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

func TestInstallation(t *testing.T) {
	startSite(t).run(t, map[string]func(*testing.T, *lab){
		"connect":                  connectsOnce,
		"rotate":                   rotates,
		"check, and Argo CD":       checks,
		"metrics":                  metricsTellTheStory,
		"status as a mere visitor": statusAsAVisitor,
	})
}

// TestLeaving has a site of its own, since it takes the policy from the target.
func TestLeaving(t *testing.T) {
	t.Parallel()
	l := startSite(t).newLab(t)
	disconnect := func(flags ...string) outcome {
		return l.jumpset("", append([]string{
			"disconnect", "--target-context", "target", "--target-namespace", l.target.Namespace,
		}, flags...)...)
	}
	installed := func() string {
		return l.target.Run("get", "serviceaccounts,secrets,roles,rolebindings,clusterroles,clusterrolebindings,"+
			"validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name")
	}
	l.installArgoCD()
	argoCD := []string{"--argocd", "--argocd-namespace", l.management.Namespace}
	second := []string{"--target-namespace", "second", "--secret", "second"}
	for _, flags := range [][]string{argoCD, {"--rotate", "--now"}, second} {
		require.Zero(t, l.connect(flags...).code)
	}
	w := l.watch("--leader-elect")
	l.playAll()
	l.merge()
	l.request("test", "pool-0")
	l.awaitServed("test")
	kubeconfigs, before := l.credentials("kubevirt-credentials"), installed()

	refused := disconnect()
	assert.Equal(t, outcome{1, "", refused.stderr}, refused)
	assert.Contains(t, refused.stderr, "leases run on pool-0")
	assert.Contains(t, disconnect("--target-namespace", "second").stderr, "serves namespace "+l.target.Namespace)
	l.release("test")
	l.awaitState("pool-0", contract.StateAvailable)
	assert.Contains(t, disconnect(argoCD...).stderr, "Application pool needs the plugin")
	assert.Contains(t, disconnect("--dry-run").stdout, "target: would delete Role ")
	require.Equal(t, before, installed())

	assert.NotContains(t, disconnect(second...).stdout, "ValidatingAdmissionPolicy", "the other namespace needs it")
	w.stop()
	l.management.Run("delete", "application/pool", "deployment/jumpset-watcher")
	done := disconnect(argoCD...)
	require.Zero(t, done.code, done.stderr)
	assert.NotContains(t, installed(), "jumpset")
	assert.NotContains(t, l.target.Run("get", "serviceaccounts,secrets", "-n", "kube-system"), "argocd-manager")
	assert.NotRegexp(t, "kubevirt-credentials|cluster-kubevirt|jumpset-watcher",
		l.management.Run("get", "secrets,configmaps,leases.coordination.k8s.io", "-o", "name"))
	assert.NotRegexp(t, "jumpset-plugin|health", l.management.Run("get", "deployment/argocd-repo-server",
		"configmap/argocd-cm", "-o", "jsonpath={.items[*].spec}{.items[*].data}"))
	assert.NotContains(t, l.target.Run("get", "virtualmachines,datavolumes,services", "-o", "yaml")+
		l.management.Run("get", "exporters,deployments,configmaps", "-o", "yaml"), contract.AnnotationHeld)
	assert.Len(t, cluster.List[kubevirtv1.VirtualMachineList](l.target).Items, 3)
	for key, text := range kubeconfigs {
		l.eventually(key+" to be refused", func(c *assert.CollectT) { assert.False(c, l.target.Accepts(text)) })
	}
	assert.Regexp(t, "^Nothing to change", disconnect(argoCD...).stdout)
}

func (l *lab) connect(flags ...string) outcome {
	return l.jumpset("",
		append([]string{"connect", "--target-context", "target", "--target-namespace", l.target.Namespace},
			flags...)...)
}

func (l *lab) credentials(name string) map[string][]byte {
	return cluster.Get[corev1.Secret](l.management, name).Data
}

func connectsOnce(t *testing.T, l *lab) {
	byHand := l.credentials("kubevirt-credentials")
	require.Zero(t, l.connect().code)
	assert.Equal(t, byHand, l.credentials("kubevirt-credentials"),
		"what was set up by hand is adopted, so no exporter restarts")

	second := []string{"--target-namespace", l.target.Namespace + "-b"}
	refused := l.connect(second...)
	assert.Equal(t, outcome{1, "", refused.stderr}, refused)
	assert.Contains(t, refused.stderr, "--secret")
	assert.Contains(t, l.connect("--target-context", "management").stderr, "reaches another cluster")

	second = append(second, "--secret", "second")
	planned := l.connect(append(second, "--dry-run")...)
	require.Zero(t, planned.code, planned.stderr)
	assert.NotContains(t, l.target.Run("get", "namespaces"), second[1])
	done := l.connect(second...)
	require.Zero(t, done.code, done.stderr)
	assert.Equal(t, strings.Count(planned.stdout, ": would "),
		strings.Count(done.stdout, ": created "), planned.stdout+done.stdout)
	assert.Contains(t, done.stdout, "management: created Secret "+l.management.Namespace+"/second\n")
	assert.Regexp(t, "^Nothing to change", l.connect(second...).stdout)

	for _, namespace := range []string{l.target.Namespace, second[1]} {
		assert.Equal(t, "yes\n", l.target.Run("auth", "can-i", "list", "nodes",
			"--as", "system:serviceaccount:"+namespace+":jumpset-watcher"))
	}
	issued := l.credentials("second")
	assert.True(t, l.target.Accepts(issued[contract.KubeconfigKey]))
	// As if the last step had failed.
	l.management.Run("delete", "secret", "second")
	assert.Equal(t, 1, strings.Count(l.connect(second...).stdout, ": created "))
	assert.Equal(t, issued, l.credentials("second"))
}

func rotates(t *testing.T, l *lab) {
	l.watch()
	l.playAll()
	l.merge("minReplicas: 1", "minReplicas: 2")
	l.request("test", "pool-0")
	session, old := l.awaitServed("test"), l.credentials("kubevirt-credentials")
	awaitRefused := func(kubeconfigs map[string][]byte) {
		for key, text := range kubeconfigs {
			l.eventually("the old "+key+" to be refused", func(c *assert.CollectT) {
				assert.False(c, l.target.Accepts(text))
			})
			assert.True(t, l.target.Accepts(l.credentials("kubevirt-credentials")[key]))
		}
	}
	assert.Contains(t, l.connect("--rotate", "--dry-run").stdout, "would revoke")
	require.Equal(t, old, l.credentials("kubevirt-credentials"))

	var next map[string][]byte
	for range 2 {
		waits := l.connect("--rotate")
		assert.Equal(t, 1, waits.code)
		assert.Contains(t, waits.stderr, "leases on pool-0 need them; run this again")
		if next == nil {
			next = l.credentials("kubevirt-credentials")
		}
	}
	assert.Equal(t, session, l.serving("test"))
	l.use("pool-0")
	l.release("test")
	ended := l.connect("--rotate")
	require.Zero(t, ended.code, ended.stderr)
	assert.Equal(t, next, l.credentials("kubevirt-credentials"), "one rotation issues one pair")
	install(l.target, "target")
	awaitRefused(old)

	l.request("second", "pool-0")
	l.awaitServed("second")
	require.Zero(t, l.connect("--rotate", "--now").code)
	awaitRefused(next)
	awaitRefused(old)
}
