//go:build e2e

package hosts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/test/cluster"
)

const chart = " manifests/helm/jumpset --set image=" + image

func TestTheChartEqualsTheBases(t *testing.T) {
	w := newWorkspace(t)
	w.run("mkdir all; cd all; kustomize create --resources ../manifests/watcher,../manifests/policy,../manifests/monitoring")
	w.run("cd all; kustomize edit set image jumpset=" + image)
	got := w.objects("helm template any -n jumpstarter-lab --set monitoring.enabled=true" + chart)
	for key, object := range got {
		if strings.HasPrefix(key, "ValidatingAdmission") {
			assert.Equal(t, map[string]string{"helm.sh/resource-policy": "keep"}, object.GetAnnotations())
			object.SetAnnotations(nil)
		}
	}
	assert.Equal(t, w.objects("kustomize build all"), got)
	w.run("helm lint --strict" + chart)
}

func TestTheChartsValues(t *testing.T) {
	w := newWorkspace(t)
	assert.Contains(t, w.fail("helm template any manifests/helm/jumpset"), "--set image=")
	assert.Contains(t, w.fail("helm template any --set monitoring.enable=true"+chart), "enable")
	assert.Contains(t, w.fail("helm template any --set replicas=many"+chart), "replicas")

	line := "helm template any -n team --set monitoring.enabled=true,monitoring.labels.release=p,policies.enabled=false,replicas=2," +
		"nodeSelector.a=b,resources.limits.memory=1Gi,imagePullSecrets[0].name=pull,tolerations[0].operator=Exists" +
		chart
	assert.NotRegexp(t, "jumpstarter-lab|ValidatingAdmission", w.run(line))
	objects := w.objects(line)
	assert.Equal(t, "p", objects["PodMonitor/team/jumpset-watcher"].GetLabels()["release"])
	spec := as[appsv1.Deployment](t, objects["Deployment/team/jumpset-watcher"]).Spec
	pod := spec.Template.Spec
	assert.Equal(t, []any{int32(2), "b", "1Gi", "pull", corev1.TolerationOpExists}, []any{
		*spec.Replicas, pod.NodeSelector["a"], pod.Containers[0].Resources.Limits.Memory().String(),
		pod.ImagePullSecrets[0].Name, pod.Tolerations[0].Operator,
	})
}

func TestReleasesShareThePolicies(t *testing.T) {
	c, w := cluster.Start(t), newWorkspace(t)
	t.Setenv("KUBECONFIG", c.Kubeconfig)
	for _, namespace := range []string{"first", "second", "first"} {
		w.run("helm upgrade --install jumpset --create-namespace -n " + namespace + chart)
	}
	assert.Contains(t, w.run("helm get manifest jumpset -n first"), "kind: ValidatingAdmissionPolicy")
	w.run("helm uninstall jumpset -n first")
	w.run("kubectl get validatingadmissionpolicy,validatingadmissionpolicybinding jumpset-stale-syncs; kubectl -n second get deployment jumpset-watcher")
}
