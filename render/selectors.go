package render

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// pod is one that an object of the output will start.
type pod struct {
	vm        bool
	namespace string
	labels    labels.Set
}

func podOf(object Object) (pod, bool) {
	p := pod{vm: object.Group() == kubevirtv1.GroupVersion.Group, namespace: object.Namespace, labels: labels.Set{}}
	metadata := gjson.GetBytes(object.JSON, "spec.template.metadata")
	if object.Kind == "Pod" || object.Kind == "VirtualMachineInstance" {
		metadata = gjson.GetBytes(object.JSON, "metadata")
	}
	if p.vm = p.vm && strings.HasPrefix(object.Kind, "VirtualMachine"); p.vm {
		p.labels[kubevirtv1.AppLabel], p.labels[kubevirtv1.VirtualMachineNameLabel] = "virt-launcher", object.Name
	}
	for key, value := range metadata.Get("labels").Map() {
		p.labels[key] = value.String()
	}
	return p, p.vm || (metadata.Exists() && object.On(Management))
}

// selectorOf returns that of a Service or a NetworkPolicy, with its place.
func selectorOf(t *traveller) (labels.Selector, tree.At) {
	var selector metav1.LabelSelector
	at, into := t.at.Key("spec", "podSelector"), any(&selector)
	if t.Kind == "Service" && t.Group() == "" {
		at, into = t.at.Key("spec", "selector"), &selector.MatchLabels
	} else if t.Kind != "NetworkPolicy" || t.Group() != "networking.k8s.io" {
		return nil, at
	}
	// One that is at fault is for the cluster to refuse.
	if (at.Given() && json.Unmarshal(at.Node().JSON(), into) != nil) ||
		(t.Kind == "Service" && len(selector.MatchLabels) == 0) {
		return nil, at
	}
	parsed, _ := metav1.LabelSelectorAsSelector(&selector)
	return parsed, at
}

// followSelectors takes each Service and NetworkPolicy to the VMs that it selects.
func followSelectors(travellers []*traveller, pools []*builtPool) {
	pods := sync.OnceValue(func() (all []pod) {
		add := func(object Object) {
			if p, ok := podOf(object); ok {
				all = append(all, p)
			}
		}
		for _, pool := range pools {
			for object := range pool.objects() {
				add(object)
			}
		}
		for _, t := range travellers {
			add(t.Object)
		}
		return all
	})
	for _, t := range travellers {
		selector, at := selectorOf(t)
		if selector == nil || (t.pinned && t.Cluster != Target) {
			continue
		}
		s := selection{
			at:    at,
			vms:   set{},
			broad: selector.Matches(labels.Set{}),
			aimed: strings.Contains(selector.String(), contract.Group),
		}
		for _, p := range pods() {
			if p.vm {
				s.vms[p.namespace] = s.vms[p.namespace] || selector.Matches(p.labels)
			} else if t.Cluster == Management && p.namespace == t.Namespace {
				s.aimed, s.others = true, s.others || selector.Matches(p.labels)
			}
		}
		maps.DeleteFunc(s.vms, func(_ string, selected bool) bool { return !selected })
		t.follow(s)
	}
}

// selection is what a selector would match, if namespaces did not matter.
type selection struct {
	at tree.At
	// vms are the namespaces of the VMs among them.
	vms set
	// others says that it matches pods in its own place on the management cluster.
	others bool
	// broad says that it asks for no label, and so shows nothing of what it is for.
	broad bool
	// aimed says that the match is no chance: the selector has one of jumpset's
	// labels, or is in a namespace whose pods are in the input.
	aimed bool
}

func (t *traveller) follow(s selection) {
	namespaces := slices.Sorted(maps.Keys(s.vms))
	switch from := t.past.namespace; {
	case len(namespaces) == 0, t.Cluster == Target && s.vms[t.Namespace]:
	case s.vms[from] && from != t.Namespace && from != "default":
		t.drawn = []string{from}
	case s.broad:
	case s.others:
		s.at.Report(finding.SelectsBoth, "this goes to the management cluster, and would select VMs too",
			"if it is for the VMs, add the label "+contract.LabelProvisioner+
				": "+contract.Provisioner+" to the selector")
	case s.vms[t.Namespace]:
		t.drawn = []string{t.Namespace}
	case t.meantFor(""):
		t.drawn = namespaces
	case s.aimed:
		s.at.Report(finding.SelectorAstray,
			"the VMs that this selects are in namespace "+namespaces[0]+", and it goes to "+t.destination(),
			"give it their namespace, in a file that no kustomization's `namespace` reaches")
	}
}
