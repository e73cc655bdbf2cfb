package contract

// Reason is a code for programs to match, beside a sentence for people. Each keeps its meaning.
type Reason string

// The reasons.
const (
	// ReasonIdle means that it is free, and waits for a lease.
	ReasonIdle Reason = "Idle"
	// ReasonNotNeeded means that it is on standby, or will be.
	ReasonNotNeeded Reason = "NotNeeded"
	// ReasonLeftGit means that its pool no longer lists it, and Argo CD has yet to prune it.
	ReasonLeftGit Reason = "LeftGit"
	// ReasonServing means that it has a lease. The cause says if its VM has stopped or restarted.
	ReasonServing Reason = "Serving"
	// ReasonLeaseNotPickedUp means that its exporter has a lease, but does not report one.
	ReasonLeaseNotPickedUp Reason = "LeaseNotPickedUp"
	// ReasonSuspended means that its pool has `suspend: true`.
	ReasonSuspended Reason = "Suspended"
	// ReasonAwaitsRollout means that it is outdated, and serves until its turn in the rollout.
	ReasonAwaitsRollout Reason = "AwaitsRollout"
	// ReasonRolloutStopped means that it stays outdated because an updated replica has failed.
	ReasonRolloutStopped Reason = "RolloutStopped"
	// ReasonQuarantined means that its set has quarantined it.
	ReasonQuarantined Reason = "Quarantined"

	// ReasonUsed means that it is reset or retained because its VM has been used.
	ReasonUsed Reason = "Used"
	// ReasonUnknownPast means that it is retained because its VM has disks but no lock.
	ReasonUnknownPast Reason = "UnknownPast"
	// ReasonResetRequested means that somebody has run `jumpset reset`.
	ReasonResetRequested Reason = "ResetRequested"
	// ReasonNewImage means that it is reset for a new image or, in a warm pool, for a new spec.
	ReasonNewImage Reason = "NewImage"

	// ReasonImageImporting means that CDI is importing the pool's image, or a builder is baking it.
	ReasonImageImporting Reason = "ImageImporting"
	// ReasonDiskFilling means that CDI is cloning or importing one of its disks.
	ReasonDiskFilling Reason = "DiskFilling"
	// ReasonDiskDeleting means that one of its old disks has yet to go.
	ReasonDiskDeleting Reason = "DiskDeleting"
	// ReasonDiskFailed means that an import, a clone or a claim cannot finish.
	ReasonDiskFailed Reason = "DiskFailed"
	// ReasonNameTaken means that somebody else's object has the name of its VM, disk or config.
	ReasonNameTaken Reason = "NameTaken"
	// ReasonVMCannotStart means that KubeVirt cannot start its VM, or could not in its last lease.
	ReasonVMCannotStart Reason = "VMCannotStart"
	// ReasonVMStopping means that its guest has not stopped in time.
	ReasonVMStopping Reason = "VMStopping"
	// ReasonBooting means that its warm guest is not ready yet.
	ReasonBooting Reason = "Booting"
	// ReasonBootTimedOut means that its warm guest was not ready within `bootTimeout`.
	ReasonBootTimedOut Reason = "BootTimedOut"
	// ReasonVMNotReported means that KubeVirt has said nothing about its VM yet.
	ReasonVMNotReported Reason = "VMNotReported"

	// ReasonExporterStarting means that its pod is starting.
	ReasonExporterStarting Reason = "ExporterStarting"
	// ReasonExporterStopping means that its pod is stopping.
	ReasonExporterStopping Reason = "ExporterStopping"
	// ReasonExporterKeepsExiting means that its exporter has exited again and again.
	ReasonExporterKeepsExiting Reason = "ExporterKeepsExiting"
	// ReasonExporterOffline means that its exporter runs but does not register, or has lost its node.
	ReasonExporterOffline Reason = "ExporterOffline"
	// ReasonPodCannotStart means that Kubernetes cannot create, schedule or pull its pod.
	ReasonPodCannotStart Reason = "PodCannotStart"
	// ReasonPodDoesNotStop means that Kubernetes cannot end its pod.
	ReasonPodDoesNotStop Reason = "PodDoesNotStop"

	// ReasonNotSynced means that one of its objects is missing, or was rendered by an earlier release.
	ReasonNotSynced Reason = "NotSynced"
	// ReasonConfigUnreadable means that its ConfigMap or its pool's is broken, or has a newer format.
	ReasonConfigUnreadable Reason = "ConfigUnreadable"
	// ReasonConfigPending means that its exporter's config lacks something other than a token or an address.
	ReasonConfigPending Reason = "ConfigPending"
	// ReasonNoAddress means that one of its Services has no address.
	ReasonNoAddress Reason = "NoAddress"
	// ReasonNoToken means that Jumpstarter has issued no token for its exporter.
	ReasonNoToken Reason = "NoToken"
	// ReasonBadCredentials means that the credentials Secret is missing or broken, or the target refuses it.
	ReasonBadCredentials Reason = "BadCredentials"
	// ReasonTargetUnreachable means that the target cluster does not answer.
	ReasonTargetUnreachable Reason = "TargetUnreachable"
	// ReasonJumpstarterUnreachable means that Jumpstarter's controller does not answer.
	ReasonJumpstarterUnreachable Reason = "JumpstarterUnreachable"
	// ReasonWatcherRefused means that an API server has refused one of the watcher's writes.
	ReasonWatcherRefused Reason = "WatcherRefused"
)
