// Package tree holds input as values that remember where they were written, so
// that any later check can point at the user's line. It knows YAML and JSON,
// and nothing of what the values mean.
package tree

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is the JSON type of a Node.
type Kind int

// The kinds of Node.
const (
	Null Kind = iota
	Bool
	Number
	String
	Map
	List
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a map", "a list"}[k]
}

// Object identifies the document that a Node is part of.
type Object struct{ APIVersion, Kind, Namespace, Name string }

// Node is a value with aliases and merge keys resolved.
type Node struct {
	Kind Kind
	// Text is a string's content, or the JSON form of another scalar.
	Text string
	// Key is the name of a map's child.
	Key      string
	Children []*Node

	File   string
	Line   int
	Object *Object

	parent *Node
	index  int
	// spelling is a scalar as the user wrote it.
	spelling string
	// folded says that it is a block of text that was written with >.
	folded bool
	// rejected silences further errors about a value that has had one.
	rejected bool
}

// Get follows keys down through maps. It returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil || n.Kind != Map {
			return nil
		}
		i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Key == key })
		if i < 0 {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

// Value is the text of the scalar at keys, or "".
func (n *Node) Value(keys ...string) string {
	if n = n.Get(keys...); n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Members are the children of n, which may be nil.
func (n *Node) Members() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Plain reports whether a scalar's Text is also how it was written: 10 is,
// while 010 and 1.10 would change if they were read as text.
func (n *Node) Plain() bool { return n.Text == n.spelling }

// Blank reports whether n is a key with nothing after it, as opposed to a written null.
func (n *Node) Blank() bool { return n != nil && n.Kind == Null && n.spelling == "" }

// Folded reports whether YAML has joined the lines of n.
func (n *Node) Folded() bool { return n != nil && n.folded }

// Octal reports whether a leading zero has changed a number's value.
func (n *Node) Octal() bool {
	digits := strings.TrimLeft(n.spelling, "0")
	return n.Kind == Number && digits != n.spelling && digits != n.Text &&
		digits != "" && strings.Trim(digits, "01234567") == ""
}

// Remove deletes the children of a map for which drop is true.
func (n *Node) Remove(drop func(*Node) bool) {
	if n != nil && n.Kind == Map {
		n.Children = slices.DeleteFunc(n.Children, drop)
	}
}

// Set gives a map a text child, in place of any with that key.
func (n *Node) Set(key, text string) *Node {
	n.Remove(func(c *Node) bool { return c.Key == key })
	child := n.addChild(key, n.Line)
	child.Kind, child.Text = String, text
	return child
}

// Map returns the child of a map that is a map, adding it if there is none.
func (n *Node) Map(key string) *Node {
	child := n.Get(key)
	if child == nil || child.Kind != Map {
		child = n.Set(key, "")
		child.Kind = Map
	}
	return child
}

// Walk visits n and everything below it.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Path is the node's field, such as spec.parameters.disks[0].name.
func (n *Node) Path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.Kind == List:
		return fmt.Sprintf("%s[%d]", n.parent.Path(), n.index)
	default:
		return join(n.parent.Path(), n.Key)
	}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer is the node's place as a JSON pointer.
func (n *Node) Pointer() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.Kind == List:
		return n.parent.Pointer() + "/" + strconv.Itoa(n.index)
	default:
		return n.parent.Pointer() + "/" + pointerEscapes.Replace(n.Key)
	}
}

var simpleKey = regexp.MustCompile(`^[\w-]+$`)

func join(path, key string) string {
	switch {
	case !simpleKey.MatchString(key):
		return path + "[" + Quote(key) + "]"
	case path == "":
		return key
	default:
		return path + "." + key
	}
}

// JSON encodes the value, with keys in the order they were written.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case String:
		return appendString(out, n.Text)
	case Map:
		return append(n.appendChildren(append(out, '{')), '}')
	case List:
		return append(n.appendChildren(append(out, '[')), ']')
	default:
		return append(out, n.Text...)
	}
}

func (n *Node) appendChildren(out []byte) []byte {
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Map {
			out = append(appendString(out, child.Key), ':')
		}
		out = child.appendJSON(out)
	}
	return out
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, quoted...)
}
