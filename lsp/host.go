package lsp

import (
	"context"
	"encoding/json"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/agent/event"
	"pillion/engines/secret"
	"pillion/lsp/client"
	"pillion/lsp/document"
	"pillion/lsp/edit"
	"pillion/lsp/review"
	"pillion/lsp/task"
	"pillion/workspace/proposal"
)

// A host is the editor as a running job sees it: a job.Host, Asker, Reviewer and Editor.
type host struct {
	*job.Job
	s    *server
	verb *commands.Verb
	at   *document.Anchor // where the job was asked for
}

// Emit implements job.Host.
func (h *host) Emit(e event.Event) {
	h.s.chats.Emit(e)
	if h.s.client.Extension {
		e.Job = h.ID
		if data, err := json.Marshal(e); err == nil {
			h.s.client.Notify(methodEvent, protocol.LSPAny(data))
		}
	}
	switch data := e.Data.(type) {
	case event.TurnStarted: // a refinement's session is not known before
		h.s.tasks.Update(h.ID, func(t *task.Task) { t.Session = e.Session })
	case event.Status:
		h.Progress(data.Text)
	case event.Text:
		h.sendText(data.Text)
	case event.Retracted:
		h.sendText("\n\n*The reply broke off, and starts again.*\n\n")
	case event.ToolEnded:
		h.Progress(strings.TrimSpace(data.Name + " " + data.Subject))
	case event.Warning:
		message := secret.Hide(data.Text)
		h.Progress(message)
		h.warn(message)
	}
}

func (h *host) sendText(text string) {
	if h.s.client.Extension {
		h.s.client.Notify(methodText, client.Marshal(textParams{Job: h.ID, Text: text}))
	}
}

func (h *host) warn(message string) {
	h.s.tasks.Update(h.ID, func(t *task.Task) { t.Warn(message) })
}

// Applier implements job.Editor.
func (h *host) Applier() proposal.Applier { return h.applier(h.verb.Decides == event.Undone) }

// UndoApplier implements chat.Undoer.
func (h *host) UndoApplier() proposal.Applier { return h.applier(true) }

func (h *host) applier(undoing bool) proposal.Applier {
	return edit.Applier{
		Client: h.s.client, Documents: h.s.documents, Shelf: h.s.shelf, Abandon: h.s.ctx.Done(),
		Undoing: undoing, Warn: h.warn,
	}
}

// Review implements job.Reviewer. A live command runs on the files on disk,
// so it also waits for the accepted hunks to be saved.
func (h *host) Review(ctx context.Context, p *proposal.Proposal) error {
	h.s.publisher.reload(p.ID)
	if err := h.s.publisher.settle(ctx); err != nil {
		return err
	}
	if r := h.s.reviews.List().Get(p.ID); r != nil {
		r.At.MoveTo(h.at.Place())
	}
	decided := func(r *review.Review) bool { return !r.Pending() }
	if err := h.awaitReview(ctx, p.ID, "accept or reject the proposal", decided); err != nil {
		return err
	}
	return h.awaitReview(ctx, p.ID, "save the accepted changes", (*review.Review).Saved)
}

// awaitReview asks the user to do something with a proposal, unless it is done, and waits for that.
func (h *host) awaitReview(ctx context.Context, id, what string, done func(*review.Review) bool) error {
	ready := func() bool {
		r := h.s.reviews.List().Get(id)
		return r == nil || done(r)
	}
	if ready() {
		return nil
	}
	what += ", so that a command can run on your files"
	h.s.client.ShowQuietly(protocol.MessageTypeWarning, what)
	return h.Await(what, func() error { return h.s.publisher.await(ctx, ready) })
}
