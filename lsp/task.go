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
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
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
	s      *server
	verb   *commands.Verb
	title  string
	root   string
	source string // the text of the comment that it was started from, if any
	open   bool   // open its document when it ends

	// Guarded by s.mu.
	at place
	// Outcome is filled in as the job ends. Its Proposal and Session are set as soon as they are known.
	commands.Outcome
	document  string // the path of its Markdown file
	next      []protocol.Command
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

// started is the result of a command that has started a job.
type started struct {
	Job     string `json:"job"`
	Session string `json:"session,omitempty"`
}

// start runs a call as a task. The caller holds s.mu.
func (s *server) start(call commands.Call, r *request) started {
	call.Title = prose.Line(cmp.Or(r.Title, call.Title), titleWidth)
	t := &task{s: s, verb: call.Verb, title: call.Title, root: r.root, at: r.at, open: r.Open, source: r.source}
	t.Session = call.Session(s.service)
	if ref := commands.RefOf(call.Args); ref != nil {
		t.Proposal = ref.ID
	}
	s.addRoot(t.root)
	for _, old := range s.tasks { // a new try takes the place of the old one's marker
		alike := old.verb.Kind == t.verb.Kind || old.quick() && t.quick()
		if old.concluded && (alike && old.at == t.at || t.Proposal != "" && old.Proposal == t.Proposal) {
			old.dismissed = true
		}
	}
	s.tasks = append(s.tasks, t)
	t.Job = s.jobs.Start(func(ctx context.Context, _ *job.Job) error { return t.run(ctx, call, whereArgs{URI: r.URI}) })
	s.publisher.wake()
	return started{t.ID, t.Session}
}

// run is the task's job. Its next actions are offered at origin.
func (t *task) run(ctx context.Context, call commands.Call, origin whereArgs) error {
	s := t.s
	s.mu.Lock() // wait for start to finish
	known := t.Outcome
	s.mu.Unlock()
	env, err := s.env(t.root, t)
	if err != nil {
		return err
	}
	out, err := call.Run(ctx, env)
	if repeated(env, call, err) {
		out.Message, err = "already "+string(call.Verb.Decides), nil
	}
	out.Result = nil // a finished task is kept for a while
	out.Proposal, out.Session = cmp.Or(out.Proposal, known.Proposal), cmp.Or(out.Session, known.Session)
	if out.Proposal != "" {
		s.publisher.reload(out.Proposal)
	}
	if out.Wrote {
		out.Message += s.saveHint()
	}
	var document string
	if out.Document != nil {
		var keepErr error
		document, keepErr = t.keep(out)
		err = errors.Join(err, keepErr)
		out.Document = &commands.Document{Noun: out.Document.Noun}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	t.Outcome, t.document = out, document
	if out.FollowUp != nil {
		s.followUp(t.root, out)
	}
	for _, action := range out.Next {
		where := origin
		if commands.RefOf(action.Args) != nil {
			where = whereArgs{}
		}
		t.next = append(t.next, commandOf(action, where))
	}
	return err
}

// keep puts a task's document on the shelf, and returns its path.
func (t *task) keep(out commands.Outcome) (string, error) {
	markdown := out.Document.Markdown
	if out.Document.IsAnswer {
		markdown = "# " + t.title + "\n\n" + markdown + "\n" + t.footer(out.Plan, !out.Document.CutOff)
	}
	return t.s.shelf.put(fileName(t.verb.Kind+" "+t.title, ".md"), markdown, about{Root: t.root, Session: out.Session, Plan: out.Plan})
}

// footer says what can be done with an answer.
func (t *task) footer(plan, complete bool) string {
	var notes []string
	if !complete {
		notes = append(notes, "This answer is not complete.")
	}
	switch {
	case t.s.client.extension: // it shows the answer read-only, with keys of its own
	case plan:
		notes = append(notes, "Run this plan from the code actions. To revise it, add a line that starts with `pillion:` and run that.")
	default:
		notes = append(notes, "To go on, add a line that starts with `pillion:` and run its code action.")
	}
	if notes == nil {
		return ""
	}
	return "\n---\n\n*" + strings.Join(notes, " ") + "*\n\n"
}

// mayHaveMade reports whether a new proposal could be the task's. The caller holds s.mu.
func (t *task) mayHaveMade(r *review) bool {
	return t.Proposal == r.ID || !t.concluded && (t.Session == r.Session || t.verb.Name != "ask")
}

// repeated reports whether a decision failed only because it had been made already, as by a double click.
func repeated(env *project.Env, call commands.Call, err error) bool {
	wanted := map[event.Action]proposal.State{event.Accepted: proposal.Accepted, event.Rejected: proposal.Rejected}[call.Verb.Decides]
	if wanted == "" || !errors.Is(err, proposal.ErrNothing) {
		return false
	}
	ref := commands.RefOf(call.Args)
	view, err := env.Show(*ref)
	if err != nil {
		return false
	}
	decided := view.Numbers(wanted)
	return len(decided) > 0 && !slices.ContainsFunc(ref.Hunks, func(n int) bool { return !slices.Contains(decided, n) })
}

// quick reports whether the task only decides on hunks, which needs neither
// progress nor a marker unless it fails.
func (t *task) quick() bool { return t.verb.Decides != "" }

// status is the job's, but a job runs until the editor has been told all about
// its end. The caller holds s.mu.
func (t *task) status() job.Status {
	status := t.Status()
	if status.State.Ended() && !t.concluded {
		return job.Status{State: job.Running}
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
	status, r := t.Status(), s.reviewOf(t.Proposal)
	if r != nil && r.pending() && t.Proposed && t.at.path != "" && (r.at.path == "" || !s.shelf.holds(t.at.path)) {
		*r.at = t.at
	}
	switch {
	case status.State == job.Cancelled:
		t.Message = "cancelled: " + t.title
	case status.Err != nil:
		t.Message = t.verb.Kind + " failed: " + secret.Hide(status.Err.Error())
	case t.Message == "" && r != nil:
		t.Message = r.ready()
	}
	t.Message = prose.Line(strings.Join(append([]string{cmp.Or(t.Message, "done: "+t.title)}, t.warned()...), "; "), 2*messageWidth)
	// A proposal has a marker of its own.
	t.dismissed = status.Err == nil && len(t.warned()) == 0 && (t.document == "" || t.Proposal != "") && (t.Proposed || len(t.next) == 0)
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
