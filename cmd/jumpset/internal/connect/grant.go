package connect

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/manifests"
)

// grant makes the namespace, and what manifests/target and manifests/policy have, less the tokens.
func (r *run) grant() error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.target.Namespace}}
	if err := r.ensure(r.target, namespace, func() {}); err != nil {
		return err
	}
	all := manifests.Objects(manifests.Drivers, manifests.TargetWatcher, manifests.Nodes, manifests.Policy)
	for _, wanted := range all {
		if _, isToken := wanted.(*corev1.Secret); isToken {
			continue
		}
		r.place(wanted)
		live := wanted.DeepCopyObject().(client.Object)
		if err := r.ensure(r.target, live, func() {
			// A rotation gives back no right that was taken out.
			if !r.Rotate {
				update(live, wanted)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// place does what an overlay would.
func (r *run) place(object client.Object) {
	var subjects []rbacv1.Subject
	switch o := object.(type) {
	case *corev1.ServiceAccount, *corev1.Secret, *rbacv1.Role:
		o.SetNamespace(r.target.Namespace)
	case *rbacv1.RoleBinding:
		o.Namespace, subjects = r.target.Namespace, o.Subjects
	case *rbacv1.ClusterRoleBinding:
		o.Name, subjects = o.Name+"-"+r.target.Namespace, o.Subjects
	}
	for i := range subjects {
		subjects[i].Namespace = r.target.Namespace
	}
}

// update leaves the subjects that users have added.
func update(live, wanted client.Object) {
	switch wanted := wanted.(type) {
	case *rbacv1.Role:
		live.(*rbacv1.Role).Rules = wanted.Rules
	case *rbacv1.ClusterRole:
		live.(*rbacv1.ClusterRole).Rules = wanted.Rules
	case *rbacv1.RoleBinding:
		include(&live.(*rbacv1.RoleBinding).Subjects, wanted.Subjects[0])
	case *rbacv1.ClusterRoleBinding:
		include(&live.(*rbacv1.ClusterRoleBinding).Subjects, wanted.Subjects[0])
	case *admissionv1.ValidatingAdmissionPolicy:
		live.(*admissionv1.ValidatingAdmissionPolicy).Spec = wanted.Spec
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		live.(*admissionv1.ValidatingAdmissionPolicyBinding).Spec = wanted.Spec
	}
}

func include(subjects *[]rbacv1.Subject, subject rbacv1.Subject) {
	if !slices.Contains(*subjects, subject) {
		*subjects = append(*subjects, subject)
	}
}
