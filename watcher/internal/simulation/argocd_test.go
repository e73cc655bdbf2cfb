package simulation_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/render"
)

const (
	syncOptions = "argocd.argoproj.io/sync-options"
	heldMark    = "gitops.jumpstarter.dev/held"
)

// application reads the cluster once, when a sync begins, and makes each write from that view.
type application struct {
	*store
	cluster render.Cluster
	// applied is the last manifest of each object that it tracks.
	applied []client.Object
	// writes are what is left of the running sync.
	writes []staleWrite
	// checked is the commit and the count of writes at which there was nothing to do.
	checked struct {
		commit commit
		writes int
	}
}

// staleWrite prunes an object if wanted is nil.
type staleWrite struct {
	wanted, seen client.Object
	replace      bool
}

func sameObject(a client.Object) func(client.Object) bool {
	return func(b client.Object) bool {
		return a.GetName() == b.GetName() && reflect.TypeOf(a) == reflect.TypeOf(b)
	}
}

// beginSync is automatic, or else a person's `--replace`, which writes every object as Git has it.
func (a *application) beginSync(replace bool) {
	if len(a.writes) > 0 || !replace && a.checked.commit == a.world.git && a.checked.writes == a.world.writes {
		return
	}
	wanted := a.world.git.objects(a.cluster)
	a.world.everOpen = a.world.everOpen || !a.world.git.tunnel
	for _, old := range a.applied {
		seen := a.current(old)
		if seen != nil && !slices.ContainsFunc(wanted, sameObject(old)) &&
			!strings.HasPrefix(seen.GetAnnotations()[syncOptions], "Prune=false") {
			a.writes = append(a.writes, staleWrite{seen: seen})
		}
	}
	for _, object := range wanted {
		if seen := a.current(object); seen == nil || replace || !slices.Contains(a.applied, object) {
			a.writes = append(a.writes, staleWrite{object, seen, replace})
		}
	}
	if a.world.stormy {
		a.world.random.Shuffle(len(a.writes), func(i, j int) { a.writes[i], a.writes[j] = a.writes[j], a.writes[i] })
	}
	if len(a.writes) == 0 {
		a.checked.commit, a.checked.writes = a.world.git, a.world.writes
	}
}

// step makes one write. One that is refused is left to the next sync.
func (a *application) step() {
	if len(a.writes) == 0 {
		return
	}
	next := a.writes[0]
	a.writes = a.writes[1:]
	if next.wanted == nil {
		a.prune(next.seen)
		return
	}
	if _, ok := next.wanted.(*corev1.ConfigMap); ok {
		a.world.changed[next.wanted.GetName()] = time.Now()
	}
	object, live := next.wanted.DeepCopyObject().(client.Object), a.current(next.wanted)
	if live == nil {
		if vm, ok := object.(*virtualMachine); ok && a.world.upgraded && !isBuilder(vm.Name) {
			vm.Spec.RunStrategy = new(kubevirtv1.RunStrategyHalted)
		}
		a.Create(withDefaults(object))
	} else if a.merge(next, object, live); admitted(live, object) {
		a.world.judge("Argo CD", change{live, object})
		a.write(change{live, object})
	} else {
		return
	}
	a.applied = append(slices.DeleteFunc(a.applied, sameObject(object)), next.wanted)
}

func (a *application) prune(seen client.Object) {
	if live := a.current(seen); live != nil && live.GetAnnotations()[heldMark] == "" {
		a.world.judge("Argo CD", change{before: live})
		a.remove(live)
		a.applied = slices.DeleteFunc(a.applied, sameObject(live))
	}
}

func withDefaults(object client.Object) client.Object {
	switch object := object.(type) {
	case *appsv1.Deployment:
		// The simulation has no use for the rest, which is costly to copy.
		pod := object.Spec.Template.Spec
		object.Spec = appsv1.DeploymentSpec{Replicas: new(int32(1)), Template: corev1.PodTemplateSpec{
			ObjectMeta: object.Spec.Template.ObjectMeta,
			Spec: corev1.PodSpec{
				SchedulingGates: pod.SchedulingGates, NodeName: "node",
				Containers: []corev1.Container{{Image: pod.Containers[0].Image, Command: pod.Containers[0].Command}},
			},
		}}
	case *kubevirtv1.VirtualMachine:
		template := object.Spec.Template
		object.Spec.Template = &kubevirtv1.VirtualMachineInstanceTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Annotations: template.ObjectMeta.Annotations},
			Spec: kubevirtv1.VirtualMachineInstanceSpec{Volumes: template.Spec.Volumes,
				Hostname: template.Spec.Hostname},
		}
	}
	return object
}

// merge gives a manifest what an apply keeps of the live object.
func (a *application) merge(write staleWrite, object, live client.Object) {
	withDefaults(object)
	object.SetUID(live.GetUID())
	object.SetGeneration(live.GetGeneration() + 1)
	object.SetCreationTimestamp(live.GetCreationTimestamp())
	object.SetDeletionTimestamp(live.GetDeletionTimestamp())
	if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
		status.Set(reflect.ValueOf(live).Elem().FieldByName("Status"))
	}
	if write.replace {
		return
	}
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	if i := slices.IndexFunc(a.applied, sameObject(object)); i >= 0 {
		for key := range a.applied[i].GetAnnotations() {
			delete(annotations, key)
		}
	}
	maps.Copy(annotations, object.GetAnnotations())
	object.SetAnnotations(annotations)
	switch object := object.(type) {
	case *appsv1.Deployment:
		object.Spec.Replicas = live.(*appsv1.Deployment).Spec.Replicas
	case *corev1.Secret:
		if object.Data == nil {
			object.Data = live.(*corev1.Secret).Data
		}
	case *kubevirtv1.VirtualMachine:
		if a.world.upgraded {
			object.Spec.RunStrategy = live.(*virtualMachine).Spec.RunStrategy
		}
	}
}

// admitted is manifests/policy, which the e2e tests run for real.
func admitted(before, after client.Object) bool {
	return !isHeld(before) || isHeld(after)
}
