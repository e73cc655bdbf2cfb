package target

import (
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
)

// addImages makes one DataVolume for each download. Its spec is immutable, so
// its name is a hash of that spec and a new image is a new object.
func (b *Builder) addImages() {
	for _, placed := range b.pool.Disks {
		disk := placed.Value
		if !disk.Imported() || disk.ImportPerReplica {
			continue
		}
		image := &cdiv1.DataVolume{
			TypeMeta: metav1.TypeMeta{APIVersion: "cdi.kubevirt.io/v1beta1", Kind: "DataVolume"},
			Spec:     volumeSpec(disk.Volume),
		}
		image.ObjectMeta = b.keptMeta(b.imageName(spec.Built{Object: image}, disk.Source), "")
		image.Labels[contract.LabelImage] = "true"
		image.Annotations[contract.AnnotationBindImmediately] = "true"
		patched := b.edit(spec.Built{Object: image}, nil)
		name := b.imageName(patched, disk.Source)
		patched.SetName(name)

		b.imageOf[disk.Name] = name
		if !slices.ContainsFunc(b.Images, func(other spec.Built) bool { return other.GetName() == name }) {
			b.Images = append(b.Images, patched)
		}
	}
}

func (b *Builder) imageName(image spec.Built, source *spec.Source) string {
	content := gjson.GetBytes(image.JSON(), "spec").Raw + source.Revision
	return contract.ImageName(b.pool.Name, contract.Hash([]byte(content)))
}

func revision(volume *cdiv1.DataVolumeSpec) string { return contract.Hash(canonical.Object(volume)) }

// template describes one of a replica's own disks. Argo CD does not track those,
// so the flash driver and the watcher are free to replace them.
func (b *Builder) template(name string, replica spec.Replica, disk spec.Disk) kubevirtv1.DataVolumeTemplateSpec {
	if image, ok := b.imageOf[disk.Name]; ok {
		disk.Source = &spec.Source{PVC: &spec.Reference{Name: image, Namespace: b.pool.Params.Namespace}}
		disk.SourceRef = nil
	}
	meta := b.keptMeta(name, replica.Name)
	meta.Namespace = ""
	return kubevirtv1.DataVolumeTemplateSpec{ObjectMeta: meta, Spec: volumeSpec(disk.Volume)}
}

func stampRevisions(templates []kubevirtv1.DataVolumeTemplateSpec) {
	for i := range templates {
		metav1.SetMetaDataAnnotation(&templates[i].ObjectMeta,
			contract.AnnotationDiskRevision, revision(&templates[i].Spec))
	}
}

func volumeSpec(volume spec.Volume) cdiv1.DataVolumeSpec {
	storage := &cdiv1.StorageSpec{AccessModes: volume.AccessModes, VolumeMode: volume.VolumeMode}
	if volume.Size != nil {
		storage.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *volume.Size}
	}
	if volume.StorageClassName != "" {
		storage.StorageClassName = &volume.StorageClassName
	}
	return cdiv1.DataVolumeSpec{Source: volumeSource(volume.Source), SourceRef: volume.SourceRef, Storage: storage}
}

func volumeSource(source *spec.Source) *cdiv1.DataVolumeSource {
	if source == nil {
		return nil
	}
	out := &cdiv1.DataVolumeSource{HTTP: source.HTTP, S3: source.S3, GCS: source.GCS, Blank: source.Blank}
	if r := source.Registry; r != nil {
		out.Registry = &cdiv1.DataVolumeSourceRegistry{
			URL: r.URL, ImageStream: r.ImageStream, PullMethod: r.PullMethod,
			SecretRef: r.SecretRef, CertConfigMap: r.CertConfigMap,
			Platform: r.Platform,
		}
	}
	if ref := source.PVC; ref != nil {
		out.PVC = &cdiv1.DataVolumeSourcePVC{Name: ref.Name, Namespace: ref.Namespace}
	}
	if ref := source.Snapshot; ref != nil {
		out.Snapshot = &cdiv1.DataVolumeSourceSnapshot{Name: ref.Name, Namespace: ref.Namespace}
	}
	return out
}
