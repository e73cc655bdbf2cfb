package observe

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/migrate"
)

// readDisks describes each disk that the VM has a template for or provably owns.
func (r *Replica) readDisks(target *kube.Reader, volumes []*cdiv1.DataVolume, claims []*corev1.PersistentVolumeClaim) {
	r.Volumes, r.Claims = map[string]*cdiv1.DataVolume{}, map[string]*corev1.PersistentVolumeClaim{}
	names := map[string]bool{r.rootDisk(): true}
	for _, template := range r.VM.Spec.DataVolumeTemplates {
		names[template.Name] = true
	}
	for _, volume := range volumes {
		r.Volumes[volume.Name], names[volume.Name] = volume, true
	}
	for _, claim := range claims {
		r.Claims[claim.Name], names[claim.Name] = claim, true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		// A list by label has missed any disk that has none.
		if r.Volumes[name] == nil {
			r.Volumes[name] = kube.Volumes.Get(target, name)
		}
		if r.Claims[name] == nil {
			r.Claims[name] = kube.Claims.Get(target, name)
		}
		if disk := r.describeDisk(name, target.Cached()); disk.Wanted || disk.Stored() {
			r.Facts.VM.Disks = append(r.Facts.VM.Disks, disk)
		}
	}
}

func (r *Replica) rootDisk() string { return contract.DiskName(r.VM.Name, contract.RootDisk) }

// Template returns the VM's template for a disk, or nil.
func (r *Replica) Template(disk string) *kubevirtv1.DataVolumeTemplateSpec {
	templates := r.VM.Spec.DataVolumeTemplates
	i := slices.IndexFunc(templates, func(t kubevirtv1.DataVolumeTemplateSpec) bool { return t.Name == disk })
	if i >= 0 {
		return &templates[i]
	}
	return nil
}

func (r *Replica) describeDisk(name string, cached *kube.Reader) lifecycle.Disk {
	template, volume, claim := r.Template(name), r.Volumes[name], r.Claims[name]
	disk := lifecycle.Disk{Name: name, Wanted: template != nil, Volume: volume != nil, Claim: claim != nil}
	var wanted string
	if template != nil {
		wanted, disk.Source = template.Annotations[contract.AnnotationDiskRevision], r.describeSource(template, cached)
	}
	if image := r.Volumes[disk.Source.Pending]; image != nil {
		disk.Progress = string(image.Status.Progress)
	}
	switch {
	case volume != nil:
		revision := volume.Annotations[contract.AnnotationDiskRevision]
		disk.Foreign, disk.Deleting = !r.ownsVolume(volume), volume.DeletionTimestamp != nil
		disk.Flashed = revision == "" && (template == nil && name == r.rootDisk() || wanted != "")
		disk.Outdated = revision != "" && wanted != "" && revision != wanted
		describeProgress(&disk, volume)
		disk.Stranded = disk.Unfilled && isLost(kube.ClonedClaim(volume.Spec, volume.Namespace), cached)
		if !disk.Filled {
			disk.Problem = VolumeProblem(volume, cached)
		}
	case claim != nil:
		disk.Foreign, disk.Deleting = !r.ownsClaim(claim), claim.DeletionTimestamp != nil
	}
	if template == nil && r.attaches(name) {
		disk.Foreign = true
	}
	return disk
}

// attaches says whether the VM mounts a PVC.
func (r *Replica) attaches(claim string) bool {
	return slices.Contains(kube.Needs(r.VM), kube.Need{Kind: kube.NeedClaim, Name: claim})
}

// ownsVolume does not take the VM's owner reference for proof, because KubeVirt
// adopts anybody's DataVolume that has a template's name.
func (r *Replica) ownsVolume(volume *cdiv1.DataVolume) bool {
	owner := metav1.GetControllerOfNoCopy(volume)
	switch {
	case owner != nil && owner.UID != r.VM.UID:
		return false
	case volume.Labels[contract.LabelReplica] == r.Facts.Name:
		return owner != nil || r.Template(volume.Name) != nil
	default:
		return migrate.WasFlashed(volume, r.VM)
	}
}

// ownsClaim is for a PVC that has no DataVolume.
func (r *Replica) ownsClaim(claim *corev1.PersistentVolumeClaim) bool {
	owner := metav1.GetControllerOfNoCopy(claim)
	isDisk := r.Template(claim.Name) != nil || claim.Name == r.rootDisk()
	switch {
	case owner == nil:
		return isDisk && claim.Labels[contract.LabelReplica] == r.Facts.Name
	case owner.Kind == "DataVolume":
		// Its DataVolume is gone, and the garbage collector is on its way.
		return isDisk && owner.Name == claim.Name
	default:
		return owner.UID == r.VM.UID && kube.HasStateOf(claim, r.VM.Name)
	}
}
