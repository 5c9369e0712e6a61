package proposal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pillion/workspace"
)

// Within returns p as the workspace at root sees it: with that Root, and with
// paths that are relative to it. It reports false if p was not made in root or
// in a folder below it.
func (p *Proposal) Within(root string) (*Proposal, bool) {
	if !workspace.Within(root, p.home()) {
		return nil, false
	}
	return p.relativeTo(root), true
}

// in is Within, with an error for a proposal of another workspace.
func (p *Proposal) in(ws *workspace.Workspace) (*Proposal, error) {
	within, ok := p.Within(ws.Root())
	if !ok {
		return nil, fmt.Errorf("proposal %s %w %s", p.ID, ErrElsewhere, p.home())
	}
	return within, nil
}

// home returns the root under which p is stored.
func (p *Proposal) home() string { return cmp.Or(p.madeIn, p.Root) }

// rebase returns a path that is relative to p.Root as one that is relative to root.
func (p *Proposal) rebase(path, root string) string {
	if path == "" || root == p.Root || filepath.IsAbs(path) {
		return path
	}
	rel, err := filepath.Rel(root, filepath.Join(p.Root, path))
	if err != nil {
		return path // one root lies in the other, so this cannot happen
	}
	return filepath.ToSlash(rel)
}

// relativeTo returns p with another Root. The two share their hunks and texts.
func (p *Proposal) relativeTo(root string) *Proposal {
	if root == p.Root {
		return p
	}
	moved := *p
	moved.Root, moved.madeIn = root, p.home()
	rebase := func(path *string) { *path = p.rebase(*path, root) }

	moved.Files = slices.Clone(p.Files)
	for i := range moved.Files {
		rebase(&moved.Files[i].Path)
		rebase(&moved.Files[i].From)
		rebase(&moved.Files[i].made)
	}
	if p.Comment != nil {
		moved.Comment = new(*p.Comment)
		rebase(&moved.Comment.Path)
	}
	if p.Check != nil {
		moved.Check = new(*p.Check)
		moved.Check.Hidden = slices.Clone(p.Check.Hidden)
		for i := range moved.Check.Hidden {
			rebase(&moved.Check.Hidden[i])
		}
	}
	if p.Diagnostics != nil {
		moved.Diagnostics = p.Diagnostics.clone()
		for i := range moved.Diagnostics.Errors {
			rebase(&moved.Diagnostics.Errors[i].Path)
		}
		for i := range moved.Diagnostics.Unchecked {
			rebase(&moved.Diagnostics.Unchecked[i].Path)
		}
	}
	return &moved
}

// fitsIn reports whether every file of p lies in the folder root.
func (p *Proposal) fitsIn(root string) bool {
	return !slices.ContainsFunc(p.Files, func(f File) bool {
		return !filepath.IsLocal(p.rebase(f.Path, root)) || !filepath.IsLocal(p.rebase(f.origin(), root))
	})
}

// RootFor returns the workspace whose proposals somebody in the folder dir
// means: dir if any lies within it, or else the nearest folder above, in the
// same repository, in which one was made.
func (s *Store) RootFor(dir string) string {
	names, _ := s.recordNames() // List reports that
	if slices.ContainsFunc(names, func(name string) bool { return s.madeWithin(dir, name) }) {
		return dir
	}
	top := workspace.FindRoot(dir)
	for root := dir; root != top && root != filepath.Dir(root); {
		root = filepath.Dir(root)
		key := rootKey(root)
		if slices.ContainsFunc(names, func(name string) bool { return keyOf(name) == key }) {
			return root
		}
	}
	return dir
}

// madeWithin reports whether the named record was made in root or below it.
// Its name has only a hash of that folder, so one record of each is looked into.
func (s *Store) madeWithin(root, name string) bool {
	key := keyOf(name)
	if key == rootKey(root) {
		return true
	}
	if home, known := s.homes.Load(key); known {
		return workspace.Within(root, home.(string))
	}
	home := readRoot(filepath.Join(s.dir, name))
	if rootKey(home) != key {
		return false
	}
	s.homes.Store(key, home)
	return workspace.Within(root, home)
}

// readRoot returns the Root of a record without reading the rest, or "" if it is damaged.
func readRoot(file string) string {
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	if _, err := f.Seek(headingSize, 0); err != nil {
		return ""
	}
	header := json.NewDecoder(f)
	for {
		token, err := header.Token()
		if err != nil {
			return ""
		}
		if token == "root" {
			var root string
			_ = header.Decode(&root) // anything else leaves it empty
			return root
		}
	}
}
