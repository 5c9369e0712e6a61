package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"pillion/commands/config/yamledit"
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
	if err := checkPatch(yamledit.Nest(key.path, value)); err != nil {
		return err
	}
	return Edit(path, Starter, func(doc *yamledit.Document) error {
		if err := checkChoice(doc.Root, key, typed); err != nil {
			return err
		}
		return doc.Set(AsWritten(doc.Root, key.path), value)
	})
}

// Removes reports whether Set takes a typed value as the wish to remove the key.
func (k Key) Removes(typed string) bool {
	value, err := k.value(typed)
	return err == nil && value == nil
}

// checkChoice refuses a preference for something that does not exist. In a file
// that is only a warning, which the engine gives when it runs.
func checkChoice(root *yamledit.Node, key Key, name string) error {
	var known []string
	switch key.String() {
	case "search.engine":
		name = canonicalEngine(name)
		known = search.Names()
	case "vision.provider":
		name = vision.Canonical(name)
		known = vision.Builtins()
		for _, e := range root.EntriesAt("apis") {
			known = append(known, e.Key)
		}
	}
	if known != nil && !slices.Contains(known, name) {
		return fmt.Errorf("%s cannot be %q; %s", key, name, suggest(name, known))
	}
	return nil
}

// SetProjectCheck sets check in the project file of the workspace at root.
func SetProjectCheck(root, command string) error {
	return Edit(filepath.Join(root, ProjectFile), "", func(doc *yamledit.Document) error {
		return doc.Set([]string{"check"}, yamledit.ScalarOf(command))
	})
}

// Unset removes a key, and the sections that are empty without it.
func Unset(path string, key Key) error {
	return Edit(path, Starter, func(doc *yamledit.Document) error { return prune(doc, AsWritten(doc.Root, key.path)) })
}

// prune removes the entry at path, and the sections that hold nothing else.
func prune(d *yamledit.Document, path []string) error {
	if d.Root.Get(path...) == nil {
		return nil
	}
	for n := len(path) - 1; n > 0; n-- {
		isModel := n >= 2 && path[n-2] == "models" // which means something even when it is empty
		if isModel || len(d.Root.EntriesAt(path[:n]...)) > 1 {
			break
		}
		path = path[:n]
	}
	return d.Set(path, nil)
}

// Merge lays a YAML mapping over the settings file at path. Mappings merge at
// every depth, and other values replace. A mistake changes nothing.
func Merge(path, yaml string) error {
	patch, err := yamledit.Parse("the settings given", toText([]byte(yaml)))
	if err != nil {
		return &Error{problemsOf(err)}
	}
	if patch.Kind != yamledit.Mapping {
		return errorAt(Position{}, "the settings given must be key: value lines, such as 'default-api: openai'")
	}
	if err := checkPatch(patch); err != nil {
		return err
	}
	return Edit(path, Starter, func(doc *yamledit.Document) error { return doc.Merge(nil, patch) })
}

// An Assignment sets the key at Path to a string or a bool, or removes it for nil.
type Assignment struct {
	Path  []string
	Value any
}

// Apply makes several changes to the settings file at path, all or none.
func Apply(path string, changes []Assignment) error {
	return Edit(path, Starter, func(doc *yamledit.Document) error {
		for _, c := range changes {
			var value *yamledit.Node
			if c.Value != nil {
				value = yamledit.ScalarOf(c.Value)
			}
			if err := doc.Set(c.Path, value); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkPatch judges new values on their own, so that they can repair a file
// with other mistakes in it. It is stricter than loading: what would be warned
// of at every start is refused now.
func checkPatch(patch *yamledit.Node) error {
	var d decoder
	d.decode(patch, reflect.ValueOf(Default()).Elem(), nil)
	validate(&d, patch)
	if len(d.problems) > 0 {
		return &Error{d.problems}
	}
	return nil
}
