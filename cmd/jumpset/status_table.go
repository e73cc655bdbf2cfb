package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher"
)

// writeStatus writes a row for each pool, replica, image and waiting lease, and then each cause once.
func writeStatus(w io.Writer, status *watcher.Status, now time.Time) error {
	if len(status.Pools) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POOL\tREADY\tWAITING\tREPLICAS")
	for _, pool := range status.Pools {
		fmt.Fprintln(table, poolRow(pool, status.Waiting))
	}
	fmt.Fprintln(table, "\nREPLICA\tSTATE\tFOR\tLEASE\tEXPORTER\tVM\tDISKS\tADDRESSES")
	var said causes
	for _, pool := range status.Pools {
		for _, r := range pool.Replicas {
			fmt.Fprintln(table, statusRow(r, now))
			for _, cause := range append([]string{r.Cause}, r.Notes...) {
				said.add(r.Name, cause)
			}
			if len(r.Console) > 0 {
				said.add(r.Name, "its console ends: "+strings.Join(r.Console, " | "))
			}
		}
	}
	writeImages(table, status.Pools, now)
	if len(status.Waiting) > 0 {
		fmt.Fprintln(table, "\nWAITING LEASE\tFOR\tWANTS\tREASON")
	}
	for _, lease := range status.Waiting {
		name := lease.Name + " (" + lease.Client + ")"
		fmt.Fprintln(table, row(name, age(lease.Since, now), lease.Wants, string(lease.Reason)))
		said.add(lease.Name, withoutCause(lease.Cause))
	}
	if len(said.list)+len(status.Warnings) > 0 {
		fmt.Fprintln(table)
	}
	for _, warning := range status.Warnings {
		fmt.Fprintln(table, "warning:", safe.Printable(warning))
	}
	for _, cause := range said.list {
		fmt.Fprintln(table, safe.Printable(cause.String()))
	}
	return table.Flush()
}

func writeImages(table io.Writer, pools []watcher.PoolStatus, now time.Time) {
	heading := "\nIMAGE\tPOOL\tPHASE\tAGE\n"
	for _, pool := range pools {
		for _, image := range pool.Images {
			fmt.Fprintln(table, heading+row(image.Name, pool.Name, image.Phase, age(image.Since, now)))
			heading = ""
		}
	}
}

// withoutCause leaves out a replica's own cause, which has a line of its own.
func withoutCause(text string) string {
	text, _, _ = strings.Cut(text, ": ")
	return text
}

func poolRow(pool watcher.PoolStatus, waiting []contract.WaitingLease) string {
	counts := map[contract.State]int{}
	for _, replica := range pool.Replicas {
		counts[replica.State]++
	}
	var states []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		states = append(states, fmt.Sprint(counts[state], " ", state))
	}
	ready := "no"
	if pool.Ready {
		ready = "yes"
	}
	if pool.Faulty {
		ready += " (faulty)"
	}
	waiting = slices.DeleteFunc(slices.Clone(waiting), func(lease contract.WaitingLease) bool {
		return !slices.Contains(lease.Pools, pool.Name)
	})
	return row(pool.Name, ready, strconv.Itoa(len(waiting)), strings.Join(states, ", "))
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = safe.Printable(cmp.Or(cell, "-"))
	}
	return strings.Join(cells, "\t")
}

func age(since, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(now.Sub(since), 0))
}

func statusRow(r watcher.ReplicaStatus, now time.Time) string {
	var lease string
	if r.Lease != "" {
		lease = r.Lease + " (" + r.Client + ")"
	}
	addresses := make([]string, len(r.Addresses))
	for i, address := range r.Addresses {
		addresses[i] = address.Name + "=" + cmp.Or(address.Address, "?")
	}
	return row(r.Name, string(r.State), age(r.Since, now), lease, r.Exporter,
		r.VM, disksCell(r.Disks), strings.Join(addresses, " "))
}

func disksCell(disks []watcher.DiskStatus) string {
	cells := make([]string, len(disks))
	for i, disk := range disks {
		text := strings.TrimSpace(disk.Phase + " " + disk.Progress)
		if disk.Image != "" {
			text = "image " + text
		}
		if disk.Outdated {
			text += " (outdated)"
		}
		cells[i] = disk.Name + "=" + text
	}
	return strings.Join(cells, ", ")
}
