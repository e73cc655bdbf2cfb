package diff

import (
	"slices"
	"strings"

	"github.com/jumpset/jumpset/internal/contract"
	"github.com/jumpset/jumpset/render"
)

func (p *pair) explainAdded(o *object) note {
	switch {
	case p.old == nil:
		return note{effect: Harmless, summary: "the pool is new", fields: nameFields}
	case o.Kind == "DataVolume":
		return note{effect: Harmless, summary: "a new image is imported", fields: slices.Concat(diskFields, nameFields)}
	case o.replica != "" && p.was.lacks(p.old, o.replica):
		return addedNote
	case p.moved(o):
		return note{effect: Harmless, summary: "objects are created under their new names", fields: nameFields}
	case o.Kind == "Service":
		return note{effect: ChangesAddresses, summary: "a Service is added", fields: serviceFields}
	case o.Kind == "NetworkPolicy":
		return explainAddedPolicy(o)
	case o.Kind == "Secret":
		return guestSecretNote
	default:
		return note{effect: Harmless, summary: "a clone grant is added", fields: diskFields}
	}
}

func (p *pair) explainRemoved(o *object) note {
	surplus := p.now == nil || (o.replica != "" && p.is.lacks(p.now, o.replica))
	why := nameFields
	if surplus && p.now != nil {
		why = countFields
	}
	if o.Kind == "VirtualMachine" {
		if n, special := p.explainRemovedVM(o, why); special {
			return n
		}
	}
	switch {
	case o.kept():
		return note{
			effect:  Harmless,
			summary: "Retain keeps images, Secrets and grants that have left Git; delete them when no VM needs them",
			fields:  slices.Concat(why, diskFields),
		}
	case o.Kind == "DataVolume":
		return note{
			effect:  Harmless,
			summary: "an image is removed once no clone needs it",
			fields:  slices.Concat(diskFields, nameFields),
		}
	case surplus:
		return note{effect: LosesCapacity, summary: replicasRemoved, fields: why}
	case o.Kind == "Service":
		return note{
			effect:  ChangesAddresses,
			summary: "a Service is removed, and its address released",
			fields:  slices.Concat(serviceFields, nameFields),
		}
	case o.Kind == "Deployment" || o.Kind == "Exporter" || o.Kind == "ConfigMap":
		return note{
			effect:  RestartsExporters,
			summary: "exporters are replaced by ones with new names and tokens, each after any lease",
			fields:  why,
		}
	case p.moved(o):
		return note{effect: Harmless, summary: "objects are removed under their old names", fields: why}
	case o.Kind == "Secret":
		return guestSecretNote
	case o.Kind == "NetworkPolicy":
		return moreClients
	default:
		return note{effect: Harmless, summary: "a clone grant is removed", fields: diskFields}
	}
}

var addedNote = note{effect: Harmless, summary: "replicas are added", fields: countFields}

const replicasRemoved = "replicas are removed, each after any lease"

// listsReplicas reports whether it is the pool's own ConfigMap.
func (o *object) listsReplicas() bool { return o.Kind == "ConfigMap" && o.replica == "" }

// explainRoster is for the ConfigMap of a pool that both sides have.
func explainRoster(old, now *object) (notes []note) {
	// The renderer has just written them.
	was, _ := contract.DecodePool(old.get(`data.pool\.json`).Str)
	is, _ := contract.DecodePool(now.get(`data.pool\.json`).Str)
	add := func(applies bool, n note) {
		if applies {
			notes = append(notes, n)
		}
	}
	add(!listsAll(was, is), addedNote)
	add(!listsAll(is, was), note{effect: LosesCapacity, summary: replicasRemoved, fields: countFields})
	add(is.Suspended && !was.Suspended,
		note{
			effect:  LosesCapacity,
			summary: "the pool is suspended: leases finish, VMs halt and disks stay",
			fields:  parameters("suspend"),
		})
	add(was.Suspended && !is.Suspended, note{
		effect: Harmless, summary: "the pool serves leases again", fields: parameters("suspend"),
	})
	const policy = `data.pool\.json|@fromstr|[rollout,schedules]`
	add(old.get(policy).Raw != now.get(policy).Raw,
		note{
			effect:  Harmless,
			summary: "the schedules or the pace of rollouts change",
			fields:  parameters("rollout", "schedules"),
		})
	return notes
}

func listsAll(whole, part *contract.Pool) bool {
	return !slices.ContainsFunc(part.Replicas, func(r contract.Range) bool {
		return !slices.ContainsFunc(whole.Replicas, func(w contract.Range) bool {
			return w.First <= r.First && r.Last <= w.Last
		})
	})
}

// moved reports whether the pool's change of name or namespace reaches an object.
func (p *pair) moved(o *object) bool {
	if o.On(render.Management) {
		return p.renamed()
	}
	return p.old.Name != p.now.Name || p.old.TargetNamespace != p.now.TargetNamespace
}

// kept reports whether Argo CD leaves the object when it has left Git. It reads
// the live object, so only the old side counts.
func (o *object) kept() bool {
	for option := range strings.SplitSeq(o.annotation(contract.AnnotationSyncOptions), ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(option), "Prune="); ok {
			return value == "false"
		}
	}
	return false
}

var guestSecretNote = note{
	effect:  AtNextPowerOn,
	summary: "cloud-init data or SSH keys change; a disk that has booted before may not run them again",
	fields:  guestFields,
}

// bakes reports whether it is a builder, or the Secret of one.
func (o *object) bakes() bool {
	return o.replica == "" && (o.Kind == "VirtualMachine" || o.Kind == "Secret")
}

func explainBuilder(old *object) note {
	if old == nil {
		return note{effect: Harmless, summary: "a new image is baked, and until then any last one serves", fields: diskFields}
	}
	return note{effect: Harmless, summary: "a builder changes or goes, and its image stays while it is needed", fields: diskFields}
}
