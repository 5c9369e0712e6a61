package legacy

import (
	"pillion/commands/config"
	"pillion/commands/config/yamledit"
)

// translate turns the JSON settings of ModSearch or ModLens into pillion's.
func (t Tool) translate(root *yamledit.Node) *yamledit.Node {
	if root.Kind != yamledit.Mapping {
		return root
	}
	out := &yamledit.Node{}
	if cooldown := root.Get("cooldown"); cooldown != nil {
		out = out.With([]string{"cooldown"}, cooldown)
		root = root.With([]string{"cooldown"}, nil)
	}
	if t == ModSearch {
		root = currentSearchLayout(root)
	}
	section := config.AreaKey(t.area())
	return out.With([]string{section.Name()}, renameKeys(root, section))
}

// currentSearchLayout moves the keys of ModSearch's earlier layouts.
func currentSearchLayout(root *yamledit.Node) *yamledit.Node {
	move := func(to string, from ...string) {
		if n := root.Get(from...); n != nil {
			root = root.With(from, nil)
			if root.Get(to) == nil {
				root = root.With([]string{to}, n)
			}
		}
	}
	move("engine", "search", "engine")
	move("engine", "provider")
	move("engines", "providers")
	for _, e := range root.EntriesAt("engines") {
		move("allowPrivateNetwork", "engines", e.Key, "allowPrivateNetwork")
	}
	if len(root.EntriesAt("search")) == 0 {
		root = root.With([]string{"search"}, nil)
	}
	return root
}

// renameKeys gives the keys under n, which lies at section, pillion's spelling.
// A key that pillion lacks stays, for the decoder to report.
func renameKeys(n *yamledit.Node, section config.Key) *yamledit.Node {
	if n.Kind != yamledit.Mapping {
		return n
	}
	out := &yamledit.Node{Kind: yamledit.Mapping, At: n.At}
	for _, e := range n.Entries {
		if key, known := section.Child(e.Key); known {
			e.Key = key.Name()
			e.Value = renameKeys(e.Value, key)
		}
		i := out.Index(e.Key)
		if i < 0 {
			out.Entries = append(out.Entries, e)
			continue
		}
		// Under an alias and its name, or two spellings, the later values win.
		for _, inner := range e.Value.Entries {
			out.Entries[i].Value = out.Entries[i].Value.With([]string{inner.Key}, inner.Value)
		}
	}
	return out
}
