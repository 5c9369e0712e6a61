package project

import (
	"path/filepath"

	"pillion/workspace/shadow"
)

// NewShadow returns a shadow of the workspace, as the settings have it.
func (e *Env) NewShadow() *shadow.Shadow {
	return shadow.New(e.Workspace, filepath.Join(e.Dirs.Cache, "shadows"), shadow.Mechanism(e.Config.Shadow))
}
