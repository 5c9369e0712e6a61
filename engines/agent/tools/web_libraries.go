package tools

import (
	"maps"
	"slices"

	"pillion/engines/deps"
	"pillion/workspace"
)

// inLibrary reports whether a real path lies in the installed source of one of
// the project's libraries, at the version in its lockfile. The lockfiles are the
// workspace's, and those beside the files that the model has been shown.
func (v *Viewer) inLibrary(path string) bool {
	v.mu.Lock()
	files := slices.AppendSeq([]string{""}, maps.Keys(v.shown))
	v.mu.Unlock()
	folders := deps.Load(v.draft.Workspace().Root(), files...).Folders()
	return slices.ContainsFunc(folders, func(folder string) bool { return workspace.Within(folder, path) })
}
