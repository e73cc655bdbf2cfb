package patch

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jumpset/jumpset/render/internal/spec"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// Examining a patched object costs more than all the rest of a render. Peers are the
// same object in different replicas, with the same patches, so they differ only in
// what jumpset has written. Once some have passed, the rest need only admission's
// rules, which compare values with each other.

// enoughPeers is two, since a patch may spell out one replica's own name, and so
// break the contract in all the others.
const enoughPeers = 2

// peerCounts has how many have passed, for each group of peers.
type peerCounts struct{ sync.Map }

func (c *peerCounts) of(object spec.Built, replica *spec.Replica, patches string, after []byte) *atomic.Int32 {
	type group struct {
		kind, role, patches string
		// size parts those with longer names, which a patch may have copied to a field with a limit.
		size int
	}
	peers := group{object.Kind(), strings.TrimPrefix(object.GetName(), replica.Name), patches, len(after)}
	count, _ := c.LoadOrStore(peers, new(atomic.Int32))
	return count.(*atomic.Int32)
}

// decodeQuickly is false for an object that has to be examined after all.
func (o original) decodeQuickly(after []byte) (spec.Built, bool) {
	patched, log := o.blank(), &tree.Log{}
	if json.Unmarshal(after, patched.Object) != nil {
		return patched, false
	}
	admit(log.At(&tree.Node{}).Accepting(o.accepted), patched.Object)
	return patched, len(log.Findings()) == 0
}

// sameQuickly is false where examining does more than decode, as for a default or a newer field.
func (o original) sameQuickly(after []byte, examined spec.Built) bool {
	quick, ok := o.decodeQuickly(after)
	return ok && bytes.Equal(quick.JSON(), examined.JSON())
}
