package target

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/jumpset/jumpset/render/contract"
)

// addCloneGrants lets disks be cloned from other namespaces. CDI asks about the
// VM's ServiceAccount when KubeVirt creates a disk, and about the watcher's when
// the watcher does.
func (b *Builder) addCloneGrants() {
	own := b.pool.Params.Namespace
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
		b.Shared = append(b.Shared, b.edit(&rbacv1.Role{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "Role"},
			ObjectMeta: meta,
			Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"cdi.kubevirt.io"}, Resources: []string{"datavolumes/source"}, Verbs: []string{"create"}}},
		}), b.edit(&rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "RoleBinding"},
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
			Subjects: []rbacv1.Subject{
				{Kind: rbacv1.ServiceAccountKind, Namespace: own, Name: "default"},
				{Kind: rbacv1.ServiceAccountKind, Namespace: own, Name: contract.WatcherServiceAccount},
			},
		}))
	}
}
