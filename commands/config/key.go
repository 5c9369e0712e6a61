package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"pillion/commands/config/yamledit"
	"pillion/engines/mcp"
	"pillion/engines/search"
	"pillion/engines/vision"
)

// A Key is the place of one setting.
type Key struct {
	path []string
	typ  reflect.Type
}

func (k Key) String() string { return dotted(k.path) }

// Secret reports whether the key holds a credential.
func (k Key) Secret() bool { return isSecret(k.path) }

// Choices lists the key's values, if they are few.
func (k Key) Choices() []string {
	switch {
	case k.String() == "search.engine":
		return search.Names()
	case k.String() == "vision.provider":
		return vision.Builtins()
	case k.typ.Kind() == reflect.Bool, k.typ == reflect.TypeFor[*bool]():
		return []string{"true", "false"}
	}
	f, _ := findField(fieldsOf(reflect.TypeFor[Config]()), k.String())
	return f.enum()
}

// Keys lists keys for completion, each with a tab and its description.
func (c *Config) Keys() (keys []string) {
	names := map[string][]string{"apis": c.Names(), "search.engines": search.Names(), "vision.providers": vision.Builtins()}
	walkKeys(reflect.TypeFor[Config](), nil, func(path []string, f field) {
		section, rest, named := strings.Cut(dotted(path), ".NAME.")
		kind := f.typ.Kind()
		switch {
		case kind == reflect.Struct, kind == reflect.Map, path[0] == "actions", strings.Contains(rest, "NAME"):
		case !named:
			keys = append(keys, section+"\t"+f.tag.Get("doc"))
		default:
			for _, name := range names[section] {
				keys = append(keys, section+"."+name+"."+rest+"\t"+f.tag.Get("doc"))
			}
		}
	})
	return keys
}

// An Area is the part of the settings that a short key is looked for in.
type Area string

// The areas. AnyArea refuses a key that both of the others have.
const (
	AnyArea    Area = ""
	SearchArea Area = "search"
	VisionArea Area = "vision"
)

// AreaKey returns the key of an area's section, or of the whole file for AnyArea.
func AreaKey(area Area) Key {
	root := Key{typ: reflect.TypeFor[Config]()}
	if section, ok := root.Child(string(area)); ok {
		return section
	}
	return root
}

// Child returns the key below k that word names, in any spelling or by an alias.
func (k Key) Child(word string) (Key, bool) {
	if k.typ.Kind() != reflect.Struct && k.typ.Kind() != reflect.Map {
		return Key{}, false
	}
	child, err := resolve(k.typ, k.path, []string{word})
	return child, err == nil
}

// Name returns the last word of the key.
func (k Key) Name() string { return k.path[len(k.path)-1] }

// ParseKey resolves a dotted name in pillion's spelling, in ModSearch's
// (tavily.apiKey) or in ModLens's (openai.baseUrl). Where those two share a
// name, area says which is meant.
func ParseKey(name string, area Area) (Key, error) {
	words := strings.Split(name, ".")
	if slices.Contains(words, "") {
		return Key{}, fmt.Errorf("%q is not a key; keys look like review-mode or search.engine", name)
	}

	var found []Key
	var failure error
	for _, prefix := range prefixes(words[0], area) {
		key, err := resolve(reflect.TypeFor[Config](), nil, slices.Concat(prefix, words))
		if err == nil {
			found = append(found, key)
		}
		failure = err
	}
	switch len(found) {
	case 0:
		return Key{}, failure
	case 1:
		return found[0], nil
	}
	return Key{}, fmt.Errorf("%s could mean %s or %s; say which", name, found[0], found[1])
}

// prefixes returns the sections in which a name that begins with word may lie.
func prefixes(word string, area Area) (sections [][]string) {
	has := func(t reflect.Type) bool {
		_, ok := findField(fieldsOf(t), word)
		return ok
	}
	switch {
	case has(reflect.TypeFor[Config]()):
	case has(reflect.TypeFor[search.Settings]()):
		sections = append(sections, []string{"search"})
	case has(reflect.TypeFor[vision.Settings]()):
		sections = append(sections, []string{"vision"})
	default:
		if _, ok := search.Canonical(word); ok && area != VisionArea {
			sections = append(sections, []string{"search", "engines"})
		}
		if slices.Contains(vision.Builtins(), vision.Canonical(word)) && area != SearchArea {
			sections = append(sections, []string{"vision", "providers"})
		}
	}
	if sections == nil {
		return [][]string{nil}
	}
	return sections
}

func findField(fields []field, word string) (field, bool) {
	i := slices.IndexFunc(fields, func(f field) bool { return squash(f.name) == squash(word) })
	if i < 0 {
		return field{}, false
	}
	return fields[i], true
}

// resolve follows words down from t, which lies at path.
func resolve(t reflect.Type, path, words []string) (Key, error) {
	switch {
	case len(words) == 0:
		return Key{path, t}, nil
	case t.Kind() == reflect.Interface:
		return Key{slices.Concat(path, words), t}, nil
	case t.Kind() == reflect.Map:
		// A name may hold dots, as gpt-5.4 does: take the shortest that leaves a key.
		var failure error
		for n := 1; n <= len(words); n++ {
			takesAll := n > 1 && n == len(words)
			if takesAll && t.Elem().Kind() == reflect.Struct && !unicode.IsDigit(rune(words[n-1][0])) {
				break // more likely a misspelt key than the end of a name
			}
			key, err := resolve(t.Elem(), append(slices.Clone(path), canonicalName(path, dotted(words[:n]))), words[n:])
			if err == nil {
				return key, nil
			}
			failure = err
		}
		return Key{}, failure
	case t.Kind() == reflect.Struct:
		if f, ok := findField(fieldsOf(t), words[0]); ok {
			return resolve(f.typ, append(slices.Clone(path), f.name), words[1:])
		}
		return Key{}, errors.New(unknownKey(path, words[0], fieldsOf(t)))
	}
	return Key{}, fmt.Errorf("%s has no keys below it", dotted(path))
}

// canonicalName resolves an alias among the names of the section at path.
func canonicalName(path []string, name string) string {
	switch dotted(path) {
	case "search.engines":
		return canonicalEngine(name)
	case "vision.providers", "vision.saved":
		return vision.Canonical(name)
	}
	return name
}

// AsWritten returns path with the aliases that the file under root uses, so that an
// edit changes the user's entry instead of adding a rival.
func AsWritten(root *yamledit.Node, path []string) []string {
	path = slices.Clone(path)
	for depth, name := range path {
		if root.Get(path[:depth+1]...) != nil {
			continue
		}
		for _, e := range root.EntriesAt(path[:depth]...) {
			if canonicalName(path[:depth], e.Key) == name {
				path[depth] = e.Key
			}
		}
	}
	return path
}

// value reads what was typed for the key on a command line. Text stays text,
// whatever YAML would make of it. Nil stands for "unset".
func (k Key) value(typed string) (*yamledit.Node, error) {
	t := k.typ
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
		if t.Kind() == reflect.String {
			return yamledit.ScalarOf(typed), nil // empty has a meaning here
		}
	}
	trimmed := strings.TrimSpace(typed)
	switch {
	case trimmed == "":
		return nil, nil
	case k.Secret():
		return yamledit.ScalarOf(trimmed), nil
	case t.Kind() == reflect.String:
		return yamledit.ScalarOf(typed), nil
	case t.Kind() == reflect.Bool:
		if on, ok := parseSwitch(trimmed); ok {
			return yamledit.ScalarOf(on), nil
		}
	case t == reflect.TypeFor[[]string]() && trimmed[0] != '[',
		t == reflect.TypeFor[mcp.Variables]() && trimmed[0] != '[' && trimmed[0] != '{':
		if k.path[0] == "roles" { // a sentence, commas and all
			return &yamledit.Node{Kind: yamledit.List, Items: []*yamledit.Node{yamledit.ScalarOf(typed)}}, nil
		}
		return commaList(typed), nil
	}
	n, err := yamledit.Parse("", typed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k, err)
	}
	return n, nil
}
