package contract

// A builder is a VM that prepares one image. Git renders it. The watcher starts it, and
// makes the image from its root disk once its guest has finished and powered off.
const (
	// AnnotationBakes on a builder names its image. That has it too, which says that the watcher has made it.
	AnnotationBakes = Group + "/bakes"
	// AnnotationBakeTimeout is how long the guest may run.
	AnnotationBakeTimeout = Group + "/bake-timeout"
	// AnnotationBakeReports is "true" if the guest writes BakeDone or BakeFailed to its serial port.
	// Otherwise powering off is all that it says.
	AnnotationBakeReports = Group + "/bake-reports"
	// AnnotationBakeFailure is why it has failed. The watcher writes it, and then leaves the builder alone.
	AnnotationBakeFailure = Group + "/bake-failure"

	BakeDone   = "jumpset: the image is prepared"
	BakeFailed = "jumpset: cloud-init has failed"
)

// AnnotationBindImmediately has CDI fill an image although no VM ever mounts it.
const AnnotationBindImmediately = "cdi.kubevirt.io/storage.bind.immediate.requested"

// BuilderName names the builder of the image with that revision.
func BuilderName(set, revision string) string { return ServiceName(Stem(set), "bake-"+revision) }
