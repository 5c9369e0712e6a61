package config

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"pillion/commands/config/yamledit"
	"pillion/engines/vision"
	"pillion/workspace"
)

// Load returns the settings for the workspace at root, or for no workspace if
// root is "". The value is the caller's own. An error is an *Error.
func Load(root string) (*Config, error) { return LoadFile(Dirs().Config, root) }

// LoadFile is Load with the user's settings file named. It need not exist.
func LoadFile(path, root string) (*Config, error) {
	return readFiles(path, root).load(os.Getenv)
}

// Check lists what is wrong with text as the content of the settings file at
// path, which is a project file if it has that name.
func Check(path string, text []byte) []Problem {
	f := files{user: file{path: path, data: text}}
	if filepath.Base(path) == ProjectFile {
		f = files{project: f.user}
	}
	config, err := f.load(noEnv)
	if err != nil {
		return problemsOf(err)
	}
	return config.Warnings
}

func noEnv(string) string { return "" }

type file struct {
	path string
	data []byte // nil when the file does not exist
	err  error
	// expected is set when the file is missing although something names it.
	expected bool
	// translate turns another program's layout into pillion's.
	translate func(*yamledit.Node) *yamledit.Node
}

type files struct{ user, project file }

func readFiles(user, root string) files {
	f := files{user: file{path: user}}
	f.user.data, f.user.err = readFile(user)
	if f.user.data == nil && f.user.err == nil && user != os.DevNull {
		named := os.Getenv("PILLION_CONFIG") != "" && user == Dirs().Config
		isLink := followLinks(user) != user
		f.user.expected = named || isLink
	}
	if root != "" {
		f.project.path = filepath.Join(root, ProjectFile)
		f.project.data, f.project.err = readFile(f.project.path)
	}
	return f
}

// warnOfMisnamed names a .yaml file that stands where the .yml file is missing.
func (f file) warnOfMisnamed(d *decoder) {
	stem, isYML := strings.CutSuffix(f.path, ".yml")
	if isYML && f.data == nil && exists(stem+".yaml") {
		d.warn(Position{File: stem + ".yaml"}, "is not read; rename it to %s", filepath.Base(f.path))
	}
}

// tree parses the file. A file that cannot be read adds a problem and is empty.
func (f file) tree(d *decoder) *yamledit.Node {
	root := &yamledit.Node{}
	err := f.err
	if err == nil && len(f.data) > 0 {
		root, err = yamledit.Parse(f.path, toText(f.data))
	}
	if err != nil {
		d.problems = append(d.problems, problemsOf(err)...)
		return &yamledit.Node{}
	}
	if f.translate != nil {
		return f.translate(root)
	}
	return root
}

func (f files) load(getenv func(string) string) (*Config, error) {
	c := Default()
	d := &decoder{}
	if f.user.data != nil {
		c.File = f.user.path
	}
	if f.user.expected {
		d.warn(Position{File: f.user.path}, "leads to no file, so the defaults apply")
	}
	f.user.warnOfMisnamed(d)
	f.project.warnOfMisnamed(d)
	c.lay(d, FromFile, f.user.tree(d))
	c.layProject(d, f.project.tree(d))
	c.layEnvironment(d, environment(getenv))
	c.finish()

	if slices.ContainsFunc(d.problems, func(p Problem) bool { return !p.Warning }) {
		return nil, &Error{d.problems}
	}
	c.Warnings = d.problems
	c.Unused = d.unused
	return c, nil
}

func (c *Config) lay(d *decoder, from Layer, root *yamledit.Node) {
	if root.Kind == yamledit.Null {
		return
	}
	if text := root.Get("format-text"); text != nil && text.Kind == yamledit.Scalar {
		*text = *yamledit.Nest([]string{"markdown"}, new(*text)) // as older mods.yml files have it
	}
	d.decode(root, reflect.ValueOf(c).Elem(), make([]string, 0, 8))
	validate(d, root)
	c.layers = append(c.layers, layer{from, root})
}

// finish turns what was written into what the rest of the program reads.
func (c *Config) finish() {
	dirs := Dirs()
	c.LessonsDir = dirs.Lessons()
	c.MCP.TokenDir = filepath.Join(dirs.State, "mcp-tokens")
	c.Search.Engines = canonicalKeys(c.Search.Engines, canonicalEngine)
	c.Vision.Providers = canonicalKeys(c.Vision.Providers, vision.Canonical)
	c.BuiltinTools.Workspace = workspace.ExpandHome(c.BuiltinTools.Workspace)
	for i, dir := range c.SkillsDirs {
		c.SkillsDirs[i] = workspace.ExpandHome(dir)
	}
	for name, server := range c.MCP.Servers {
		server.Command = workspace.ExpandHome(server.Command)
		server.Cwd = workspace.ExpandHome(server.Cwd)
		for i, arg := range server.Args {
			server.Args[i] = workspace.ExpandHome(arg)
		}
		c.MCP.Servers[name] = server
	}

	// Mods writes 0 for "the default".
	usual := Default()
	c.MaxToolRounds = cmp.Or(c.MaxToolRounds, usual.MaxToolRounds)
	c.CheckTimeout = cmp.Or(c.CheckTimeout, usual.CheckTimeout)
	c.BuiltinTools.ShellTimeout = cmp.Or(c.BuiltinTools.ShellTimeout, usual.BuiltinTools.ShellTimeout)
	c.BuiltinTools.ShellMaxOutput = cmp.Or(c.BuiltinTools.ShellMaxOutput, usual.BuiltinTools.ShellMaxOutput)
	c.Role = cmp.Or(c.Role, usual.Role)
}

// canonicalKeys renames the entries that are keyed by an alias. Where both
// names are there, the real one wins.
func canonicalKeys[V any](m map[string]V, canonical func(string) string) map[string]V {
	for name, value := range m {
		if real := canonical(name); real != name {
			if _, both := m[real]; !both {
				m[real] = value
			}
			delete(m, name)
		}
	}
	return m
}
