package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/kubeconfig"
)

// target is a credentials Secret, and a namespace of VMs that it is for.
type target struct {
	secret, namespace string
	replicas          []*contract.Replica
	// unread is why the Secret was not read.
	unread      error
	kubeconfigs map[string][]byte
	nodePorts   bool
}

func (t *target) String() string { return t.secret + " → " + t.namespace }

func (t *target) connect(flags string) string {
	return fmt.Sprintf("run `jumpset connect --secret %s --target-namespace %s --target-context CONTEXT%s`",
		t.secret, t.namespace, flags)
}

func (t *target) sets() (names []string) {
	for _, replica := range t.replicas {
		names = append(names, replica.Set)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findTargets returns those that pools name, and those that wait for their first pool.
func (r *run) findTargets() []*target {
	found := map[string]*target{}
	find := func(secret, namespace string) *target {
		t := &target{secret: secret, namespace: namespace}
		found[t.String()] = cmp.Or(found[t.String()], t)
		return found[t.String()]
	}
	for _, replica := range r.replicas {
		t := find(replica.Target.CredentialsSecret, replica.Target.Namespace)
		t.replicas = append(t.replicas, replica)
	}
	var connected corev1.SecretList
	err := r.Management.List(r.ctx, &connected, client.InNamespace(r.Management.Namespace),
		client.HasLabels{remote.LabelTargetNamespace})
	for _, secret := range connected.Items {
		find(secret.Name, secret.Labels[remote.LabelTargetNamespace])
	}
	if len(found) == 0 && err != nil {
		r.add("credentials", r.Management.Namespace, unread(err))
	} else if len(found) == 0 {
		r.add("credentials", r.Management.Namespace,
			fail("run `jumpset connect`", "the namespace has no pool, and no target is connected"))
	}
	var targets []*target
	for _, key := range slices.Sorted(maps.Keys(found)) {
		t, secret := found[key], &corev1.Secret{}
		t.unread = r.Management.Read(r.ctx, t.secret, secret)
		t.kubeconfigs, targets = secret.Data, append(targets, t)
	}
	return targets
}

// server is empty if it is not known.
func (t *target) server() string {
	if config, err := kubeconfig.Parse(t.kubeconfigs[contract.KubeconfigKey]); err == nil {
		return config.Host
	}
	return ""
}

func oneServer(targets []*target) bool {
	return !slices.ContainsFunc(targets, func(t *target) bool {
		return t.server() == "" || t.server() != targets[0].server()
	})
}

// checkTarget takes the user's context to be this target's if it has the same server, or no other is there.
func (r *run) checkTarget(t *target, onlyCluster bool) {
	cluster := r.checkCredentials(t)
	if r.Target.Client != nil && (onlyCluster || remote.SameServer(t.server(), r.Target.Config.Host)) {
		cluster = r.Target.In(t.namespace)
	}
	if cluster.Client == nil {
		r.add("target", t.String(), verdict{NotChecked, "nothing reaches it from here", "give --target-context"})
		return
	}
	r.add("kubernetes", t.String(), kubernetesIsRecent(cluster))
	r.add("policies", t.String(), r.policiesAreInForce(cluster, t.connect("")))
	served := serves(cluster, kubevirtv1.GroupVersion, "install KubeVirt", "VirtualMachine", "VirtualMachineInstance")
	if r.add("crds", "KubeVirt, "+t.String(), served); served.status == Failed {
		return
	}
	recent, kubeVirtNamespace := r.kubeVirtIsRecent(cluster)
	r.add("kubevirt", t.String(), recent)
	served = serves(cluster, cdiv1.SchemeGroupVersion,
		"install CDI, unless every disk is a container disk", "DataVolume")
	if served.status == Failed {
		served = served.asWarning()
	}
	r.add("crds", "CDI, "+t.String(), served)
	if served.status == "" {
		r.add("cdi", t.String(), r.cdiIsRecent(cluster))
	}
	r.checkFields(cluster, t)
	r.checkNames(cluster, t)
	if kubeVirtNamespace != "" {
		r.checkTunnels(cluster, kubeVirtNamespace)
	}
}
