package spec

import (
	"fmt"
	"strings"

	"github.com/jumpset/jumpset/internal/finding"
	"github.com/jumpset/jumpset/render/internal/tree"
)

// layer is where a parameter was written. Each is laid over the one before.
type layer int

const (
	classLayer layer = iota
	setLayer
	overrideLayer
)

func (l layer) String() string { return [...]string{"class", "set", "override"}[l] }

func layerOf(at tree.At) layer {
	switch {
	case strings.Contains(at.Field(), ".overrides["):
		return overrideLayer
	case at.Object().Kind == ClassKind:
		return classLayer
	}
	return setLayer
}

// unused warns of a parameter that another makes pointless.
func (p *Pool) unused(at, cause tree.At, why string) {
	if isLeftOver(at, cause) {
		at.Report(finding.NoEffect, "has no effect "+why, "remove it")
	}
}

// overruled reports a parameter that asks for what the pool will not have.
func overruled(at, cause tree.At, why, remedy string) {
	if isLeftOver(at, cause) {
		at.Report(finding.Overruled, "has no effect "+why, remedy)
	}
}

// isLeftOver is false where a later layer has the cause, since that is expected to leave values behind.
func isLeftOver(at, cause tree.At) bool {
	return at.Given() && (cause.Node() == nil || layerOf(cause) <= layerOf(at))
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
		at.Report(finding.MissingField, "needs one of "+strings.Join(keys, ", "), "add one")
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

// conflict blames the later layer.
func conflict(at, other tree.At) {
	remedy := "keep only one of them"
	if layerOf(at) != layerOf(other) {
		if layerOf(at) < layerOf(other) {
			at, other = other, at
		}
		remedy = fmt.Sprintf("to drop the %s's value, make %s null in the %s",
			layerOf(other), other.Field(), layerOf(at))
	}
	at.Report(finding.Conflict, "conflicts with "+other.Field()+" ("+other.Position()+")", remedy)
}
