package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"pillion/workspace"
	"pillion/workspace/patch"
)

func parsePatch(s string) ([]patch.File, error) {
	files, err := patch.Parse(s)
	for i, f := range files {
		files[i].Path = plainPath(f.Path)
		files[i].MoveTo = plainPath(f.MoveTo)
	}
	return files, err
}

func patchedPaths(files []patch.File) (paths []string) {
	for _, f := range files {
		paths = append(paths, cmp.Or(f.MoveTo, f.Path))
	}
	return paths
}

func (f fileTools) patch(args *arguments) (string, error) {
	s := args.required("patch")
	if args.err != nil {
		return "", args.err
	}
	return f.applyPatch(s)
}

// ApplyPatch makes the edits of a patch in a draft, all or none.
func ApplyPatch(draft *workspace.Draft, patch string) error {
	f := fileTools{draft: draft, viewer: NewViewer(draft), made: map[string]madeEdit{}}
	_, err := f.applyPatch(patch)
	return err
}

// applyPatch returns what the model is told of the outcome.
func (f fileTools) applyPatch(s string) (string, error) {
	files, err := parsePatch(s)
	allRepeated := true
	if err == nil {
		err = f.draft.Atomically(func() error {
			for _, file := range files {
				repeated, err := f.patchFile(file)
				if err != nil {
					return err
				}
				allRepeated = allRepeated && repeated
			}
			return nil
		})
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("no part of the patch was applied: %w", err)
	case allRepeated:
		return repeatedEdit, nil
	}
	return "Patched " + strings.Join(patchedPaths(files), ", ") + ".", nil
}

func (f fileTools) patchFile(p patch.File) (repeated bool, err error) {
	if p.StartsEmpty() {
		_, err := f.draft.Read(p.Path)
		p.Add = p.Add || errors.Is(err, fs.ErrNotExist)
	}
	switch {
	case p.Remove:
		return false, f.draft.Delete(p.Path)
	case p.Add:
		err = f.overwrite(p.Path, p.Content())
	case p.HasHunks():
		repeated, err = f.edit(p.Path, fmt.Sprintf("%#v", p), p.Apply)
	}
	if err == nil && p.Mode != "" {
		err = f.draft.SetExecutable(p.Path, p.Mode == "100755")
	}
	if err == nil && p.MoveTo != "" {
		err = f.draft.Move(p.Path, p.MoveTo)
	}
	return repeated, err
}

func patchSubject(raw json.RawMessage) string { return strings.Join(patchPaths(raw), ", ") }

func patchPaths(raw json.RawMessage) []string {
	files, _ := parsePatch(readArguments(raw).optional("patch")) // Run reports the mistake
	return patchedPaths(files)
}
