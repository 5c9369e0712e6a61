package shell

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pillion/workspace"
	"pillion/workspace/shadow"
)

// installs is what is known of the packages that commands have put in a shell's shadow.
type installs struct {
	// Fetched says that a command may have installed or downloaded something.
	Fetched bool `json:"fetched"`
	// Commands repeat the installs, by ecosystem.
	Commands map[ecosystem][]string `json:"commands"`
	// For has a digest of each manifest that the draft had changed by the end of its ecosystem's last install.
	For map[string]string `json:"for"`
}

// loadInstalls returns none for a file that is missing or damaged.
func loadInstalls(file string) installs {
	var i installs
	data, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(data, &i) != nil {
		return installs{}
	}
	return i
}

// save drops errors, since the only loss is that the packages must be installed again.
func (i installs) save(file string) {
	if file == "" {
		return
	}
	if !i.Fetched {
		_ = os.Remove(file)
		return
	}
	data, _ := json.Marshal(i)
	_ = os.MkdirAll(filepath.Dir(file), 0o700)
	_ = os.WriteFile(file, data, 0o600)
}

// note records a command that has succeeded.
func (i *installs) note(c shadow.Command, d *workspace.Draft, m shadow.Mechanism) {
	if m != shadow.Overlay { // no other session can start from a mirror
		return
	}
	script := c.Script
	if script == "" {
		script = Spell(c.Argv)
	}
	i.Fetched = i.Fetched || c.Network || slices.ContainsFunc(d.Changes(), func(c workspace.Change) bool { return fetcher(c.Path) != "" })
	for _, words := range calls(script) {
		e := installedBy(words)
		if e == "" {
			continue
		}
		if i.Commands == nil {
			i.Commands, i.For = map[ecosystem][]string{}, map[string]string{}
		}
		i.Fetched = true
		if again := inFolder(c.Dir, installsOnly(script)); !slices.Contains(i.Commands[e], again) {
			i.Commands[e] = append(i.Commands[e], again)
		}
		maps.DeleteFunc(i.For, func(rel, _ string) bool { return manifestOf(rel) == e })
		for _, change := range changedManifests(d.Changes(), e) {
			i.For[change.Path] = digest(change.Path, change.After)
		}
	}
}

func digest(rel string, c workspace.Content) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(Dependencies(rel, c.Text))))
}

// changedManifests returns the changes that alter an ecosystem's dependencies.
func changedManifests(changes []workspace.Change, e ecosystem) []workspace.Change {
	return slices.DeleteFunc(changes, func(c workspace.Change) bool {
		return manifestOf(c.Path) != e || Dependencies(c.Path, c.Before.Text) == Dependencies(c.Path, c.After.Text)
	})
}

// obsolete reports whether the packages were installed for a change that has since been rejected or replaced.
func (i installs) obsolete(d *workspace.Draft) bool {
	for rel, installedFor := range i.For {
		f, err := d.Lookup(rel)
		if err == nil && !d.Changed(rel) && digest(rel, f.Content) != installedFor {
			return true
		}
	}
	return false
}

// Uninstalled says why a check of d would meet other packages than d asks for. It
// is empty if it would not. The shell may be nil.
func (s *Shell) Uninstalled(d *workspace.Draft, check string) string {
	var have installs
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		have = s.installs
	}
	root := d.Workspace().Root()
	for _, e := range []ecosystem{node, python} {
		runs, installsFirst := uses(check, e)
		// pip leaves no lock file, so the line that records an install is often written after it.
		if !runs || installsFirst || e == python && len(have.Commands[python]) > 0 {
			continue
		}
		for _, c := range changedManifests(d.Changes(), e) {
			noPackagesYet := e == node && len(have.Commands[node]) == 0 && !hasNodeModules(root, c.Path)
			if have.For[c.Path] != digest(c.Path, c.After) && !noPackagesYet {
				return fmt.Sprintf("%s now asks for other packages than are installed", c.Path)
			}
		}
	}
	return ""
}

func hasNodeModules(root, manifest string) bool {
	return slices.ContainsFunc([]string{path.Dir(manifest), "."}, func(dir string) bool {
		_, err := os.Stat(filepath.Join(root, dir, "node_modules"))
		return err == nil
	})
}

// Fetched reports whether the shell holds packages that the user's own folders may lack.
func (s *Shell) Fetched() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.installs.Fetched
}

// Due returns the command that installs on the user's own files what some accepted
// changes need, or "". The shell, which may be nil, is the one they were made in.
func (s *Shell) Due(root string, accepted []workspace.Change) string {
	var due []string
	for _, e := range []ecosystem{node, python} {
		var commands []string
		for _, c := range changedManifests(slices.Clone(accepted), e) {
			if command := installCommand(root, c.Path); command != "" && c.After.Exists && !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
		if len(commands) == 0 && s != nil {
			s.mu.Lock()
			commands = s.installs.Commands[e]
			s.mu.Unlock()
		}
		due = append(due, commands...)
	}
	for _, c := range accepted {
		if command := fetcher(c.Path); command != "" && c.After.Exists && s != nil && s.Fetched() {
			due = append(due, inFolder(path.Dir(c.Path), command))
		}
	}
	return strings.Join(slices.Compact(due), " && ")
}

// Installed notes that what was due has been installed on the user's own files.
func (s *Shell) Installed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.installs = installs{}
	s.installs.save(s.record)
	if !s.running() {
		s.close()
	}
}

// Spell returns arguments as they would be typed.
func Spell(argv []string) string {
	words := slices.Clone(argv)
	for i, arg := range argv {
		if arg == "" || strings.ContainsAny(arg, " \t\n\"'`$\\*?;&|<>()[]{}#~") {
			words[i], _ = syntax.Quote(arg, syntax.LangBash)
		}
	}
	return strings.Join(words, " ")
}
