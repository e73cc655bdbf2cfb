package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	cdiv1 "kubevirt.io/containerized-data-importer-api/pkg/apis/core/v1beta1"

	"github.com/jumpset/jumpset/watcher/internal/kube"
)

// This file and health/lua/datavolume.lua judge a DataVolume alike; volume_test.go holds both to one table.

// failures are the reasons of a false condition that need a person. CDI retries
// for ever, so most never reach the phase Failed.
var failures = []string{
	"ClaimLost", "CloneValidationFailed", "CloneWithoutSource", "CrashLoopBackOff", "CreateContainerConfigError",
	"ErrClaimNotValid", "ErrExceededQuota", "ErrImagePull", "ErrIncompatiblePVC", "Error", "ImagePullBackOff",
	"ImagePullFailed", "OOMKilled",
}

// provisioning is how long a volume may take to come. Until it has, a healthy
// import is unschedulable, and a clone of it cannot be validated.
const provisioning = 10 * time.Minute

func fails(c cdiv1.DataVolumeCondition, now time.Time) bool {
	switch {
	case c.Status == corev1.ConditionTrue:
		return false
	case c.Reason == "Unschedulable" || c.Message == "source/target size info missing":
		// CDI sets the heartbeat when the reason changes.
		return !c.LastHeartbeatTime.IsZero() && now.Sub(c.LastHeartbeatTime.Time) > provisioning
	}
	return slices.Contains(failures, c.Reason)
}

// volumeFailure is empty unless the DataVolume itself shows that it will not be filled.
func volumeFailure(status cdiv1.DataVolumeStatus, now time.Time) string {
	failed := slices.IndexFunc(status.Conditions, func(c cdiv1.DataVolumeCondition) bool { return fails(c, now) })
	switch {
	case status.Phase == cdiv1.Succeeded:
		return ""
	case failed >= 0:
		return cmp.Or(status.Conditions[failed].Message, status.Conditions[failed].Reason)
	case status.Phase == cdiv1.Failed || status.Phase == cdiv1.Unknown:
		return "it has failed"
	// Each retry clears the error for a moment.
	case status.RestartCount > 0 && !kube.HasProgress(status):
		return "its importer keeps restarting"
	}
	return ""
}

// claimFailure finds the two mistakes that show only as Events on the PVC: a
// storage class that does not exist, and a clone that is smaller than its source.
func claimFailure(volume *cdiv1.DataVolume, cached *kube.Reader) string {
	running := slices.ContainsFunc(volume.Status.Conditions, func(c cdiv1.DataVolumeCondition) bool {
		return c.Type == cdiv1.DataVolumeRunning && c.Status == corev1.ConditionTrue
	})
	claim := kube.Claims.Get(cached, volume.Name)
	if claim == nil || running || volume.Status.Phase == cdiv1.Succeeded {
		return ""
	}
	// A reader of its own, since a role without Events costs only this.
	for _, event := range kube.ClaimWarnings.Find(cached.Cached(), kube.KeyEvents(claim.Name)) {
		noClass := event.Reason == "ProvisioningFailed" &&
			strings.HasPrefix(event.Message, "storageclass.storage.k8s.io ")
		if event.InvolvedObject.UID == claim.UID &&
			(event.Reason == "ErrIncompatiblePVC" || noClass && claim.Status.Phase == corev1.ClaimPending) {
			return event.Message
		}
	}
	return ""
}

// isDeferred says that a DataVolume is filled at power-on, once its VM has a node.
func isDeferred(volume *cdiv1.DataVolume) bool {
	return volume.Status.Phase == cdiv1.WaitForFirstConsumer || volume.Status.Phase == cdiv1.PendingPopulation
}

// IsUnfilled says that a DataVolume has certainly never been filled. One that is being
// restored has its PVC, and no phase.
func IsUnfilled(volume *cdiv1.DataVolume, hasClaim bool) bool {
	phase := string(volume.Status.Phase)
	underWay := strings.HasSuffix(phase, "InProgress") || strings.HasSuffix(phase, "Scheduled")
	return isDeferred(volume) || underWay || volume.Status.Phase != cdiv1.Succeeded && !hasClaim
}

// VolumeProblem is why a DataVolume will not be filled, if anything shows that.
func VolumeProblem(volume *cdiv1.DataVolume, cached *kube.Reader) string {
	what := cmp.Or(claimFailure(volume, cached), volumeFailure(volume.Status, time.Now()))
	if what == "" {
		return ""
	}
	return fmt.Sprintf("DataVolume %s cannot be filled: %s; correct its source or storage in Git, or read `kubectl describe dv,pvc -n %s %[1]s` on the target",
		volume.Name, Brief(what), volume.Namespace)
}
