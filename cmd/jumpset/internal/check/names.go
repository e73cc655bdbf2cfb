package check

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/cmd/jumpset/internal/remote"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/refs"
)

// groups has the API group of each kind that a VM or a disk cannot start without.
var groups = map[string]string{
	"Secret": "", "ConfigMap": "", "PersistentVolumeClaim": "", "ServiceAccount": "",
	"StorageClass": "storage.k8s.io", "PriorityClass": "scheduling.k8s.io", "VolumeSnapshot": "snapshot.storage.k8s.io",
	"DataSource": "cdi.kubevirt.io", "NetworkAttachmentDefinition": "k8s.cni.cncf.io",
	"VirtualMachineInstancetype": instancetypes, "VirtualMachineClusterInstancetype": instancetypes,
	"VirtualMachinePreference": instancetypes, "VirtualMachineClusterPreference": instancetypes,
}

const instancetypes = "instancetype.kubevirt.io"

// checkNames looks for all that the pools' VMs and images name.
func (r *run) checkNames(c remote.Cluster, t *target) {
	vms, err := r.list(c, kubevirtv1.VirtualMachineGroupVersionKind, client.HasLabels{contract.LabelSet})
	images, imagesErr := r.list(c, cdiv1.SchemeGroupVersion.WithKind("DataVolume"),
		client.HasLabels{contract.LabelImage})
	if !meta.IsNoMatchError(imagesErr) {
		err = cmp.Or(err, imagesErr)
	}
	if err != nil {
		r.add("named", t.String(), unread(err))
		return
	}
	pools, made, synced := map[refs.Object]string{}, map[refs.Object]bool{}, map[string]bool{}
	for _, object := range slices.Concat(vms, images) {
		pool, ours := contract.SetOf(&object, r.Management.Namespace)
		if !ours {
			continue
		}
		text, _ := object.MarshalJSON() // it was decoded from JSON
		synced[pool], made[refs.As(object.GetKind(), c.Namespace, object.GetName())] = true, true
		for _, disk := range gjson.GetBytes(text, "spec.dataVolumeTemplates.#.metadata.name").Array() {
			made[refs.As("DataVolume", c.Namespace, disk.Str)] = true
		}
		for _, name := range refs.Objects([]byte(gjson.GetBytes(text, "spec").Raw), c.Namespace) {
			pools[name] = pool
		}
	}
	for _, replica := range t.replicas {
		if !synced[replica.Set] {
			synced[replica.Set] = true
			r.add("named", replica.Set,
				fail("sync its target Application", "the pool has no VM in namespace %s", c.Namespace))
		}
	}
	byText := func(a, b refs.Object) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	for _, name := range slices.SortedFunc(maps.Keys(pools), byText) {
		if _, needed := groups[name.Kind]; needed && !made[name] {
			r.add("named", name.Kind+" "+path.Join(name.Namespace, name.Name), r.exists(c, name, pools[name]))
		}
	}
}

func (r *run) exists(c remote.Cluster, name refs.Object, pool string) verdict {
	mapping, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: groups[name.Kind], Kind: name.Kind})
	if err == nil {
		// With its metadata alone, no Secret's content is fetched.
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(mapping.GroupVersionKind)
		err = c.In(name.Namespace).Read(r.ctx, name.Name, object)
	}
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return fail("create it on the target, or correct its name in Git",
			"pool %s names it, and it does not exist", pool)
	case err != nil:
		return unread(err)
	}
	return verdict{}
}
