package observe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/watcher/internal/address"
	"github.com/jumpset/jumpset/watcher/internal/exporterconfig"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/stored"
)

// Revision identifies all that an exporter reads once, at its start: the
// published config, and the kubeconfig of its drivers.
func (r *Replica) Revision() string {
	data := [][]byte{r.Published.Data[contract.ConfigKey], r.Published.Data[contract.TargetCAKey]}
	if credentials := r.Target.secret; credentials != nil {
		data = append(data, credentials.Data[contract.KubeconfigKey])
	}
	return contract.Hash(slices.Concat(data...))
}

// Stale says that Config is known and differs from what is published.
func (r *Replica) Stale() bool {
	return r.Config != nil && (r.Published == nil ||
		!maps.EqualFunc(r.Published.Data, r.Config.Data, bytes.Equal) ||
		!metav1.IsControlledBy(r.Published, r.Exporter) ||
		r.Published.Annotations[stored.Node] != r.Config.Annotations[stored.Node])
}

// configure sets Config, unless some value that it needs is missing.
func (r *Replica) configure(ctx context.Context, secrets, configMaps *kube.Reader) {
	if r.Published != nil && labelled(r.Published, r.Facts.Name) == nil {
		r.obstruct(fault("Secret %s exists and was not written by jumpset; delete it, or give the set another name", r.Published.Name))
		r.Published = nil
	}
	r.Facts.Published = r.Published != nil
	if drivers := r.Target.Drivers; drivers != nil && drivers.BearerToken == "" {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"the console driver will not work: key %s of Secret %s has no token; use a ServiceAccount's",
			contract.KubeconfigKey, r.Spec.Target.CredentialsSecret))
	}
	if r.VM == nil || r.Exporter == nil {
		return
	}
	node := r.resolve(ctx)
	values := exporterconfig.Values{
		Namespace: r.Exporter.Namespace, Name: r.Exporter.Name, Endpoint: r.Exporter.Status.Endpoint,
		Token: r.token(secrets), CA: r.controllerCA(configMaps), Addresses: r.Addresses,
	}
	if r.Facts.Obstacle.Cause != "" {
		return
	}
	text, err := exporterconfig.Encode(r.Spec, values)
	if err != nil {
		r.obstruct(fault("ConfigMap %s has a driver that cannot be written; render it again", r.Facts.Name))
		return
	}
	if r.Config = r.configSecret(text, node); r.Stale() {
		r.obstruct(await("waiting for the watcher to write Secret %s", r.Config.Name))
	}
}

func (r *Replica) configSecret(text []byte, node string) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Exporter.Namespace, Name: contract.ConfigSecretName(r.Exporter.Name),
			Labels: map[string]string{contract.LabelSet: r.Exporter.Labels[contract.LabelSet], contract.LabelReplica: r.Exporter.Name},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: jumpstarter.GroupVersion.String(), Kind: "Exporter", Name: r.Exporter.Name, UID: r.Exporter.UID, Controller: new(true),
			}},
		},
		Data: map[string][]byte{contract.ConfigKey: text},
	}
	if ca := r.Target.Drivers.CAData; len(ca) > 0 {
		secret.Data[contract.TargetCAKey] = ca
	}
	stored.Set(secret, stored.Node, node)
	return secret
}

func (r *Replica) token(secrets *kube.Reader) string {
	var token string
	if credential := r.Exporter.Status.Credential; credential != nil {
		if secret := kube.Secrets.Get(secrets, credential.Name); secret != nil {
			token = string(secret.Data[kube.TokenKey])
		}
	}
	if token == "" || r.Exporter.Status.Endpoint == "" {
		r.obstruct(await("waiting for the token and endpoint of Exporter %s; check that Jumpstarter's controller runs and watches namespace %s",
			r.Exporter.Name, r.Exporter.Namespace))
	}
	return token
}

// controllerCA may be empty, unless the class names a bundle.
func (r *Replica) controllerCA(configMaps *kube.Reader) []byte {
	where := cmp.Or(r.Spec.CABundle, &kube.DefaultCA)
	var pem string
	var found bool
	if configMap := kube.ConfigMaps.Get(configMaps, where.Name); configMap != nil {
		pem, found = configMap.Data[where.Key]
	}
	if !found && r.Spec.CABundle != nil {
		r.obstruct(await("waiting for key %s of ConfigMap %s; create it, or correct the class's caBundleConfigMapRef", where.Key, where.Name))
	}
	return []byte(pem)
}

// resolve fills Addresses, and returns the node that they are on, if any.
func (r *Replica) resolve(ctx context.Context) (node string) {
	nodes := r.Target.Cluster.Read(ctx, false)
	resolver := address.Resolver{
		Replica: r.Facts.Name, Host: r.Spec.Target.Host,
		Nodes: func() []*corev1.Node { return kube.Nodes.All(nodes) },
	}
	if r.Published != nil {
		resolver.Node = r.Published.Annotations[stored.Node]
	}
	r.Addresses = map[string]address.Address{}
	for _, port := range r.Spec.Ports {
		resolved, err := r.resolvePort(resolver, port)
		switch {
		case nodes.Err() != nil:
			r.Syncing = r.Syncing || errors.Is(nodes.Err(), kube.ErrSyncing)
			problem := await("Service %s needs a node's address, but the target cannot be read: %v; let the watcher read Nodes (manifests/target), or set service.host",
				port.Service, nodes.Err())
			problem.Fault = kube.IsRefused(nodes.Err())
			r.obstruct(problem)
		case err == nil:
			r.Addresses[port.Name], node = resolved, cmp.Or(resolved.Node, node)
			resolver.Node = cmp.Or(node, resolver.Node)
		case port.Driver != "":
			r.obstruct(await("Service %s/%s %v", r.Spec.Target.Namespace, port.Service, err))
		}
	}
	return node
}

func (r *Replica) resolvePort(resolver address.Resolver, port contract.Port) (address.Address, error) {
	i := slices.IndexFunc(r.Services, func(s *corev1.Service) bool { return s.Name == port.Service })
	if i < 0 {
		return address.Address{}, errors.New("is not there yet; sync the target Application")
	}
	return resolver.Resolve(r.Services[i], port.Name)
}
