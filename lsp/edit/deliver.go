package edit

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/engines/lspwire"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/workspace/text"
)

// How long a delivery waits for the editor.
const (
	changeWait = 10 * time.Second        // then for the didChange of an open file
	attachWait = 2500 * time.Millisecond // or for the didOpen of one that was not
	quietWait  = 300 * time.Millisecond  // for more changes, after some that lack the edit
	attempts   = 5                       // each follows a keystroke that made the last one stale
)

// A delivery is one file's new text on its way into the editor.
type delivery struct {
	path          string
	before, after string
	create        bool
	placeholder   *document.Placeholder // of a file to create, once it has been sent

	base       *lspwire.Mapper // the open document when the edit was sent, if any
	refused    bool            // the editor said that it did not apply it
	unverified bool            // the editor claims to have applied it, to a file that it does not sync

	mu      sync.Mutex // guards the rest, which the store's watcher also uses
	want    string     // after, merged with what was typed since before
	arrived bool
}

// expect sets the text that is wanted, given the open document's, if any.
func (w *delivery) expect(want string, current *lspwire.Mapper) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.want = want
	w.arrived = w.arrived || current != nil && want == current.Text
}

// notice is told each text that the file has in the editor.
func (w *delivery) notice(now string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.arrived = w.arrived || document.SameText(now, w.want)
}

func (w *delivery) hasArrived() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.arrived
}

// watch has the deliveries told of changes to their files, and signals each change, until stop is called.
func (a Applier) watch(all []*delivery) (changes <-chan struct{}, stop func()) {
	changed := make(chan struct{}, 1)
	stops := make([]func(), len(all))
	for i, w := range all {
		w.expect(w.after, nil)
		stops[i] = a.Documents.Watch(w.path, func(d *document.Document) {
			w.notice(d.Text)
			select {
			case changed <- struct{}{}:
			default:
			}
		})
	}
	return changed, func() {
		for i, w := range all {
			stops[i]()
			if w.placeholder != nil {
				a.Documents.Track(w.placeholder)
			}
		}
	}
}

// deliver gets text edits into the editor. An edit carries the version that it
// was made for, so a keystroke in the same moment makes the editor skip it; it
// is then merged with that keystroke and sent again.
func (a Applier) deliver(ctx context.Context, all []*delivery) error {
	changed, stop := a.watch(all)
	defer stop()

	for attempt := 0; ; attempt++ {
		var batch []*delivery
		var steps [][]protocol.DocumentChange
		for _, w := range all {
			step, err := a.prepare(w)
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
			return fmt.Errorf("%s keeps changing", label.Path(batch[0].path))
		}
		if err := a.send(ctx, batch, steps); err != nil {
			return err
		}
		if err := a.await(ctx, batch, changed); err != nil {
			return err
		}
	}
}

// prepare returns the steps that bring w's file from its present text to the
// wanted one, or nil if it is there.
func (a Applier) prepare(w *delivery) ([]protocol.DocumentChange, error) {
	d := a.Documents.Get(w.path)
	if w.hasArrived() || w.unverified {
		return nil, nil
	}
	var id protocol.OptionalVersionedTextDocumentIdentifier
	id.URI = uri.File(w.path)
	var edits []protocol.TextDocumentEditElement
	if d == nil {
		if a.Client.ChecksUnopened && !w.create {
			id.Version = a.Client.EditVersion(0)
		}
		w.base = nil
		w.expect(w.after, nil)
		edits = lspwire.TextEdits(a.Client.Mapper(w.before), w.after, false)
	} else {
		id.URI, id.Version = d.URI, a.Client.EditVersion(d.Version)
		want, err := a.mergeWithBuffer(w, d.Text)
		if err != nil {
			return nil, err
		}
		w.base = d.Mapper
		w.expect(want, d.Mapper)
		edits = lspwire.TextEdits(d.Mapper, want, true)
	}
	if w.hasArrived() {
		return nil, nil
	}

	edit := &protocol.TextDocumentEdit{TextDocument: id, Edits: edits}
	if !w.create {
		return []protocol.DocumentChange{edit}, nil
	}
	if w.placeholder == nil {
		made, err := document.NewPlaceholder(w.path)
		if err != nil {
			return nil, err
		}
		w.placeholder = made
	}
	if a.Client.OpensMissingFiles {
		return []protocol.DocumentChange{edit}, nil
	}
	// Without the option, Neovim truncates a file that has appeared since.
	create := &protocol.CreateFile{Kind: "create", URI: id.URI, Options: &protocol.CreateFileOptions{IgnoreIfExists: new(true)}}
	return []protocol.DocumentChange{create, edit}, nil
}

// mergeWithBuffer returns w's new text, with what has been typed in the buffer since.
func (a Applier) mergeWithBuffer(w *delivery, buffer string) (string, error) {
	want := w.after
	if !w.create {
		merged, ok := text.Merge(w.before, w.after, buffer)
		if !ok {
			return "", fmt.Errorf("%s was edited in the same place at the same moment", label.Path(w.path))
		}
		want = merged
	}
	if a.Client.KeepsFinalNewline && buffer != "" && !swapsLastEnding(buffer, want) {
		want = lspwire.WithFinalNewlineOf(buffer, want) // a newline at the end would become a blank line
	}
	return want, nil
}

// send sends the steps of each delivery: as one edit, which VS Code makes one
// step of its undo, or else file by file, so that every version is checked.
func (a Applier) send(ctx context.Context, batch []*delivery, steps [][]protocol.DocumentChange) error {
	size := 1
	if a.Client.ChecksAllVersions {
		size = len(batch)
	}
	for i := 0; i < len(batch); i += size {
		applied, err := a.Client.ApplyEdit(ctx, slices.Concat(steps[i:i+size]...))
		if err != nil {
			return err
		}
		for _, w := range batch[i : i+size] {
			w.refused = !applied
		}
	}
	return nil
}

// await returns nil once each delivery has arrived, or when it is worth
// preparing them again because a file has changed in some other way.
func (a Applier) await(ctx context.Context, batch []*delivery, changed <-chan struct{}) error {
	began := time.Now()
	for {
		var missing []*delivery
		var typed, expected bool
		for _, w := range batch {
			d := a.Documents.Get(w.path)
			if !w.hasArrived() {
				missing = append(missing, w)
				typed = typed || d != nil && d.Mapper != w.base
				expected = expected || d != nil && !w.refused
			}
		}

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
			return a.giveUp(missing)
		}
	}
}

// giveUp settles the deliveries of which the editor has told nothing.
func (a Applier) giveUp(missing []*delivery) (err error) {
	for _, w := range missing {
		open := a.Documents.Get(w.path) != nil
		switch {
		case w.hasArrived():
		case !open && !w.refused:
			w.unverified = true
			a.Documents.Assume(w.path, w.want)
		case err != nil:
		case open:
			err = fmt.Errorf("the editor did not apply the edit to %s", label.Path(w.path))
		default:
			err = fmt.Errorf("the editor refused the edit to %s, whose buffer pillion cannot see: "+
				"save and close that buffer, then try again", label.Path(w.path))
		}
	}
	return err
}
