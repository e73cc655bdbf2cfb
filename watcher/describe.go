package watcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/watcher/internal/kube"
	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
	"github.com/jumpset/jumpset/watcher/internal/observe"
)

const absent = "Absent"

func describeReplica(seen *observe.Replica) ReplicaStatus {
	row := ReplicaStatus{
		Name: seen.Facts.Name, State: contract.StateWaiting, Exporter: absent, VM: absent,
		Notes: []string{}, Disks: []DiskStatus{}, Addresses: []AddressStatus{},
	}
	row.describeExporter(seen)
	if seen.Lease != nil {
		row.Lease, row.Client = seen.Lease.Name, seen.Lease.Spec.ClientRef.Name
	}
	if seen.Facts.TargetUnreachable {
		row.VM = "Unknown"
		row.note(seen.Facts.Obstacle.Cause)
		reason := seen.Facts.Obstacle.Reason
		if reason == contract.ReasonTargetUnreachable && row.Reason != string(reason) {
			row.note("the watcher's address for the target may work only inside the cluster; from here, give --target-context")
		}
	}
	if seen.VM != nil {
		row.VM = cmp.Or(string(seen.VM.Status.PrintableStatus), "New")
		// A guest that the watcher is booting has yet to be ready.
		if row.Reason != string(contract.ReasonBooting) ||
			seen.VM.Status.PrintableStatus != kubevirtv1.VirtualMachineStatusRunning {
			row.note(observe.Trouble(seen.VM))
		}
		for _, disk := range seen.Facts.VM.Disks {
			row.describeDisk(seen, disk)
		}
	}
	if seen.Spec != nil {
		for _, port := range seen.Spec.Ports {
			address := AddressStatus{Name: port.Name, Service: port.Service}
			if resolved, ok := seen.Config.Addresses[port.Name]; ok {
				address.Address = resolved.String()
			}
			row.Addresses = append(row.Addresses, address)
		}
	}
	return row
}

// note adds what the row does not say already.
func (row *ReplicaStatus) note(text string) {
	if !strings.Contains(row.Cause, text) && !slices.Contains(row.Notes, text) {
		row.Notes = append(row.Notes, text)
	}
}

func (row *ReplicaStatus) describeExporter(seen *observe.Replica) {
	exporter := seen.Exporter
	if exporter == nil {
		row.Reason, row.Cause = string(seen.Facts.Obstacle.Reason), seen.Facts.Obstacle.Cause
		return
	}
	if status := contract.StatusOf(exporter); status.State != "" {
		row.State, row.Reason, row.Cause, row.Since = status.State, string(status.Reason), status.Cause, status.Since
	} else {
		row.Cause = fmt.Sprintf("no watcher has reported on it; install one in namespace %s, as docs/tasks/install.md says",
			exporter.Namespace)
		if seen.Config.Secret == nil {
			row.note(seen.Facts.Obstacle.Cause)
		}
	}
	row.Exporter = "Offline"
	if seen.Facts.Exporter.Leasable || seen.Facts.Exporter.Online && seen.Lease != nil {
		row.Exporter = cmp.Or(exporter.Status.ExporterStatus, "Online")
	}
	if strings.HasSuffix(exporter.Status.ExporterStatus, "HookFailed") {
		row.note(fmt.Sprintf("a hook has failed: %s; read `kubectl logs deployment/%s`",
			observe.Brief(exporter.Status.StatusMessage), exporter.Name))
	}
	if exporter.Disabled() {
		row.Exporter = "Disabled"
		row.note("its Exporter is disabled, so it is not woken; set spec.enabled to true")
	}
}

func (row *ReplicaStatus) describeDisk(seen *observe.Replica, disk lifecycle.Disk) {
	if !disk.Wanted {
		return
	}
	status := DiskStatus{Name: kube.DiskRole(seen.VM.Name, disk.Name), Phase: absent, Outdated: disk.Outdated}
	volume := seen.Volumes[disk.Name]
	if volume == nil && disk.Source.Pending != "" && disk.Source.Fallback == "" {
		status.Image, volume = disk.Source.Pending, seen.Volumes[disk.Source.Pending]
	}
	if volume != nil {
		status.Phase = cmp.Or(string(volume.Status.Phase), "Pending")
		if progress := string(volume.Status.Progress); strings.HasSuffix(progress, "%") && !disk.Filled {
			status.Progress = progress
		}
	}
	row.Disks = append(row.Disks, status)
	row.note(disk.Problem)
	row.note(disk.Source.Problem)

	switch {
	case !disk.Outdated:
	case disk.Source.Pending != "":
		row.note(fmt.Sprintf("disk %s stays on the last good image until %s is ready",
			status.Name, disk.Source.Pending))
	case !seen.Facts.VM.Disposable():
		row.note(fmt.Sprintf("disk %s is outdated and is kept; run `jumpset reset %s` to replace it",
			status.Name, row.Name))
	}
}

// readConsole is for a guest that has failed to boot.
func (row *ReplicaStatus) readConsole(ctx context.Context, seen *observe.Replica) {
	if row.Reason != string(contract.ReasonBootTimedOut) || seen.Instance == nil || seen.Instance.IsUnprocessed() {
		return
	}
	text, err := seen.Target.Cluster.Console(ctx, seen.Instance)
	if err != nil {
		row.note("its console cannot be read: " + observe.Brief(err.Error()))
		return
	}
	row.Console = observe.LastLines(text, 10)
}

func describeImages(ctx context.Context, replicas []*observe.Replica) []ImageStatus {
	images := map[string]ImageStatus{}
	for _, seen := range replicas {
		if seen.VM == nil {
			continue
		}
		for _, disk := range seen.Facts.VM.Disks {
			switch source := disk.Source; {
			case source.Pending == "":
			case source.Baking == 0:
				images[source.Pending] = ImageStatus{Name: source.Pending, Phase: absent}
			case source.Problem == "":
				images[source.Pending] = ImageStatus{Name: source.Pending, Phase: "Baking"}
			default:
				images[source.Pending] = ImageStatus{Name: source.Pending, Phase: "Failed"}
			}
			for _, image := range seen.ImagesOf(ctx, disk) {
				phase := cmp.Or(string(image.Status.Phase), "Pending")
				images[image.Name] = ImageStatus{image.Name, phase, image.CreationTimestamp.Time}
			}
		}
	}
	sorted := slices.AppendSeq([]ImageStatus{}, maps.Values(images))
	slices.SortFunc(sorted, func(a, b ImageStatus) int { return cmp.Compare(a.Name, b.Name) })
	return sorted
}
