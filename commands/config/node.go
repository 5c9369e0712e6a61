package config

import "slices"

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// A node is a value with its place, free of YAML's syntax: aliases, merge keys
// and tags are resolved. Files, variables and command lines all become nodes,
// so that one decoder checks them all.
type node struct {
	kind    kind
	at      Position
	text    string // a scalar as written, so that 1.10 stays 1.10 in a string
	value   any    // a scalar as YAML types it: string, bool or a number
	items   []*node
	entries []entry
	size    int  // of the tree below, aliases expanded
	inline  bool // written in brackets, or as an alias
}

type entry struct {
	key    string
	at     Position
	value  *node
	merged bool // came in through <<
}

func textNode(s string) *node { return &node{kind: scalar, text: s, value: s} }

// with returns a copy of n that holds value at path, or nothing there if value
// is nil.
func (n *node) with(path []string, value *node) *node {
	if len(path) == 0 {
		return value
	}
	changed := &node{kind: mapping, inline: n.inline && len(n.entries) > 0, entries: slices.Clone(n.entries)}
	i := n.index(path[0])
	if i < 0 {
		i, changed.entries = len(n.entries), append(changed.entries, entry{key: path[0], value: &node{}})
	}
	if changed.entries[i].value = changed.entries[i].value.with(path[1:], value); changed.entries[i].value == nil {
		changed.entries = slices.Delete(changed.entries, i, i+1)
	}
	return changed
}

// equal ignores the order of keys, and whether an empty mapping is written {}.
func (n *node) equal(other *node) bool {
	if other == nil || n.kind != other.kind && (n.kind != null && n.kind != mapping || other.kind != null && other.kind != mapping) {
		return false
	}
	return n.text == other.text && slices.EqualFunc(n.items, other.items, (*node).equal) && len(n.entries) == len(other.entries) &&
		!slices.ContainsFunc(n.entries, func(e entry) bool { return !e.value.equal(other.get(e.key)) })
}

// get returns the value at path, or nil.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = n.entries[i].value
	}
	return n
}

func (n *node) index(key string) int {
	for i, e := range n.entries {
		if e.key == key {
			return i
		}
	}
	return -1
}

// nest returns the mappings that hold n at path.
func nest(path []string, n *node) *node {
	for i := len(path) - 1; i >= 0; i-- {
		n = &node{kind: mapping, at: n.at, entries: []entry{{key: path[i], at: n.at, value: n}}}
	}
	return n
}

// plain returns n as the values that encoding/json works with.
func (n *node) plain() any {
	switch n.kind {
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	case mapping:
		entries := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			entries[e.key] = e.value.plain()
		}
		return entries
	}
	return n.value
}
