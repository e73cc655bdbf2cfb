package contract

// Reason is a code for programs to match, beside a sentence for people. Each keeps
// its meaning, and docs/status.md lists them all.
type Reason string

// The reasons.
const (
	ReasonIdle             Reason = "Idle"
	ReasonNotNeeded        Reason = "NotNeeded"
	ReasonLeftGit          Reason = "LeftGit"
	ReasonServing          Reason = "Serving"
	ReasonLeaseNotPickedUp Reason = "LeaseNotPickedUp"
	ReasonSuspended        Reason = "Suspended"
	ReasonAwaitsRollout    Reason = "AwaitsRollout"
	ReasonRolloutStopped   Reason = "RolloutStopped"
	ReasonQuarantined      Reason = "Quarantined"

	ReasonUsed           Reason = "Used"
	ReasonUnknownPast    Reason = "UnknownPast"
	ReasonResetRequested Reason = "ResetRequested"
	ReasonNewImage       Reason = "NewImage"

	ReasonImageImporting Reason = "ImageImporting"
	ReasonDiskFilling    Reason = "DiskFilling"
	ReasonDiskDeleting   Reason = "DiskDeleting"
	ReasonDiskFailed     Reason = "DiskFailed"
	ReasonNameTaken      Reason = "NameTaken"
	ReasonVMCannotStart  Reason = "VMCannotStart"
	ReasonVMStopping     Reason = "VMStopping"
	ReasonBooting        Reason = "Booting"
	ReasonBootTimedOut   Reason = "BootTimedOut"
	ReasonVMNotReported  Reason = "VMNotReported"

	ReasonExporterStarting     Reason = "ExporterStarting"
	ReasonExporterStopping     Reason = "ExporterStopping"
	ReasonExporterKeepsExiting Reason = "ExporterKeepsExiting"
	ReasonExporterOffline      Reason = "ExporterOffline"
	ReasonPodCannotStart       Reason = "PodCannotStart"
	ReasonPodDoesNotStop       Reason = "PodDoesNotStop"

	ReasonNotSynced              Reason = "NotSynced"
	ReasonConfigUnreadable       Reason = "ConfigUnreadable"
	ReasonConfigPending          Reason = "ConfigPending"
	ReasonNoAddress              Reason = "NoAddress"
	ReasonNoToken                Reason = "NoToken"
	ReasonBadCredentials         Reason = "BadCredentials"
	ReasonTargetUnreachable      Reason = "TargetUnreachable"
	ReasonJumpstarterUnreachable Reason = "JumpstarterUnreachable"
	ReasonWatcherRefused         Reason = "WatcherRefused"
)
