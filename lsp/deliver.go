package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.lsp.dev/protocol"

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
		w.want, w.changed, s.deliveries[w.path] = w.after, changed, w
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, w := range all {
			delete(s.deliveries, w.path)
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
func (s *server) prepare(w *delivery) (steps []protocol.DocumentChange, err error) {
	s.mu.Lock()
	id := protocol.OptionalVersionedTextDocumentIdentifier{Version: new(int32)}
	id.URI, w.base = s.uriOf(w.path), nil
	if d := s.documents[w.path]; d != nil {
		w.base, *id.Version = d.Mapper, d.version
	}
	m, done := w.base, w.arrived || w.unverified
	s.mu.Unlock()
	if done {
		return nil, nil
	}
	if s.client.neovim {
		// It never checks version 0, and counts on from 2 or more.
		*id.Version = max(*id.Version, 1)
	}

	want, open := w.after, m != nil
	if !open {
		m = s.client.mapper(w.before)
	} else if !w.create {
		var ok bool
		if want, ok = text.Merge(w.before, w.after, m.Text); !ok {
			return nil, fmt.Errorf("%s was edited in the same place at the same moment", shortPath(w.path))
		}
	}
	if s.client.neovim && open && m.Text != "" {
		want = lspwire.WithFinalNewlineOf(m.Text, want) // a newline at the end would become a blank line
	}
	s.mu.Lock()
	w.want, w.arrived = want, w.arrived || open && want == m.Text
	done = w.arrived
	s.mu.Unlock()
	if done {
		return nil, nil
	}
	if w.create {
		// Neovim makes only a buffer, which it could not save into a missing folder.
		if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
			return nil, err
		}
		// Without the option, Helix and Neovim truncate a file that has appeared since.
		steps = append(steps, &protocol.CreateFile{Kind: "create", URI: id.URI, Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}})
		if !open {
			id.Version = nil
		}
	}
	return append(steps, &protocol.TextDocumentEdit{TextDocument: id, Edits: lspwire.TextEdits(m, want, open)}), nil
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
	params := &protocol.ApplyWorkspaceEditParams{Label: new("pillion"), Edit: protocol.WorkspaceEdit{DocumentChanges: steps}}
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
			if d := s.documents[w.path]; !w.arrived {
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
		switch open := s.documents[w.path] != nil; {
		case w.arrived:
		case !open && !w.refused:
			w.unverified = true
			s.assume(w.path, w.want)
		case err != nil:
		case open:
			err = fmt.Errorf("the editor did not apply the edit to %s", shortPath(w.path))
		default:
			err = fmt.Errorf("the editor refused the edit to %s, whose buffer pillion cannot see: save and close that buffer, then try again", shortPath(w.path))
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
