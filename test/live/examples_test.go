//go:build live

package live_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
)

// examples are scenarios that sync each example as examples/README.md says to.
func (l *lab) examples() []scenario {
	pools, err := filepath.Glob(filepath.Join(scratch, "examples", "*", "pool.yaml"))
	require.NoError(l.t, err)
	var prepare sync.Once
	// One at a time, since several have a set of the same name.
	var turn sync.Mutex
	scenarios := []scenario{{"init", func(l *lab) { l.initPool("first").syncAndLease() }}, {"kustomize", overlaysSync}}
	for _, file := range pools {
		name := filepath.Base(filepath.Dir(file))
		scenarios = append(scenarios, scenario{name, func(l *lab) {
			prepare.Do(l.createWhatExamplesName)
			if slices.Contains([]string{"basic", "kpt"}, name) {
				turn.Lock()
				l.t.Cleanup(turn.Unlock)
			}
			if p := l.example(name); name == "baked" || name == "windows-pool" {
				// No stand-in guest finishes a bake.
				p.install()
				p.syncsAtTheFirstTry()
			} else {
				p.syncAndLease()
			}
		}})
	}
	return scenarios
}

func (l *lab) example(name string) pool {
	p := l.initPool(name)
	p.git.run("cp " + scratch + "/examples/" + name + "/*.yaml " + p.file(""))
	return p
}

// syncAndLease shows that the exporter registers with all its drivers.
func (p pool) syncAndLease() {
	p.install()
	p.syncsAtTheFirstTry()
	p.awaitHealthy()
	set := regexp.MustCompile(`(?m)^jumpstarter-lab +(\S+)`).
		FindStringSubmatch(p.git.run("jumpset validate --strict -f " + p.file("")))[1]
	s := p.shell("alice", ofSet(set))
	assert.Contains(p.t, s.enter("j power read"), "voltage")
	s.leave()
}

func (p pool) syncsAtTheFirstTry() {
	p.awaitSynced()
	for _, name := range p.applications() {
		assert.Zero(p.t, p.application(p.t, name).Status.OperationState.RetryCount, name)
	}
	assert.NotContains(p.t, p.run("cat "+logDir(p.t)+"/argocd-applicationset-controller.log"),
		"references project "+p.name+" ")
}

// overlaysSync follows examples/kustomize/README.md. No Jumpstarter serves those namespaces.
func overlaysSync(l *lab) {
	for _, name := range []string{"dev", "prod"} {
		l.run("kubectl create namespace lab-" + name)
		p := l.initPool(name, "-n", "lab-"+name)
		p.git.run(strings.NewReplacer("NAME", name, "EXAMPLE", scratch+"/examples/kustomize").Replace(
			"rm -r pools/NAME/pool; cp -R EXAMPLE/base pools; cp -R EXAMPLE/overlays/NAME pools/NAME/pool"))
		p.install()
		p.syncsAtTheFirstTry()
	}
}

// createWhatExamplesName makes what each example's README leaves to the user, or to OpenShift.
func (l *lab) createWhatExamplesName() {
	const images = "openshift-virtualization-os-images"
	l.run(`for name in lab-ssh-keys rhel-user-data files-token registry-pull windows-first-boot; do
		  kubectl --context target create secret generic $name --from-literal=key=value
		done
		for side in management target; do
		  kubectl --context $side create configmap lab-ca --from-file=ca-bundle.crt=tls/tls.crt
		done
		kubectl --context target create namespace ` + images + `
		kubectl --context target -n ` + images + ` create rolebinding everyone \
		  --clusterrole=cluster-admin --group=system:authenticated`)
	create(l.target, goldenImage(images, "fedora", "standard"), &cdiv1.DataSource{
		ObjectMeta: metav1.ObjectMeta{Namespace: images, Name: "fedora"},
		Spec: cdiv1.DataSourceSpec{
			Source: cdiv1.DataSourceSource{PVC: &cdiv1.DataVolumeSourcePVC{Namespace: images, Name: "fedora"}},
		},
	})
}

func goldenImage(namespace, name, class string) *cdiv1.DataVolume {
	return &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: cdiv1.DataVolumeSpec{
			Source: &cdiv1.DataVolumeSource{
				HTTP: &cdiv1.DataVolumeSourceHTTP{URL: "https://images.example.com/golden.img"},
			},
			Storage: &cdiv1.StorageSpec{
				StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("25Gi")},
				},
			},
		},
	}
}
