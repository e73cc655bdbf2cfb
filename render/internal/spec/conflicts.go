package spec

import (
	"strings"

	"github.com/jumpset/jumpset/internal/code"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// unused warns of a parameter that another makes pointless. A set that overrides
// its class is expected to leave such values behind, so those pass.
func (p *Pool) unused(at, cause tree.At, why string) {
	overridden := cause.Given() && cause.Object() == p.SetAt.Object() && at.Object() != cause.Object()
	if at.Given() && !overridden {
		at.Report(code.NoEffect, "has no effect "+why, "remove it")
	}
}

// exactlyOne reports unless one of keys is given, and returns whether one is.
func exactlyOne(at tree.At, keys ...string) bool {
	places := make([]tree.At, len(keys))
	given := false
	for i, key := range keys {
		places[i] = at.Key(key)
		given = given || places[i].Given()
	}
	if !given && at.Sound() {
		at.Report(code.MissingField, "needs one of "+strings.Join(keys, ", "), "add one")
	}
	return atMostOne(places...) && given
}

// atMostOne reports if several places are given, and returns whether all is well.
func atMostOne(places ...tree.At) bool {
	var first *tree.At
	for _, at := range places {
		switch {
		case !at.Given():
		case first == nil:
			first = &at
		default:
			conflict(at, *first)
			return false
		}
	}
	return true
}

// conflict blames the set when one of the two values comes from its class.
func conflict(at, other tree.At) {
	remedy := "keep only one of them"
	if at.Object() != other.Object() {
		if at.Object().Kind == ClassKind {
			at, other = other, at
		}
		remedy = "to drop the class's value, make " + other.Field() + " null in the set"
	}
	at.Report(code.Conflict, "conflicts with "+other.Field()+" ("+other.Position()+")", remedy)
}
