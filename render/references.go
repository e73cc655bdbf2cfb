package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/refs"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// need is a name that must resolve on the target cluster.
type need struct {
	refs.Object
	// at is the pool's parameters, or the object, that has the name.
	at tree.At
}

// references are the names in the output.
type references struct {
	needs []need
	// local are named on the management cluster, and credentials among them by a class.
	local, credentials map[refs.Object]bool
	// needed has all of needs, and present what the target cluster will have.
	needed, present map[refs.Object]bool
}

// followNames takes what VMs and disks name to where they will look for it, and
// reports what it may not move.
func followNames(travellers []*traveller, pools []*builtPool) {
	r := collectReferences(travellers, pools)
	// Each is listed under every name that it has had, with no namespace.
	byName := map[refs.Object][]*traveller{}
	for _, t := range travellers {
		for _, name := range slices.Compact(append(slices.Clone(t.past.names), t.Name)) {
			key := refs.Made(t.Kind, "", name, t.JSON)
			byName[key] = append(byName[key], t)
		}
	}
	for _, n := range r.needs {
		// One that is written in the right namespace goes before one that could be put there.
		namesakes := slices.SortedFunc(slices.Values(byName[refs.As(n.Kind, "", n.Name)]), func(a, b *traveller) int {
			return cmp.Or(unless(a.written() == n.Namespace)-unless(b.written() == n.Namespace),
				strings.Compare(a.written(), b.written()), strings.Compare(a.Name, b.Name))
		})
		byName[refs.As(n.Kind, "", n.Name)] = namesakes
		i := slices.IndexFunc(namesakes, func(t *traveller) bool { return r.mayDraw(t, n) })
		if i >= 0 && !r.present[n.Object] {
			t := namesakes[i]
			t.drawn, t.stays = append(t.drawn, n.Namespace), r.inUse(t)
			r.present[n.Object] = true
		}
	}
	for _, n := range r.needs {
		if namesakes := byName[refs.As(n.Kind, "", n.Name)]; len(namesakes) > 0 && !r.present[n.Object] {
			r.report(n, namesakes[0])
		}
	}
}

const annotateForTarget = "give it the annotation " + contract.AnnotationCluster + ": target, and the VMs' namespace"

// made is how a VM names the object, or what is made from it.
func (o Object) made() refs.Object { return refs.Made(o.Kind, o.Namespace, o.Name, o.JSON) }

// makesSecret says that it needs an operator, and a store or a key, which the target may lack. So it is never moved.
func (o Object) makesSecret() bool { return o.made().Kind == "Secret" && o.Kind != "Secret" }

func unless(condition bool) int {
	if condition {
		return 0
	}
	return 1
}

func collectReferences(travellers []*traveller, pools []*builtPool) *references {
	r := &references{
		local: map[refs.Object]bool{}, credentials: map[refs.Object]bool{},
		needed: map[refs.Object]bool{}, present: map[refs.Object]bool{},
	}
	for _, pool := range pools {
		r.credentials[refs.As("Secret", pool.Namespace, pool.Credentials())] = true
		if bundle := pool.Class.CABundleConfigMapRef; bundle != nil {
			r.local[refs.As("ConfigMap", pool.Namespace, bundle.Name)] = true
		}
		for object := range pool.objects() {
			r.add(object, pool.ParamsAt)
		}
		for _, replica := range pool.replicas {
			for _, disk := range replica.disks {
				r.present[refs.As("DataVolume", pool.Params.Namespace, disk)] = true
			}
		}
	}
	for _, t := range travellers {
		r.add(t.Object, t.at)
	}
	return r
}

func (r *references) add(object Object, at tree.At) {
	if object.On(Target) {
		r.present[object.made()] = true
	}
	for _, name := range refs.Objects(object.JSON, object.Namespace) {
		if object.On(Management) {
			r.local[name] = true
		}
		if object.On(Target) && isVirtual(object.Ref) && !r.needed[name] {
			r.needed[name], r.needs = true, append(r.needs, need{name, at})
		}
	}
}

// inUse reports whether something names an object in the place that it has by itself.
func (r *references) inUse(t *traveller) bool {
	name := t.made()
	return (t.On(Management) && r.local[name]) || (t.On(Target) && r.needed[name])
}

func (r *references) mayDraw(t *traveller, n need) bool {
	if t.Name != n.Name || (t.pinned && t.Cluster != Target) || r.credentials[t.made()] || t.makesSecret() {
		return false
	}
	// In another namespace a disk would be a new, empty one.
	holdsData := n.Kind == "PersistentVolumeClaim" || n.Kind == "VolumeSnapshot"
	return t.Namespace == n.Namespace || (t.meantFor(n.Namespace) && (!holdsData || t.Namespace == ""))
}

// meantFor reports whether the object was written for a namespace, or for none.
func (t *traveller) meantFor(namespace string) bool {
	first := cmp.Or(t.past.namespace, t.written())
	return first == "" || first == namespace || (first == "default" && t.written() != first)
}

func (r *references) report(n need, t *traveller) {
	c, what := finding.Elsewhere, n.Kind+" "+tree.Quote(n.Name)
	message := fmt.Sprintf("the target cluster needs %s%s, and the input's (%s) goes to %s",
		what, inNamespace(n.Namespace), t.at.Position(), t.destination())
	remedy := "give it that namespace, in a file that no kustomization's `namespace` reaches"
	if t.makesSecret() {
		remedy = annotateForTarget
	}
	switch name := t.made().Name; {
	case name != n.Name && (t.meantFor(n.Namespace) || t.Namespace == n.Namespace):
		c, message = finding.Renamed, "kustomize has renamed "+what+" to "+
			tree.Quote(name)+", and jumpset does not follow it here"
		remedy = "name a Secret or a ConfigMap in a parameter, or keep kustomize from renaming it"
	case name != n.Name:
		return
	case t.pinned || len(t.drawn) > 0 || r.inUse(t) || r.credentials[t.made()]:
		c, remedy = finding.Namesake, "see that the target cluster has one of its own"
	}
	if at, _ := n.at.Find(n.Name); !t.at.Accepts(c) {
		at.Report(c, message, remedy)
	}
}

func (t *traveller) destination() string {
	if len(t.drawn) > 0 {
		return "the target cluster" + inNamespace(t.drawn[0])
	}
	if t.Cluster == Both {
		return "both clusters" + inNamespace(t.Namespace)
	}
	return "the " + string(t.Cluster) + " cluster" + inNamespace(t.Namespace)
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}
