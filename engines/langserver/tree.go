package langserver

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// A stamp tells one version of a file from another.
type stamp struct {
	size, modified int64 // of a file on disk
	inMemory       bool  // the draft or a buffer holds it
	text           string
	ignored        bool
}

// A tree is the source and config files that programs see with one draft.
type tree struct {
	draft *workspace.Draft
	files map[string]stamp
	// packages has a stamp for each folder of installed dependencies. Installing changes it.
	packages map[string]stamp
}

// scanDisk returns the tree of the files as they are saved. It includes ignored
// files, since generated code often is.
func scanDisk(ctx context.Context, ws *workspace.Workspace, languages []*language) (*tree, error) {
	t := &tree{files: map[string]stamp{}, packages: map[string]stamp{}}
	ignorer := ws.Ignorer()
	var scan func(dir string)
	scan = func(dir string) {
		abs := filepath.Join(ws.Root(), dir)
		entries, _ := os.ReadDir(abs) // a program cannot read it either
		if dir != "." && t.notePackages(abs, entries) {
			return
		}
		for _, entry := range entries {
			file := path.Join(dir, entry.Name())
			switch {
			case ctx.Err() != nil:
				return
			case entry.IsDir() && mayHoldCode(entry.Name()):
				scan(file)
			case entry.IsDir() || !matters(languages, file):
			default:
				if s, ok := stampOf(filepath.Join(abs, entry.Name())); ok {
					s.ignored = ignorer.Ignored(file, false)
					t.files[file] = s
				}
			}
		}
	}
	scan(".")
	return t, context.Cause(ctx)
}

func mayHoldCode(folder string) bool {
	return folder == ".venv" || !strings.HasPrefix(folder, ".") && folder != "__pycache__"
}

func stampOf(abs string) (stamp, bool) {
	info, err := os.Stat(abs)
	if err != nil {
		return stamp{}, false
	}
	return stamp{size: info.Size(), modified: info.ModTime().UnixNano()}, true
}

// notePackages reports whether a folder holds dependencies or a cache, which are
// too large to scan. It stamps the parts of it that an install changes.
func (t *tree) notePackages(abs string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	var telling []string
	switch {
	case filepath.Base(abs) == "node_modules":
		telling = []string{".", ".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity"}
	case has("pyvenv.cfg"):
		telling, _ = fs.Glob(os.DirFS(abs), "lib/*/site-packages")
		telling = append(telling, "Lib/site-packages")
	default:
		return has("CACHEDIR.TAG")
	}
	for _, name := range telling {
		part := filepath.Join(abs, name)
		t.packages[part], _ = stampOf(part)
	}
	return true
}

// with returns the tree that has the buffers and a draft over this one.
func (t *tree) with(d *workspace.Draft, languages []*language) (*tree, error) {
	overlay, err := d.Overlay()
	if err != nil {
		return nil, err
	}
	next := &tree{draft: d, files: maps.Clone(t.files), packages: t.packages}
	for _, f := range overlay {
		switch {
		case !f.Exists:
			delete(next.files, f.Path)
		case matters(languages, f.Path):
			next.files[f.Path] = stamp{inMemory: true, text: f.Text}
		}
	}
	return next, nil
}

func (t *tree) equal(other *tree) bool {
	return other != nil && maps.Equal(t.files, other.files) && maps.Equal(t.packages, other.packages)
}

// differences returns the files that are not the same in an older tree, sorted.
func (t *tree) differences(older *tree) []string {
	var files []string
	for file, s := range t.files {
		if was, ok := older.files[file]; !ok || was != s {
			files = append(files, file)
		}
	}
	for file := range older.files {
		if _, ok := t.files[file]; !ok {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// read returns a file's text, and whether there is such a file.
func (t *tree) read(file string) (string, bool) {
	if s := t.files[file]; s.inMemory {
		return s.text, true
	}
	f, err := t.draft.Lookup(file)
	return f.Text, err == nil && f.Exists
}

// has reports whether a file exists, even in a folder that is not scanned.
func (t *tree) has(file string) bool {
	if _, ok := t.files[file]; ok {
		return true
	}
	_, ok := t.read(file)
	return ok
}

// lists reports whether the scan, or the draft, has a file of some name in a folder.
func (t *tree) lists(dir, name string) bool {
	_, ok := t.files[path.Join(dir, name)]
	return ok
}

// sources returns a language's source files that are not ignored, sorted.
func (t *tree) sources(l *language) []string {
	var files []string
	for file, s := range t.files {
		if l.isSource(file) && !s.ignored {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// above returns the folders that hold a file of the given name, from dir upwards.
func (t *tree) above(dir, name string) []string {
	return slices.DeleteFunc(upwards(dir), func(folder string) bool { return !t.has(path.Join(folder, name)) })
}

// isCurrent reports whether a file, whose text with "\n" endings is now the given one, is still as the tree has it.
func (t *tree) isCurrent(file, now string) bool {
	known := t.files[file]
	if known.inMemory {
		return text.LF(known.text) == now
	}
	f, err := t.draft.Lookup(file)
	onDisk, _ := stampOf(filepath.Join(t.draft.Workspace().Root(), file))
	return err == nil && !f.Dirty && onDisk.size == known.size && onDisk.modified == known.modified
}
