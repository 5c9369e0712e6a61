package langserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/workspace"
	"pillion/workspace/text"
)

// workspaceEdit is the protocol's, in either of its two forms.
type workspaceEdit struct {
	Changes         map[string][]textEdit
	DocumentChanges []struct {
		Kind         string // of an operation on a file
		TextDocument struct{ URI string }
		Edits        []textEdit
	}
}

type textEdit struct {
	Range   protocol.Range
	NewText string
}

// editsByFile returns the edits for each file of the workspace. Part of a rename
// would break the code, so anything else in it is an error.
func (s *server) editsByFile(edit workspaceEdit) (map[string][]textEdit, error) {
	byURI := edit.Changes
	if len(edit.DocumentChanges) > 0 {
		byURI = map[string][]textEdit{}
	}
	for _, change := range edit.DocumentChanges {
		if change.Kind != "" {
			return nil, errors.New("that would also move files; move them yourself")
		}
		byURI[change.TextDocument.URI] = append(byURI[change.TextDocument.URI], change.Edits...)
	}
	byFile := map[string][]textEdit{}
	for address, edits := range byURI {
		file, inside := s.rel(address)
		if !inside || slices.Contains(strings.Split(file, "/"), "node_modules") {
			return nil, fmt.Errorf("that would change %s, which is not the workspace's own", address)
		}
		byFile[file] = append(byFile[file], edits...)
	}
	return byFile, nil
}

// applyEdits returns content with edits made. They must not overlap.
func applyEdits(content string, edits []textEdit) (string, error) {
	m := mapperOf(content)
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b textEdit) int { return m.Offset(a.Range.Start) - m.Offset(b.Range.Start) })
	var b strings.Builder
	done := 0
	for _, edit := range slices.Compact(edits) {
		start, end := m.Span(edit.Range)
		if start < done {
			return "", errors.New("the server's edits overlap")
		}
		b.WriteString(content[done:start])
		b.WriteString(edit.NewText)
		done = end
	}
	return b.String() + content[done:], nil
}

// Rename renames a symbol in every file of a draft, or in none. It returns the
// files that it changed, and the number of places.
func (c *Client) Rename(ctx context.Context, d *workspace.Draft, sym Symbol, newName string) (files []string, places int, err error) {
	if names := namesIn(newName); len(names) != 1 || names[0].text != strings.TrimPrefix(newName, "#") {
		return nil, 0, fmt.Errorf("%q is not a name", newName)
	}
	err = c.withSymbol(ctx, d, sym, func(ctx context.Context, s *server, at object) error {
		at["newName"] = newName
		var edit workspaceEdit
		if err := s.call(ctx, protocol.MethodTextDocumentRename, at, &edit); err != nil {
			return err
		}
		byFile, err := s.editsByFile(edit)
		if err != nil {
			return err
		}
		if len(byFile) == 0 {
			return fmt.Errorf("%s cannot be renamed from here", sym.Name)
		}
		return d.Atomically(func() error {
			for _, file := range slices.Sorted(maps.Keys(byFile)) {
				files, places = append(files, c.narrow(file)), places+len(byFile[file])
				if err := d.Edit(c.narrow(file), func(now string) (string, error) { return s.editAsSeen(file, now, byFile[file]) }); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return files, places, err
}

// editAsSeen makes edits in a file, unless the user has typed in it since the server saw it.
func (s *server) editAsSeen(file, now string, edits []textEdit) (string, error) {
	seen, isOpen := s.documents[file]
	if isOpen && text.LF(seen) != text.Valid(now) || !isOpen && !s.tree.isCurrent(file, now) {
		return "", errors.New("it changed meanwhile; try again")
	}
	return applyEdits(now, edits)
}

// FollowMoves updates the imports of files that a draft has moved, where a
// server can. It leaves alone a file in which the draft edits the same lines, so
// it may be called again. It returns the files that it changed.
func (c *Client) FollowMoves(ctx context.Context, d *workspace.Draft, moves []workspace.Change) []string {
	if !c.Settings.Diagnostics {
		return nil
	}
	languages := c.Settings.languages()
	var updated []string
	for _, l := range languages {
		own := slices.DeleteFunc(c.wideChanges(moves), func(m workspace.Change) bool {
			return languageOf(languages, m.From) != l || !l.isSource(m.Path)
		})
		if len(own) == 0 {
			continue
		}
		// The server is asked about the files before the move. If it fails, the verdict names the imports.
		_ = c.withServer(ctx, c.Workspace.NewDraft(), own[0].From, func(ctx context.Context, s *server) error {
			byFile, err := s.willRename(ctx, own)
			for _, file := range slices.Sorted(maps.Keys(byFile)) {
				if now, ok := mergeEdits(d, d.Workspace().NewDraft(), c.narrow(file), byFile[file]); ok {
					updated = append(updated, now)
				}
			}
			return err
		})
	}
	return updated
}

// willRename returns the edits that keep imports working when files move.
func (s *server) willRename(ctx context.Context, moves []workspace.Change) (map[string][]textEdit, error) {
	if !offers(s.capabilities.Workspace.FileOperations.WillRename) {
		return nil, nil
	}
	var files []object
	for _, move := range moves {
		s.open(move.From)
		files = append(files, object{"oldUri": s.uri(move.From), "newUri": s.uri(move.Path)})
	}
	if err := s.reloadTSServer(ctx); err != nil {
		return nil, err
	}
	var edit workspaceEdit
	if err := s.call(ctx, protocol.MethodWorkspaceWillRenameFiles, object{"files": files}, &edit); err != nil {
		return nil, err
	}
	return s.editsByFile(edit)
}

// mergeEdits makes in d the edits of a file as it is in base. It returns where
// the file is in d, and whether it changed.
func mergeEdits(d, base *workspace.Draft, file string, edits []textEdit) (string, bool) {
	from, to := file, file
	for _, change := range d.Changes() {
		if change.From != "" && (change.From == file || change.Path == file) {
			from, to = change.From, change.Path
		}
	}
	original, err := base.Read(from)
	if err != nil {
		return "", false
	}
	before := text.LF(original.Text)
	after, err := applyEdits(before, edits)
	if err != nil {
		return "", false
	}
	changed := false
	err = d.Edit(to, func(now string) (string, error) {
		merged, ok := text.Merge(before, after, now)
		if !ok {
			return now, nil
		}
		changed = merged != now
		return merged, nil
	})
	return to, changed && err == nil
}
