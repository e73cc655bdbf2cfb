//go:build live

package live_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/test/cluster"
)

const (
	connect  = "jumpset connect --target-context target --target-namespace my-vms --argocd"
	upgrade  = "helm upgrade jumpset manifests/helm/jumpset --reuse-values --force-conflicts"
	onTarget = "kubectl --context target "
)

// awaitCheck waits for a failure that matches, or with no pattern for nothing but ok.
func (l *lab) awaitCheck(pattern string) {
	l.t.Helper()
	eventually(l.t, "check to say "+cmp.Or(pattern, "ok"), func(c *assert.CollectT) {
		output, err := l.try("jumpset check --target-context target")
		if pattern == "" {
			assert.NoError(c, err)
			assert.Contains(c, output, " 0 failed, 0 warnings, 0 not checked")
		} else {
			assert.EqualError(c, err, "exit status 1")
			assert.Regexp(c, "(?m)^failed +"+strings.ReplaceAll(pattern, ": ", ".*\n.*")+".*\n    remedy: .", output)
		}
	})
}

// checkNamesEachFault mends each as its remedy says to.
func checkNamesEachFault(l *lab) {
	p := l.newPool("checked")
	p.awaitHealthy()
	l.awaitCheck("")
	remove := func(what, path string) string {
		return fmt.Sprintf(`patch %s --type=json -p '[{"op": "remove", "path": %q}]'`, what, path)
	}
	const argo, reapply = "kubectl -n argocd ", "kubectl apply -f repositories/checked/pools/checked/argocd"
	const kubeVirtIs = onTarget +
		`-n kubevirt patch kubevirt kubevirt --subresource=status --type=merge -p '{"status": {"observedKubeVirtVersion": "%s"}}'`
	const served = `kubectl patch crd applicationsets.argoproj.io --type=json -p '[{"op": "replace", "path": "/spec/versions/0/served", "value": %t}]'`
	for _, fault := range []struct{ plant, says, mend string }{
		{
			"kubectl delete validatingadmissionpolicybinding jumpset-stale-syncs",
			"policies +management: is missing", upgrade,
		},
		{
			onTarget + remove("validatingadmissionpolicy jumpset-stale-syncs", "/spec/validations/1"),
			"policies +kubevirt-credentials: not this release's", connect,
		},
		{"kubectl scale deployment jumpset-watcher --replicas=0", "watcher: no pod of it is ready", upgrade},
		{"kubectl " + remove("role jumpset-watcher", "/rules/1"), "watcher-rights: patch exporters/status", upgrade},
		{
			argo + remove("configmap argocd-cm", "/data/resource.customizations.health.jumpstarter.dev_Exporter"),
			"health-checks: Exporter", connect,
		},
		{argo + "set image deployment/argocd-repo-server jumpset-plugin=older", "plugin: another image", connect},
		{
			argo + remove("applicationset checked", "/spec/template/spec/syncPolicy/retry"),
			"application +checked-target: retry", reapply,
		},
		{
			argo + "delete secret cluster-kubevirt", "argocd-cluster +kubevirt: does not know", connect,
		},
		{
			onTarget + remove("role jumpset-drivers", "/rules/4"),
			"credentials +drivers: virtualmachineinstances/console", connect,
		},
		{
			onTarget + "delete clusterrolebinding jumpset-watcher-nodes-my-vms",
			"credentials +watcher: list nodes", connect,
		},
		{
			onTarget + "delete serviceaccount jumpset-drivers",
			"credentials +drivers: refuses key kubeconfig", connect + " --rotate",
		},
		{"kubectl delete secret kubevirt-credentials", "credentials: which is missing", connect},
		{fmt.Sprintf(kubeVirtIs, "v1.3.1"), "kubevirt: v1.3.1", fmt.Sprintf(kubeVirtIs, "v1.9.0")},
		{fmt.Sprintf(served, false), "crds +Argo CD: ApplicationSet", fmt.Sprintf(served, true)},
	} {
		l.run(fault.plant)
		l.awaitCheck(fault.says)
		l.run(fault.mend)
		l.awaitCheck("")
	}

	p.change("pool.yaml", storageKey, storageKey+"      storageClassName: no-class\n")
	p.change("pool.yaml",
		with("instancetype: {name: no-type}\n    cloudInitNoCloud: {secretRef: {name: no-secret}}")...)
	p.push()
	for _, name := range []string{
		"StorageClass no-class", "VirtualMachineClusterInstancetype no-type", "Secret my-vms/no-secret",
	} {
		l.awaitCheck("named +" + name + ": does not exist")
	}
	p.change("pool.yaml", "minReplicas", "minRepicas")
	p.push()
	l.awaitCheck("application +checked-management: minRepicas")
	p.change("pool.yaml", "minRepicas", "minReplicas")
}

func aRotatedTokenIsRefused(l *lab) {
	l.newPool("rotated", append(with("service: {allowFrom: [192.0.2.0/24]}"), "NodePort", "LoadBalancer")...)
	l.awaitState("rotated-0", contract.StateAvailable)
	l.target.Run("get", "networkpolicy", "jumpset-guests.rotated")
	alice := l.shell("alice", ofSet("rotated"))
	old := cluster.Get[corev1.Secret](l.management, "kubevirt-credentials").Data
	alice.enter("j power read")

	output, err := l.try(connect + " --rotate")
	assert.Error(l.t, err)
	assert.Contains(l.t, output, "leases on rotated-0 need them")
	alice.visit("alice")
	alice.leave()
	eventually(l.t, "the rotation to end", func(c *assert.CollectT) {
		output, err := l.try(connect + " --rotate")
		assert.NoError(c, err, output)
	})
	for key, text := range old {
		eventually(l.t, "the old "+key+" to be refused", func(c *assert.CollectT) {
			assert.False(c, l.target.Accepts(text))
		})
	}
	bob := l.shell("bob", ofSet("rotated"))
	assert.Equal(l.t, []string{"first.img"}, bob.visit("bob").Found["root"])
	bob.leave()
}
