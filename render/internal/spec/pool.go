package spec

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/internal/jumpstarter"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// AnnotationExporterImage takes the place of the default. The kustomize component
// for images puts it on each class.
const AnnotationExporterImage = contract.Group + "/default-exporter-image"

// Pool is a set with its class: merged, defaulted and ready to render.
type Pool struct {
	Name, Namespace string
	// Ceiling is past the highest index, and Replicas counts those that are rendered.
	Ceiling, Replicas int
	// Indexes are those that this pool, or this variant of it, renders.
	Indexes []int
	Roster  contract.Pool
	// Variants are the pool as each group of its replicas has it. They are the pool
	// itself if it has no overrides, and only they have the fields from Disks on.
	Variants []*Pool
	// Variant names a variant by its overrides, as their `replicas` are written.
	Variant string
	// OwnImage says that an override has changed a variant's disks, and Selected
	// that it has labels too.
	OwnImage, Selected bool

	Quarantined map[int]bool
	Set         Set
	Class       Class
	Params      Parameters

	ExporterImage Image
	// Disks start with the root disk, and Networks with the default network.
	// Those at fault are left out.
	Disks    []Placed[Disk]
	Networks []Placed[Network]
	// Ports are sorted by name, and have the full type of their driver.
	Ports       []NamedPort
	ServiceType corev1.ServiceType
	// UserData is the parameter cloudInit with the SSH user added, and CloudInit
	// the rest of the data, for either kind of disk.
	UserData  string
	CloudInit CloudInitSource
	// Login is the account that a lease's key is for.
	Login string
	// BuilderDisks are those that only the builder has.
	BuilderDisks []Placed[Disk]
	// Patches are in the order in which they apply.
	Patches []Placed[Patch]

	SetAt, ClassAt, ParamsAt tree.At
	// MemoryAt is where the size of the guest's memory comes from.
	MemoryAt tree.At
}

// Placed is a value with its place in the input.
type Placed[T any] struct {
	Value T
	At    tree.At
}

// ReadClass decodes and checks a class, whether or not a set uses it.
func ReadClass(at tree.At) Placed[Class] {
	var class Resource[Class]
	shape.Decode(at, &class)
	checkMetadata(at.Key("metadata"), class.Metadata, AnnotationExporterImage)
	image := at.Key("metadata", "annotations", AnnotationExporterImage)
	if image.Given() && shape.CheckFormat(image, "image", image.Node().Text) {
		class.Spec.Images.Exporter.Image = cmp.Or(class.Spec.Images.Exporter.Image, image.Node().Text)
	}
	checkParameters(at.Key("spec", "parameters"))
	checkScheduling(at.Key("spec", "scheduling"), class.Spec.Scheduling)
	return Placed[Class]{class.Spec, at}
}

// Resolve checks a set and joins it to its class. With a nil class it checks
// what it can. The Pool is never nil, but may be partial if there were errors.
func Resolve(at tree.At, class *Placed[Class]) *Pool {
	if class != nil {
		at = at.Accepting(class.At.Accepted())
	}
	var set Resource[Set]
	shape.Decode(at, &set)
	p := &Pool{Name: set.Metadata.Name, Namespace: at.Object().Namespace, Set: set.Spec, SetAt: at}
	checkMetadata(at.Key("metadata"), set.Metadata, contract.AnnotationQuarantine)
	warnOfRuntime(at.Key("spec"))
	p.resolveCeiling()
	p.Quarantined = p.readIndexes(at.Key("metadata", "annotations", contract.AnnotationQuarantine),
		set.Metadata.Annotations[contract.AnnotationQuarantine], finding.Quarantine)
	p.checkTemplate()

	own := at.Key("spec", "parameters")
	checkParameters(own)
	if class == nil {
		return p
	}
	p.Class, p.ClassAt = class.Value, at.To(class.At.Node())
	warnOfRuntime(p.ClassAt.Key("spec"))
	p.ParamsAt = p.ClassAt.Key("spec", "parameters")
	if own.Given() {
		p.ParamsAt = at.To(merge(p.ParamsAt.Node(), own))
	}
	shape.Decode(p.ParamsAt, &p.Params)

	mine, theirs := p.Set.Images.Exporter, p.Class.Images.Exporter
	p.ExporterImage = Image{
		Image:           cmp.Or(mine.Image, theirs.Image, jumpstarter.ExporterImage),
		ImagePullPolicy: cmp.Or(mine.ImagePullPolicy, theirs.ImagePullPolicy, corev1.PullIfNotPresent),
	}
	p.noteUnpublishedImage()
	p.resolveIndexes()
	p.resolvePolicy()
	p.resolveVariants()
	return p
}

func (p *Pool) resolveParameters() {
	if !p.Params.PowerOn {
		p.unused(p.ParamsAt.Key("bootTimeout"), p.ParamsAt.Key("powerOn"), "without powerOn")
	} else if p.Params.BootTimeout.Duration < time.Second {
		p.ParamsAt.Key("bootTimeout").Report(finding.InvalidValue, "no guest boots that fast, and 0 does not mean for ever",
			"write the longest that a boot may take, such as 10m")
	}
	p.checkPlaceholders()
	p.resolveMachine()
	p.resolveDisks()
	p.resolvePrepare()
	p.resolveNetworks()
	p.resolvePorts()
	p.resolveGuest()
	p.checkDrivers()
	p.resolvePatches()
}

// CloneNamespaces are those that any replica's disks are cloned from. "" may be among them.
func (p *Pool) CloneNamespaces() (namespaces []string) {
	for _, variant := range p.Variants {
		for _, disk := range slices.Concat(variant.Disks, variant.BuilderDisks) {
			namespaces = append(namespaces, disk.Value.CloneNamespace())
		}
	}
	return namespaces
}

// Credentials names the Secret that reaches the pool's target cluster.
func (p *Pool) Credentials() string {
	if ref := p.Class.CredentialsSecretRef; ref != nil {
		return ref.Name
	}
	return "" // an error has been reported
}
