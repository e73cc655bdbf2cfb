package connect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/kubeconfig"
)

// identity is an account on the target, and the key of its kubeconfig.
type identity struct{ account, key string }

var identities = []identity{
	{"jumpset-drivers", contract.KubeconfigKey}, {contract.WatcherServiceAccount, contract.WatcherKubeconfigKey},
}

const inCluster = "https://kubernetes.default.svc"

// stored returns an identity's present kubeconfig, which is empty if it cannot be used.
func (r *run) stored(id identity) *rest.Config {
	if config, err := kubeconfig.Parse(r.credentials.Data[id.key]); err == nil {
		return config
	}
	return &rest.Config{}
}

func (r *run) oneCluster() bool {
	return remote.SameServer(r.management.Config.Host, r.target.Config.Host)
}

// survey refuses to aim a Secret that is in use at another target, and works out the entry.
func (r *run) survey(remedy string) (err error) {
	if err := r.management.Read(r.ctx, r.management.Namespace, &corev1.Namespace{}); apierrors.IsNotFound(err) {
		return refuse("the management cluster has no namespace %s; give Jumpstarter's with -n", r.management.Namespace)
	}
	r.credentials = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.management.Namespace, Name: r.Secret}}
	if r.replicas, err = r.management.Replicas(r.ctx); err == nil {
		err = client.IgnoreNotFound(r.management.Read(r.ctx, r.Secret, r.credentials))
	}
	if err != nil {
		return fmt.Errorf("cannot read namespace %s of the management cluster: %w", r.management.Namespace, err)
	}
	maps.DeleteFunc(r.replicas, func(_ string, replica *contract.Replica) bool {
		return replica.Target.CredentialsSecret != r.Secret
	})

	namespaces := []string{r.credentials.Labels[remote.LabelTargetNamespace]}
	if file, err := clientcmd.Load(r.credentials.Data[contract.KubeconfigKey]); err == nil &&
		file.Contexts[file.CurrentContext] != nil {
		namespaces = append(namespaces, file.Contexts[file.CurrentContext].Namespace)
	}
	for _, replica := range r.replicas {
		if r.credentials.Data != nil {
			namespaces = append(namespaces, replica.Target.Namespace)
		}
	}
	for _, namespace := range namespaces {
		if namespace != "" && namespace != r.target.Namespace {
			return refuse("Secret %s serves namespace %s; %s", r.Secret, namespace, remedy)
		}
	}
	return r.chooseEntry(remedy)
}

func (r *run) chooseEntry(remedy string) error {
	config, stored := rest.CopyConfig(r.target.Config), r.stored(identities[0])
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	tokens, err := r.tokens(identities[0])
	if err != nil {
		return err
	}
	host := cmp.Or(r.Server, config.Host)
	if r.oneCluster() {
		host = cmp.Or(r.Server, inCluster)
	}
	sameCluster := slices.ContainsFunc(tokens, func(t *token) bool { return t.stored }) ||
		remote.SameServer(stored.Host, host) ||
		len(stored.CAData) > 0 && bytes.Equal(stored.CAData, config.CAData)
	switch {
	case stored.Host != "" && !sameCluster:
		return refuse("Secret %s reaches another cluster, at %s; %s", r.Secret, stored.Host, remedy)
	case stored.Host != "" && r.Server == "":
		// Only its CA may have changed.
		host = stored.Host
	}
	r.entry = &clientcmdapi.Cluster{
		Server: strings.TrimSuffix(host, "/"), CertificateAuthorityData: config.CAData,
		InsecureSkipTLSVerify: config.Insecure, TLSServerName: config.ServerName,
	}
	if server, err := url.Parse(host); err != nil || server.Scheme != "https" ||
		server.Host == "" || server.User != nil {
		return errors.New("the target's server must be of the form https://HOST:PORT; give one with --server")
	}
	return nil
}

func (r *run) noteLoopback() {
	server, _ := url.Parse(r.entry.Server) // chooseEntry has checked it
	local := server.Hostname() == "localhost" || net.ParseIP(server.Hostname()).IsLoopback()
	if local && r.stored(identities[0]).Host == "" {
		r.say("Note: if pods cannot reach the target at %s, run this again with --server.", r.entry.Server)
	}
}

// issue stores a kubeconfig with a current token for each identity.
func (r *run) issue() error {
	if err := r.retire(); err != nil {
		return err
	}
	data := map[string][]byte{}
	for _, id := range identities {
		current, err := r.currentToken(id)
		if err != nil {
			return err
		}
		data[id.key] = r.kubeconfigFor(id, current)
	}
	return r.ensure(r.management, r.credentials, func() {
		metav1.SetMetaDataLabel(&r.credentials.ObjectMeta, remote.LabelTargetNamespace, r.target.Namespace)
		if r.credentials.Data == nil {
			r.credentials.Data = data
		}
		maps.Copy(r.credentials.Data, data)
	})
}

// kubeconfigFor keeps the stored text if it says the same, since new text restarts the exporters.
func (r *run) kubeconfigFor(id identity, token *corev1.Secret) []byte {
	entry, stored, value := *r.entry, r.stored(id), string(token.Data[corev1.ServiceAccountTokenKey])
	if entry.Server == inCluster {
		// From outside, a managed cluster often has another CA.
		entry = clientcmdapi.Cluster{
			Server: inCluster, CertificateAuthorityData: token.Data[corev1.ServiceAccountRootCAKey],
		}
	}
	if stored.BearerToken == value && remote.SameServer(stored.Host, entry.Server) &&
		bytes.Equal(stored.CAData, entry.CertificateAuthorityData) {
		return r.credentials.Data[id.key]
	}
	const name = "target"
	text, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts: map[string]*clientcmdapi.Context{
			name: {Cluster: name, AuthInfo: id.account, Namespace: r.target.Namespace},
		},
		Clusters:  map[string]*clientcmdapi.Cluster{name: &entry},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{id.account: {Token: value}},
	})
	utilruntime.Must(err)
	return text
}
