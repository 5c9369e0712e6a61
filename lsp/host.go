package lsp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/agent/event"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// What a running job asks of the editor.

// Emit implements job.Host.
func (t *task) Emit(e event.Event) {
	if t.s.client.extension {
		e.Job = t.ID
		if data, err := json.Marshal(e); err == nil {
			t.s.notify(methodEvent, protocol.LSPAny(data))
		}
	}
	switch data := e.Data.(type) {
	case event.TurnStarted:
		t.s.mu.Lock()
		t.Session = e.Session // a refinement's is not known before
		t.s.mu.Unlock()
	case event.Status:
		t.Progress(data.Text)
	case event.Text:
		t.sendText(data.Text)
	case event.Retracted:
		t.sendText("\n\n*The reply broke off, and starts again.*\n\n")
	case event.ToolEnded:
		t.Progress(strings.TrimSpace(data.Name + " " + data.Subject))
	case event.Warning:
		message := secret.Hide(data.Text)
		t.Progress(message)
		t.warn(message)
	}
}

func (t *task) sendText(text string) {
	if t.s.client.extension {
		t.s.notify(methodText, marshal(textParams{Job: t.ID, Text: text}))
	}
}

// warn notes a warning, to be repeated when the job ends.
func (t *task) warn(message string) {
	const most = 5
	t.warnings.Lock()
	defer t.warnings.Unlock()
	if len(t.warnings.list) < most && !slices.Contains(t.warnings.list, message) {
		t.warnings.list = append(t.warnings.list, message)
	}
}

func (t *task) warned() []string {
	t.warnings.Lock()
	defer t.warnings.Unlock()
	return slices.Clip(t.warnings.list)
}

// Applier implements job.Editor.
func (t *task) Applier() proposal.Applier { return editorApplier{t.s, t} }

// Review implements job.Reviewer. A live command runs on the files on disk,
// so it also waits for the accepted hunks to be saved.
func (t *task) Review(ctx context.Context, p *proposal.Proposal) error {
	s := t.s
	s.publisher.reload(p.ID)
	if err := s.publisher.settle(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	if r := s.reviewOf(p.ID); r != nil {
		*r.at = t.at
	}
	s.mu.Unlock()
	for _, step := range []struct {
		what string
		done func(*review) bool
	}{
		{"accept or reject the proposal, so that a command can run on your files", func(r *review) bool { return !r.pending() }},
		{"save the accepted changes, so that a command can run on your files", (*review).saved},
	} {
		if err := t.awaitReview(ctx, p.ID, step.what, step.done); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) awaitReview(ctx context.Context, id, what string, done func(*review) bool) error {
	s := t.s
	ready := func() bool {
		r := s.reviewOf(id)
		return r == nil || done(r)
	}
	s.mu.Lock()
	waits := !ready()
	s.mu.Unlock()
	if !waits {
		return nil
	}
	s.mention(protocol.MessageTypeWarning, what)
	return t.Await(what, func() error { return s.publisher.await(ctx, ready) })
}

// saved reports whether every accepted hunk is on disk.
func (r *review) saved() bool {
	return !slices.ContainsFunc(r.hunks, func(h hunk) bool {
		stamp := r.stamps[h.path]
		return h.State == proposal.Accepted && (stamp.dirty || stamp.unseen)
	})
}
