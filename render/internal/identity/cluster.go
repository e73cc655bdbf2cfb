package identity

import (
	"fmt"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// nodePortRange is the size of Kubernetes' default range, 30000 to 32767.
const nodePortRange = 2768

// Cluster is the identities that have been taken on one target cluster. The zero
// value is ready.
type Cluster struct {
	owners    map[Identity]string
	reported  map[report]bool
	nodePorts int
}

// report keeps a pool to one finding of a kind.
type report struct {
	pool *spec.Pool
	kind *kind
}

// Take gives a replica its identities, and reports those that another has.
func (c *Cluster) Take(pool *spec.Pool, index int, identities []Identity) {
	if c.owners == nil {
		c.owners, c.reported = map[Identity]string{}, map[report]bool{}
	}
	replica := pool.Replica(index).Name
	for _, identity := range identities {
		if identity.kind == nodePort || identity.kind == anyNodePort {
			c.countNodePort(pool)
		}
		// Two Services of one replica cannot share a node port either.
		switch owner, taken := c.owners[identity]; {
		case identity.kind == anyNodePort:
		case !taken:
			c.owners[identity] = replica
		case (owner != replica || identity.kind == nodePort) && !c.reported[report{pool, identity.kind}]:
			c.reported[report{pool, identity.kind}] = true
			identity.writtenIn(pool).Report(identity.code,
				fmt.Sprintf("%s and %s would both have the %s %s",
					owner, replica, identity.noun, tree.Quote(identity.value)),
				"put {index} in it, or leave it out")
		}
	}
}

func (c *Cluster) countNodePort(pool *spec.Pool) {
	if c.nodePorts++; c.nodePorts == nodePortRange+1 {
		pool.SetAt.Key("spec", "maxReplicas").Report(finding.NodePortRange,
			fmt.Sprintf("with this pool the Services need more than the %d node ports of Kubernetes' default range",
				nodePortRange),
			"lower it, forward fewer ports, or widen the API server's --service-node-port-range")
	}
}

func (i Identity) writtenIn(pool *spec.Pool) tree.At {
	if at, found := pool.ParamsAt.Find(i.value); found {
		return at
	}
	at, _ := pool.ParamsAt.Find(i.field)
	return at
}
