package jumpstarter

// ExporterImage runs the exporters of a pool that names no image for them.
const ExporterImage = "quay.io/jumpstarter-dev/jumpstarter-kubevirt:latest"
