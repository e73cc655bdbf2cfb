package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/safe"
	"github.com/jumpset/jumpset/watcher"
)

type statusQuery struct {
	client   *watcher.Client
	set      string
	wait     bool
	timeout  time.Duration
	progress io.Writer
}

// progressInterval keeps a busy pool from flooding a CI log.
const progressInterval = 500 * time.Millisecond

func (q statusQuery) run(ctx context.Context) (*watcher.Status, error) {
	if q.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, q.timeout)
		defer cancel()
	}
	status, err := q.client.Status(ctx, q.set)
	var shown []string
	for err == nil && q.wait && !status.Ready {
		lines := q.progressLines(status)
		for _, line := range lines {
			if !slices.Contains(shown, line) {
				fmt.Fprintln(q.progress, safe.Printable(line))
			}
		}
		shown = lines
		time.Sleep(progressInterval)
		select {
		case <-ctx.Done():
			return status, nil
		case <-q.client.Changed():
		}
		// A cluster that has answered once may well answer again.
		if next, err := q.client.Status(ctx, q.set); err == nil {
			status = next
		}
	}
	return status, err
}

func (q statusQuery) progressLines(status *watcher.Status) []string {
	if len(status.Pools) == 0 {
		return []string{"waiting: " + q.noPool(status)}
	}
	lines := slices.Clone(status.Warnings)
	for _, pool := range status.Pools {
		for _, r := range pool.Replicas {
			line := fmt.Sprintf("%s: %s", r.Name, r.State)
			if len(r.Disks) > 0 && r.State != contract.StateStandby {
				line += ", " + disksCell(r.Disks)
			}
			lines = append(lines, strings.TrimSuffix(line+": "+r.Cause, ": "))
		}
	}
	return lines
}

func (q statusQuery) noPool(status *watcher.Status) string {
	return fmt.Sprintf("namespace %s has no %s; check -n and --context, and sync the management Application",
		status.Namespace, strings.TrimSpace("pool "+q.set))
}

func (q statusQuery) verdict(status *watcher.Status) error {
	switch {
	case len(status.Pools) == 0:
		return faultError{errors.New(safe.Printable(q.noPool(status)))}
	case q.wait && !status.Ready:
		return faultError{fmt.Errorf("after %s, not every pool can be leased", q.timeout)}
	case q.wait:
		return nil
	}
	if slices.ContainsFunc(status.Pools, func(pool watcher.PoolStatus) bool { return pool.Faulty }) {
		return errReported
	}
	return nil
}
