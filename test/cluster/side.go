//go:build e2e || live

package cluster

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/jumpstarter"
)

// Scheme has the kinds of Kubernetes, Jumpstarter, KubeVirt and CDI.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, jumpstarter.AddToScheme,
		kubevirtv1.AddToScheme, cdiv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// Side is one namespace of one cluster, as its administrator.
type Side struct {
	*Cluster
	client.WithWatch
	T         testing.TB
	Namespace string
}

// NewSide creates a namespace.
func (c *Cluster) NewSide(t testing.TB, namespace string) Side {
	config := rest.CopyConfig(c.Config)
	config.QPS = -1
	admin, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	require.NoError(t, err)
	c.Kubectl(t, "", "create", "namespace", namespace)
	return Side{c, admin, t, namespace}
}

// Run runs kubectl in the namespace.
func (s Side) Run(args ...string) string {
	s.T.Helper()
	return s.Kubectl(s.T, "", append([]string{"-n", s.Namespace}, args...)...)
}

// KubeconfigOf returns a kubeconfig with the token of an identity of manifests/target.
func (s Side) KubeconfigOf(identity string) []byte {
	account := &clientcmdapi.AuthInfo{}
	require.Eventually(s.T, func() bool {
		account.Token = string(Get[corev1.Secret](s, "jumpset-"+identity+"-token").Data[corev1.ServiceAccountTokenKey])
		return account.Token != ""
	}, patience, 200*time.Millisecond, "the token of "+identity)
	text, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "target",
		Contexts: map[string]*clientcmdapi.Context{
			"target": {Cluster: "target", AuthInfo: identity, Namespace: s.Namespace},
		},
		Clusters: map[string]*clientcmdapi.Cluster{
			"target": {Server: strings.TrimSuffix(s.Config.Host, "/"), CertificateAuthorityData: s.Config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{identity: account},
	})
	require.NoError(s.T, err)
	return text
}

// WriteContexts writes a kubeconfig with the two contexts that the docs speak of.
func WriteContexts(path string, management, target Side) {
	both := clientcmdapi.NewConfig()
	for name, side := range map[string]Side{"management": management, "target": target} {
		both.Clusters[name] = &clientcmdapi.Cluster{
			Server: strings.TrimSuffix(side.Config.Host, "/"), CertificateAuthorityData: side.Config.CAData,
		}
		both.AuthInfos[name] = &clientcmdapi.AuthInfo{
			ClientCertificateData: side.Config.CertData, ClientKeyData: side.Config.KeyData,
		}
		both.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: side.Namespace}
	}
	both.CurrentContext = "management"
	require.NoError(management.T, clientcmd.WriteToFile(*both, path))
}

// AccountKubeconfig writes the kubeconfig of a ServiceAccount, which has only what its roles give it.
func (s Side) AccountKubeconfig(account string) (path string) {
	file, err := clientcmd.LoadFromFile(s.Kubeconfig)
	require.NoError(s.T, err)
	current := file.Contexts[file.CurrentContext]
	current.Namespace = s.Namespace
	file.AuthInfos[current.AuthInfo] = &clientcmdapi.AuthInfo{
		Token: s.Run("create", "token", account, "--duration=24h"),
	}
	path = filepath.Join(s.T.TempDir(), "kubeconfig")
	require.NoError(s.T, clientcmd.WriteToFile(*file, path))
	return path
}

// Accepts says whether the cluster takes a kubeconfig's credentials.
func (s Side) Accepts(kubeconfig []byte) bool {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(s.T, err)
	account, err := client.New(config, client.Options{Mapper: s.RESTMapper()})
	require.NoError(s.T, err)
	return !apierrors.IsUnauthorized(account.Create(context.Background(), &authenticationv1.SelfSubjectReview{}))
}

// Get returns an object, or nil if it is not there.
func Get[T any, P interface {
	*T
	client.Object
}](s Side, name string) P {
	object := P(new(T))
	err := s.Get(context.Background(), client.ObjectKey{Namespace: s.Namespace, Name: name}, object)
	if err != nil {
		assert.NoError(s.T, client.IgnoreNotFound(err))
		return nil
	}
	return object
}

// List returns the namespace's objects of a kind.
func List[T any, P interface {
	*T
	client.ObjectList
}](s Side, options ...client.ListOption) P {
	found := P(new(T))
	assert.NoError(s.T, s.List(context.Background(), found, append(options, client.InNamespace(s.Namespace))...))
	return found
}

// Edit patches an object, unless the change is none.
func Edit[T client.Object](c client.Client, object T, change func(T)) error {
	return ifChanged(object, change, func(patch client.Patch) error {
		return c.Patch(context.Background(), object, patch)
	})
}

// EditStatus is Edit for an object's status.
func EditStatus[T client.Object](c client.Client, object T, change func(T)) error {
	return ifChanged(object, change, func(patch client.Patch) error {
		return c.Status().Patch(context.Background(), object, patch)
	})
}

func ifChanged[T client.Object](object T, change func(T), send func(client.Patch) error) error {
	patch := client.MergeFrom(object.DeepCopyObject().(T))
	change(object)
	if data, err := patch.Data(object); err != nil || string(data) == "{}" {
		return err
	}
	return send(patch)
}
