package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"pillion/engines/search"
	"pillion/engines/vision"
)

// Set changes one key of the settings file at path to a value as typed on a
// command line. An empty value unsets the key.
func Set(path string, key Key, typed string) error {
	value, err := key.value(typed)
	if err != nil {
		return err
	}
	if value == nil {
		return Unset(path, key)
	}
	if err := checkPatch(nest(key.path, value)); err != nil {
		return err
	}
	return update(path, starter, func(doc *document) error {
		if err := checkChoice(doc.root, key, typed); err != nil {
			return err
		}
		return doc.set(spelt(doc.root, key.path), value)
	})
}

// checkChoice refuses a preference for something that does not exist. In a file
// that is only a warning, which the engine gives when it runs.
func checkChoice(root *node, key Key, name string) error {
	var known []string
	switch key.String() {
	case "search.engine":
		name, known = canonicalEngine(name), search.Names()
	case "vision.provider":
		name, known = vision.Canonical(name), vision.Builtins()
		for _, e := range root.entriesAt("apis") {
			known = append(known, e.key)
		}
	}
	if known != nil && !slices.Contains(known, name) {
		return fmt.Errorf("%s cannot be %q; %s", key, name, suggest(name, known))
	}
	return nil
}

// SetProjectCheck sets check in the project file of the workspace at root.
func SetProjectCheck(root, command string) error {
	return update(filepath.Join(root, ProjectFile), "", func(doc *document) error {
		return doc.set([]string{"check"}, textNode(command))
	})
}

// Unset removes a key, and the sections that are empty without it.
func Unset(path string, key Key) error {
	return update(path, starter, func(doc *document) error { return doc.prune(spelt(doc.root, key.path)) })
}

func (d *document) prune(path []string) error {
	if d.root.get(path...) == nil {
		return nil
	}
	// A model's entry means something even when it is empty.
	for n := len(path) - 1; n > 0 && len(d.root.entriesAt(path[:n]...)) == 1 && (n < 2 || path[n-2] != "models"); n-- {
		path = path[:n]
	}
	return d.set(path, nil)
}

// Merge lays a YAML mapping over the settings file at path. Mappings merge at
// every depth, and other values replace. A mistake changes nothing.
func Merge(path, yaml string) error {
	patch, err := parse("the settings given", toText([]byte(yaml)))
	if err != nil {
		return err
	}
	if patch.kind != mapping {
		return errorAt(Position{}, "the settings given must be key: value lines, such as 'default-api: openai'")
	}
	if err := checkPatch(patch); err != nil {
		return err
	}
	return update(path, starter, func(doc *document) error { return doc.merge(nil, patch) })
}

// A Change sets the key at Path to a string or a bool, or removes it for nil.
type Change struct {
	Path  []string
	Value any
}

// Apply makes several changes to the settings file at path, all or none.
func Apply(path string, changes []Change) error {
	return update(path, starter, func(doc *document) error {
		for _, c := range changes {
			var value *node
			if c.Value != nil {
				value = &node{kind: scalar, text: fmt.Sprint(c.Value), value: c.Value}
			}
			if err := doc.set(c.Path, value); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkPatch judges new values on their own, so that they can repair a file
// with other mistakes in it. It is stricter than loading: what would be warned
// of at every start is refused now.
func checkPatch(patch *node) error {
	var d decoder
	d.decode(patch, reflect.ValueOf(Default()).Elem(), nil)
	validate(&d, patch)
	if len(d.problems) > 0 {
		return &Error{d.problems}
	}
	return nil
}

// SaveSlot keeps a copy of a vision provider's settings under a label.
func SaveSlot(path, provider, label string) error {
	provider = vision.Canonical(provider)
	return update(path, starter, func(doc *document) error {
		slot := doc.root.get(spelt(doc.root, []string{"vision", "providers", provider})...)
		if slot == nil || len(slot.entries) == 0 {
			return fmt.Errorf("vision.providers.%s has no settings to save", provider)
		}
		return doc.set(spelt(doc.root, []string{"vision", "saved", provider, label}), slot)
	})
}

// UseSlot replaces a vision provider's settings, whole, with those saved under
// a label. Unless told to discard them, it refuses to lose settings that are
// not saved under any.
func UseSlot(path, provider, label string, discard bool) error {
	provider = vision.Canonical(provider)
	return update(path, starter, func(doc *document) error {
		at := spelt(doc.root, []string{"vision", "providers", provider})
		current := doc.root.get(at...)
		kept := discard || current == nil || len(current.entries) == 0
		var chosen *node
		var labels []string
		for _, e := range doc.root.entriesAt(spelt(doc.root, []string{"vision", "saved", provider})...) {
			kept, labels = kept || e.value.equal(current), append(labels, e.key)
			if e.key == label {
				chosen = e.value
			}
		}
		switch {
		case labels == nil:
			return fmt.Errorf("nothing is saved for %s; run `pillion config save %[1]s LABEL` first", provider)
		case chosen == nil:
			return fmt.Errorf("nothing is saved for %s as %q; the labels are %s", provider, label, strings.Join(labels, ", "))
		case !kept:
			return fmt.Errorf("the settings of %s are not saved; run `pillion config save %[1]s LABEL` first, or add --discard", provider)
		}
		return doc.set(at, chosen)
	})
}
