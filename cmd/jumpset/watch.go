package main

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/jumpset/jumpset/internal/safe"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/jumpset/jumpset/watcher"
)

func newWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Run the watcher for one management namespace",
		Long: `Watch writes each exporter's config, wakes replicas when leases need them, resets
each VM after its lease, and keeps awake replicas from being pruned. No exporter
starts without it. It keeps its state in the clusters, so you can stop it at any time.

/readyz fails while the management cluster cannot be read. A target that has not
answered for 25 seconds counts as down, which affects only its own replicas.`,
		Example: `  # From a workstation
  jumpset watch -n jumpstarter-lab --log-format text

  # In the cluster, as manifests/watcher runs it
  jumpset watch --leader-elect`,
		Args: cobra.NoArgs,
	}
	clusters := addClusterFlags(cmd)
	var options watcher.Options
	cmd.Flags().BoolVar(&options.LeaderElect, "leader-elect", false,
		"act only while no other watcher of the namespace does")
	cmd.Flags().StringVar(&options.HealthAddress, "health-probe-bind-address", ":8081",
		"where to serve /healthz and /readyz, or 0 for nowhere")
	cmd.Flags().StringVar(&options.MetricsAddress, "metrics-bind-address", ":8080",
		"where to serve /metrics, or 0 for nowhere")
	format := choiceFlag(cmd, "log-format", "", "the format of the log", "json", "text")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, namespace, err := clusters.load(clusters.context)
		if err != nil {
			return err
		}
		options.Namespace, options.Logger = namespace, newLogger(cmd.ErrOrStderr(), *format)
		log.SetLogger(options.Logger)
		klog.SetLogger(options.Logger)

		if os.Getenv("GOGC") == "" {
			// Nearly all of its heap is a cache that lasts, and it is mostly idle.
			debug.SetGCPercent(30)
		}

		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		return watcher.Watch(ctx, config, options)
	}
	return cmd
}

// newLogger has no debug level, at which client-go would log Secrets.
func newLogger(w io.Writer, format string) logr.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		text := attr.Value.String()
		if redacted := safe.Redact(text); redacted != text {
			attr.Value = slog.StringValue(redacted)
		}
		return attr
	}}
	if format == "text" {
		return logr.FromSlogHandler(slog.NewTextHandler(w, options))
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(w, options))
}
