//go:build e2e

package hosts_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

const (
	dev  = "examples/kustomize/overlays/dev"
	prod = "examples/kustomize/overlays/prod"
)

// mode is one way in which kustomize comes to run jumpset.
type mode struct{ name, function, build string }

var modes = []mode{
	{"exec plugin", "", "kustomize build --enable-alpha-plugins "},
	{"exec plugin under kubectl", "", "kubectl kustomize --enable-alpha-plugins "},
	{"exec function", "{exec: {path: jumpset, args: [fn]}}", "kustomize build --enable-alpha-plugins --enable-exec "},
	{"container function", "{container: {image: jumpset}}", "kustomize build --enable-alpha-plugins "},
}

// inEachMode sets the example's overlays up for each mode in turn.
func inEachMode(t *testing.T, test func(w workspace, build string)) {
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			w := newWorkspace(t)
			w.standInForDocker()
			if m.function == "" {
				w.run("jumpset install kustomize")
			} else {
				for _, overlay := range []string{dev, prod} {
					w.edit(overlay+"/jumpset.yaml", "metadata:\n",
						"metadata:\n  annotations:\n    config.kubernetes.io/function: '"+m.function+"'\n")
				}
			}
			test(w, m.build)
		})
	}
}

func TestKustomizeGivesWhatRenderGives(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		assert.Contains(w, w.objects(build+prod), "Exporter/lab-prod/prod-fedora-1")
		for _, overlay := range []string{dev, prod} {
			assert.Equal(w, w.objects("jumpset render -f "+overlay), w.objects(build+overlay))
		}
		w.edit(dev+"/jumpset.yaml", "cluster: all", "cluster: target")
		assert.Equal(w, w.objects("jumpset render --cluster target -f "+dev), w.objects(build+dev))
	})
}

func TestKustomizeRepairsEveryReference(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		w.edit(dev+"/kustomization.yaml", "resources:\n", `secretGenerator:
  - {name: kubevirt-credentials, literals: [kubeconfig=none]}
configurations: [mine.yaml]
resources:
  - widget.yaml
`)
		w.write(dev+"/mine.yaml", "nameReference: [{kind: Secret, fieldSpecs: [{kind: Widget, path: spec/secret}]}]")
		w.write(dev+"/widget.yaml",
			"{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {secret: kubevirt-credentials}}")

		objects := w.objects(build + dev)
		assert.Equal(w, w.objects("jumpset render -f "+dev), objects)
		replica, err := contract.DecodeReplica(as[corev1.ConfigMap](w.T,
			objects["ConfigMap/lab-dev/dev-fedora-0"]).Data)
		require.NoError(w, err)
		assert.Regexp(w, "^dev-kubevirt-credentials-[a-z0-9]{10}$", replica.Target.CredentialsSecret)
		assert.Contains(w, objects, "Secret/lab-dev/"+replica.Target.CredentialsSecret)
	})
}

func TestAVMFollowsAGeneratedSecretInItsOwnNamespace(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		w.edit("examples/kustomize/base/pool.yaml", "  parameters:\n",
			"  parameters:\n    cloudInitNoCloud: {secretRef: {name: user-data}}\n")
		w.edit(dev+"/jumpset.yaml", "cluster: all", "cluster: target\nnamespace: lab")
		w.edit(dev+"/kustomization.yaml", "namespace: lab-dev",
			"secretGenerator: [{name: user-data, namespace: my-vms, literals: ['userdata=#cloud-config']}]")

		assert.Equal(w, w.objects("jumpset render -n lab --cluster target -f "+dev), w.objects(build+dev))
		names := regexp.MustCompile(`\S*user-data\S*`).FindAllString(w.run(build+dev), -1)
		require.Len(w, names, 2, "the Secret, and the VM's volume")
		assert.Regexp(w, "^dev-user-data-[a-z0-9]{10}$", names[0])
		assert.Equal(w, names[0], names[1])
	})
}

func TestKustomizeFailsClosed(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		w.edit(prod+"/bigger.yaml", "sshAccess", "sshAcess")
		assert.Contains(w, w.fail(build+prod), `did you mean "sshAccess"?`)

		w.edit(dev+"/jumpset.yaml", "cluster: all", "cluster: taget")
		assert.Contains(w, w.fail(build+dev), "use management, target or all")

		w.edit(dev+"/jumpset.yaml", "cluster: taget", "allowEmpty: true")
		w.edit(dev+"/kustomization.yaml", "transformers:", "generators:")
		assert.Contains(w, w.fail(build+dev), "under `transformers`")
	})
}

func TestKustomizeShowsAFunctionsWarnings(t *testing.T) {
	w := newWorkspace(t)
	w.edit(dev+"/jumpset.yaml", "metadata:\n",
		"metadata:\n  annotations:\n    config.kubernetes.io/function: '"+modes[2].function+"'\n")
	w.edit("examples/kustomize/base/pool.yaml", "maxReplicas: 1", "maxReplicas: 1\n  images: {runtime: {image: a}}")
	stdout, stderr, err := w.try(modes[2].build + dev)
	require.NoError(t, err, stderr)
	assert.Contains(t, stdout, "kind: VirtualMachine")
	assert.Regexp(t, `^warning: ExporterSet/dev-fedora: spec.images.runtime: .*\n$`, stderr)
}

func TestNameReferenceComponentServesAPlainBuild(t *testing.T) {
	w := newWorkspace(t)
	want := w.objects("jumpset render -f " + dev)
	w.edit(dev+"/kustomization.yaml", "transformers:\n  - jumpset.yaml\n", "")
	const pipe = "kustomize build " + dev + " | jumpset render -f -"
	assert.Contains(t, w.fail(pipe), "virtualTargetClassName")

	w.edit(dev+"/kustomization.yaml", "resources:", "components: [../../../../manifests/kustomize]\nresources:")
	assert.Equal(t, want, w.objects(pipe))
}

func TestInstallKeepsToAPluginHomeThatExists(t *testing.T) {
	w := newWorkspace(t)
	w.run("mkdir -p ~/kustomize/plugin; jumpset install kustomize; jumpset install kustomize")
	assert.NoDirExists(t, os.Getenv("HOME")+"/.config/kustomize")
	assert.Equal(t, 1, strings.Count(w.run(modes[0].build+dev), "kind: VirtualMachine\n"))
}

func TestWhatAnOverlayMovedGoesBackToTheVMs(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		w.edit("examples/kustomize/base/pool.yaml", "  parameters:\n",
			"  parameters:\n    imagePullSecret: pull\n    exporter: {imagePullSecrets: [{name: pull}]}\n")
		w.edit(dev+"/kustomization.yaml", "resources:\n",
			"secretGenerator: [{name: pull, literals: [.dockerconfigjson=b]}]\nresources:\n")

		assert.Equal(w, w.objects("jumpset render -f "+dev), w.objects(build+dev))
		names := regexp.MustCompile(`\S*-pull\S*`).FindAllString(w.run(build+dev), -1)
		require.Len(w, names, 4, "a Secret and its use, on each cluster")
		assert.Len(w, slices.Compact(names), 1)
		assert.Contains(w, w.objects(build+dev), "Secret/my-vms/"+names[0])
	})
}

func TestTheImagesComponentReachesTheDefaultImage(t *testing.T) {
	inEachMode(t, func(w workspace, build string) {
		w.edit(dev+"/kustomization.yaml", "resources:\n", `components: [../../../../manifests/kustomize/images]
images: [{name: quay.io/jumpstarter-dev/jumpstarter, newName: mirror.example.com/exporter}]
resources:
`)
		assert.Contains(w, w.run(build+dev), "image: mirror.example.com/exporter:0.9.0")
		assert.Equal(w, w.objects("jumpset render --strict -f "+dev), w.objects(build+dev))
	})
}
