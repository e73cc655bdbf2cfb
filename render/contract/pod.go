package contract

// What an exporter pod mounts, and where.
const (
	// ConfigDir is where the Secret named by ConfigSecretName is mounted.
	ConfigDir = "/etc/jumpstarter/exporters"
	// ConfigKey holds the ExporterConfig in that Secret.
	ConfigKey = "config.yaml"
	// TargetCAKey holds the target API server's CA in that Secret.
	TargetCAKey = "target-ca.crt"

	// KubeconfigDir is where KubeconfigKey of the credentials Secret is mounted.
	KubeconfigDir = "/etc/jumpstarter/kubevirt"
	// KubeconfigKey holds the drivers' kubeconfig in the credentials Secret.
	KubeconfigKey = "kubeconfig"
	// WatcherKubeconfigKey holds the watcher's own kubeconfig, which no pod mounts.
	WatcherKubeconfigKey = "watcher-kubeconfig"
)

// ExporterContainer is the name of the container that runs `jmp run`.
const ExporterContainer = "exporter"

// SchedulingGate holds every exporter pod until the watcher admits it.
const SchedulingGate = Group + "/admission"
