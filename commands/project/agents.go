package project

import (
	"pillion/engines/shell"
	"pillion/workspace/shadow"
)

// NamedShell is NewShell for an outside agent. ShellOf finds it by its name, if it has one.
func (e *Env) NamedShell(o shadow.Options) *shell.Shell {
	sh := e.NewShell(o)
	if o.Name == "" {
		return sh
	}
	e.shadows.mu.Lock()
	defer e.shadows.mu.Unlock()
	if e.shadows.shells == nil {
		e.shadows.shells = map[string]*shell.Shell{}
	}
	e.shadows.shells[o.Name] = sh
	return sh
}
