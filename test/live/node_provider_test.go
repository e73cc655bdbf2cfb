//go:build live

package live_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jumpset/jumpset/test/cluster"
)

const localDriver = "example.com/local"

// provide does for the real node what a cloud would: DNS, volumes and load balancers.
func (l *lab) provide() {
	standard := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard"}, Provisioner: localDriver}
	metav1.SetMetaDataAnnotation(&standard.ObjectMeta, "storageclass.kubernetes.io/is-default-class", "true")
	create(l.target, standard,
		&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Provisioner: localDriver})
	n := l.follow(l.target)
	l.serveDNS(n)
	n.play(n.makeFolders, n.removeFolders, n.assignBalancers)
}

// makeFolders gives each claim a folder, which the node has under /lab.
func (n node) makeFolders() {
	for _, claim := range all[corev1.PersistentVolumeClaimList](n).Items {
		if !awaitsVolume(&claim) {
			continue
		}
		volume := newVolume(&claim, localDriver)
		volume.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{
			Local: &corev1.LocalVolumeSource{Path: "/lab/volumes/" + volume.Name},
		}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName}},
			}}},
		}}
		if dir := folderOf(volume); cmp.Or(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777)) == nil {
			_ = n.Create(n.ctx, volume)
		}
	}
}

func (n node) removeFolders() {
	for _, volume := range all[corev1.PersistentVolumeList](n).Items {
		if isDiscarded(&volume) && os.RemoveAll(folderOf(&volume)) == nil {
			_ = n.Delete(n.ctx, &volume)
		}
	}
}

func folderOf(volume *corev1.PersistentVolume) string {
	return filepath.Join(scratch, "volumes", volume.Name)
}

// assignBalancers gives each load balancer an address after its cluster IP, which kube-proxy then serves.
func (n node) assignBalancers() {
	for _, service := range all[corev1.ServiceList](n).Items {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			_ = cluster.EditStatus(n, &service, func(s *corev1.Service) {
				address := strings.Replace(s.Spec.ClusterIP, "10.96.", "10.97.", 1)
				s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
			})
		}
	}
}
