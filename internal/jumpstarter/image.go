package jumpstarter

// ExporterImage runs the exporters of a pool that names no image for them.
const ExporterImage = "quay.io/jumpstarter-dev/jumpstarter:0.9.0"

// GuideImage is the one that Jumpstarter's KubeVirt guide names, without its tag.
const GuideImage = "quay.io/jumpstarter-dev/jumpstarter-kubevirt"
