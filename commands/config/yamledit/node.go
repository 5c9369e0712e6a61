// Package yamledit reads YAML into values that know their place, and edits a
// file without disturbing its layout. It knows nothing of pillion's settings.
package yamledit

import (
	"fmt"
	"slices"
)

// A Position is a place in a file. Line and Column count from 1, in
// characters, and are 0 where only File is known.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Kind is the shape of a value.
type Kind int

// The kinds. The zero Node is Null.
const (
	Null Kind = iota
	Scalar
	List
	Mapping
)

// A Node is a value with its place, free of YAML's syntax: aliases, merge keys
// and tags are resolved.
type Node struct {
	Kind    Kind
	At      Position
	Text    string // a scalar as written, so that 1.10 stays 1.10 in a string
	Value   any    // a scalar as YAML types it: string, bool or a number
	Items   []*Node
	Entries []Entry

	size   int  // of the tree below, aliases expanded
	inline bool // written in brackets, or as an alias
}

// An Entry is a key of a mapping, with its value.
type Entry struct {
	Key   string
	At    Position
	Value *Node

	merged bool // came in through <<
}

// ScalarOf returns the node for a string, a bool or a number.
func ScalarOf(value any) *Node { return &Node{Kind: Scalar, Text: fmt.Sprint(value), Value: value} }

// Nest returns the mappings that hold n at path.
func Nest(path []string, n *Node) *Node {
	for _, key := range slices.Backward(path) {
		n = &Node{Kind: Mapping, At: n.At, Entries: []Entry{{Key: key, At: n.At, Value: n}}}
	}
	return n
}

// Get returns the value at path, or nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := n.Index(key)
		if i < 0 {
			return nil
		}
		n = n.Entries[i].Value
	}
	return n
}

// EntriesAt returns the entries of the mapping at path, if there is one.
func (n *Node) EntriesAt(path ...string) []Entry {
	if found := n.Get(path...); found != nil {
		return found.Entries
	}
	return nil
}

// Index returns the position of key in Entries, or -1.
func (n *Node) Index(key string) int {
	return slices.IndexFunc(n.Entries, func(e Entry) bool { return e.Key == key })
}

// With returns a copy of n that holds value at path, or nothing there if value
// is nil.
func (n *Node) With(path []string, value *Node) *Node {
	if len(path) == 0 {
		return value
	}
	entries := slices.Clone(n.Entries)
	i := n.Index(path[0])
	if i < 0 {
		i = len(entries)
		entries = append(entries, Entry{Key: path[0], Value: &Node{}})
	}
	entries[i].Value = entries[i].Value.With(path[1:], value)
	if entries[i].Value == nil {
		entries = slices.Delete(entries, i, i+1)
	}
	return &Node{Kind: Mapping, Entries: entries, inline: n.inline && len(n.Entries) > 0}
}

// Equal compares values. It ignores the order of keys, and whether an empty
// mapping is written {} or left out.
func (n *Node) Equal(other *Node) bool {
	if other == nil {
		return false
	}
	sameKind := n.Kind == other.Kind || n.holdsKeys() && other.holdsKeys()
	if !sameKind || n.Text != other.Text || len(n.Entries) != len(other.Entries) {
		return false
	}
	differs := func(e Entry) bool { return !e.Value.Equal(other.Get(e.Key)) }
	return slices.EqualFunc(n.Items, other.Items, (*Node).Equal) && !slices.ContainsFunc(n.Entries, differs)
}

// holdsKeys reports whether n is a mapping, or the null that stands for an empty one.
func (n *Node) holdsKeys() bool { return n.Kind == Mapping || n.Kind == Null }

// Plain returns n as the values that encoding/json works with.
func (n *Node) Plain() any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Plain()
		}
		return items
	case Mapping:
		entries := make(map[string]any, len(n.Entries))
		for _, e := range n.Entries {
			entries[e.Key] = e.Value.Plain()
		}
		return entries
	}
	return n.Value
}
