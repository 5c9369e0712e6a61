package lsp

import (
	"fmt"
	"path/filepath"

	"go.lsp.dev/protocol"

	"pillion/commands/config"
	"pillion/engines/lspwire"
)

// settingsChanged tells the user how a save of their settings went. Jobs take
// the settings from the watcher as they start.
func (s *server) settingsChanged(e config.Event) {
	if root, err := filepath.EvalSymlinks(e.Root); e.Reload && e.Err == nil && err == nil {
		s.service.Reload(root, e.Config)
	}
	s.mu.Lock()
	first := len(s.roots) == 0 && e.Root == "" || len(s.roots) > 0 && s.roots[0] == e.Root
	s.mu.Unlock()
	var problems []config.Problem
	for _, p := range e.Problems {
		// The user's own file is reported once, not for every folder.
		if first || p.File != s.service.Dirs.Config {
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		if e.Reload && first {
			s.say(protocol.MessageTypeInfo, "settings reloaded")
		}
		return
	}
	p := problems[0]
	if filepath.IsAbs(p.File) {
		p.File = shortPath(p.File)
	}
	message := p.String()
	if len(problems) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(problems)-1)
	}
	switch {
	case e.Err == nil:
		s.say(protocol.MessageTypeWarning, message)
	case e.Config != nil:
		s.say(protocol.MessageTypeError, "keeping the last good settings: "+message)
	default:
		s.say(protocol.MessageTypeError, message)
	}
}

// checkSettings finds the mistakes in open settings files, as they are typed.
func (s *server) checkSettings() {
	s.mu.Lock()
	due := map[*document]*lspwire.Mapper{}
	for path, d := range s.documents {
		name := filepath.Base(path)
		if d.problemsOf != d.Mapper && (name == config.ProjectFile || name == filepath.Base(s.service.Dirs.Config)) {
			due[d], d.problemsOf = d.Mapper, d.Mapper
		}
	}
	s.mu.Unlock()
	for d, m := range due {
		if filepath.Base(d.path) != config.ProjectFile && !sameFile(d.path, s.service.Dirs.Config) {
			continue
		}
		problems := config.Check(d.path, []byte(m.Text))
		s.mu.Lock()
		d.problems = problems
		s.mu.Unlock()
	}
}

// sameFile also finds settings that are a link into a folder of dotfiles.
func sameFile(a, b string) bool {
	resolvedA, errA := filepath.EvalSymlinks(a)
	resolvedB, errB := filepath.EvalSymlinks(b)
	return a == b || errA == nil && errB == nil && resolvedA == resolvedB
}

// problemMarkers marks each mistake from its column to the end of its line.
func problemMarkers(d *document) (markers []marker) {
	for _, p := range d.problems {
		line := max(p.Line-1, 0)
		m := marker{line: line, first: line, last: line, column: max(p.Column-1, 0), severity: protocol.DiagnosticSeverityError, message: p.Message}
		if p.Warning {
			m.severity = protocol.DiagnosticSeverityWarning
		}
		markers = append(markers, m)
	}
	return markers
}
