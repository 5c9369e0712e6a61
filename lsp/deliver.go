package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/workspace"
	"pillion/workspace/text"
)

// How long a delivery waits for the editor.
const (
	replyWait  = time.Minute             // for the reply to an edit; Neovim holds it back at a prompt
	changeWait = 10 * time.Second        // then for the didChange of an open file
	attachWait = 2500 * time.Millisecond // or for the didOpen of one that was not
	quietWait  = 300 * time.Millisecond  // for more changes, after some that lack the edit
	attempts   = 5                       // each follows a keystroke that made the last one stale
)

var errNoReply = errors.New("the editor did not answer the edit, and may yet make it")

// A delivery is one file's new text on its way into the editor. Its fields are
// guarded by s.mu while it is in s.deliveries.
type delivery struct {
	path          string
	before, after string
	create        bool
	placeholder   *placeholder // of a file to create, once it has been sent

	want       string          // after, merged with what was typed since before
	base       *lspwire.Mapper // the open document when the edit was sent, if any
	refused    bool            // the editor said that it did not apply it
	arrived    bool
	unverified bool // the editor claims to have applied it, to a file that it does not sync
	changed    chan<- struct{}
}

// notice is told each text that the file has in the editor.
func (w *delivery) notice(now string) {
	w.arrived = w.arrived || sameText(now, w.want)
	signal(w.changed)
}

// deliver gets text edits into the editor. An edit carries the version that it
// was made for, so a keystroke in the same moment makes the editor skip it; it
// is then merged with that keystroke and sent again.
func (s *server) deliver(ctx context.Context, all []*delivery) error {
	changed := make(chan struct{}, 1)
	s.mu.Lock()
	for _, w := range all {
		w.want = w.after
		w.changed = changed
		s.deliveries[w.path] = w
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, w := range all {
			delete(s.deliveries, w.path)
			s.trackPlaceholder(w)
		}
		s.publisher.wakeSoon()
	}()

	for attempt := 0; ; attempt++ {
		var batch []*delivery
		var steps [][]protocol.DocumentChange
		for _, w := range all {
			step, err := s.prepare(w)
			if err != nil {
				return err
			}
			if step != nil {
				batch, steps = append(batch, w), append(steps, step)
			}
		}
		if len(batch) == 0 {
			return nil
		}
		if attempt == attempts {
			return fmt.Errorf("%s keeps changing", shortPath(batch[0].path))
		}
		if err := s.send(ctx, batch, steps); err != nil {
			return err
		}
		if err := s.await(ctx, batch, changed); err != nil {
			return err
		}
	}
}

// prepare returns the steps that bring w's file from its present text to the
// wanted one, or nil if it is there.
func (s *server) prepare(w *delivery) ([]protocol.DocumentChange, error) {
	var id protocol.OptionalVersionedTextDocumentIdentifier
	s.mu.Lock()
	d := s.documents[w.path]
	id.URI = s.uriOf(w.path)
	id.Version = s.client.editVersion(d, w.create)
	w.base = nil
	if d != nil {
		w.base = d.Mapper
	}
	current := w.base
	done := w.arrived || w.unverified
	s.mu.Unlock()
	if done {
		return nil, nil
	}

	open := current != nil
	want := w.after
	if open {
		merged, err := s.mergeWithBuffer(w, current.Text)
		if err != nil {
			return nil, err
		}
		want = merged
	} else {
		current = s.client.mapper(w.before)
	}
	s.mu.Lock()
	w.want = want
	w.arrived = w.arrived || open && want == current.Text
	done = w.arrived
	s.mu.Unlock()
	if done {
		return nil, nil
	}

	edit := &protocol.TextDocumentEdit{TextDocument: id, Edits: lspwire.TextEdits(current, want, open)}
	if !w.create {
		return []protocol.DocumentChange{edit}, nil
	}
	if w.placeholder == nil {
		made, err := newPlaceholder(w.path)
		if err != nil {
			return nil, err
		}
		w.placeholder = made
	}
	if s.client.helix { // it opens a missing file as an empty buffer, and so needs none on disk
		return []protocol.DocumentChange{edit}, nil
	}
	// Without the option, Neovim truncates a file that has appeared since.
	create := &protocol.CreateFile{Kind: "create", URI: id.URI, Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}}
	return []protocol.DocumentChange{create, edit}, nil
}

// mergeWithBuffer returns w's new text, with what has been typed in the buffer since.
func (s *server) mergeWithBuffer(w *delivery, buffer string) (string, error) {
	want := w.after
	if !w.create {
		merged, ok := text.Merge(w.before, w.after, buffer)
		if !ok {
			return "", fmt.Errorf("%s was edited in the same place at the same moment", shortPath(w.path))
		}
		want = merged
	}
	if s.client.neovim && buffer != "" && !swapsLastEnding(buffer, want) {
		want = lspwire.WithFinalNewlineOf(buffer, want) // a newline at the end would become a blank line
	}
	return want, nil
}

// editVersion returns the version that an edit of d states. d is nil for a file
// that is not open, whose version the protocol gives as null.
func (c client) editVersion(d *document, create bool) *int32 {
	var version int32
	switch {
	case d != nil:
		version = d.version
	case create || !c.checksUnopened:
		return nil
	}
	if c.neovim {
		version = max(version, 1) // it never checks version 0, and counts on from 2 or more
	}
	return &version
}

// workspaceEdit puts steps in the form that the client reads.
func (c client) workspaceEdit(steps []protocol.DocumentChange) protocol.WorkspaceEdit {
	if c.documentChanges {
		return protocol.WorkspaceEdit{DocumentChanges: steps}
	}
	changes := map[uri.URI][]protocol.TextEdit{}
	for _, step := range steps {
		if edit, ok := step.(*protocol.TextDocumentEdit); ok { // such a client is given no other kind
			changes[edit.TextDocument.URI] = plainEdits(edit.Edits)
		}
	}
	return protocol.WorkspaceEdit{Changes: changes}
}

// plainEdits unwraps the edits that lspwire.TextEdits returns.
func plainEdits(elements []protocol.TextDocumentEditElement) []protocol.TextEdit {
	var edits []protocol.TextEdit
	for _, element := range elements {
		if edit, ok := element.(*protocol.TextEdit); ok {
			edits = append(edits, *edit)
		}
	}
	return edits
}

// send sends the steps of each delivery: as one edit, which VS Code makes one
// step of its undo, or else file by file, so that every version is checked.
func (s *server) send(ctx context.Context, batch []*delivery, steps [][]protocol.DocumentChange) error {
	size := 1
	if s.client.batches {
		size = len(batch)
	}
	for i := 0; i < len(batch); i += size {
		applied, err := s.applyEdit(ctx, slices.Concat(steps[i:i+size]...))
		if err != nil {
			return err
		}
		for _, w := range batch[i : i+size] {
			w.refused = !applied
		}
	}
	return nil
}

// applyEdit returns what the editor claims. A true may be false.
func (s *server) applyEdit(ctx context.Context, steps []protocol.DocumentChange) (applied bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, replyWait, errNoReply)
	defer cancel()
	var result protocol.ApplyWorkspaceEditResult
	params := &protocol.ApplyWorkspaceEditParams{Label: new("pillion"), Edit: s.client.workspaceEdit(steps)}
	if _, err := s.conn.Call(ctx, protocol.MethodWorkspaceApplyEdit, params, &result); err != nil {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		return false, fmt.Errorf("the editor failed to apply an edit: %w", err)
	}
	return result.Applied, nil
}

// await returns nil once each delivery has arrived, or when it is worth
// preparing them again because a file has changed in some other way.
func (s *server) await(ctx context.Context, batch []*delivery, changed <-chan struct{}) error {
	began := time.Now()
	for {
		var missing []*delivery
		var typed, expected bool
		s.mu.Lock()
		for _, w := range batch {
			d := s.documents[w.path]
			if !w.arrived {
				missing = append(missing, w)
				typed = typed || d != nil && d.Mapper != w.base
				expected = expected || d != nil && !w.refused
			}
		}
		s.mu.Unlock()

		wait := attachWait - time.Since(began)
		switch {
		case len(missing) == 0:
			return nil
		case typed:
			wait = min(quietWait, changeWait-time.Since(began))
		case expected:
			wait = changeWait - time.Since(began)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
			if typed {
				return nil
			}
			return s.giveUp(missing)
		}
	}
}

// giveUp settles the deliveries of which the editor has told nothing.
func (s *server) giveUp(missing []*delivery) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range missing {
		open := s.documents[w.path] != nil
		switch {
		case w.arrived:
		case !open && !w.refused:
			w.unverified = true
			s.assume(w.path, w.want)
		case err != nil:
		case open:
			err = fmt.Errorf("the editor did not apply the edit to %s", shortPath(w.path))
		default:
			err = fmt.Errorf("the editor refused the edit to %s, whose buffer pillion cannot see: "+
				"save and close that buffer, then try again", shortPath(w.path))
		}
	}
	return err
}

// assume takes it that a buffer which the editor does not sync holds content,
// until its file is saved. Otherwise the hunk would read as pending, and a
// second accept would make it twice. The caller holds s.mu.
func (s *server) assume(path, content string) {
	s.unseen[path] = stampOf(path)
	s.buffers.Set(workspace.Buffer{Path: path, Text: content, Dirty: true})
}

// forgetUnseen ends an assumption. The caller holds s.mu.
func (s *server) forgetUnseen(path string) {
	delete(s.unseen, path)
	s.buffers.Close(path)
}

// noticeSaves ends the assumptions about files that have been saved since.
func (s *server) noticeSaves() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, was := range s.unseen {
		if stampOf(path) != was {
			s.forgetUnseen(path)
		}
	}
}
