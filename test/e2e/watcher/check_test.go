//go:build e2e

package watcher_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/jumpset/jumpset/render"
	"github.com/jumpset/jumpset/test/cluster"
)

// check returns the lines of the checks that are not ok.
func (l *lab) check(flags ...string) (code int, lines string) {
	result := l.jumpset("",
		append([]string{"check", "--argocd-namespace", l.management.Namespace, "-o", "json"}, flags...)...)
	for _, c := range gjson.Get(result.stdout, `checks.#(status!="ok")#`).Array() {
		assert.NotEmpty(l.t, c.Get("remedy").Str)
		lines += fmt.Sprintln(c.Get("status"), c.Get("check"), c.Get("message"))
	}
	return result.code, lines
}

// checks has an Argo CD that is only its objects. `make live` plants more faults in a real one.
func checks(t *testing.T, l *lab) {
	l.watch("--leader-elect")
	l.playAll()
	l.merge(parameters, parameters+"    cloudInitNoCloud: {networkDataSecretRef: {name: network}}\n")
	admin := []string{"--target-context", "target"}
	code, lines := l.check(admin...)
	assert.Equal(t, 1, code)
	for _, want := range []string{
		"failed watcher no pod of it is ready", "failed crds the cluster does not serve Application",
		"failed plugin the namespace has no repo server",
		"failed health-checks", "failed named pool pool names it", "not checked kubevirt",
	} {
		assert.Contains(t, lines, want)
	}

	assert.NotRegexp(t, "(?m)^failed +(crds|plugin|health-checks|application)",
		l.jumpset("", append([]string{"check"}, admin...)...).stdout, "nobody has said that there is an Argo CD")

	l.eventually("Jumpstarter's certificate to be refused", func(c *assert.CollectT) {
		_, lines = l.check(admin...)
		assert.Contains(c, lines, "failed jumpstarter its exporters will refuse Jumpstarter")
	})
	l.management.Run("create", "configmap", "jumpstarter-service-ca-cert", "--from-literal=ca.crt="+string(l.world.ca))
	_, lines = l.check(admin...)
	assert.NotContains(t, lines, " jumpstarter ")
	l.merge(parameters, parameters+"    exporter: {insecureTLS: true}\n")
	_, lines = l.check(admin...)
	assert.Contains(t, lines, "warning jumpstarter its exporters take any certificate")

	argoCD := []string{"--argocd", "--argocd-namespace", l.management.Namespace}
	assert.Contains(t, l.connect(argoCD...).stderr, "has no Argo CD")
	l.installArgoCD()
	l.management.Run("patch", "application", "pool", "--type=merge",
		"-p", `{"spec": {"destination": {"namespace": "`+l.target.Namespace+`"}}}`)
	_, lines = l.check(admin...)
	assert.Contains(t, lines, "failed plugin argocd-repo-server has no container jumpset-plugin")
	assert.Contains(t, lines, "failed argocd-cluster Argo CD does not know this cluster")
	assert.Contains(t, lines, "failed application it needs retry with")

	l.target.Run("create", "secret", "generic", "network")
	connected := l.connect(argoCD...)
	require.Zero(t, connected.code, connected.stderr)
	assert.Contains(t, connected.stdout, "argocd-repo-server to restart")
	assert.NotContains(t, connected.stdout, "has not restarted")
	assert.Regexp(t, "^Nothing to change", l.connect(argoCD...).stdout)
	_, lines = l.check(admin...)
	assert.NotRegexp(t, "health-checks|argocd-cluster|named|has no container|credentials|policies", lines)
	_, lines = l.check()
	assert.Contains(t, lines, "not checked policies", "the pool's own credentials may not read them")

	l.target.Run("patch", "role", "jumpset-drivers", "--type=json", "-p", `[{"op": "remove", "path": "/rules/4"}]`)
	l.target.Run("patch", "role", "jumpset-watcher", "--type=json",
		"-p", `[{"op": "remove", "path": "/rules/13"}, {"op": "remove", "path": "/rules/8"}]`)
	l.eventually("the roles to be judged", func(c *assert.CollectT) {
		_, lines = l.check(admin...)
		assert.Contains(c, lines, "failed credentials it may not get virtualmachineinstances/console")
		assert.Regexp(c, "warning credentials it may not list configmaps.*deletecollection pods", lines)
	})
	assert.Equal(t, 2, strings.Count(l.connect().stdout, "target: updated Role "))
}

func (l *lab) installArgoCD() {
	for kind, plural := range map[string]string{"Application": "applications", "ApplicationSet": "applicationsets"} {
		_, err := envtest.InstallCRDs(l.management.Config, envtest.CRDInstallOptions{
			CRDs: []*apiextensionsv1.CustomResourceDefinition{
				cluster.Schemaless("argoproj.io", "v1alpha1", kind, plural),
			},
			MaxTime: patience,
		})
		require.NoError(l.t, err)
	}
	l.management.Run("apply", "-f", "testdata/argocd.yaml")
}

// TestAnOldTarget has a site of its own, since it changes its definitions.
func TestAnOldTarget(t *testing.T) {
	t.Parallel()
	l := startSite(t).newLab(t)
	_, err := envtest.InstallCRDs(l.target.Config, envtest.CRDInstallOptions{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			cluster.Schemaless("kubevirt.io", "v1", "KubeVirt", "kubevirts"),
			cluster.Schemaless("cdi.kubevirt.io", "v1beta1", "CDI", "cdis"),
		},
		MaxTime: patience,
	})
	require.NoError(t, err)
	l.target.Kubectl(t, strings.Join([]string{
		"apiVersion: kubevirt.io/v1\nkind: KubeVirt\nmetadata: {name: old, namespace: default}",
		"apiVersion: cdi.kubevirt.io/v1beta1\nkind: CDI\nmetadata: {name: old, namespace: default}",
	}, "\n---\n"), "create", "-f", "-")
	l.target.Run("-n", "default", "patch", "kubevirt/old", "cdi/old", "--subresource=status", "--type=merge",
		"-p", `{"status": {"observedKubeVirtVersion": "v1.4.1", "observedVersion": "v1.60.0"}}`)
	l.merge("sshAccess: LoadBalancer", "sshAccess: Tunnel")
	l.commit("{url: ", "{checksum: 'md5:d41d8cd98f00b204e9800998ecf8427e', url: ")
	l.sync(render.Management)
	keepOnly := func(side cluster.Side, definition, field string) {
		schema := `{"type": "string"}`
		for _, key := range slices.Backward(strings.Split(field, ".")) {
			schema = `{"type": "object", "properties": {"` + key + `": ` + schema + `}}`
		}
		side.Run("patch", "crd", definition, "--type=json", "-p",
			`[{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": `+schema+`}]`)
	}
	keepOnly(l.management, "exporters.jumpstarter.dev", "spec.username")
	keepOnly(l.target, "datavolumes.cdi.kubevirt.io", "spec.source.http.url")
	_, lines := l.check("--target-context", "target")
	for _, want := range []string{
		"failed kubevirt KubeVirt is v1.4.1", "failed cdi CDI is v1.60.0", "failed tunnel its NetworkPolicy keeps out",
		"failed field the cluster's DataVolume has no field spec.source.http.checksum",
		"failed crds the cluster's Exporter has no field spec.enabled",
	} {
		assert.Contains(t, lines, want)
	}

	keepOnly(l.target, "datavolumes.cdi.kubevirt.io", "spec.source.http.checksum")
	_, lines = l.check("--target-context", "target")
	assert.NotContains(t, lines, "failed field")
}
