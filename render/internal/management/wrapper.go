package management

import (
	_ "embed"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
)

// wrapperScript ends when the exporter does and parks when the kubelet starts
// it again, so a container's restart count tells the watcher for certain that
// its exporter is gone. A failed probe could not, and would cost a lease.
//
// It ends the exporter itself, because a kubelet keeps the deadline of a pod's first
// delete whatever a later one says. It must not contain "$(" or "$$", which Kubernetes
// expands, and any change to it restarts every user's exporters.
//
//go:embed wrapper.sh
var wrapperScript string

// longestLease is how long a deleted pod may go on serving its lease.
const longestLease = 7 * 24 * time.Hour

// wrap makes the pod start only when the watcher admits it, run its exporter
// once, and wait out a lease when it is told to stop.
func wrap(pod *corev1.PodSpec) {
	pod.SchedulingGates = []corev1.PodSchedulingGate{{Name: contract.SchedulingGate}}
	pod.TerminationGracePeriodSeconds = new(int64(longestLease.Seconds()))

	exporter := &pod.Containers[0]
	exporter.Command = []string{"/bin/sh", "-c", wrapperScript, "wrapper"}
	exporter.Args = []string{"jmp", "run", "--exporter-config", contract.ConfigFile}
	// The pod's status then has the last lines of an exporter that has crashed.
	exporter.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	exporter.ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{
			Exec: &corev1.ExecAction{Command: []string{"/bin/sh", "-c", `test -e "$HOME/.running"`}},
		},
		TimeoutSeconds: 5,
	}
}
