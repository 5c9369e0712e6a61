// Package task keeps what the editor is shown of each job.
package task

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/lsp/review"
)

// A Task is a job as the editor sees it, at one moment.
type Task struct {
	*job.Job
	Verb   *commands.Verb
	Title  string
	Root   string
	Source string // the text of the comment that it was started from, if any
	Open   bool   // its document is to be opened when it ends
	At     *document.Anchor

	// Outcome is filled in as the job ends. Its Proposal and Session are set as soon as they are known.
	commands.Outcome
	DocumentPath string             // of its Markdown file
	Actions      []protocol.Command // the outcome's next actions
	Warnings     []string

	Concluded bool      // the job has ended, and its proposal is among the reviews
	Ended     time.Time // when it was concluded
	Dismissed bool      // its marker is gone
}

// Quick reports whether the task only decides on hunks, which needs neither
// progress nor a marker unless it fails.
func (t *Task) Quick() bool { return t.Verb.Decides != "" }

// Status is the job's, but a job runs until its task is concluded.
func (t *Task) Status() job.Status {
	status := t.Job.Status()
	if status.State.Ended() && !t.Concluded {
		return job.Status{State: job.Running}
	}
	return status
}

// Activity says what a task that has not ended is doing.
func (t *Task) Activity() string {
	status := t.Status()
	if len(status.Questions) > 0 {
		return "waiting for approval"
	}
	return status.Progress
}

// MayHaveMade reports whether a new proposal could be the task's.
func (t *Task) MayHaveMade(r *review.Review) bool {
	return t.Proposal == r.ID || !t.Concluded && (t.Session == r.Session || !t.Verb.Converses)
}

// Warn notes a warning, to be repeated when the job ends.
func (t *Task) Warn(message string) {
	const most = 5
	if len(t.Warnings) < most && !slices.Contains(t.Warnings, message) {
		t.Warnings = append(slices.Clip(t.Warnings), message)
	}
}

// Conclude words the end of the task's job. r is its proposal, if it has one.
func (t *Task) Conclude(r *review.Review) {
	t.Concluded, t.Ended = true, time.Now()
	status := t.Status()
	switch {
	case status.State == job.Cancelled:
		t.Message = "cancelled: " + t.Title
	case status.Err != nil:
		t.Message = t.Verb.Kind + " failed: " + secret.Hide(status.Err.Error())
	case t.Message == "" && r != nil:
		t.Message = r.Ready()
	}
	parts := append([]string{cmp.Or(t.Message, "done: "+t.Title)}, t.Warnings...)
	t.Message = prose.Line(strings.Join(parts, "; "), 2*label.MessageWidth)

	// A proposal has a marker of its own.
	wentWell := status.Err == nil && len(t.Warnings) == 0
	toRead := t.DocumentPath != "" && t.Proposal == ""
	toDo := len(t.Actions) > 0 && !t.Proposed && status.State != job.Cancelled
	t.Dismissed = wentWell && !toRead && !toDo
}

// QuestionText puts a question in one text.
func QuestionText(q job.OpenQuestion) string { return q.Title + ": " + label.EscapeInvisible(q.Detail) }
