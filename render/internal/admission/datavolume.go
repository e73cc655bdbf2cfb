package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// checkTemplates applies CDI's rules too: KubeVirt admits a template that CDI
// will refuse, and the VM then fails at power-on.
func checkTemplates(vm *kubevirtv1.VirtualMachine, o Origin) {
	for i, template := range vm.Spec.DataVolumeTemplates {
		at := o.Template(i)
		if !slices.ContainsFunc(vm.Spec.Template.Spec.Volumes, func(v kubevirtv1.Volume) bool {
			return (v.DataVolume != nil && v.DataVolume.Name == template.Name) ||
				(v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == template.Name)
		}) {
			at.Report(finding.DataVolume, "no volume uses this dataVolumeTemplate", "keep its volume")
		}
		if template.Namespace != "" && template.Namespace != vm.Namespace {
			at.Report(finding.DataVolume, "a dataVolumeTemplate cannot be in another namespace", "remove its namespace")
		}
		if source := template.Spec.Source; source != nil && source.HTTP != nil &&
			(source.HTTP.Checksum != "" || source.HTTP.InsecureSkipVerify != nil) {
			at.Key("source", "http").Report(finding.DataVolume,
				"KubeVirt takes no checksum and no insecureSkipVerify for a VM's own disk",
				"remove importPerReplica, so that the pool's image has them")
		}
		DataVolume(&template.Spec, at)
	}
}

// DataVolume checks the spec of a DataVolume.
func DataVolume(spec *cdiv1.DataVolumeSpec, at tree.At) {
	if count(spec.Source != nil, spec.SourceRef != nil) != 1 ||
		(spec.Source != nil && notOne(*spec.Source, at.Key("source"))) {
		at.Key("source").Report(finding.DataVolume, "a disk needs exactly one source", "give one")
		return
	}
	source := ptr.Deref(spec.Source, cdiv1.DataVolumeSource{})
	checkCapacity(spec, spec.SourceRef != nil || source.PVC != nil || source.Snapshot != nil, at)
	if spec.ContentType == cdiv1.DataVolumeArchive && (source.Blank != nil || source.Registry != nil) {
		at.Key("contentType").Report(finding.DataVolume, "a blank or registry source cannot be an archive", "remove it")
	}
	switch registry, at := source.Registry, at.Key("source", "registry"); {
	case registry == nil:
	case count(registry.URL != nil, registry.ImageStream != nil) != 1:
		at.Report(finding.DataVolume, "a registry source needs exactly one of url and imageStream", "give one")
	case registry.ImageStream != nil && ptr.Deref(registry.PullMethod, "") != cdiv1.RegistryPullNode:
		at.Key("imageStream").Report(finding.DataVolume, "an image stream can be pulled only by the node",
			"add pullMethod: node")
	}
}

func checkCapacity(spec *cdiv1.DataVolumeSpec, clone bool, at tree.At) {
	var size *resource.Quantity
	var modes []corev1.PersistentVolumeAccessMode
	switch {
	case count(spec.PVC != nil, spec.Storage != nil) != 1:
		at.Report(finding.DataVolume, "a disk needs exactly one of pvc and storage", "keep storage")
		return
	case spec.PVC != nil:
		size, modes, clone = spec.PVC.Resources.Requests.Storage(), spec.PVC.AccessModes, false
		if len(modes) != 1 {
			at.Key("pvc", "accessModes").Report(finding.DataVolume, "pvc needs exactly one access mode",
				"give one, or use storage")
		}
	default:
		size, modes = spec.Storage.Resources.Requests.Storage(), spec.Storage.AccessModes
	}
	if len(modes) > 1 && slices.Contains(modes, corev1.ReadWriteOncePod) {
		at.Key("accessModes").Report(finding.DataVolume, "ReadWriteOncePod cannot be combined with other modes",
			"keep one")
	}
	if size.Cmp(resource.MustParse("1Mi")) < 0 && (!clone || !size.IsZero()) {
		at.Key("size").Report(finding.DataVolume, "a disk that is not a clone needs a size of at least 1Mi",
			"give one, such as 10Gi")
	}
}
