package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/contract"
)

// Scheme has every kind that the watcher reads or writes.
var Scheme = newScheme()

// mapper is filled from the kinds below, so that connecting needs no discovery
// and works while a cluster is down.
var mapper = meta.NewDefaultRESTMapper(nil)

// labelPersistentState is KubeVirt's, on the PVC with a VM's TPM and EFI state.
const labelPersistentState = "persistent-state-for"

// The kinds that the watcher reads.
var (
	ConfigMaps  = newKind(&corev1.ConfigMap{}, kind{keys: configMapKeys})
	Secrets     = newKind(&corev1.Secret{}, kind{selector: labelled(contract.LabelReplica)})
	Exporters   = newKind(&jumpstarter.Exporter{}, kind{keys: exporterKeys})
	Deployments = newKind(&appsv1.Deployment{}, kind{})
	Pods        = newKind(&corev1.Pod{}, kind{keys: podKeys, selector: labelled(contract.LabelExporter)})
	Leases      = newKind(&jumpstarter.Lease{}, kind{keys: leaseKeys, selector: unended, final: ended})
	// Elections are the Leases of leader election.
	Elections = newKind(&coordinationv1.Lease{}, kind{})

	VMs       = newKind(&kubevirtv1.VirtualMachine{}, kind{keys: vmKeys})
	Instances = newKind(&kubevirtv1.VirtualMachineInstance{}, kind{keys: nameKey})
	// Volumes is optional: a pool of container disks needs no CDI.
	Volumes  = newKind(&cdiv1.DataVolume{}, kind{keys: diskKeys, selector: labelled(contract.LabelReplica), optional: true})
	Claims   = newKind(&corev1.PersistentVolumeClaim{}, kind{keys: diskKeys, selector: labelled(labelPersistentState)})
	Services = newKind(&corev1.Service{}, kind{selector: labelled(contract.LabelReplica)})
	Nodes    = newKind(&corev1.Node{}, kind{scope: meta.RESTScopeRoot})
	// ClaimWarnings are the warning Events of PVCs.
	ClaimWarnings = newKind(&corev1.Event{}, kind{
		keys: eventKeys, fields: fields.Set{"type": corev1.EventTypeWarning, "involvedObject.kind": NeedClaim},
	})
)

type kind struct {
	object   client.Object
	newList  func() client.ObjectList
	resource string
	scope    meta.RESTScope
	optional bool
	// fields narrows the watch.
	fields fields.Set
	// keys are what an object is found by: its replica's name, and any Key.
	keys func(client.Object) []string
	// selector narrows a live list to about a replica's objects.
	selector func(replica string) labels.Selector
	// final says that an object will not change in any way that matters.
	final func(client.Object) bool
}

func newKind[T client.Object](object T, k kind) Kind[T] {
	gvk, err := apiutil.GVKForObject(object, Scheme)
	utilruntime.Must(err)
	list, err := Scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	utilruntime.Must(err)
	plural, _ := meta.UnsafeGuessKindToResource(gvk)

	k.object, k.resource = object, plural.GroupResource().String()
	k.newList = func() client.ObjectList { return list.DeepCopyObject().(client.ObjectList) }
	if k.keys == nil {
		k.keys = replicaKey
	}
	if k.scope == nil {
		k.scope = meta.RESTScopeNamespace
	}
	mapper.Add(gvk, k.scope)
	return Kind[T]{&k}
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme,
		jumpstarter.AddToScheme, kubevirtv1.AddToScheme, cdiv1.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

func labelled(label string) func(string) labels.Selector {
	return func(replica string) labels.Selector {
		return labels.SelectorFromValidatedSet(labels.Set{label: replica})
	}
}

// unended spares the API server from sending every lease there ever was.
func unended(string) labels.Selector {
	absent, err := labels.NewRequirement(jumpstarter.LabelLeaseEnded, selection.DoesNotExist, nil)
	utilruntime.Must(err)
	return labels.NewSelector().Add(*absent)
}

func ended(lease client.Object) bool { return lease.(*jumpstarter.Lease).Status.Ended }

// HasStateOf says whether a PVC is where KubeVirt keeps the TPM and EFI state of a VM of that name.
func HasStateOf(claim *corev1.PersistentVolumeClaim, vm string) bool {
	return claim.Labels[labelPersistentState] == vm
}
