package kube

import (
	"net/http"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/jumpstarter"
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
	ConfigMaps = newKind(&corev1.ConfigMap{}, Kind{Keys: configMapKeys, packs: true})
	Secrets    = newKind(&corev1.Secret{}, Kind{
		Keys: replicaKey, selector: labelled(contract.LabelReplica), packs: true,
	})
	Exporters   = newKind(&jumpstarter.Exporter{}, Kind{packs: true})
	Deployments = newKind(&appsv1.Deployment{}, Kind{packs: true})
	Pods        = newKind(&corev1.Pod{}, Kind{Keys: podKeys, selector: labelled(contract.LabelExporter)})
	Elections   = newKind(&coordinationv1.Lease{}, Kind{})
	// Leases leaves out nearly all that have ended, which Jumpstarter keeps for ever.
	Leases = newKind(&jumpstarter.Lease{}, Kind{Keys: leaseKeys, selector: unended, Labels: unended("")})
	// AllLeases is for migrating, and is cached only if that reads it.
	AllLeases = newKind(&jumpstarter.Lease{}, Kind{Keys: leaseKeys, selector: unended, final: ended})

	Locks     = newKind(&policyv1.PodDisruptionBudget{}, Kind{})
	VMs       = newKind(&kubevirtv1.VirtualMachine{}, Kind{Keys: vmKeys, packs: true})
	Instances = newKind(&kubevirtv1.VirtualMachineInstance{}, Kind{})
	// Volumes is optional: a pool of container disks needs no CDI.
	Volumes = newKind(&cdiv1.DataVolume{}, Kind{
		Keys: diskKeys, selector: labelled(contract.LabelReplica), optional: true,
	})
	Claims = newKind(&corev1.PersistentVolumeClaim{},
		Kind{Keys: diskKeys, selector: labelled(labelPersistentState)})
	Services = newKind(&corev1.Service{}, Kind{
		Keys: replicaKey, selector: labelled(contract.LabelReplica), packs: true,
	})
	NetworkPolicies = newKind(&networkingv1.NetworkPolicy{}, Kind{})
	Nodes           = newKind(&corev1.Node{}, Kind{scope: meta.RESTScopeRoot})
	// ClaimWarnings are the warning Events of PVCs.
	ClaimWarnings = newKind(&corev1.Event{}, Kind{
		Keys: eventKeys, fields: "type=Warning,involvedObject.kind=PersistentVolumeClaim",
	})
)

// Kind is a kind that the watcher reads.
type Kind struct {
	// Type is that of its objects.
	Type reflect.Type
	// New returns an empty object.
	New      func() client.Object
	newList  func() client.ObjectList
	resource string
	scope    meta.RESTScope
	optional bool
	// Labels and fields narrow what is watched.
	Labels labels.Selector
	fields string
	// packs is for a kind that every replica has, and that is read for one replica at a time.
	packs bool
	// Keys are what an object is found by besides its name: its replica's name, or a Key.
	Keys func(client.Object) []string
	// selector narrows a live list to about a replica's objects.
	selector func(replica string) labels.Selector
	// final says that an object will not change in any way that matters.
	final func(client.Object) bool
}

func newKind[T client.Object](object T, k Kind) Typed[T] {
	gvk, err := apiutil.GVKForObject(object, Scheme)
	utilruntime.Must(err)
	listGVK := gvk.GroupVersion().WithKind(gvk.Kind + "List")
	list, err := Scheme.New(listGVK)
	utilruntime.Must(err)
	plural, _ := meta.UnsafeGuessKindToResource(gvk)

	k.Type, k.resource = reflect.TypeOf(object), plural.GroupResource().String()
	k.New = func() client.Object { return reflect.New(k.Type.Elem()).Interface().(client.Object) }
	k.newList = func() client.ObjectList {
		return reflect.New(reflect.TypeOf(list).Elem()).Interface().(client.ObjectList)
	}
	if k.Keys == nil {
		k.Keys = func(client.Object) []string { return nil }
	}
	if k.Labels == nil {
		k.Labels = labels.Everything()
	}
	if k.scope == nil {
		k.scope = meta.RESTScopeNamespace
	}
	mapper.Add(gvk, k.scope)
	return Typed[T]{&k}
}

func (k *Kind) notServed() error { return RefusedError{http.StatusNotFound, k.resource} }

// explain puts a refusal in words that stay the same from one try to the next.
func (k *Kind) explain(err error) error {
	switch {
	case apierrors.IsUnauthorized(err):
		return RefusedError{Status: http.StatusUnauthorized}
	case apierrors.IsForbidden(err):
		return RefusedError{http.StatusForbidden, k.resource}
	case apierrors.IsNotFound(err):
		return k.notServed()
	}
	return err
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		corev1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme, policyv1.AddToScheme,
		networkingv1.AddToScheme,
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
