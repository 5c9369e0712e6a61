package lsptest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BeforeApply runs hook each time an edit arrives, before the editor looks at
// it. That is the moment at which a keystroke makes the edit stale.
func (e *Editor) BeforeApply(hook func()) {
	e.sync.Lock()
	defer e.sync.Unlock()
	e.beforeApply = hook
}

// Changes returns the entries of every WorkspaceEdit so far.
func (e *Editor) Changes() []Change {
	var all []Change
	for _, p := range Received[applyEditParams](e, "workspace/applyEdit") {
		all = append(all, p.Edit.DocumentChanges...)
	}
	return all
}

type applyEditParams struct {
	Edit struct {
		DocumentChanges []Change
		Changes         map[string][]TextEdit
	}
}

func (e *Editor) applyEdit(params json.RawMessage, reply func(any)) {
	var p applyEditParams
	if err := json.Unmarshal(params, &p); err != nil {
		e.t.Errorf("applyEdit: %v", err)
	}
	e.sync.Lock()
	hook := e.beforeApply
	e.sync.Unlock()
	if hook != nil {
		hook()
	}
	e.do(func() {
		for uri, edits := range p.Edit.Changes {
			e.edit(Path(uri), edits)
		}
		applied := e.apply(p.Edit.DocumentChanges)
		if !e.profile.lags {
			e.flush()
		}
		reply(Object{"applied": applied})
	})
}

func (e *Editor) apply(changes []Change) (applied bool) {
	if e.profile.atomic && slices.ContainsFunc(changes, e.stale) {
		return false
	}
	for i, c := range changes {
		var ok bool
		switch c.Kind {
		case "create":
			ok = e.create(Path(c.URI), c.Options.IgnoreIfExists)
		case "rename":
			ok = e.rename(Path(c.OldURI), Path(c.NewURI))
		case "delete":
			ok = e.remove(Path(c.URI)) || c.Options.IgnoreIfNotExists
		default:
			unchecked := e.profile.atomic || e.profile.lies && (i > 0 || string(c.TextDocument.Version) == "0")
			ok = unchecked || !e.stale(c)
			if ok {
				e.edit(Path(c.TextDocument.URI), c.Edits)
			}
		}
		if !ok && !e.profile.lies {
			return false
		}
	}
	return true
}

// stale reports whether a text edit is for another version than the buffer's.
func (e *Editor) stale(c Change) bool {
	if c.Kind != "" {
		return false
	}
	var version *int
	if err := json.Unmarshal(c.TextDocument.Version, &version); err != nil {
		e.t.Errorf("an edit with no version key is a Lua error in Neovim: %s", c.TextDocument.URI)
	}
	b := e.buffers[Path(c.TextDocument.URI)]
	return version != nil && b != nil && (*version < b.version || *version > b.version && !e.profile.lies)
}

func (e *Editor) edit(path string, edits []TextEdit) {
	text := e.load(path).text
	crlf := strings.Contains(text, "\r\n")
	limit := len(text)
	for _, edit := range slices.Backward(edits) {
		start, end := e.offset(text, edit.Range.Start), e.offset(text, edit.Range.End)
		if start > end || end > limit {
			e.t.Errorf("overlapping edits crash Helix: %s: %+v", path, edits)
			return
		}
		limit = start
		if e.profile.normalises {
			edit.NewText = strings.ReplaceAll(edit.NewText, "\r\n", "\n")
			if crlf {
				edit.NewText = strings.ReplaceAll(edit.NewText, "\n", "\r\n")
			}
		}
		ends := strings.HasSuffix(text, "\n")
		if e.profile.lies && (ends && start == len(text) || !ends && end == len(text) && strings.HasSuffix(edit.NewText, "\n")) {
			edit.NewText += "\n" // Neovim makes a line of what follows the last ending, even of nothing
		}
		e.splice(path, start, end, edit.NewText)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (e *Editor) create(path string, ignoreIfExists bool) bool {
	if exists(path) && (ignoreIfExists || !e.profile.careless) {
		return ignoreIfExists
	}
	if e.profile.lies && ignoreIfExists { // Neovim then makes only a buffer, and no folder
		e.load(path)
		return true
	}
	return os.MkdirAll(filepath.Dir(path), 0o755) == nil && os.WriteFile(path, nil, 0o644) == nil
}

func (e *Editor) rename(from, to string) bool {
	helix := e.profile.Name == "helix"
	switch {
	case !exists(from) && helix: // it renames the buffer all the same
	case !exists(from):
		return !e.profile.atomic
	case exists(to) && !helix:
		return false
	case !helix && os.MkdirAll(filepath.Dir(to), 0o755) != nil, os.Rename(from, to) != nil:
		return false
	}
	if b := e.buffers[from]; b != nil {
		e.unload(from)
		e.attach(to, b)
		if e.profile.lies { // Neovim renames a buffer by saving it
			e.save(to, b)
		}
	}
	return true
}

// remove loses an unsaved buffer without asking. Helix keeps the buffer, so
// saving it brings the file back.
func (e *Editor) remove(path string) bool {
	if e.profile.Name != "helix" {
		e.unload(path)
	}
	return os.Remove(path) == nil
}
