package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/jumpset/jumpset/internal/terminal"
	"github.com/jumpset/jumpset/watcher"
)

// writeStatus writes a row for each replica, and then each cause once.
func writeStatus(w io.Writer, status *watcher.Status, now time.Time) error {
	if len(status.Pools) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REPLICA\tSTATE\tFOR\tLEASE\tEXPORTER\tVM\tDISKS\tADDRESSES")
	var causes []string
	affected := map[string][]string{}
	for _, pool := range status.Pools {
		for _, r := range pool.Replicas {
			fmt.Fprintln(table, statusRow(r, now))
			for _, cause := range append([]string{r.Cause}, r.Notes...) {
				if affected[cause] = append(affected[cause], r.Name); cause != "" && len(affected[cause]) == 1 {
					causes = append(causes, cause)
				}
			}
		}
	}
	if len(causes)+len(status.Warnings) > 0 {
		fmt.Fprintln(table)
	}
	for _, warning := range status.Warnings {
		fmt.Fprintln(table, "warning:", terminal.Printable(warning))
	}
	for _, cause := range causes {
		fmt.Fprintln(table, terminal.Printable(someOf(affected[cause])+": "+cause))
	}
	return table.Flush()
}

func statusRow(r watcher.ReplicaStatus, now time.Time) string {
	var age, lease string
	if !r.Since.IsZero() {
		age = duration.HumanDuration(max(now.Sub(r.Since), 0))
	}
	if r.Lease != "" {
		lease = r.Lease + " (" + r.Client + ")"
	}
	addresses := make([]string, len(r.Addresses))
	for i, address := range r.Addresses {
		addresses[i] = address.Name + "=" + cmp.Or(address.Address, "?")
	}
	cells := []string{r.Name, string(r.State), age, lease, r.Exporter, r.VM, disksCell(r.Disks), strings.Join(addresses, " ")}
	for i, cell := range cells {
		cells[i] = terminal.Printable(cmp.Or(cell, "-"))
	}
	return strings.Join(cells, "\t")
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

func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
