package check

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/manifests"
)

func serves(c remote.Cluster, api schema.GroupVersion, remedy string, kinds ...string) verdict {
	for _, kind := range kinds {
		if _, err := c.RESTMapper().RESTMapping(api.WithKind(kind).GroupKind(), api.Version); meta.IsNoMatchError(err) {
			return fail(remedy, "the cluster does not serve %s in %s", kind, api)
		} else if err != nil {
			return unread(err)
		}
	}
	return verdict{}
}

// list returns the objects of a kind that the clients have no Go type for.
func (r *run) list(
	c remote.Cluster, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]unstructured.Unstructured, error) {
	var found unstructured.UnstructuredList
	found.SetGroupVersionKind(kind)
	err := c.List(r.ctx, &found, append(options, client.InNamespace(c.Namespace))...)
	return found.Items, err
}

func (r *run) policiesAreInForce(c remote.Cluster, remedy string) verdict {
	wanted := manifests.Object[*admissionv1.ValidatingAdmissionPolicy](manifests.Policy)
	policy, binding := &admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingAdmissionPolicyBinding{}
	switch err := cmp.Or(c.Read(r.ctx, wanted.Name, policy), c.Read(r.ctx, wanted.Name, binding)); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return fail(remedy, "policy %s or its binding is missing, so a sync can end a lease", wanted.Name)
	case err != nil:
		return unread(err)
	case binding.Spec.PolicyName != wanted.Name || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny):
		return fail(remedy, "the binding %s does not deny what the policy refuses", wanted.Name)
	}
	// One more condition would let somebody pass.
	if !equality.Semantic.DeepDerivative(wanted.Spec, policy.Spec) ||
		len(policy.Spec.MatchConditions) != len(wanted.Spec.MatchConditions) {
		return fail(remedy, "policy %s is not this release's", wanted.Name)
	}
	return verdict{}
}
