package project

import "pillion/engines/deps"

// Libraries reads the lockfiles that apply to a file, or to the workspace if file is empty.
func (e *Env) Libraries(file string) *deps.Project { return deps.Load(e.Workspace.Root(), file) }

// Origin describes some lines of a file as the source of an error or a piece of
// code. A file that cannot be read still tells its language and its lockfile.
func (e *Env) Origin(file string, first, last int) deps.Origin {
	origin := deps.Origin{Path: file, First: first, Last: last}
	if file == "" {
		return origin
	}
	if found, err := e.Workspace.Read(file); err == nil {
		origin.Source = found.Text
	}
	return origin
}
