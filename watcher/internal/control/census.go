package control

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/jumpset/jumpset/watcher/internal/lifecycle"
)

// census has a member for each replica, in memory. The zero value is ready.
type census struct {
	mu      sync.Mutex
	members map[string]lifecycle.Member
}

// wishOf is false for a replica that is no member.
func (c *census) wishOf(name string) (lifecycle.Wish, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	member, ok := c.members[name]
	return member.Wish, ok
}

// put takes in what a pass has found, and says if that is news. Only a new member brings its own Wish.
func (c *census) put(member lifecycle.Member) (changed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.members == nil {
		c.members = map[string]lifecycle.Member{}
	}
	last, known := c.members[member.Name]
	if !known {
		last.Wish = member.Wish
	}
	member = member.After(last, time.Now())
	c.members[member.Name] = member
	return !reflect.DeepEqual(member, last)
}

func (c *census) remove(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.members, name)
}

func (c *census) setWish(name string, wish lifecycle.Wish) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if member, ok := c.members[name]; ok {
		member.Wish = wish
		c.members[name] = member
	}
}

// all returns them by name.
func (c *census) all() []lifecycle.Member {
	c.mu.Lock()
	defer c.mu.Unlock()
	members := make([]lifecycle.Member, 0, len(c.members))
	for _, name := range slices.Sorted(maps.Keys(c.members)) {
		members = append(members, c.members[name])
	}
	return members
}
