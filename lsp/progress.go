package lsp

import (
	"strings"

	"go.lsp.dev/protocol"

	"pillion/lsp/client"
	"pillion/lsp/command"
	"pillion/lsp/label"
	"pillion/lsp/marker"
	"pillion/lsp/task"
)

const progressPrefix = "pillion-"

// progressReports has, by job, the $/progress reports that are yet to end.
type progressReports map[string]*progress

func (reports progressReports) isOpen(t *task.Task) bool { return reports[t.ID] != nil }

// progress is one report.
type progress struct {
	created   chan error // gets the editor's reply to the token
	phase     progressPhase
	message   string // the last that was sent
	announced bool   // the user was told of the job's end before the report began
}

type progressPhase int

const (
	progressAsked   progressPhase = iota // the editor is yet to accept the token
	progressOpen                         // begin was sent
	progressRefused                      // the editor wants none
)

// publishProgress takes each task's progress one step on. No job waits for it.
func (p *publisher) publishProgress(scene *marker.Scene) {
	for _, t := range scene.Tasks {
		report := p.progress[t.ID]
		switch {
		case report != nil:
			p.advance(scene, t, report)
		case scene.Client.ShowsProgress && !t.Quick() && !t.Concluded:
			p.progress[t.ID] = p.createProgress(t)
		}
	}
}

func (p *publisher) createProgress(t *task.Task) *progress {
	report := &progress{created: make(chan error, 1)}
	params := &protocol.WorkDoneProgressCreateParams{Token: protocol.String(progressPrefix + t.ID)}
	p.s.helpers.Go(func() {
		report.created <- p.s.client.Call(p.s.ctx, protocol.MethodWindowWorkDoneProgressCreate, params)
		p.wake()
	})
	return report
}

func (p *publisher) advance(scene *marker.Scene, t *task.Task, report *progress) {
	send := func(value any) {
		token := protocol.String(progressPrefix + t.ID)
		scene.Client.Notify(protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: client.Marshal(value)})
	}
	message := label.Title(t.Activity())
	if report.phase == progressAsked {
		if len(report.created) == 0 {
			report.announced = t.Concluded
			return // Helix spins from a token's creation to its end, so each needs an end
		}
		report.phase = progressRefused
		if <-report.created == nil {
			report.phase, report.message = progressOpen, message
			send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: "pillion: " + t.Title, Cancellable: new(true), Message: &message})
		}
	}
	open := report.phase == progressOpen
	switch {
	case t.Concluded:
		delete(p.progress, t.ID)
		if open {
			send(&protocol.WorkDoneProgressEnd{Kind: "end"})
		}
		if open && report.announced && scene.Client.ProgressErasesMessage {
			announceEnd(scene, t)
		}
	case open && report.message != message:
		report.message = message
		send(&protocol.WorkDoneProgressReport{Kind: "report", Cancellable: new(true), Message: &message})
	}
}

func (s *server) cancelProgress(p *protocol.WorkDoneProgressCancelParams) error {
	token, _ := p.Token.(protocol.String)
	id, ours := strings.CutPrefix(string(token), progressPrefix)
	if !ours || id == "" {
		return nil
	}
	return s.cancel(&request{}, command.JobArgs{Job: id})
}
