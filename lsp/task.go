package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// keptTasks is how many jobs that have ended are remembered.
const keptTasks = 32

// A task is a job as the editor sees it. It is also that job's commands.Host.
type task struct {
	*commands.Job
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

// A job is the work of a task. It may return an outcome along with an error.
type job func(context.Context, *commands.Env, *task) (outcome, error)

// start runs a task and returns the command's result. The caller holds s.mu.
func (s *server) start(t *task, work job) any {
	t.s, t.title = s, oneLine(t.title, titleWidth)
	s.addRoot(t.root)
	for _, old := range s.tasks { // a new try takes the place of the old one's marker
		if old.concluded && (old.at == t.at || t.proposal != "" && old.proposal == t.proposal) {
			old.dismissed = true
		}
	}
	s.tasks = append(s.tasks, t)
	t.Job = s.jobs.Start(func(ctx context.Context, _ *commands.Job) error {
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
func (t *task) quick() bool { return t.kind == "accept" || t.kind == "reject" || t.kind == "undo" }

// status is the job's, but a job runs until the editor has been told all about
// its end. The caller holds s.mu.
func (t *task) status() commands.JobStatus {
	status := t.Status()
	if status.State.Ended() && !t.concluded {
		return commands.JobStatus{State: commands.JobRunning}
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
	case status.State == commands.JobCancelled:
		t.message = "cancelled: " + t.title
	case status.Err != nil:
		t.message = t.kind + " failed: " + secret.Hide(status.Err.Error())
	case t.message == "" && r != nil:
		t.message = "proposal ready: " + oneLine(r.Summary, titleWidth) + " (" + r.tally() + ")"
	}
	t.message = oneLine(strings.Join(append([]string{cmp.Or(t.message, "done: "+t.title)}, t.warned()...), "; "), 2*messageWidth)
	// A proposal has a marker of its own.
	t.dismissed = status.Err == nil && len(t.warned()) == 0 && (t.document == "" || t.proposal != "")
}

// announceEnd says how a task ended, to an editor that has no other way of
// knowing. The caller holds s.mu.
func (s *server) announceEnd(t *task) {
	if !s.client.extension {
		s.say(t.messageType(), t.message+t.hint(s.reviewOf(t.proposal)))
	}
}

// hint tells a user with no plugin where to go on. The caller holds s.mu.
func (t *task) hint(r *review) string {
	switch {
	case t.quick() || t.open || t.Status().State != commands.JobDone:
		return ""
	case r != nil && r.pending():
		return "; review it from the code actions"
	case t.document != "":
		return "; open it from the code actions, or with pillion.open"
	}
	return ""
}

func (t *task) messageType() protocol.MessageType {
	switch {
	case t.Status().Err != nil:
		return protocol.MessageTypeError
	case len(t.warned()) > 0:
		return protocol.MessageTypeWarning
	}
	return protocol.MessageTypeInfo
}

// dropOldTasks keeps the server's memory flat. The caller holds s.mu.
func (s *server) dropOldTasks() {
	extra := -keptTasks
	for _, t := range s.tasks {
		if t.concluded {
			extra++
		}
	}
	s.tasks = slices.DeleteFunc(s.tasks, func(t *task) bool {
		if t.concluded && (t.progress.phase == progressNone || t.progress.phase == progressOver) {
			extra--
			return extra >= 0
		}
		return false
	})
}

// Text implements commands.Host.
func (t *task) Text(delta string) {
	if t.s.client.extension {
		t.s.notify(methodText, marshal(textParams{Job: t.ID, Text: delta}))
	}
}

// Restart implements commands.Host.
func (t *task) Restart(int) { t.Text("\n\n*The reply broke off, and starts again.*\n\n") }

// Record implements commands.Host.
func (t *task) Record(r agent.ToolRecord) { t.Progress(strings.TrimSpace(r.Name + " " + r.Subject)) }

// Warn implements commands.Host. The warning is repeated when the job ends.
func (t *task) Warn(message string) {
	message = secret.Hide(message)
	t.Progress(message)
	t.warn(message)
}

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

// Applier implements commands.Host.
func (t *task) Applier() proposal.Applier { return editorApplier{t.s, t} }

// Review implements commands.Host. A live command runs on the files on disk,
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
		s.mu.Lock()
		defer s.mu.Unlock()
		r := s.reviewOf(id)
		return r == nil || done(r)
	}
	if ready() {
		return nil
	}
	s.say(protocol.MessageTypeWarning, what)
	return t.Await(what, func() error {
		for {
			passed := s.publisher.afterNext()
			if ready() {
				return nil
			}
			select {
			case <-passed:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
}

// saved reports whether every accepted hunk is on disk.
func (r *review) saved() bool {
	return !slices.ContainsFunc(r.hunks, func(h hunk) bool {
		stamp := r.stamps[h.path]
		return h.State == proposal.Accepted && (stamp.dirty || stamp.unseen)
	})
}

func questionText(q commands.OpenQuestion) string { return q.Title + ": " + exactly(q.Detail) }

// answer returns the handler of approve or deny.
func answer(allow bool) func(*server, *request) (any, error) {
	return func(s *server, a *request) (any, error) {
		type open struct {
			commands.OpenQuestion
			task *task
		}
		var fitting []open
		for _, t := range s.tasks {
			for _, q := range t.Status().Questions {
				if a.Question == "" || a.Question == q.ID {
					fitting = append(fitting, open{q, t})
				}
			}
		}
		q, err := only(fitting, "open question", a.Question, func(q open) (string, string) { return q.ID, q.Detail })
		switch {
		case err != nil:
			return nil, err
		case !allow:
			q.task.Answer(q.ID, policy.Deny)
		case !a.Always:
			q.task.Answer(q.ID, policy.AllowOnce)
		case q.Always == "":
			return nil, errors.New("that question can only be approved once")
		default:
			q.task.Answer(q.ID, policy.AllowAlways)
		}
		return nil, nil
	}
}

// onlyTask returns the task with an id or, with none, the only one that fits.
func (s *server) onlyTask(id, noun string, fits func(*task) bool) (*task, error) {
	var fitting []*task
	for _, t := range s.tasks {
		if fits(t) && (id == "" || id == t.ID) {
			fitting = append(fitting, t)
		}
	}
	return only(fitting, noun, id, func(t *task) (string, string) { return t.ID, t.title })
}

func (s *server) cancel(a *request) (any, error) {
	t, err := s.onlyTask(a.Job, "running job", func(t *task) bool { return !t.concluded })
	if err == nil {
		t.Cancel()
	}
	return nil, err
}

func (s *server) dismiss(a *request) (any, error) {
	t, err := s.onlyTask(a.Job, "finished job", func(t *task) bool { return t.concluded && (a.Job != "" || !t.dismissed) })
	if err == nil {
		t.dismissed = true
		s.publisher.wake()
	}
	return nil, err
}

// openDocument opens the only unread document, or else the latest.
func (s *server) openDocument(a *request) (any, error) {
	has := func(t *task) bool { return t.concluded && t.document != "" }
	unread := func(t *task) bool { return has(t) && (a.Job != "" || !t.dismissed) }
	if a.Job == "" && !slices.ContainsFunc(s.tasks, unread) {
		for _, t := range s.tasks {
			if has(t) {
				a.Job = t.ID
			}
		}
	}
	t, err := s.onlyTask(a.Job, "job with a document", unread)
	if err != nil {
		return nil, err
	}
	t.dismissed = true
	s.publisher.wake()
	s.showLater(func() (place, error) { return place{path: t.document}, nil })
	return nil, nil
}
