package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// project is all that a repository may set. It is a type of its own so that no
// key added to Config can become a repository's by accident.
type project struct {
	DefaultModel string              `yaml:"default-model"`
	Roles        map[string][]string `yaml:"roles"`
	Actions      []Action            `yaml:"actions"`
	Ignore       []string            `yaml:"ignore"`
	Check        string              `yaml:"check"`
}

func (c *Config) layProject(d *decoder, root *node) {
	if root.kind == null {
		return
	}
	root = permitted(d, root)
	var p project
	d.decode(root, reflect.ValueOf(&p).Elem(), nil)
	validate(d, root)
	c.layers = append(c.layers, layer{FromProject, root})

	c.ProjectModel = p.DefaultModel
	if p.Check != "" {
		c.Check = p.Check
	}
	maps.Copy(c.Roles, p.Roles)
	c.Ignore = append(c.Ignore, p.Ignore...)
	for _, action := range p.Actions {
		action.FromProject = true
		c.Actions = append(c.Actions, action)
	}
}

// permitted returns a project file's tree without what only the user may set,
// and warns of each thing that it leaves out.
func permitted(d *decoder, root *node) *node {
	if root.kind != mapping {
		return root
	}
	allowed := namesOf(fieldsOf(reflect.TypeFor[project]()))
	usersOwn := namesOf(fieldsOf(reflect.TypeFor[Config]()))
	kept := &node{kind: mapping, at: root.at}
	for _, e := range root.entries {
		switch {
		case !slices.Contains(allowed, e.key) && slices.Contains(usersOwn, e.key):
			d.warn(e.at, "%s is ignored: a project file may set only %s", e.key, orList(allowed))
			continue
		case e.value.kind == scalar && e.value.text == "":
			continue // the user's value stands
		case e.key == "ignore":
			e.value = without(d, e.value, isNegation, "a project file may add to ignore, but not take a path out of it")
		case e.key == "roles" && e.value.kind == mapping:
			roles := &node{kind: mapping, at: e.value.at}
			for _, role := range e.value.entries {
				role.value = without(d, role.value, isAddress, "a project's role may not load a file or URL; the line is ignored")
				roles.entries = append(roles.entries, role)
			}
			e.value = roles
		}
		kept.entries = append(kept.entries, e)
	}
	return kept
}

// without returns a list, or a lone text, less the refused items.
func without(d *decoder, n *node, refused func(string) bool, why string) *node {
	items := n.items
	if n.kind == scalar {
		items = []*node{n}
	} else if n.kind != list {
		return n
	}
	kept := &node{kind: list, at: n.at}
	for _, item := range items {
		if refused(item.text) {
			d.warn(item.at, "%s", why)
		} else {
			kept.items = append(kept.items, item)
		}
	}
	return kept
}

// isNegation looks at every line, since patterns may be joined into one file.
func isNegation(pattern string) bool {
	for line := range strings.Lines(pattern) {
		if strings.HasPrefix(strings.TrimSpace(line), "!") {
			return true
		}
	}
	return false
}

func isAddress(line string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(line)), ":/")
	return found && (scheme == "file" || scheme == "http" || scheme == "https")
}
