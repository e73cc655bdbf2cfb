package render

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/canonical"
	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Pool describes one rendered set.
type Pool struct {
	Name            string `json:"name"`
	Namespace       string `json:"namespace"`
	Class           string `json:"class"`
	TargetNamespace string `json:"targetNamespace"`
	// Instancetype, if set, has the CPU and memory that Totals then lacks.
	Instancetype string `json:"instancetype,omitempty"`
	Totals
	// Warm is what runs under powerOn with no lease, and WarmAtPeak the same at the
	// height of the pool's schedules. They have only VMs, CPU and memory.
	Warm       Totals `json:"warm,omitzero"`
	WarmAtPeak Totals `json:"warmAtPeak,omitzero"`
	// Accepted names the codes of the findings that it accepts.
	Accepted []string `json:"-"`
	// Settings are the values that the user wrote, for tracing an effect to its line.
	Settings []Setting `json:"-"`
}

// Totals is what a pool takes when every replica runs.
type Totals struct {
	VMs    int               `json:"vms"`
	CPU    int64             `json:"cpu"`
	Memory resource.Quantity `json:"memory"`
	// Storage includes imported images, and leaves out clones that take the
	// size of their source.
	Storage       resource.Quantity `json:"storage"`
	Services      int               `json:"services"`
	LoadBalancers int               `json:"loadBalancers"`
}

// Setting is one value of a set or its class that is in effect.
type Setting struct {
	File   string
	Line   int
	Object Ref
	Field  string
	// Value is a scalar, or an empty map or list. It may be secret.
	Value json.RawMessage
}

func summarize(pool *spec.Pool, shared []spec.Built, replicas []builtReplica) Pool {
	summary := Pool{
		Name: pool.Name, Namespace: pool.Namespace, Class: pool.Set.VirtualTargetClassName,
		TargetNamespace: pool.Params.Namespace,
		Totals:          measure(shared), Settings: settings(pool), Accepted: pool.SetAt.Accepted(),
	}
	if pool.Params.Instancetype != nil {
		summary.Instancetype = pool.Params.Instancetype.Name
	}
	// The watcher wakes the lowest first.
	always, peak := pool.MostAwake()
	for _, replica := range replicas {
		summary.Add(replica.totals)
		if pool.Quarantined[replica.Index] {
			continue
		}
		running := Totals{VMs: 1, CPU: replica.totals.CPU, Memory: replica.totals.Memory}
		if always--; always >= 0 && replica.warm {
			summary.Warm.Add(running)
		}
		if peak--; peak >= 0 && replica.warm {
			summary.WarmAtPeak.Add(running)
		}
	}
	summary.Memory, summary.Storage = canonical.Quantity(summary.Memory), canonical.Quantity(summary.Storage)
	return summary
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.VMs += other.VMs
	t.CPU += other.CPU
	t.Memory.Add(other.Memory)
	t.Storage.Add(other.Storage)
	t.Services += other.Services
	t.LoadBalancers += other.LoadBalancers
}

// measure looks at the objects rather than the parameters, so that patches count.
func measure(objects []spec.Built) Totals {
	var t Totals
	for _, object := range objects {
		switch o := object.Object.(type) {
		case *kubevirtv1.VirtualMachine:
			if o.Annotations[contract.AnnotationBakes] == "" {
				t.addMachine(o)
			} else {
				// Of a builder, only the copy of its root disk stays.
				t.addDisk(o.Spec.DataVolumeTemplates[0].Spec)
			}
		case *cdiv1.DataVolume:
			t.addDisk(o.Spec)
		case *corev1.Service:
			t.Services++
			if o.Spec.Type == corev1.ServiceTypeLoadBalancer {
				t.LoadBalancers++
			}
		}
	}
	return t
}

func (t *Totals) addMachine(vm *kubevirtv1.VirtualMachine) {
	t.VMs++
	domain := vm.Spec.Template.Spec.Domain
	if cpu := domain.CPU; cpu != nil && vm.Spec.Instancetype == nil {
		t.CPU += int64(max(cpu.Cores, 1)) * int64(max(cpu.Sockets, 1)) * int64(max(cpu.Threads, 1))
	}
	if domain.Memory != nil && domain.Memory.Guest != nil {
		t.Memory.Add(*domain.Memory.Guest)
	} else {
		t.Memory.Add(*domain.Resources.Requests.Memory())
	}
	for _, template := range vm.Spec.DataVolumeTemplates {
		t.addDisk(template.Spec)
	}
}

func (t *Totals) addDisk(disk cdiv1.DataVolumeSpec) {
	if disk.Storage != nil {
		t.Storage.Add(*disk.Storage.Resources.Requests.Storage())
	}
	if disk.PVC != nil {
		t.Storage.Add(*disk.PVC.Resources.Requests.Storage())
	}
}

func settings(pool *spec.Pool) []Setting {
	set := pool.SetAt.Node()
	roots := slices.Concat(set.Get("spec").Members(), pool.ClassAt.Node().Get("spec").Members())
	roots = slices.DeleteFunc(roots, func(n *tree.Node) bool { return n.Key == "parameters" })
	roots = append(roots, pool.ParamsAt.Node(),
		set.Get("metadata", "name"), set.Get("metadata", "namespace"),
		set.Get("metadata", "annotations", contract.AnnotationQuarantine),
		pool.ClassAt.Node().Get("metadata", "annotations", spec.AnnotationExporterImage))
	var all []Setting
	for _, root := range roots {
		root.Walk(func(n *tree.Node) {
			if len(n.Children) == 0 {
				all = append(all, Setting{
					File: n.File, Line: n.Line, Object: Ref(*n.Object), Field: n.Path(), Value: n.JSON(),
				})
			}
		})
	}
	return all
}
