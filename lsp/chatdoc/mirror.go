package chatdoc

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/lsp/document"
)

const (
	editPause  = 10 * time.Millisecond  // between two edits, in which a stream's words gather
	quietWait  = 300 * time.Millisecond // for more changes, after some that lack the edit
	changeWait = 10 * time.Second       // for the didChange of an edit that the editor claims to have made
	pollPause  = 2 * time.Second        // between looks at what other processes have added
	// undoWait is the pause in the user's changes after which pillion's part is mended. An editor's undo
	// takes back pillion's edits too, so mending at once would keep the user from ever undoing past one.
	undoWait = time.Second
	// maxMisses is how many edits in a row may fail before the next waits for the poll.
	maxMisses = 5
)

// mirror is what a chat knows of the editor's copy. The chat's lock guards it.
type mirror struct {
	owned      string      // pillion's part, as it last arrived
	draftEdits []draftEdit // yet to arrive
	synced     []chan struct{}
	stop       context.CancelFunc // of Follow
}

// A draftEdit takes some text out of the draft, and puts some at its start.
type draftEdit struct{ remove, insert string }

func editDraft(draft string, edits []draftEdit) string {
	for _, e := range edits {
		draft = strings.Replace(draft, e.remove, "", 1)
		if strings.TrimSpace(draft) == "" {
			draft = "" // with the blank lines around what was sent
		}
		if e.insert != "" || draft == "" {
			draft = e.insert + "\n" + draft
		}
	}
	return cmp.Or(draft, "\n") // the cursor needs a line
}

// Draft returns what the user has written and not sent.
func (c *Chat) Draft() string {
	d := c.documents.Get(c.Path)
	if d == nil || d.Lost {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	draft, _ := split(d.Text, c.mirror.owned)
	return strings.TrimSpace(editDraft(draft, c.mirror.draftEdits))
}

// EditDraft takes some text out of the draft, and puts some at its start. Either may be empty.
func (c *Chat) EditDraft(remove, insert string) {
	c.update(func() { c.mirror.draftEdits = append(c.mirror.draftEdits, draftEdit{remove, insert}) })
}

// Show brings the document up to date, and has the editor open it at the end of the draft.
func (c *Chat) Show(ctx context.Context) error {
	var m *lspwire.Mapper
	if c.documents.Get(c.Path) != nil && c.client.AppliesEdits {
		c.awaitSync(ctx)
	}
	if d := c.documents.Get(c.Path); d != nil {
		m = d.Mapper
	} else {
		content, err := c.writeFile()
		if err != nil {
			return err
		}
		m = c.client.Mapper(content)
	}
	end := len(strings.TrimSuffix(m.Text, "\n"))
	return c.client.ShowDocument(ctx, c.documents.URI(c.Path), new(m.RangeOf(end, end)))
}

func (c *Chat) awaitSync(ctx context.Context) {
	synced := make(chan struct{})
	c.update(func() { c.mirror.synced = append(c.mirror.synced, synced) })
	select {
	case <-synced:
	case <-ctx.Done():
	case <-time.After(changeWait):
	}
}

// writeFile writes the document to disk, keeping the draft that was saved there. It is not for
// a document that takes edits: an editor refuses to save over a file that has changed under it.
func (c *Chat) writeFile() (content string, err error) {
	saved, _ := os.ReadFile(c.Path) // at first there is none
	c.mu.Lock()
	draft, _ := split(string(saved), c.mirror.owned)
	c.mirror.owned = c.render()
	content = c.mirror.owned + editDraft(draft, c.mirror.draftEdits)
	c.mirror.draftEdits = nil
	c.mu.Unlock()
	if content == string(saved) {
		return content, nil
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o700); err != nil {
		return "", err
	}
	return content, os.WriteFile(c.Path, []byte(content), 0o600)
}

// Follow is called when the editor opens the document. It returns the work that keeps the
// document up to date until Unfollow, or until ctx ends.
func (c *Chat) Follow(ctx context.Context) (work func()) {
	c.Unfollow()
	ctx, cancel := context.WithCancel(ctx)
	f := &follower{Chat: c, changed: make(chan struct{}, 1)}
	unwatch := c.documents.Watch(c.Path, f.notice)
	c.update(func() {
		c.mirror.stop = func() {
			cancel()
			unwatch()
		}
	})
	return func() { f.run(ctx) }
}

// Unfollow is called when the editor closes the document.
func (c *Chat) Unfollow() {
	c.mu.Lock()
	stop := c.mirror.stop
	c.mirror.stop = nil
	c.mu.Unlock()
	if stop != nil {
		stop()
	}
}

// A follower sends a chat's changes to the editor, one edit at a time.
type follower struct {
	*Chat
	changed chan struct{} // the editor's text has changed
	sending atomic.Pointer[update]
}

// An update is one edit on its way.
type update struct {
	owned, draft string // as they are to be
	draftEdits   int    // how many it includes
	// aboveDraft is set if it leaves the draft alone, and the user has left our part alone. It then
	// needs no version, so typing in the draft at the same moment does not make the editor refuse it.
	aboveDraft bool
	arrived    atomic.Bool
}

func (f *follower) notice(d *document.Document) {
	if u := f.sending.Load(); u != nil {
		draft, ours := strings.CutPrefix(d.Text, u.owned)
		if ours && (u.aboveDraft || document.SameText(draft, u.draft)) {
			u.arrived.Store(true)
		}
	}
	signal(f.changed)
}

func (f *follower) run(ctx context.Context) {
	poll := time.NewTicker(pollPause)
	defer poll.Stop()
	for misses := 0; ; {
		dirty, changed := f.dirty, f.changed
		if misses >= maxMisses || !f.client.AppliesEdits {
			dirty, changed = nil, nil
		}
		select {
		case <-ctx.Done():
			return
		case <-dirty:
		case <-changed:
		case <-poll.C:
			f.catchUp()
		}
		if !f.client.AppliesEdits {
			_, _ = f.writeFile() // such an editor can only reload it; the next poll tries again
			continue
		}
		f.awaitUndos(ctx)
		misses++
		if f.sync(ctx) {
			misses = 0
		} else {
			signal(f.dirty)
		}
	}
}

// awaitUndos waits for a pause if the user has changed pillion's part, unless they are waiting for an edit.
func (f *follower) awaitUndos(ctx context.Context) {
	for f.isDisturbed() {
		select {
		case <-f.changed:
		case <-time.After(undoWait):
			return
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) isDisturbed() bool {
	d := f.documents.Get(f.Path)
	f.mu.Lock()
	defer f.mu.Unlock()
	awaited := len(f.mirror.draftEdits)+len(f.mirror.synced) > 0
	return d != nil && !d.Lost && !awaited && !strings.HasPrefix(d.Text, f.mirror.owned)
}

// sync sends the edit that brings the document up to date, and reports whether that arrived.
func (f *follower) sync(ctx context.Context) bool {
	d := f.documents.Get(f.Path)
	if d == nil || d.Lost {
		return true
	}
	f.mu.Lock()
	draft, intact := split(d.Text, f.mirror.owned)
	u := &update{owned: f.render(), draft: editDraft(draft, f.mirror.draftEdits), draftEdits: len(f.mirror.draftEdits)}
	u.aboveDraft = intact && u.draft == draft
	waiting := len(f.mirror.synced)
	f.mu.Unlock()

	want := u.owned + u.draft
	if want != d.Text && !f.send(ctx, d, want, u) {
		return false
	}
	f.mu.Lock()
	f.mirror.owned = u.owned
	f.mirror.draftEdits = f.mirror.draftEdits[min(u.draftEdits, len(f.mirror.draftEdits)):]
	waiting = min(waiting, len(f.mirror.synced)) // the follower of an earlier opening may have had its last word
	for _, synced := range f.mirror.synced[:waiting] {
		close(synced)
	}
	f.mirror.synced = f.mirror.synced[waiting:]
	f.mu.Unlock()
	if want != d.Text {
		time.Sleep(editPause)
	}
	return true
}

func (f *follower) send(ctx context.Context, d *document.Document, want string, u *update) (arrived bool) {
	change := &protocol.TextDocumentEdit{Edits: lspwire.TextEdits(d.Mapper, want, true)}
	change.TextDocument.URI = d.URI
	if !u.aboveDraft {
		change.TextDocument.Version = f.client.EditVersion(d.Version)
	}
	f.sending.Store(u)
	defer f.sending.Store(nil)
	applied, err := f.client.ApplyEdit(ctx, []protocol.DocumentChange{change})
	wait := quietWait
	if applied && err == nil {
		wait = changeWait
	}
	for !u.arrived.Load() {
		select {
		case <-f.changed:
			if !applied {
				return u.arrived.Load()
			}
			wait = quietWait
		case <-ctx.Done():
			return false
		case <-time.After(wait):
			return false
		}
	}
	return true
}
