package health

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jumpset/jumpset/internal/contract"
)

func TestVirtualMachine(t *testing.T) {
	const halted = `conditions: [{type: Ready, status: "False", reason: VMINotExists, message: VMI does not exist}]`
	checkPooled(t, vm, []row{
		{``, Progressing, "KubeVirt has not reported on the VM yet"},
		{`printableStatus: Stopped, ` + halted, Healthy, "Stopped"},
		{`printableStatus: Starting, created: true, ` + halted, Healthy, "Starting"},
		{`printableStatus: Running`, Healthy, "Running"},
		{`printableStatus: Stopping`, Healthy, "Stopping"},
		{`printableStatus: Migrating`, Healthy, "Migrating"},
		{`printableStatus: WaitingForVolumeBinding`, Healthy, "WaitingForVolumeBinding"},
		{
			`printableStatus: Paused, conditions: [{type: Paused, status: "True", reason: PausedByUser}]`,
			Healthy, "Paused",
		},
		{`printableStatus: Running, conditions: [{type: LiveMigratable, status: "False"}]`, Healthy, "Running"},
		{
			`printableStatus: Running, conditions: [{type: RestartRequired, status: "True"}]`,
			Healthy, "Running: a change applies at the next power-on",
		},
		{
			`printableStatus: Starting, conditions: [{type: Synchronized, status: "False", reason: BackendStorageNotReady}]`,
			Healthy, "Starting",
		},
		{`printableStatus: Stopped, conditions: [{type: Failure, status: "False"}]`, Healthy, "Stopped"},
		{`printableStatus: Provisioning`, Progressing, "Provisioning"},
		{`printableStatus: Terminating`, Progressing, "Terminating"},
		{`printableStatus: WaitingForReceiver`, Progressing, "WaitingForReceiver"},
		{`printableStatus: SomethingNew`, Progressing, "SomethingNew"},

		{
			`printableStatus: CrashLoopBackOff, ` + halted, Degraded,
			"CrashLoopBackOff: the guest keeps failing to start",
		},
		{
			`printableStatus: Starting, startFailure: {consecutiveFailCount: 2}`,
			Degraded, "CrashLoopBackOff: the guest keeps failing to start",
		},
		{
			`printableStatus: DataVolumeError`, Degraded,
			"DataVolumeError: a disk could not be imported or cloned; its DataVolume says why",
		},
		{
			`printableStatus: ErrorPvcNotFound`, Degraded,
			"ErrorPvcNotFound: a volume's PersistentVolumeClaim does not exist",
		},
		{`printableStatus: ErrImagePull`, Degraded, "ErrImagePull: a container disk cannot be pulled"},
		{`printableStatus: Unknown`, Degraded, "Unknown: KubeVirt cannot tell the VM's state; check its node"},
		{
			`printableStatus: ImagePullBackOff, conditions: [{type: Synchronized, status: "False", reason: ImagePullBackOff, message: "no image fedora:99"}]`,
			Degraded, "ImagePullBackOff: no image fedora:99",
		},
		{
			`printableStatus: ErrorUnschedulable, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient memory}]`,
			Degraded, "ErrorUnschedulable: Insufficient memory",
		},
		{
			`printableStatus: Stopped, conditions: [{type: Failure, status: "True", reason: FailedCreate, message: clone is not allowed}]`,
			Degraded, "FailedCreate: clone is not allowed",
		},
		{
			`printableStatus: Starting, conditions: [{type: Synchronized, status: "False", reason: FailedCreate, message: exceeded quota}]`,
			Degraded, "FailedCreate: exceeded quota",
		},
		{
			`printableStatus: Paused, conditions: [{type: Paused, status: "True", reason: PausedIOError}]`,
			Degraded, "PausedIOError",
		},
		{
			`printableStatus: Stopped, conditions: [{type: ManualRecoveryRequired, status: "True", message: lost volume}]`,
			Degraded, "lost volume",
		},
	})
}

func TestVirtualMachineInstance(t *testing.T) {
	checkPooled(t, vmi, []row{
		{``, Progressing, "KubeVirt has not reported on the instance yet"},
		{`phase: Pending`, Progressing, "Pending"},
		{
			`phase: Scheduling, conditions: [{type: PodScheduled, status: "False", reason: SchedulingGated}]`,
			Progressing, "Scheduling",
		},
		{`phase: Scheduled`, Progressing, "Scheduled"},
		{`phase: WaitingForSync`, Progressing, "WaitingForSync"},
		{
			`phase: Running, conditions: [{type: Ready, status: "False", message: probe pending}]`,
			Progressing, "Running, not ready: probe pending",
		},
		{`phase: Running, conditions: [{type: Ready, status: "True"}]`, Healthy, "Running"},
		{
			`phase: Running, conditions: [{type: Ready, status: "False"}, {type: Paused, status: "True"}]`,
			Healthy, "Paused",
		},
		{`phase: Succeeded`, Healthy, "Succeeded: the guest has shut down"},
		{`phase: Failed`, Degraded, "Failed: the guest crashed or its pod was lost"},
		{`phase: Failed, reason: NodeUnresponsive`, Degraded, "Failed: NodeUnresponsive"},
		{`phase: Unknown`, Degraded, "Unknown: KubeVirt cannot tell the guest's state; check its node"},
		{
			`phase: Scheduling, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no KVM}]`,
			Degraded, "Unschedulable: no KVM",
		},
		{
			`phase: Scheduling, conditions: [{type: Synchronized, status: "False", reason: ErrImagePull, message: denied}]`,
			Degraded, "ErrImagePull: denied",
		},
	})
}

func TestDataVolume(t *testing.T) {
	rows := []row{
		{``, Progressing, "CDI has not reported on the disk yet"},
		{
			`phase: Succeeded, restartCount: 9, conditions: [{type: Running, status: "False", reason: Error}]`,
			Healthy, "Succeeded",
		},
		{
			`phase: WaitForFirstConsumer, conditions: [{type: Bound, status: "False", reason: Pending}]`,
			Healthy, "WaitForFirstConsumer: the disk is filled at the first power-on",
		},
		{`phase: PendingPopulation`, Healthy, "PendingPopulation: the disk is filled at the first power-on"},
		{
			`phase: ImportScheduled, progress: N/A, conditions: [{type: Running, status: "False", reason: ContainerCreating}]`,
			Progressing, "ImportScheduled",
		},
		{
			`phase: ImportInProgress, conditions: [{type: Running, status: "False", reason: Completed}]`,
			Progressing, "ImportInProgress",
		},
		{`phase: ImportInProgress, progress: N/A`, Progressing, "ImportInProgress"},
		{`phase: ImportInProgress, restartCount: 4, progress: 41.20%`, Progressing, "ImportInProgress: 41.20%"},
		{
			`phase: ImportInProgress, conditions: [{type: Running, status: "False", reason: Error, message: "expected status code 200, got 404"}]`,
			Degraded, "Error: expected status code 200, got 404",
		},
		{
			`phase: ImportInProgress, restartCount: 1, progress: N/A, conditions: [{type: Running, status: "True", reason: Pod is running}]`,
			Degraded, "ImportInProgress: it has restarted without progress; check the source",
		},
		{
			`phase: Failed, conditions: [{type: Ready, status: "False", message: checksum mismatch}]`,
			Degraded, "Failed: checksum mismatch",
		},
		{`phase: Unknown`, Degraded, "Unknown: the DataVolume's events say why"},
	}
	for _, phase := range []string{
		"Pending", "PVCBound", "CloneScheduled", "CloneInProgress", "SnapshotForSmartCloneInProgress",
		"CloneFromSnapshotSourceInProgress", "SmartClonePVCInProgress", "CSICloneInProgress", "ExpansionInProgress",
		"NamespaceTransferInProgress", "PrepClaimInProgress", "RebindInProgress",
		"UploadScheduled", "UploadReady", "Paused",
	} {
		rows = append(rows, row{"phase: " + phase, Progressing, phase})
	}
	for _, reason := range []string{"ImagePullFailed", "CrashLoopBackOff", "OOMKilled", "CreateContainerConfigError"} {
		rows = append(rows, row{
			`phase: ImportScheduled, conditions: [{type: Running, status: "False", message: why, reason: ` +
				reason + `}]`, Degraded, reason + ": why",
		})
	}
	for _, reason := range []string{
		"CloneWithoutSource", "CloneValidationFailed", "ErrClaimNotValid", "ErrExceededQuota", "ErrIncompatiblePVC",
	} {
		rows = append(rows, row{
			`conditions: [{type: Bound, status: Unknown, message: why, reason: ` + reason + `}]`,
			Degraded, reason + ": why",
		})
	}
	checkPooled(t, disk, rows)
}

func TestExporterWithoutTheWatcher(t *testing.T) {
	checkPooled(t, exporter, []row{
		{``, Healthy, "Offline: the jumpset watcher has not reported on it"},
		{
			`exporterStatus: Offline, conditions: [{type: Online, status: "False"}]`,
			Healthy, "Offline: the jumpset watcher has not reported on it",
		},
		{
			`exporterStatus: BeforeLeaseHook, conditions: [{type: Online, status: "True"}]`,
			Healthy, "Online: the jumpset watcher has not reported on it",
		},
		{`exporterStatus: BeforeLeaseHookFailed, statusMessage: exit 3`, Degraded, "BeforeLeaseHookFailed: exit 3"},
		{`exporterStatus: AfterLeaseHookFailed`, Degraded, "AfterLeaseHookFailed"},
	})
}

func TestExporterFollowsTheWatcher(t *testing.T) {
	for state, want := range map[contract.State]Status{
		contract.StateWaiting:     Progressing,
		contract.StateStandby:     Healthy,
		contract.StatePreparing:   Healthy,
		contract.StateAvailable:   Healthy,
		contract.StateLeased:      Healthy,
		contract.StateResetting:   Healthy,
		contract.StateRetained:    Healthy,
		contract.StateQuarantined: Healthy,
		contract.StateFailed:      Degraded,
	} {
		annotations := map[string]string{contract.AnnotationState: string(state), contract.AnnotationCause: "why"}
		object := pooled(t, exporter, "exporterStatus: Offline")
		object.SetAnnotations(annotations)
		assert.Equal(t, Result{want, string(state) + ": why"}, assess(t, object))

		object = pooled(t, exporter, "exporterStatus: AfterLeaseHookFailed")
		object.SetAnnotations(annotations)
		assert.Equal(t, Degraded, assess(t, object).Status, "a failed hook while %s", state)

		object = pooled(t, exporter, "exporterStatus: Available")
		annotations[contract.Group+"/alarm"] = "why"
		object.SetAnnotations(annotations)
		assert.Equal(t, Result{Degraded, string(state) + ": why"}, assess(t, object))
	}
}
