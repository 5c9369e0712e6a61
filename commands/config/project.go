package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"pillion/commands/config/yamledit"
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

func (c *Config) layProject(d *decoder, root *yamledit.Node) {
	if root.Kind == yamledit.Null {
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
func permitted(d *decoder, root *yamledit.Node) *yamledit.Node {
	if root.Kind != yamledit.Mapping {
		return root
	}
	allowed := namesOf(fieldsOf(reflect.TypeFor[project]()))
	usersOwn := namesOf(fieldsOf(reflect.TypeFor[Config]()))
	kept := &yamledit.Node{Kind: yamledit.Mapping, At: root.At}
	for _, e := range root.Entries {
		switch {
		case !slices.Contains(allowed, e.Key) && slices.Contains(usersOwn, e.Key):
			d.warn(e.At, "%s is ignored: a project file may set only %s", e.Key, orList(allowed))
			continue
		case e.Value.Kind == yamledit.Scalar && e.Value.Text == "":
			continue // the user's value stands
		case e.Key == "ignore":
			e.Value = without(d, e.Value, isNegation, "a project file may add to ignore, but not take a path out of it")
		case e.Key == "roles" && e.Value.Kind == yamledit.Mapping:
			roles := &yamledit.Node{Kind: yamledit.Mapping, At: e.Value.At}
			for _, role := range e.Value.Entries {
				role.Value = without(d, role.Value, isAddress, "a project's role may not load a file or URL; the line is ignored")
				roles.Entries = append(roles.Entries, role)
			}
			e.Value = roles
		}
		kept.Entries = append(kept.Entries, e)
	}
	return kept
}

// without returns a list, or a lone text, less the refused items.
func without(d *decoder, n *yamledit.Node, refused func(string) bool, why string) *yamledit.Node {
	items := n.Items
	if n.Kind == yamledit.Scalar {
		items = []*yamledit.Node{n}
	} else if n.Kind != yamledit.List {
		return n
	}
	kept := &yamledit.Node{Kind: yamledit.List, At: n.At}
	for _, item := range items {
		if refused(item.Text) {
			d.warn(item.At, "%s", why)
		} else {
			kept.Items = append(kept.Items, item)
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
