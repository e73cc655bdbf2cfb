//go:build e2e

package watcher_test

import (
	"context"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/test/cluster"
	"github.com/jumpset/jumpset/test/fake"
)

// config is an ExporterConfig, as Jumpstarter defines it.
type config struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Endpoint string `json:"endpoint"`
	Token    string `json:"token"`
	TLS      struct {
		CA []byte `json:"ca"`
	} `json:"tls"`
	ExitOnLeaseEnd bool              `json:"exitOnLeaseEnd"`
	Export         map[string]driver `json:"export"`
}

type driver struct {
	Type   string         `json:"type"`
	Config map[string]any `json:"config"`
}

func (l *lab) configSecret(replica string) *corev1.Secret {
	return cluster.Get[corev1.Secret](l.management, contract.ConfigSecretName(replica))
}

func parseConfig(t assert.TestingT, text string) (c config) {
	assert.NoError(t, yaml.UnmarshalStrict([]byte(text), &c))
	return c
}

// config is empty until it is published.
func (l *lab) config(t assert.TestingT, replica string) (c config) {
	if secret := l.configSecret(replica); secret != nil {
		return parseConfig(t, string(secret.Data[contract.ConfigKey]))
	}
	return c
}

func (l *lab) awaitSSH(replica, host string) {
	l.t.Helper()
	l.eventually("ssh at "+host, func(c *assert.CollectT) {
		assert.Equal(c, host, l.config(c, replica).Export["ssh"].Config["host"])
	})
}

func (l *lab) moveService(name, ip string) {
	require.NoError(l.t, l.setIngress(cluster.Get[corev1.Service](l.target, name), ip))
}

// awaitState waits for a state whose cause mentions each of some texts.
func (l *lab) awaitState(replica string, state contract.State, mentions ...string) {
	l.t.Helper()
	l.eventually(replica+" to be "+string(state), func(c *assert.CollectT) {
		exporter := cluster.Get[jumpstarter.Exporter](l.management, replica)
		require.NotNil(c, exporter)
		cause := exporter.Annotations[contract.AnnotationCause]
		assert.Equal(c, string(state), exporter.Annotations[contract.AnnotationState], cause)
		for _, text := range mentions {
			assert.Contains(c, cause, text)
		}
	})
}

func user(kubeconfig *clientcmdapi.Config) *clientcmdapi.AuthInfo {
	return kubeconfig.AuthInfos[kubeconfig.Contexts[kubeconfig.CurrentContext].AuthInfo]
}

func (l *lab) setCredentials(drivers, own *clientcmdapi.Config) {
	l.setSecret("kubevirt-credentials", map[string][]byte{
		contract.KubeconfigKey: l.encode(drivers), contract.WatcherKubeconfigKey: l.encode(own),
	})
}

func (l *lab) encode(kubeconfig *clientcmdapi.Config) []byte {
	text, err := clientcmd.Write(*kubeconfig)
	require.NoError(l.t, err)
	return text
}

func (l *lab) setSecret(name string, data map[string][]byte) {
	if secret := cluster.Get[corev1.Secret](l.management, name); secret != nil {
		require.NoError(l.t, cluster.Edit(l.management, secret, func(s *corev1.Secret) { s.Data = data }))
		return
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: name}, Data: data}
	require.NoError(l.t, l.management.Create(context.Background(), secret))
}

// request asks for any replica, or for one by name.
func (l *lab) request(lease, replica string) {
	spec := jumpstarter.LeaseSpec{
		ClientRef: corev1.LocalObjectReference{Name: "ci"}, ExporterRef: corev1.LocalObjectReference{Name: replica},
	}
	if replica == "" {
		spec.Selector.MatchLabels = map[string]string{"app": "pool"}
	}
	require.NoError(l.t, l.management.Create(context.Background(), &jumpstarter.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.management.Namespace, Name: lease}, Spec: spec,
	}))
}

// serving is nil unless an exporter has a session for a lease.
func (l *lab) serving(lease string) (server *fake.Exporter) {
	l.change(func(w *world) {
		for _, e := range w.Exporters {
			if e.Lease == lease && !e.Ended {
				server = e
			}
		}
	})
	return server
}

func (l *lab) awaitServed(lease string) (server *fake.Exporter) {
	l.t.Helper()
	l.eventually("lease "+lease+" to be served", func(c *assert.CollectT) {
		server = l.serving(lease)
		assert.NotNil(c, server)
	})
	return server
}

// powerOn asks what the power driver would, with its rights.
func (l *lab) powerOn(replica string) {
	l.t.Helper()
	if l.git.renderer != "" {
		// The drivers of an earlier release had the right to do this.
		l.target.Run("patch", "virtualmachine", replica, "--type=merge", "-p", `{"spec": {"runStrategy": "Always"}}`)
		return
	}
	l.eventually("KubeVirt to take the start", func(c *assert.CollectT) {
		assert.NoError(c, discovery.NewDiscoveryClientForConfigOrDie(l.asDrivers()).RESTClient().Put().
			AbsPath(subresources, "namespaces", l.target.Namespace, "virtualmachines", replica, "start").
			Body([]byte("{}")).Do(context.Background()).Error())
	})
}

// flash makes a volume as the storage driver would, with its rights.
func (l *lab) flash(replica, name string) {
	drivers, err := client.New(l.asDrivers(), client.Options{Scheme: l.target.Scheme()})
	require.NoError(l.t, err)
	vm := cluster.Get[kubevirtv1.VirtualMachine](l.target, replica)
	owner := metav1.NewControllerRef(vm, kubevirtv1.VirtualMachineGroupVersionKind)
	owner.BlockOwnerDeletion = nil
	require.NoError(l.t, drivers.Create(context.Background(), &cdiv1.DataVolume{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: vm.Namespace, Name: name,
			Labels: vm.Spec.DataVolumeTemplates[0].Labels, OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: cdiv1.DataVolumeSpec{Source: &cdiv1.DataVolumeSource{Upload: &cdiv1.DataVolumeSourceUpload{}}},
	}))
}

func (l *lab) asDrivers() *rest.Config {
	config, err := clientcmd.NewDefaultClientConfig(*l.drivers, nil).ClientConfig()
	require.NoError(l.t, err)
	return config
}

// use sees that a replica runs, and returns its root PVC.
func (l *lab) use(replica string) types.UID {
	l.t.Helper()
	if !l.runs(replica) {
		l.powerOn(replica)
	}
	l.eventually(replica+" to run", func(c *assert.CollectT) { assert.True(c, l.runs(replica)) })
	return l.rootDisk(replica)
}

func (l *lab) runs(replica string) bool {
	instance := cluster.Get[kubevirtv1.VirtualMachineInstance](l.target, replica)
	return instance != nil && !instance.IsFinal()
}

// rootDisk is empty when there is none.
func (l *lab) rootDisk(replica string) types.UID {
	if claim := cluster.Get[corev1.PersistentVolumeClaim](l.target, replica+"-root"); claim != nil {
		return claim.UID
	}
	return ""
}

// image is what a replica's root disk was cloned from.
func (l *lab) image(replica string) string {
	if disk := cluster.Get[cdiv1.DataVolume](l.target, replica+"-root"); disk != nil && disk.Spec.Source.PVC != nil {
		return disk.Spec.Source.PVC.Name
	}
	return ""
}

// release does not wait for the fakes' turn to end, so it can be a part of a change.
func (l *lab) release(name string) { l.world.End(cluster.Get[jumpstarter.Lease](l.management, name)) }
