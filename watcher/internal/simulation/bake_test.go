package simulation_test

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// This file is the guests of builders, and what the oracle wants of a bake.

// What a builder's script does goes by its text.
const (
	scriptFails = "fails"
	scriptHangs = "hangs"
	// scriptQuits powers off by itself, halfway.
	scriptQuits = "quits"
	bakeTime    = 3 * time.Second
)

type bakes struct {
	// consoles are by instance, and evicted has those that have lost their pod.
	consoles map[types.UID]string
	evicted  map[types.UID]bool
	// installed has the PVCs on which a script has run to its end.
	installed map[types.UID]bool
}

func isBuilder(name string) bool { return strings.Contains(name, "-bake-") }

// scriptOf decodes the last part of a builder's user data, which is the line before the closing boundary.
func scriptOf(builder *instance) string {
	lines := strings.Fields(builder.Spec.Volumes[1].CloudInitNoCloud.UserData)
	script, err := base64.StdEncoding.DecodeString(lines[len(lines)-2])
	utilruntime.Must(err)
	return string(script)
}

func (w *world) builders() {
	for running := range each[*instance](w.target) {
		if !isBuilder(running.Name) || !running.IsRunning() || w.now().Sub(running.CreationTimestamp.Time) < bakeTime {
			continue
		}
		switch script := scriptOf(running); {
		case strings.Contains(script, "# "+scriptHangs):
		case strings.Contains(script, "# "+scriptFails):
			// Nothing tells the watcher of this.
			w.consoles[running.UID] = "no such package\n" + contract.BakeFailed
		case strings.Contains(script, "# "+scriptQuits):
			w.PowerOff(running)
		default:
			w.consoles[running.UID] = contract.BakeDone + "\nPower down"
			w.installed[get[*claim](w.target, rootOf(running.Name)).UID] = true
			w.PowerOff(running)
		}
	}
}

// evictBuilder is a drain, which a guest answers by powering off.
func (w *world) evictBuilder(string) {
	for running := range each[*instance](w.target) {
		if isBuilder(running.Name) && running.IsRunning() {
			w.say("%s is evicted", running.Name)
			w.evicted[running.UID] = true
		}
	}
}

// launchers ends the guests whose pods have been deleted.
func (w *world) launchers() {
	for running := range each[*instance](w.target) {
		if w.evicted[running.UID] && !running.IsFinal() {
			w.PowerOff(running)
		}
	}
}

func (c *fakeCluster) Console(_ context.Context, running client.Object) (string, error) {
	if err := (fakeClient{cluster: c}).request(); err != nil {
		return "", err
	}
	w := c.store.world
	if now := get[*instance](w.target, running.GetName()); now == nil || now.UID != running.GetUID() ||
		w.evicted[now.UID] {
		return "", kube.ErrNoPod
	}
	return w.consoles[running.GetUID()], nil
}

// judgeClone wants nothing to clone a disk that is being installed, or was left so.
func (w *world) judgeClone(volume *cdiv1.DataVolume) {
	if source := volume.Spec.Source.PVC; source != nil && isBuilder(source.Name) {
		disk := get[*claim](w.target, source.Name)
		w.check(disk == nil || w.installed[disk.UID], "%s clones a disk whose bake has not finished", volume.Name)
	}
}

// judgeBakesAtRest wants a builder to take no room, and no image to be left behind.
func (w *world) judgeBakesAtRest() {
	wanted := map[string]bool{}
	for vm := range each[*virtualMachine](w.target) {
		wanted[vm.Annotations[contract.AnnotationBakes]] = true
		wiped := get[*instance](w.target, vm.Name) == nil && get[*claim](w.target, rootOf(vm.Name)) == nil
		w.check(!isBuilder(vm.Name) || wiped, "%s keeps its instance or its disk", vm.Name)
	}
	for image := range each[*cdiv1.DataVolume](w.target) {
		baked := image.Annotations[contract.AnnotationBakes] != ""
		w.check(!baked || wanted[image.Name] || w.isCloned(image), "baked image %s is never deleted", image.Name)
	}
}
