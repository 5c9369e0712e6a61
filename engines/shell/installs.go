package shell

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	// At is when the last command that may have installed something ended.
	At time.Time `json:"at"`
	// ByHand has the start and end of each other command that names a folder of packages, and so may have edited one.
	ByHand [][2]time.Time `json:"byHand,omitempty"`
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

// packageFolders are parts of the paths at which packages are installed.
var packageFolders = []string{"node_modules", "site-packages", "pkg/mod", "GOMODCACHE", "registry/src"}

// note records a command that began at the given time, and has just ended.
func (i *installs) note(c shadow.Command, d *workspace.Draft, o Result, began time.Time) {
	if o.Mechanism != shadow.Overlay { // no other view can start from a mirror
		return
	}
	script := cmp.Or(c.Script, Spell(c.Argv))
	// A command that fails may have installed first, as in `pip install x && pytest`.
	installs := c.Network || slices.ContainsFunc(calls(script), func(words []string) bool { return installedBy(words) != "" })
	fetches := slices.ContainsFunc(d.Changes(), func(c workspace.Change) bool { return fetcher(c.Path) != "" })
	if installs || fetches && !i.Fetched {
		i.Fetched, i.At = true, time.Now()
	}
	namesPackages := slices.ContainsFunc(packageFolders, func(folder string) bool { return strings.Contains(c.Dir+" "+script, folder) })
	if namesPackages && !installs {
		const clockTick = 10 * time.Millisecond // by which a file's time may lag
		i.ByHand = append(i.ByHand, [2]time.Time{began.Add(-clockTick), time.Now()})
	}
	if !o.Succeeded() {
		return
	}
	for _, words := range calls(script) {
		e := installedBy(words)
		if e == "" {
			continue
		}
		if i.Commands == nil {
			i.Commands, i.For = map[ecosystem][]string{}, map[string]string{}
		}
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

// ranByHand reports whether a command that may have edited a package was running at some time.
func (i installs) ranByHand(at time.Time) bool {
	return slices.ContainsFunc(i.ByHand, func(span [2]time.Time) bool { return at.After(span[0]) && at.Before(span[1]) })
}

// unmet returns the manifests in which d asks for other packages of an ecosystem than are installed.
func (i installs) unmet(d *workspace.Draft, e ecosystem) (manifests []string) {
	// pip leaves no lock file, so the line that records an install is often written after it.
	if e == python && len(i.Commands[python]) > 0 {
		return nil
	}
	for _, c := range changedManifests(d.Changes(), e) {
		noPackagesYet := e == node && len(i.Commands[node]) == 0 && !hasNodeModules(d.Workspace().Root(), c.Path)
		if i.For[c.Path] != digest(c.Path, c.After) && !noPackagesYet {
			manifests = append(manifests, c.Path)
		}
	}
	return manifests
}

// withInstalls calls read with what the shell has installed. A nil shell has nothing.
func (s *Shell) withInstalls(read func(installs)) {
	if s == nil {
		read(installs{})
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	read(s.installs)
}

// Unmet returns the manifests in which d asks for other packages than are installed. The shell may be nil.
func (s *Shell) Unmet(d *workspace.Draft) (manifests []string) {
	s.withInstalls(func(have installs) { manifests = append(have.unmet(d, node), have.unmet(d, python)...) })
	return manifests
}

// Uninstalled says why a check of d would meet other packages than d asks for. It
// is empty if it would not. The shell may be nil.
func (s *Shell) Uninstalled(d *workspace.Draft, check string) string {
	for _, manifest := range s.Unmet(d) {
		if runs, installsFirst := uses(check, manifestOf(manifest)); runs && !installsFirst {
			return fmt.Sprintf("%s now asks for other packages than are installed", manifest)
		}
	}
	return ""
}

// InstalledSince reports whether a command may have installed packages after some time. The shell may be nil.
func (s *Shell) InstalledSince(since time.Time) (installed bool) {
	s.withInstalls(func(have installs) { installed = have.At.After(since) })
	return installed
}

// InstalledFor reports whether the shell, which may be nil, holds packages that d is meant to be built with.
func (s *Shell) InstalledFor(d *workspace.Draft) (installed bool) {
	fetches := slices.ContainsFunc(d.Changes(), func(c workspace.Change) bool { return fetcher(c.Path) != "" })
	s.withInstalls(func(have installs) {
		installed = (fetches && have.Fetched || len(have.Commands) > 0) && !have.obsolete(d)
	})
	return installed
}

func hasNodeModules(root, manifest string) bool {
	return slices.ContainsFunc([]string{path.Dir(manifest), "."}, func(dir string) bool {
		_, err := os.Stat(filepath.Join(root, dir, "node_modules"))
		return err == nil
	})
}

// Fetched reports whether the shell, which may be nil, holds packages that the user's own folders may lack.
func (s *Shell) Fetched() (fetched bool) {
	s.withInstalls(func(have installs) { fetched = have.Fetched })
	return fetched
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
		if len(commands) == 0 {
			s.withInstalls(func(have installs) { commands = have.Commands[e] })
		}
		due = append(due, commands...)
	}
	for _, c := range accepted {
		if command := fetcher(c.Path); command != "" && c.After.Exists && s.Fetched() {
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
