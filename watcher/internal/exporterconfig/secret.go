package exporterconfig

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/drivers"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/watcher/internal/address"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// Sources are where a replica's config comes from.
type Sources struct {
	Spec     *contract.Replica
	Exporter *jumpstarter.Exporter
	Services []*corev1.Service
	// Published is the config Secret as it is, if there is one.
	Published *corev1.Secret
	// ExitOnLeaseEnd follows the VM's policy rather than the spec's, which another Application syncs.
	ExitOnLeaseEnd bool
	// CleanVM changes each time that the VM is made anew or reset.
	CleanVM string
	// Management has the token and the CA, and Target the nodes.
	Management, Target *kube.Reader
}

// Config is a replica's config Secret as it should be.
type Config struct {
	// Secret is nil when Problem says why.
	Secret  *corev1.Secret
	Problem lifecycle.Problem
	// Addresses has the ports that have one so far.
	Addresses map[string]address.Address
	// vm is where its drivers are aimed.
	vm string
	// node is the one that they are on, if any.
	node string
}

// Resolve works out a replica's config.
func Resolve(s Sources) Config {
	c := Config{Addresses: map[string]address.Address{}}
	c.resolvePorts(s)
	values := Values{
		Namespace: s.Exporter.Namespace, Name: s.Exporter.Name, Endpoint: s.Exporter.Status.Endpoint,
		Token: c.token(s), CA: c.controllerCA(s), Addresses: c.Addresses, ExitOnLeaseEnd: s.ExitOnLeaseEnd,
	}
	if c.Problem.Exists() {
		return c
	}
	c.vm = contract.Ref(s.Spec.Target.Namespace, s.Spec.Target.VirtualMachine)
	text, err := encodeOnce(s.Spec, values)
	if err != nil {
		c.Problem = lifecycle.Fault(contract.ReasonConfigUnreadable,
			"ConfigMap %s has a driver that cannot be written; render it again", s.Exporter.Name)
		return c
	}
	c.Secret = newSecret(s.Exporter, map[string][]byte{
		contract.ConfigKey: text, contract.DriversKey: drivers.Archive(),
	})
	contract.Annotate(c.Secret, contract.AnnotationNode, c.node)
	if s.Spec.Target.KeySecret != "" {
		addKeyPair(c.Secret, s.Published, s.CleanVM)
	}
	addTies(c.Secret, s.Published, values)
	return c
}

// encoded has the configs of the replicas that were busy last. Writing one would
// otherwise be most of the cost of looking at a replica.
var encoded = lru.New(500)

type encodedKey struct {
	// spec is the same for as long as its text is.
	spec   *contract.Replica
	values string
}

func encodeOnce(spec *contract.Replica, v Values) ([]byte, error) {
	parts := []string{v.Namespace, v.Name, v.Endpoint, v.Token, string(v.CA), strconv.FormatBool(v.ExitOnLeaseEnd)}
	for _, port := range spec.Ports {
		parts = append(parts, v.Addresses[port.Name].String())
	}
	key := encodedKey{spec, strings.Join(parts, "\x00")}
	if text, ok := encoded.Get(key); ok {
		return text.([]byte), nil
	}
	text, err := Encode(spec, v)
	if err == nil {
		encoded.Add(key, text)
	}
	return text, err
}

// Differs says that the config is known, and is not what has been published.
func (c Config) Differs(published *corev1.Secret) bool {
	return c.Secret != nil && (published == nil ||
		!maps.EqualFunc(published.Data, c.Secret.Data, bytes.Equal) ||
		!metav1.IsControlledBy(published, &metav1.ObjectMeta{UID: c.Secret.OwnerReferences[0].UID}) ||
		published.Annotations[contract.AnnotationNode] != c.node)
}

func newSecret(exporter *jumpstarter.Exporter, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: exporter.Namespace, Name: contract.ConfigSecretName(exporter.Name),
			Labels: map[string]string{
				contract.LabelSet: exporter.Labels[contract.LabelSet], contract.LabelReplica: exporter.Name,
			},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: jumpstarter.GroupVersion.String(), Kind: "Exporter",
				Name: exporter.Name, UID: exporter.UID, Controller: new(true),
			}},
		},
		Data: data,
	}
}

func (c *Config) await(reason contract.Reason, format string, args ...any) {
	c.Problem = c.Problem.Or(lifecycle.Await(reason, format, args...))
}

func (c *Config) token(s Sources) (token string) {
	if credential := s.Exporter.Status.Credential; credential != nil {
		// Whoever may not read Secrets can still see the rest.
		if secret := kube.Secrets.Get(s.Management.Cached(), credential.Name); secret != nil {
			token = string(secret.Data[kube.TokenKey])
		}
	}
	if token == "" || s.Exporter.Status.Endpoint == "" {
		c.await(contract.ReasonNoToken,
			"waiting for the token and endpoint of Exporter %s; check that Jumpstarter's controller runs and watches namespace %s",
			s.Exporter.Name, s.Exporter.Namespace)
	}
	return token
}

// controllerCA may be empty, unless the class names a bundle.
func (c *Config) controllerCA(s Sources) []byte {
	where := s.Spec.CA()
	var pem string
	var found bool
	if configMap := kube.ConfigMaps.Get(s.Management, where.Name); configMap != nil {
		pem, found = configMap.Data[where.Key]
	}
	if !found && s.Spec.CABundle != nil {
		c.await(contract.ReasonConfigPending,
			"waiting for key %s of ConfigMap %s; create it, or correct the class's caBundleConfigMapRef",
			where.Key, where.Name)
	}
	return []byte(pem)
}

func (c *Config) resolvePorts(s Sources) {
	resolver := address.Resolver{Replica: s.Exporter.Name, Host: s.Spec.Target.Host, Nodes: func() []*corev1.Node {
		return kube.Nodes.All(s.Target)
	}}
	if s.Published != nil {
		resolver.Node = s.Published.Annotations[contract.AnnotationNode]
	}
	for _, port := range s.Spec.Ports {
		resolved, err := resolvePort(resolver, s.Services, port)
		switch unread := s.Target.Err(); {
		case unread != nil:
			problem := lifecycle.Await
			if kube.IsRefused(unread) {
				problem = lifecycle.Fault
			}
			c.Problem = c.Problem.Or(problem(contract.ReasonNoAddress,
				"Service %s needs a node's address, but the target cannot be read: %v; run `jumpset connect` to let the watcher read Nodes, or set service.host",
				port.Service, unread))
		case err == nil:
			c.Addresses[port.Name], c.node = resolved, cmp.Or(resolved.Node, c.node)
			resolver.Node = cmp.Or(c.node, resolver.Node)
		case port.Driver != "":
			c.await(contract.ReasonNoAddress, "Service %s/%s %v", s.Spec.Target.Namespace, port.Service, err)
		}
	}
}

func resolvePort(resolver address.Resolver, services []*corev1.Service, port contract.Port) (address.Address, error) {
	i := slices.IndexFunc(services, func(s *corev1.Service) bool { return s.Name == port.Service })
	if i < 0 {
		return address.Address{}, errors.New("is not there yet; sync the target Application")
	}
	return resolver.Resolve(services[i], port.Name)
}
