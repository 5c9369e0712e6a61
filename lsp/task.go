package lsp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// keptTasks is how many jobs that have ended are remembered, and as many again
// whose answer or error is unread.
const keptTasks = 32

// A task is a job as the editor sees it. It is also that job's job.Host.
type task struct {
	*job.Job
	s           *server
	kind, title string
	root        string
	source      string // the text of the comment that it was started from, if any
	open        bool   // open its document when it ends

	// Guarded by s.mu.
	at        place
	outcome          // filled in as the job ends
	concluded bool   // the editor has been told of the end, and of the proposal
	announced bool   // and so has the user
	dismissed bool   // its marker is gone
	asked     string // the last question that was announced
	progress  progress

	warnings struct {
		sync.Mutex
		list []string
	}
}

// An outcome is what a job leaves for the user.
type outcome struct {
	message  string // one line
	proposal string // made or acted on; set from the start if it is known
	document string // a Markdown file's path
	session  string
	plan     bool
	comment  *proposal.Comment  // that asked for it
	next     []protocol.Command // what else can be done about it
}

// A taskFunc is the work of a task. It may return an outcome along with an error.
type taskFunc func(context.Context, *project.Env, *task) (outcome, error)

// start runs a task and returns the command's result. The caller holds s.mu.
func (s *server) start(t *task, work taskFunc) any {
	t.s, t.title = s, prose.Line(t.title, titleWidth)
	s.addRoot(t.root)
	for _, old := range s.tasks { // a new try takes the place of the old one's marker
		alike := old.kind == t.kind || old.quick() && t.quick()
		if old.concluded && (alike && old.at == t.at || t.proposal != "" && old.proposal == t.proposal) {
			old.dismissed = true
		}
	}
	s.tasks = append(s.tasks, t)
	t.Job = s.jobs.Start(func(ctx context.Context, _ *job.Job) error {
		s.mu.Lock() // wait for start to finish
		known := t.proposal
		s.mu.Unlock()
		cfg, err := s.configs.Current(t.root)
		if err != nil {
			return err
		}
		env, err := s.service.Env(t.root, cfg, t)
		if err != nil {
			return err
		}
		out, err := work(ctx, env, t)
		if out.proposal = cmp.Or(out.proposal, known); out.proposal != "" {
			s.publisher.reload(out.proposal)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		t.outcome = out
		return err
	})
	s.publisher.wake()
	return map[string]string{"job": t.ID}
}

// quick reports whether the task only decides on hunks, which needs neither
// progress nor a marker unless it fails.
func (t *task) quick() bool { return decides(t.kind) }

// status is the job's, but a job runs until the editor has been told all about
// its end. The caller holds s.mu.
func (t *task) status() job.JobStatus {
	status := t.Status()
	if status.State.Ended() && !t.concluded {
		return job.JobStatus{State: job.JobRunning}
	}
	return status
}

// endedTasks returns the tasks that are yet to be concluded, and the roots.
func (s *server) endedTasks() (ended []*task, roots []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if !t.concluded && t.Status().State.Ended() {
			ended = append(ended, t)
		}
	}
	return ended, s.roots
}

// conclude words a task's end and passes its place on to its proposal. The
// caller holds s.mu.
func (s *server) conclude(t *task) {
	t.concluded = true
	status, r := t.Status(), s.reviewOf(t.proposal)
	if r != nil && r.pending() && !t.quick() && t.at.path != "" && (r.at.path == "" || !s.shelf.holds(t.at.path)) && t.kind != "check" {
		*r.at = t.at
	}
	switch {
	case status.State == job.JobCancelled:
		t.message = "cancelled: " + t.title
	case status.Err != nil:
		t.message = t.kind + " failed: " + secret.Hide(status.Err.Error())
	case t.message == "" && r != nil:
		t.message = r.ready()
	}
	t.message = prose.Line(strings.Join(append([]string{cmp.Or(t.message, "done: "+t.title)}, t.warned()...), "; "), 2*messageWidth)
	// A proposal has a marker of its own.
	t.dismissed = status.Err == nil && len(t.warned()) == 0 && (t.document == "" || t.proposal != "")
}

// dropOldTasks keeps the server's memory flat. The caller holds s.mu.
func (s *server) dropOldTasks() {
	var ended, unread int
	for i, t := range slices.Backward(s.tasks) {
		if !t.concluded || t.progress.phase != progressNone && t.progress.phase != progressOver {
			continue
		}
		if ended++; !t.dismissed {
			unread++
		}
		if ended > keptTasks && (t.dismissed || unread > keptTasks) {
			s.tasks = slices.Delete(s.tasks, i, i+1)
		}
	}
}

// task returns a task for the request, yet to be started.
func (a *request) task(kind, title string) *task {
	t := &task{kind: kind, title: cmp.Or(a.Title, title), root: a.root, at: a.at, open: a.Open}
	if a.Comment && a.doc != nil {
		if c := commentAt(a.doc.Mapper, a.doc.language, a.at.line); c != nil {
			t.source = a.doc.Text[c.start:c.end]
		}
	}
	return t
}
