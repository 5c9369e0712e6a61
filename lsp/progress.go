package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/prose"
)

const progressPrefix = "pillion-"

// progress is what the editor has been sent of a task's $/progress.
type progress struct {
	phase   progressPhase
	message string
}

type progressPhase int

const (
	progressNone    progressPhase = iota
	progressAsked                 // the editor is yet to accept the token
	progressGranted               // it has
	progressOpen                  // begin was sent
	progressOver
)

// reportProgress takes a task's progress one step on. The job never waits for it.
func (s *server) reportProgress(t *task) {
	if !s.client.progress || t.quick() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	token, message := protocol.String(progressPrefix+t.ID), ""
	send := func(value any) {
		data, _ := protocol.Marshal(value) // strings only
		s.notify(protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: data})
	}
	if !t.concluded {
		message = prose.Line(t.activity(), titleWidth)
	}
	switch p := &t.progress; {
	case t.concluded && p.phase == progressAsked:
		// Helix spins from a token's creation to its end, so each needs an end.
	case t.concluded:
		if p.phase == progressGranted {
			send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "pillion: " + t.title})
		}
		if p.phase == progressGranted || p.phase == progressOpen {
			send(&protocol.WorkDoneProgressEnd{Kind: "end"})
		}
		if p.phase == progressGranted && t.announced && s.client.helix {
			s.announceEnd(t) // that end has erased it
		}
		p.phase = progressOver
	case p.phase == progressNone:
		p.phase = progressAsked
		s.background(func() {
			_, err := s.conn.Call(s.ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: token}, nil)
			s.mu.Lock()
			defer s.mu.Unlock()
			if p.phase = progressGranted; err != nil {
				p.phase = progressOver
			}
			s.publisher.wake()
		})
	case p.phase == progressGranted:
		p.phase, p.message = progressOpen, message
		send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "pillion: " + t.title, Cancellable: new(true), Message: &message})
	case p.phase == progressOpen && p.message != message:
		p.message = message
		send(&protocol.WorkDoneProgressReport{Kind: "report", Cancellable: new(true), Message: &message})
	}
}

// activity says what a task that has not ended is doing.
func (t *task) activity() string {
	status := t.Status()
	if len(status.Questions) > 0 {
		return "waiting for approval"
	}
	return status.Progress
}

func (s *server) cancelProgress(p *protocol.WorkDoneProgressCancelParams) error {
	token, _ := p.Token.(protocol.String)
	id, ours := strings.CutPrefix(string(token), progressPrefix)
	if !ours || id == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cancel(&request{}, jobArgs{Job: id})
}
