package observe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

var noon = metav1.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// disk is the metadata of a DataVolume or PVC, made after the VM unless old.
type disk struct {
	name, label, stateOf, ownerKind string
	owner                           types.UID
	old                             bool
}

func (d disk) meta() metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name:              d.name,
		Labels:            map[string]string{contract.LabelReplica: d.label, "persistent-state-for": d.stateOf},
		CreationTimestamp: noon,
	}
	if d.old {
		meta.CreationTimestamp.Time = noon.Add(-time.Hour)
	}
	if d.owner != "" {
		meta.OwnerReferences = []metav1.OwnerReference{
			{Kind: d.ownerKind, Name: d.name, UID: d.owner, Controller: new(true)},
		}
	}
	return meta
}

func replicaWith(attached string, templates ...string) *Replica {
	vm := &kubevirtv1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{Name: "pool-0", UID: "vm", CreationTimestamp: noon}}
	vm.Spec.Template = &kubevirtv1.VirtualMachineInstanceTemplateSpec{}
	vm.Spec.Template.Spec.Volumes = []kubevirtv1.Volume{
		{VolumeSource: kubevirtv1.VolumeSource{DataVolume: &kubevirtv1.DataVolumeSource{Name: attached}}},
	}
	for _, name := range templates {
		vm.Spec.DataVolumeTemplates = append(vm.Spec.DataVolumeTemplates,
			kubevirtv1.DataVolumeTemplateSpec{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return &Replica{
		Facts: lifecycle.Replica{Name: "pool-0"}, Spec: &contract.Replica{Set: "pool"}, Machine: kube.Machine{VM: vm},
	}
}

func TestOnlyAReplicasOwnDisksCanBeDeleted(t *testing.T) {
	const root, data, state = "pool-0-root", "pool-0-data", "cut-shortx7k2p"
	for name, c := range map[string]struct {
		volume, claim disk
		attached      string
		own           bool
	}{
		"made from a template":           {volume: disk{name: data, label: "pool-0", owner: "vm"}, own: true},
		"from a template that has gone":  {volume: disk{name: "pool-0-old", label: "pool-0", owner: "vm"}, own: true},
		"flashed":                        {volume: disk{name: root}, own: true},
		"flashed and adopted":            {volume: disk{name: root, owner: "vm"}, own: true},
		"older than the VM":              {volume: disk{name: root, old: true}},
		"adopted for its name alone":     {volume: disk{name: data, owner: "vm"}},
		"another VM's":                   {volume: disk{name: data, label: "pool-0", owner: "other"}},
		"a backup with copied labels":    {volume: disk{name: "pool-0-backup", label: "pool-0"}},
		"attached under the root's name": {volume: disk{name: root}, attached: root},
		"once its own, and now attached": {
			volume: disk{name: "pool-0-old", label: "pool-0", owner: "vm"}, attached: "pool-0-old",
		},
		"a PVC that a flash left":        {claim: disk{name: root, ownerKind: "DataVolume", owner: "gone"}, own: true},
		"a PVC that was orphaned":        {claim: disk{name: data, label: "pool-0"}, own: true},
		"a PVC with a template's name":   {claim: disk{name: data}},
		"TPM state":                      {claim: disk{name: state, stateOf: "pool-0", owner: "vm"}, own: true},
		"the TPM state of an earlier VM": {claim: disk{name: state, stateOf: "pool-0", owner: "other"}},
		"any other PVC that the VM owns": {claim: disk{name: "persistent-state-for-pool-0-dump", owner: "vm"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := replicaWith(c.attached, data)
			if c.volume.name != "" {
				r.Volumes = map[string]*cdiv1.DataVolume{c.volume.name: {
					ObjectMeta: c.volume.meta(), Status: cdiv1.DataVolumeStatus{Phase: cdiv1.Succeeded},
				}}
			} else {
				r.Claims = map[string]*corev1.PersistentVolumeClaim{c.claim.name: {ObjectMeta: c.claim.meta()}}
			}
			assert.Equal(t, c.own, r.describeDisk(c.volume.name+c.claim.name, nil).Stored())
		})
	}
}

func TestDiskProgress(t *testing.T) {
	for phase, want := range map[cdiv1.DataVolumePhase]struct{ ready, unfilled bool }{
		cdiv1.Succeeded:            {ready: true},
		cdiv1.WaitForFirstConsumer: {ready: true, unfilled: true},
		cdiv1.PendingPopulation:    {ready: true, unfilled: true},
		cdiv1.CSICloneInProgress:   {unfilled: true},
		cdiv1.ImportScheduled:      {unfilled: true},
		cdiv1.Failed:               {},
		cdiv1.PhaseUnset:           {}, // as while it is being restored
	} {
		got := lifecycle.Disk{Claim: true}
		describeProgress(&got, &cdiv1.DataVolume{Status: cdiv1.DataVolumeStatus{Phase: phase}})
		assert.Equal(t, want.ready, got.Ready, phase)
		assert.Equal(t, want.unfilled, got.Unfilled, phase)
	}
}

func TestAPolicyThatCannotBeReadLosesNoDiskAndReusesNone(t *testing.T) {
	vm := describeVM(kube.Machine{VM: &kubevirtv1.VirtualMachine{}}, nil)
	assert.True(t, vm.Retain)
	assert.False(t, vm.Reuse)
}

func TestALockCountsOnlyForTheVMThatOwnsIt(t *testing.T) {
	machine := replicaWith("").Machine
	for owner, counts := range map[types.UID]bool{"vm": true, "the original of a copy": false} {
		lock := &policyv1.PodDisruptionBudget{ObjectMeta: disk{owner: owner}.meta()}
		assert.False(t, describeVM(machine, lock).HasLock, "it cannot be read")
		contract.SetLock(lock, contract.Lock{})
		assert.Equal(t, counts, describeVM(machine, lock).HasLock)
	}
}

func TestDescribePod(t *testing.T) {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: noon}}
	waiting := func(reason string) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}},
		}
	}
	for name, c := range map[string]struct {
		phase           corev1.PodPhase
		container       corev1.ContainerStatus
		started, exited bool
		problem         string
	}{
		"starting": {container: waiting("ContainerCreating")},
		"running":  {container: corev1.ContainerStatus{State: running}, started: true},
		"just ended": {
			container: corev1.ContainerStatus{
				State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}},
			},
			exited: true,
		},
		"parked":            {container: corev1.ContainerStatus{State: running, RestartCount: 1}, exited: true},
		"evicted by a node": {phase: corev1.PodFailed, exited: true},
		"no image":          {container: waiting("ImagePullBackOff"), problem: "cannot pull"},
		"bad settings":      {container: waiting("CreateContainerConfigError"), problem: "CreateContainerConfigError"},
	} {
		t.Run(name, func(t *testing.T) {
			c.container.Name = contract.ExporterContainer
			got := describePod(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{CreationTimestamp: noon},
				Status: corev1.PodStatus{
					Phase:             c.phase,
					ContainerStatuses: []corev1.ContainerStatus{c.container, {Name: "sidecar", RestartCount: 5}},
				},
			})
			assert.Equal(t, c.started, got.Started)
			assert.Equal(t, c.exited, got.Exited)
			assert.Equal(t, c.problem != "", got.Problem.Exists())
			assert.Contains(t, got.Problem.Cause, c.problem)
		})
	}
}

func TestAnEndHasTheLastLinesAndNoSecret(t *testing.T) {
	assert.Equal(t, "exit status 137, out of memory",
		describeEnd(&corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}))
	assert.Equal(t,
		"exit status 1; its last lines: 2 | 3 | 4 | token: 'REDACTED' | GET https://example.com/a?REDACTED",
		describeEnd(&corev1.ContainerStateTerminated{
			ExitCode: 1, Message: "1\n2\n\n3\r\n4\n  token: 'eyJhbGci...c2ln-_'\nGET https://me:pw@example.com/a?sig=abc\n",
		}))
}
