package lsp

import (
	"fmt"
	"path/filepath"
	"sync/atomic"

	"go.lsp.dev/protocol"

	"pillion/commands/config"
	"pillion/engines/lspwire"
	"pillion/lsp/document"
	"pillion/lsp/label"
)

// settingsChanged tells the user how a save of their settings went. Jobs take
// the settings from the watcher as they start.
func (s *server) settingsChanged(e config.Event) {
	if root, err := filepath.EvalSymlinks(e.Root); e.Reload && e.Err == nil && err == nil {
		s.service.Reload(root, e.Config)
	}
	roots := s.folders.settingsRoots()
	first := len(roots) == 0 && e.Root == "" || len(roots) > 0 && roots[0] == e.Root
	var problems []config.Problem
	for _, p := range e.Problems {
		// The user's own file is reported once, not for every folder.
		if first || p.File != s.service.Dirs.Config {
			problems = append(problems, p)
		}
	}
	if len(problems) == 0 {
		if e.Reload && first {
			s.client.ShowMessage(protocol.MessageTypeInfo, "settings reloaded")
		}
		return
	}
	p := problems[0]
	if filepath.IsAbs(p.File) {
		p.File = label.Path(p.File)
	}
	message := p.String()
	if len(problems) > 1 {
		message += fmt.Sprintf(" (and %d more)", len(problems)-1)
	}
	switch {
	case e.Err == nil:
		s.client.ShowMessage(protocol.MessageTypeWarning, message)
	case e.Config != nil:
		s.client.ShowMessage(protocol.MessageTypeError, "keeping the last good settings: "+message)
	default:
		s.client.ShowMessage(protocol.MessageTypeError, message)
	}
}

// A settingsChecker finds the mistakes in open settings files, as they are typed.
// One goroutine calls check, and any may call problems.
type settingsChecker struct {
	checked map[string]*lspwire.Mapper // the text that was last checked, by path
	found   atomic.Pointer[map[string][]config.Problem]
}

// problems returns the mistakes by path.
func (c *settingsChecker) problems() map[string][]config.Problem {
	if found := c.found.Load(); found != nil {
		return *found
	}
	return nil
}

// check looks at the open files that are a project's settings, or the user's own at userFile.
func (c *settingsChecker) check(open document.Snapshot, userFile string) {
	checked, found := map[string]*lspwire.Mapper{}, map[string][]config.Problem{}
	for path, d := range open.ByPath {
		name := filepath.Base(path)
		isUsers := name == filepath.Base(userFile) && sameFile(path, userFile)
		if name != config.ProjectFile && !isUsers {
			continue
		}
		checked[path], found[path] = d.Mapper, c.problems()[path]
		if c.checked[path] != d.Mapper {
			found[path] = config.Check(path, []byte(d.Text))
		}
	}
	c.checked = checked
	c.found.Store(&found)
}

// sameFile reports whether two paths lead to one file. The settings may be a link into a folder of dotfiles.
func sameFile(a, b string) bool {
	resolvedA, errA := filepath.EvalSymlinks(a)
	resolvedB, errB := filepath.EvalSymlinks(b)
	return a == b || errA == nil && errB == nil && resolvedA == resolvedB
}
