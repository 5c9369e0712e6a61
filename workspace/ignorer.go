package workspace

import (
	"cmp"
	"path"

	"pillion/workspace/ignore"
)

// Ignorer answers many questions about what is ignored, reading each ignore
// file once. It is not safe for concurrent use.
type Ignorer struct {
	w      *Workspace
	top    string                   // the folder that was asked for by name
	scopes map[string]*ignore.Scope // by folder
	edited ignore.Edited
}

// Ignorer returns a new Ignorer.
func (w *Workspace) Ignorer() *Ignorer { return w.IgnorerBelow(".") }

// IgnorerWith returns an Ignorer that goes by the given texts of .gitignore files, not by
// those on disk. The keys are results of Rel.
func (w *Workspace) IgnorerWith(texts map[string]string) *Ignorer {
	g := w.Ignorer()
	g.edited = ignore.Edited{}
	for rel, text := range texts {
		g.edited[w.onDisk(rel)] = text
	}
	return g
}

// IgnorerBelow returns an Ignorer for the paths in a folder that was asked for
// by name, and that therefore does not count as ignored itself.
func (w *Workspace) IgnorerBelow(top string) *Ignorer {
	return &Ignorer{w: w, top: top, scopes: map[string]*ignore.Scope{}}
}

// Ignored reports whether git or the ignore setting leaves out rel, a result of
// Rel. Git leaves out what its ignore files exclude, but no tracked file, and no
// folder that holds one. All of version control's own folder is ignored.
func (g *Ignorer) Ignored(rel string, isDir bool) bool {
	if rel == g.top || rel == "." {
		return false
	}
	dir := path.Dir(rel)
	return g.Ignored(dir, true) || g.w.skips(g.scope(dir), rel, isDir)
}

func (g *Ignorer) scope(dir string) *ignore.Scope {
	if s, ok := g.scopes[dir]; ok {
		return s
	}
	var s *ignore.Scope
	if dir == "." {
		s = ignore.At(cmp.Or(FindRoot(g.w.root), g.w.root), g.w.root, g.edited)
	} else {
		s = g.scope(path.Dir(dir)).Enter(g.w.onDisk(dir))
	}
	if dir == g.top || g.w.includes(dir) {
		s = s.Opened()
	}
	g.scopes[dir] = s
	return s
}

// includes reports whether the ignore setting takes a folder in, with a "!" pattern.
func (w *Workspace) includes(dir string) bool {
	ignored, decided := w.ignore.Decide(dir, true)
	return decided && !ignored
}

// skips reports whether the entry rel, whose folder has scope s, is left out of walks.
func (w *Workspace) skips(s *ignore.Scope, rel string, isDir bool) bool {
	if IsVersionControl(path.Base(rel)) {
		return true
	}
	if ignored, decided := w.ignore.Decide(rel, isDir); decided {
		return ignored
	}
	return s.Ignores(w.onDisk(rel), isDir)
}
