//go:build live

package live_test

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/test/cluster"
)

const (
	csiDriver, plainDriver = "csi.example.com", "example.com/plain"
	provisionerAnnotation  = "volume.kubernetes.io/storage-provisioner"
	// slowProvisioning is how long the class "slow" takes over a volume.
	slowProvisioning = 20 * time.Second
)

// storage is the provisioner, and what its volumes hold: a list of words, the first
// of which names the image.
type storage struct {
	node

	mu      sync.Mutex
	content map[string][]string
}

func (l *lab) addStorageClasses() {
	create(l.target, &storagev1.CSIDriver{
		ObjectMeta: metav1.ObjectMeta{Name: csiDriver}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(false)},
	})
	for name, driver := range map[string]string{
		"standard": csiDriver, "slow": csiDriver, "lab-block": csiDriver, "plain": plainDriver,
	} {
		class := &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: driver, AllowVolumeExpansion: new(true),
		}
		if driver == csiDriver {
			metav1.SetMetaDataAnnotation(&class.ObjectMeta, "cdi.kubevirt.io/clone-strategy", "csi-clone")
		}
		if name == "standard" {
			metav1.SetMetaDataAnnotation(&class.ObjectMeta, "storageclass.kubernetes.io/is-default-class", "true")
		}
		create(l.target, class)
	}
	l.describeClass("standard")
}

// describeClass tells CDI what kind of volume a class gives, since it does not know the lab's drivers.
func (l *lab) describeClass(name string) {
	eventually(l.t, "CDI's profile of "+name, func(c *assert.CollectT) {
		profile := cluster.Get[cdiv1.StorageProfile](l.target, name)
		require.NotNil(c, profile)
		assert.NoError(c, cluster.Edit(l.target, profile, func(p *cdiv1.StorageProfile) {
			p.Spec.ClaimPropertySets = []cdiv1.ClaimPropertySet{{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				VolumeMode:  new(corev1.PersistentVolumeFilesystem),
			}}
		}))
	})
}

func (s *storage) provision() {
	for _, claim := range all[corev1.PersistentVolumeClaimList](s.node).Items {
		s.expand(&claim)
		driver, from := claim.Annotations[provisionerAnnotation], claim.Spec.DataSourceRef
		if !awaitsVolume(&claim) {
			continue
		}
		if *claim.Spec.StorageClassName == "slow" && time.Since(claim.CreationTimestamp.Time) < slowProvisioning {
			continue
		}
		if volume := newVolume(&claim, driver); s.Create(s.ctx, volume) == nil && from != nil {
			s.append(volume.Name, s.append(s.volumeOf(claim.Namespace, from.Name))...)
		}
	}
	for _, volume := range all[corev1.PersistentVolumeList](s.node).Items {
		if isDiscarded(&volume) {
			_ = s.Delete(s.ctx, &volume)
		}
	}
}

func awaitsVolume(claim *corev1.PersistentVolumeClaim) bool {
	// A source with a group is one of CDI's populators, which brings the volume.
	populated := claim.Spec.DataSourceRef != nil && claim.Spec.DataSourceRef.APIGroup != nil
	return claim.Annotations[provisionerAnnotation] != "" && claim.Spec.VolumeName == "" && !populated
}

func isDiscarded(volume *corev1.PersistentVolume) bool {
	return volume.Status.Phase == corev1.VolumeReleased &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
}

// expand is for a clone that is larger than its source.
func (s *storage) expand(claim *corev1.PersistentVolumeClaim) {
	volume, wanted := &corev1.PersistentVolume{}, claim.Spec.Resources.Requests
	if claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Cmp(*wanted.Storage()) < 0 &&
		s.Get(s.ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, volume) == nil {
		_ = cluster.Edit(s, volume, func(v *corev1.PersistentVolume) { v.Spec.Capacity = wanted })
		_ = cluster.EditStatus(s, claim, func(c *corev1.PersistentVolumeClaim) { c.Status.Capacity = wanted })
	}
}

func newVolume(claim *corev1.PersistentVolumeClaim, driver string) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: "pv-" + string(claim.UID), Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": driver},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              *claim.Spec.StorageClassName,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1",
				Kind:       "PersistentVolumeClaim",
				Namespace:  claim.Namespace,
				Name:       claim.Name,
				UID:        claim.UID,
			},
		},
	}
	if driver == csiDriver {
		volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: volume.Name}
	} else {
		volume.Spec.FlexVolume = &corev1.FlexPersistentVolumeSource{Driver: driver}
	}
	return volume
}

func (s *storage) volumeOf(namespace, name string) string {
	claim := &corev1.PersistentVolumeClaim{}
	_ = s.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: name}, claim)
	return claim.Spec.VolumeName
}

// volumesOf returns the volumes that a pod mounts, by its names for them.
func (s *storage) volumesOf(pod *corev1.Pod) map[string]string {
	volumes := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && !strings.Contains(volume.Name, "scratch") {
			volumes[volume.Name] = s.volumeOf(pod.Namespace, claim.ClaimName)
		}
	}
	return volumes
}

// append writes words to a volume, and returns what it held before.
func (s *storage) append(volume string, words ...string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.content[volume]
	s.content[volume] = slices.Concat(before, words)
	return before
}
