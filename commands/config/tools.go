package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"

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

// LoadAs is Load for a pillion that was started under a tool's name. While
// pillion has no settings file, it reads that tool's.
func LoadAs(tool Tool, root string) (*Config, error) {
	f := readFiles(Dirs().Config, root)
	if tool != "" && f.user.data == nil && f.user.err == nil {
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

// Imported says what came of one tool's settings file.
type Imported struct {
	Tool    Tool      `json:"tool"`
	File    string    `json:"file"`
	Carried []string  `json:"carried"` // keys
	Left    []Problem `json:"left"`    // what was not carried, and why
}

// Import adds the settings of each tool that has any to the file at path.
// What that file sets already stays. The tools' own files are only read.
func Import(path string) ([]Imported, error) {
	reports := []Imported{}
	var trees []*node
	blank := starter
	for _, tool := range Tools {
		f := tool.read()
		if f.path == "" {
			continue
		}
		var d decoder
		root := f.tree(&d)
		Default().lay(&d, FromFile, root)
		if root.kind != mapping {
			root = &node{}
		} else if tool == Mods && len(d.problems) == 0 {
			blank = toText(f.data) // with the user's comments
		}
		for _, bad := range d.rejected {
			if len(bad) > 0 && root.get(bad...) != nil {
				root = root.with(bad, nil)
			}
		}
		reports = append(reports, Imported{tool, f.path, []string{}, slices.Concat([]Problem{}, d.problems, d.unused)})
		trees = append(trees, root)
	}
	if len(reports) == 0 {
		return reports, nil
	}
	return reports, update(path, blank, func(doc *document) error {
		for i := range reports {
			if err := reports[i].carry(doc, doc.root, trees[i], nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// carry copies the entries of the section at path. before is the document as
// it was ahead of this tool.
func (r *Imported) carry(doc *document, before, root *node, path []string) error {
	for _, e := range root.entriesAt(path...) {
		from := append(slices.Clone(path), e.key)
		to := spelt(before, from)
		var err error
		switch old := before.get(to...); {
		case isSection(from):
			err = r.carry(doc, before, root, from)
		case e.value.kind == null:
		case old != nil && old.kind != null && !old.equal(e.value) || partnerDiffers(before, root, from):
			r.Left = append(r.Left, Problem{e.value.at, dotted(from) + " is not carried: pillion's settings say otherwise", true})
		default:
			err = doc.set(to, e.value)
			r.Carried = append(r.Carried, dotted(from))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isSection reports whether the entries at path are carried one by one. An
// endpoint's are not: one file's key must never meet another file's URL.
func isSection(path []string) bool {
	switch dotted(path) {
	case "apis", "roles", "prompts", "format-text", "mcp-servers", "builtin-tools",
		"search", "search.engines", "vision", "vision.providers", "vision.guards", "vision.reuse", "vision.saved":
		return true
	}
	return len(path) == 3 && path[1] == "saved"
}

// partnerDiffers reports whether the key at path makes sense only together with
// another, which the two files set differently.
func partnerDiffers(ours, theirs *node, path []string) bool {
	for _, group := range [][]string{
		{"default-api", "default-model"},
		{"web-search-provider", "web-search-api-key", "web-search-api-key-env"},
	} {
		if slices.Contains(group, dotted(path)) && slices.ContainsFunc(group, func(key string) bool {
			own := ours.get(key)
			return own != nil && own.text != "" && !own.equal(theirs.get(key))
		}) {
			return true
		}
	}
	return false
}
