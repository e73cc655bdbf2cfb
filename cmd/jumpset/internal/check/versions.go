package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
)

func serverVersion(c remote.Cluster) (string, error) {
	asker, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return "", err
	}
	info, err := asker.ServerVersion()
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

func atLeast(what, have, want string) verdict {
	parsed, err := version.ParseGeneric(have)
	if err != nil {
		return verdict{
			NotChecked, fmt.Sprintf("%s gives its version as %q", what, have), "see that it is " + want + " or later",
		}
	}
	if parsed.LessThan(version.MustParseGeneric(want)) {
		return fail("upgrade it to "+want+" or later", "%s is %s", what, have)
	}
	return verdict{}
}

// kubernetesIsRecent wants what has admission policies and scheduling gates.
func kubernetesIsRecent(c remote.Cluster) verdict {
	have, err := serverVersion(c)
	if err != nil {
		return unread(err)
	}
	return atLeast("Kubernetes", have, "1.30")
}

// kubeVirtIsRecent wants what takes a new instancetype for a VM that exists. It also says where KubeVirt runs.
func (r *run) kubeVirtIsRecent(c remote.Cluster) (v verdict, namespace string) {
	return r.operandIsRecent(c, kubevirtv1.KubeVirtGroupVersionKind, "observedKubeVirtVersion", "1.5")
}

// cdiIsRecent wants what was released beside that KubeVirt.
func (r *run) cdiIsRecent(c remote.Cluster) verdict {
	v, _ := r.operandIsRecent(c, cdiv1.SchemeGroupVersion.WithKind("CDI"), "observedVersion", "1.61")
	return v
}

func (r *run) operandIsRecent(c remote.Cluster, kind schema.GroupVersionKind, field, want string) (verdict, string) {
	installations, err := r.list(c.In(""), kind)
	if err != nil {
		return unread(err), ""
	} else if len(installations) == 0 {
		return fail("install "+kind.Kind, "it has %s's CRDs, and no %[1]s object", kind.Kind), ""
	}
	have, _, _ := unstructured.NestedString(installations[0].Object, "status", field)
	return atLeast(kind.Kind, have, want), installations[0].GetNamespace()
}

// jumpstarterIsRecent goes by a field, since nothing gives Jumpstarter's version.
func (r *run) jumpstarterIsRecent() verdict {
	return r.hasField(r.Management, jumpstarter.GroupVersion.WithKind("Exporter"), "spec.enabled",
		"upgrade Jumpstarter to 0.9.0 or later")
}

// argoCDIsRecent wants what takes a new commit while it retries an old one.
func (r *run) argoCDIsRecent() verdict {
	return r.hasField(r.ArgoCD, argoAPI.WithKind("Application"), "spec.syncPolicy.retry.refresh",
		"upgrade Argo CD to 3.2 or later")
}

// checkFields names those that a target's pools have, and that it is too old for.
func (r *run) checkFields(c remote.Cluster, t *target) {
	apis := map[string]schema.GroupVersion{
		"VirtualMachine": kubevirtv1.GroupVersion, "DataVolume": cdiv1.SchemeGroupVersion,
	}
	for _, set := range t.sets() {
		stored := &corev1.ConfigMap{}
		if r.Management.Read(r.ctx, contract.PoolName(set), stored) != nil {
			continue // status reports a pool that is missing or unreadable
		}
		pool, err := contract.DecodePool(stored.Data[contract.PoolKey])
		if err != nil {
			continue
		}
		for _, need := range pool.Needs {
			remedy := fmt.Sprintf("upgrade the target to %s, or take the field out of the pool",
				cmp.Or(need.Since, "a later KubeVirt"))
			r.add("field", set+": "+need.Field, r.hasField(c, apis[need.Kind].WithKind(need.Kind), need.Field, remedy))
		}
	}
}

// hasField looks in a custom kind's schema for a dotted path, which has no step for a list.
func (r *run) hasField(c remote.Cluster, kind schema.GroupVersionKind, field, remedy string) verdict {
	definition := &unstructured.Unstructured{}
	definition.SetAPIVersion("apiextensions.k8s.io/v1")
	definition.SetKind("CustomResourceDefinition")
	if err := c.Read(r.ctx, strings.ToLower(kind.Kind)+"s."+kind.Group, definition); err != nil {
		return unread(err)
	}
	text, _ := definition.MarshalJSON() // it was decoded from JSON
	at := gjson.GetBytes(text, fmt.Sprintf("spec.versions.#(name==%q).schema.openAPIV3Schema", kind.Version))
	for key := range strings.SplitSeq(field, ".") {
		if at.Get("items").Exists() {
			at = at.Get("items")
		}
		if at.Get("x-kubernetes-preserve-unknown-fields").Bool() {
			break
		}
		if at = at.Get("properties." + key); !at.Exists() {
			return fail(remedy, "the cluster's %s has no field %s", kind.Kind, field)
		}
	}
	return verdict{}
}
