package config

import (
	"os"
	"path/filepath"
	"reflect"

	"pillion/engines/search"
	"pillion/engines/vision"
)

// A Tool is one of the programs whose settings pillion reads. The zero value is
// pillion itself.
type Tool string

// The tools, by the name of their command.
const (
	Mods      Tool = "mods"
	ModSearch Tool = "modsearch"
	ModLens   Tool = "modlens"
)

// Tools lists them.
var Tools = []Tool{Mods, ModSearch, ModLens}

// File returns the path of the tool's own settings file, or "" if it has none.
func (t Tool) File() string {
	home, _ := os.UserHomeDir()
	var places []string
	switch t {
	case Mods: // which uses ~/.config on every system
		places = []string{filepath.Join(executableDir(), "mods.yml"), filepath.Join(base("XDG_CONFIG_HOME", filepath.Join(home, ".config")), "mods", "mods.yml")}
	case ModSearch, ModLens:
		places = []string{filepath.Join(home, "."+string(t), "config.json")}
	}
	for _, path := range places {
		// A relative path would be looked for in the workspace.
		if filepath.IsAbs(path) && exists(path) {
			return path
		}
	}
	return ""
}

// Unimported returns the tools' settings files, as long as pillion has none.
func Unimported() (files []string) {
	for _, tool := range Tools {
		if file := tool.File(); file != "" && !exists(Dirs().Config) {
			files = append(files, file)
		}
	}
	return files
}

// LoadAs is Load for a pillion that was started under a tool's name. While
// pillion has no settings file, it reads that tool's.
func LoadAs(tool Tool, root string) (*Config, error) {
	f := readFiles(Dirs().Config, root)
	if tool != "" && f.user.data == nil && f.user.err == nil && !f.user.expected {
		f.user = tool.read()
	}
	return f.load(os.Getenv)
}

func (t Tool) read() file {
	f := file{path: t.File()}
	if f.path != "" {
		f.data, f.err = readFile(f.path)
	}
	if t != Mods {
		f.respell = t.respell
	}
	return f
}

// respell turns the JSON settings of ModSearch or ModLens into pillion's.
func (t Tool) respell(root *node) *node {
	if root.kind != mapping {
		return root
	}
	out := &node{}
	if cooldown := root.get("cooldown"); cooldown != nil {
		out, root = out.with([]string{"cooldown"}, cooldown), root.with([]string{"cooldown"}, nil)
	}
	section, typ := "vision", reflect.TypeFor[vision.Settings]()
	if t == ModSearch {
		section, typ, root = "search", reflect.TypeFor[search.Settings](), currentSearchLayout(root)
	}
	return out.with([]string{section}, respell(root, typ, []string{section}))
}

// currentSearchLayout moves the keys of ModSearch's earlier layouts.
func currentSearchLayout(root *node) *node {
	move := func(to string, from ...string) {
		if n := root.get(from...); n != nil {
			if root = root.with(from, nil); root.get(to) == nil {
				root = root.with([]string{to}, n)
			}
		}
	}
	move("engine", "search", "engine")
	move("engine", "provider")
	move("engines", "providers")
	for _, e := range root.entriesAt("engines") {
		move("allowPrivateNetwork", "engines", e.key, "allowPrivateNetwork")
	}
	if len(root.entriesAt("search")) == 0 {
		root = root.with([]string{"search"}, nil)
	}
	return root
}

// respell renames the keys under n to those of t, which lies at path. A key
// that t lacks stays, for the decoder to report.
func respell(n *node, t reflect.Type, path []string) *node {
	if n.kind != mapping || t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		return n
	}
	out := &node{kind: mapping, at: n.at}
	for _, e := range n.entries {
		if t.Kind() == reflect.Map {
			e.key = canonicalName(path, e.key)
			e.value = respell(e.value, t.Elem(), append(path, e.key))
		} else if f, ok := fieldSpelt(fieldsOf(t), e.key); ok {
			e.key, e.value = f.name, respell(e.value, f.typ, append(path, f.name))
		}
		// Under an alias and its name, or two spellings, the later values win.
		if i := out.index(e.key); i >= 0 {
			for _, inner := range e.value.entries {
				out.entries[i].value = out.entries[i].value.with([]string{inner.key}, inner.value)
			}
			continue
		}
		out.entries = append(out.entries, e)
	}
	return out
}
