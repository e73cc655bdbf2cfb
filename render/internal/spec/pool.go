package spec

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/jumpset/jumpset/render/contract"
	"github.com/jumpset/jumpset/render/internal/shape"
	"github.com/jumpset/jumpset/render/internal/tree"
)

const defaultExporterImage = "quay.io/jumpstarter-dev/jumpstarter-kubevirt:latest"

// Pool is a set with its class: merged, defaulted and ready to render.
type Pool struct {
	Name, Namespace string
	Replicas        int
	Quarantined     map[int]bool
	Set             Set
	Class           Class
	Params          Parameters

	ExporterImage Image
	// Disks start with the root disk, and Networks with the default network.
	// Those at fault are left out.
	Disks    []Placed[Disk]
	Networks []Placed[Network]
	// Ports are sorted by name, and have the full type of their driver.
	Ports       []NamedPort
	ServiceType corev1.ServiceType
	// UserData is CloudInit with the SSH user added.
	UserData string

	SetAt, ClassAt, ParamsAt tree.At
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
	checkMetadata(at.Key("metadata"), class.Metadata)
	shape.DecodePart(at.Key("spec", "parameters"), &Parameters{})
	checkScheduling(at.Key("spec", "scheduling"), class.Spec.Scheduling)
	warnOfRuntime(at.Key("spec"))
	return Placed[Class]{class.Spec, at}
}

// Resolve checks a set and joins it to its class. With a nil class it checks
// what it can. The Pool is never nil, but may be partial if there were errors.
func Resolve(at tree.At, class *Placed[Class]) *Pool {
	var set Resource[Set]
	shape.Decode(at, &set)
	p := &Pool{Name: set.Metadata.Name, Namespace: at.Object().Namespace, Set: set.Spec, SetAt: at}
	checkMetadata(at.Key("metadata"), set.Metadata, contract.AnnotationQuarantine)
	warnOfRuntime(at.Key("spec"))
	p.resolveReplicas()
	p.resolveQuarantine(set.Metadata.Annotations[contract.AnnotationQuarantine])
	p.checkTemplate()

	own := at.Key("spec", "parameters")
	shape.DecodePart(own, &Parameters{})
	if class == nil {
		return p
	}
	p.Class, p.ClassAt = class.Value, class.At
	p.ParamsAt = class.At.Key("spec", "parameters")
	if own.Given() {
		p.ParamsAt = at.To(tree.Merge(p.ParamsAt.Node(), own.Node()))
	}
	shape.Decode(p.ParamsAt, &p.Params)

	mine, theirs := p.Set.Images.Exporter, p.Class.Images.Exporter
	p.ExporterImage = Image{
		Image:           cmp.Or(mine.Image, theirs.Image, defaultExporterImage),
		ImagePullPolicy: cmp.Or(mine.ImagePullPolicy, theirs.ImagePullPolicy, corev1.PullIfNotPresent),
	}
	p.checkMachine()
	p.resolveDisks()
	p.resolveNetworks()
	p.resolvePorts()
	p.resolveGuest()
	p.checkDrivers()
	return p
}
