package contract

import (
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
)

// What an exporter pod mounts, and where.
const (
	// ConfigDir is where the Secret named by ConfigSecretName is mounted.
	ConfigDir = "/etc/jumpstarter/exporters"
	// ConfigKey holds the ExporterConfig in that Secret, which the pod sees as ConfigFile.
	ConfigKey  = "config.yaml"
	ConfigFile = ConfigDir + "/" + ConfigKey
	// DriversKey holds jumpset's drivers in that Secret, as a zip file for Python's path.
	DriversKey = "drivers.zip"

	// PrivateKey and PublicKey hold the lease's key pair in that Secret. The watcher copies
	// PublicKey to the VM's own Secret.
	PrivateKey = "ssh-key"
	PublicKey  = "ssh-key.pub"

	// KubeconfigDir is where KubeconfigKey of the credentials Secret is mounted.
	KubeconfigDir = "/etc/jumpstarter/kubevirt"
	// KubeconfigKey holds the drivers' kubeconfig in the credentials Secret.
	KubeconfigKey = "kubeconfig"
	// WatcherKubeconfigKey holds the watcher's own kubeconfig, which no pod mounts.
	WatcherKubeconfigKey = "watcher-kubeconfig"
)

// ExporterContainer is the name of the container that runs `jmp run`.
const ExporterContainer = "exporter"

// InsecureTLSVariable is 1 in that container if the exporter is to take any certificate from Jumpstarter.
const InsecureTLSVariable = "JMP_GRPC_INSECURE"

// SchedulingGate holds every exporter pod until the watcher admits it.
const SchedulingGate = Group + "/admission"

// What the watcher stores about an exporter's config.
const (
	// AnnotationConfigRevision on a pod is the ConfigRevision that it was admitted with.
	AnnotationConfigRevision = Group + "/config-revision"
	// AnnotationTies on a pod or a config Secret has a hash for each part of the config that a pod is useless without.
	AnnotationTies = Group + "/ties"
	// AnnotationNode on a config Secret is the node whose address it has.
	AnnotationNode = Group + "/node"
	// AnnotationKeyFor on a config Secret is the clean VM that its key pair was made for.
	AnnotationKeyFor = Group + "/key-for"
	// AnnotationReplaces on a config Secret is the resource version that it was last written over.
	AnnotationReplaces = Group + "/replaces"
)

// LeaseDriver is the name of the driver that takes a VM's Lock for each lease. It has no commands.
const LeaseDriver = "jumpset lease"

// ConfigRevision identifies all that an exporter reads once, at its start. A config that is
// changed back has a new one, since a pod may have started with the config in between.
func ConfigRevision(config *corev1.Secret, driversKubeconfig []byte) string {
	var sum uint32
	parts := [][]byte{
		config.Data[ConfigKey], config.Data[DriversKey], config.Data[PublicKey], driversKubeconfig,
		[]byte(config.Annotations[AnnotationReplaces]),
	}
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return fmt.Sprintf("%08x", sum)
}
