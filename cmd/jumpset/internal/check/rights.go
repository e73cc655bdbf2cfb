package check

import (
	"cmp"
	"path"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
)

// right is one verb on one resource.
type right = authorizationv1.ResourceAttributes

func rightsOf(rules []rbacv1.PolicyRule, namespace string) (rights []right) {
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, verb := range rule.Verbs {
				rights = append(rights, right{
					Namespace: namespace, Verb: verb, Group: rule.APIGroups[0],
					Resource: resource, Subresource: subresource,
					Name: cmp.Or(rule.ResourceNames...),
				})
			}
		}
	}
	return rights
}

// lacking returns the rights that an account does not have: the cluster's own, or else user.
func (r *run) lacking(c remote.Cluster, user *rbacv1.Subject, rights []right) (lacks []right, err error) {
	for _, right := range rights {
		own := &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
		}
		review, status := client.Object(own), &own.Status
		if user != nil {
			other := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				ResourceAttributes: &right, User: "system:serviceaccount:" + user.Namespace + ":" + user.Name,
				Groups: []string{
					"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + user.Namespace,
				},
			}}
			review, status = other, &other.Status
		}
		if err := c.Create(r.ctx, review); err != nil {
			return nil, err
		}
		if !status.Allowed {
			lacks = append(lacks, right)
		}
	}
	return lacks, nil
}

func mayNot(lacks []right, remedy string) verdict {
	if lacks == nil {
		return verdict{}
	}
	names := make([]string, len(lacks))
	for i, right := range lacks {
		names[i] = right.Verb + " " + path.Join(right.Resource, right.Subresource)
	}
	return fail(remedy, "it may not %s", strings.Join(names, ", "))
}
