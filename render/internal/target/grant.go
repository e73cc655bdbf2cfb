package target

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// CloneGrants let disks be cloned from other namespaces. CDI asks about the VM's
// ServiceAccount, the default or one of accounts, when KubeVirt creates a disk,
// and about the watcher's when the watcher does.
func (b *Builder) CloneGrants(accounts []string) (grants []spec.Built) {
	own := b.pool.Params.Namespace
	names := []string{"default", contract.WatcherServiceAccount}
	accounts = slices.DeleteFunc(slices.Clone(accounts), func(name string) bool { return slices.Contains(names, name) })
	slices.Sort(accounts)
	var subjects []rbacv1.Subject
	for _, name := range append(names, slices.Compact(accounts)...) {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: own, Name: name})
	}
	granted := map[string]bool{own: true, "": true}
	for _, disk := range b.pool.Disks {
		source := disk.Value.CloneNamespace()
		if granted[source] || !ptr.Deref(disk.Value.CloneGrant, false) {
			continue
		}
		granted[source] = true
		// Namespaces and stems have no dots, so two pools cannot share this name.
		meta := b.keptMeta("jumpset-clone."+own+"."+contract.Stem(b.pool.Name), "")
		meta.Namespace = source
		version := rbacv1.SchemeGroupVersion.String()
		role := &rbacv1.Role{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "Role"},
			ObjectMeta: meta,
			Rules: []rbacv1.PolicyRule{{
				APIGroups: []string{"cdi.kubevirt.io"},
				Resources: []string{"datavolumes/source"},
				Verbs:     []string{"create"},
			}},
		}
		binding := &rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "RoleBinding"},
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
			Subjects:   subjects,
		}
		grants = append(grants, b.edit(spec.Built{Object: role}, nil), b.edit(spec.Built{Object: binding}, nil))
	}
	return grants
}
