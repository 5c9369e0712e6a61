package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pillion/engines/prose"
	"pillion/workspace"
)

// maxListed is how many names one result holds.
const maxListed = 500

// reach returns the draft in which to read path, and its name there. For a path
// outside the workspace that is an empty draft of its folder, once the gate agrees.
func (f fileTools) reach(ctx context.Context, path string) (*workspace.Draft, string, error) {
	ws := f.draft.Workspace()
	path = ws.Respell(plainPath(path))
	if _, err := ws.Rel(path); !errors.Is(err, workspace.ErrOutside) {
		return f.draft, path, err
	}
	if ws.Secret(path) {
		return nil, "", fmt.Errorf("%s may hold secrets and is withheld", path)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && filepath.IsAbs(path) {
		if _, err := os.Lstat(filepath.Join(ws.Root(), path)); err == nil {
			return nil, "", fmt.Errorf("%s: %w; the workspace has .%[1]s", path, fs.ErrNotExist)
		}
	}
	resolved, err := ws.Resolve(path)
	if err == nil && !f.viewer.inLibrary(resolved) {
		err = f.gate.ReadOutside(ctx, resolved)
	}
	if err != nil {
		return nil, "", err
	}
	dir := resolved
	if info, err := os.Stat(resolved); err != nil {
		return nil, "", err
	} else if !info.IsDir() {
		dir = filepath.Dir(resolved)
	}
	outside, err := workspace.Open(dir, workspace.Options{Buffers: ws.Buffers()})
	if err != nil {
		return nil, "", err
	}
	return outside.NewDraft(), resolved, nil
}

func (f fileTools) read(ctx context.Context, raw json.RawMessage) (Result, error) {
	args := readArguments(raw)
	path := cmp.Or(args.required("path"), ".")
	want := extent{first: max(args.count("offset"), 1), column: args.count("column")}
	if limit := args.count("limit"); limit > 0 {
		want.last = want.first + limit - 1
	}
	if args.err != nil {
		return Result{}, args.err
	}
	d, path, err := f.reach(ctx, path)
	if err != nil {
		return Result{}, err
	}
	viewer := f.viewer
	if d != f.draft {
		viewer = NewViewer(d)
		viewer.room = f.viewer.room
	}
	excerpt, err := viewer.show(path, want)
	if errors.Is(err, workspace.ErrFolder) || errors.Is(err, fs.ErrNotExist) {
		return listFolder(d, path, want.first)
	}
	if err != nil {
		return Result{}, err
	}
	return Result{Text: excerpt.String(), Note: prose.Count(excerpt.Last-excerpt.First+1, "line")}, nil
}

func listFolder(d *workspace.Draft, path string, first int) (Result, error) {
	names, err := d.List(path)
	if err != nil {
		return Result{}, err
	}
	shown := names[min(first-1, len(names)):min(first-1+maxListed, len(names))]
	listing := cmp.Or(strings.Join(shown, "\n"), "[nothing to list]")
	if next := first + len(shown); next <= len(names) {
		listing += fmt.Sprintf("\n[%d names in all; read on with offset %d]", len(names), next)
	}
	return Result{Text: listing, Note: prose.Count(len(shown), "name")}, nil
}
