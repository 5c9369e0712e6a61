package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/lsp/command"
	"pillion/lsp/document"
	"pillion/lsp/label"
	"pillion/lsp/review"
	"pillion/lsp/task"
	"pillion/workspace/proposal"
)

// started is the result of a command that has started a job.
type started struct {
	Job     string `json:"job"`
	Session string `json:"session,omitempty"`
}

// start runs a call as a task.
func (s *server) start(call commands.Call, r *request) started {
	call.Title = label.Title(cmp.Or(r.Title, call.Title))
	t := task.Task{Verb: call.Verb, Title: call.Title, Root: r.root, At: s.documents.NewAnchor(r.at), Open: r.Open, Source: r.source}
	t.Session = call.Session(s.service)
	if ref := commands.RefOf(call.Args); ref != nil {
		t.Proposal = ref.ID
	}
	if s.folders.addRoot(t.Root) {
		s.publisher.reloadAll()
	}
	id := s.tasks.Start(s.jobs, t, func(ctx context.Context, j *job.Job) error {
		out, err := s.work(ctx, &host{Job: j, s: s, verb: call.Verb, at: t.At}, call, r)
		if r.ended != nil {
			r.ended(out, err)
		}
		actions := nextActions(r, out)
		if err != nil && ctx.Err() == nil {
			actions = s.withRemedies(actions, r, call, out)
		}
		return errors.Join(err, s.keepOutcome(j.ID, &t, out, actions))
	})
	s.publisher.wake()
	return started{id, t.Session}
}

// work is the job of a call.
func (s *server) work(ctx context.Context, h *host, call commands.Call, r *request) (commands.Outcome, error) {
	env, err := s.env(r.root, h)
	if err != nil {
		_, settingsErr := s.configs.Current(r.root)
		return commands.Outcome{NeedsSetup: settingsErr != nil}, err
	}
	ref := commands.RefOf(call.Args)
	for _, e := range r.hunkEdits { // each makes a revision
		edited := project.HunkRef{ID: ref.ID, Revision: ref.Revision, Hunks: []int{e.Hunk}}
		decision, err := commands.EditHunk(ctx, env, commands.EditHunkArgs{HunkRef: edited, Lines: e.Lines})
		if err != nil {
			return commands.Outcome{}, err
		}
		ref.Revision = decision.Proposal.Revision
	}
	out, err := call.Run(ctx, env)
	if repeated(env, call, err) {
		out.Message, err = "already "+string(call.Verb.Decides), nil
	}
	if r.hunkEdits != nil && s.documents.Get(s.documents.Active().Path).Proposal() == ref.ID {
		s.showRevision(ref.ID)
	}
	return out, err
}

// showRevision opens a proposal's new diff in place of the one that the user has edited, if any of it is still pending.
func (s *server) showRevision(id string) {
	s.publisher.reload(id)
	if s.publisher.settle(s.ctx) != nil {
		return
	}
	if v := s.reviews.List().Get(id); v != nil && v.Pending() {
		s.showDiff(v, append(v.Located.Numbers(review.Pending), 0)[0])
	}
}

// nextActions returns an outcome's next actions, as commands in the file where the request was made.
func nextActions(r *request, out commands.Outcome) (actions []protocol.Command) {
	for _, action := range out.Next {
		where := command.Where{URI: r.URI}
		if commands.RefOf(action.Args) != nil {
			where = command.Where{}
		}
		actions = append(actions, command.Of(action, where))
	}
	return actions
}

// withRemedies adds what would mend a failure to its next actions.
func (s *server) withRemedies(actions []protocol.Command, r *request, call commands.Call, out commands.Outcome) []protocol.Command {
	// A comment has its own action, and a decision would only fail again.
	if len(actions) == 0 && r.again != nil && r.source == "" && call.Verb.Decides == "" {
		actions = append(actions, *r.again)
	}
	if out.NeedsSetup && !s.client.Extension { // a plugin offers its own set-up
		actions = slices.Insert(actions, 0, command.New("Open the settings", "settings"))
	}
	return actions
}

// keepOutcome gives a job's outcome to its task, which began as t.
func (s *server) keepOutcome(id string, t *task.Task, out commands.Outcome, actions []protocol.Command) (err error) {
	out.Result = nil // a finished task is kept for a while
	out.Proposal, out.Session = cmp.Or(out.Proposal, t.Proposal), cmp.Or(out.Session, t.Session)
	if out.Proposal != "" {
		s.publisher.reload(out.Proposal)
	}
	if out.Wrote {
		out.Message += s.saveHint()
	}
	var path string
	if out.Document != nil {
		path, err = s.shelve(t, out)
		out.Document = &commands.Document{Noun: out.Document.Noun}
	}
	if out.FollowUp != nil {
		s.followUp(t.Root, out)
	}
	s.tasks.Update(id, func(t *task.Task) { t.Outcome, t.DocumentPath, t.Actions = out, path, actions })
	return err
}

// saveHint says how to save, if there is anything to. An accept changes buffers, some of them hidden.
func (s *server) saveHint() string {
	s.documents.CompareWithDisk()
	if len(s.buffers.Dirty()) == 0 {
		return ""
	}
	return s.client.SaveHint()
}

// shelve puts a task's document on the shelf, and returns its path.
func (s *server) shelve(t *task.Task, out commands.Outcome) (string, error) {
	markdown := out.Document.Markdown
	if out.Document.IsAnswer {
		markdown = "# " + t.Title + "\n\n" + markdown + "\n" + s.footer(out.Plan, !out.Document.CutOff)
	}
	meta := document.Meta{Root: t.Root, Session: out.Session, Plan: out.Plan}
	return s.shelf.Put(label.FileName(t.Verb.Kind+" "+t.Title, ".md"), markdown, meta)
}

// footer says what can be done with an answer.
func (s *server) footer(plan, complete bool) string {
	var notes []string
	if !complete {
		notes = append(notes, "This answer is not complete.")
	}
	switch {
	case s.client.Extension: // it shows the answer read-only, with keys of its own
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

// repeated reports whether a decision failed only because it had been made already, as by a double click.
func repeated(env *project.Env, call commands.Call, err error) bool {
	wanted := map[event.Action]proposal.State{event.Accepted: proposal.Accepted, event.Rejected: proposal.Rejected}[call.Verb.Decides]
	if wanted == "" || !errors.Is(err, proposal.ErrNothing) {
		return false
	}
	ref := commands.RefOf(call.Args)
	shown, err := env.Show(*ref)
	if err != nil {
		return false
	}
	decided := shown.Numbers(wanted)
	return len(decided) > 0 && !slices.ContainsFunc(ref.Hunks, func(n int) bool { return !slices.Contains(decided, n) })
}

// followUp runs what an outcome has left for afterwards, in place of any earlier
// such work. It is no task: it shows nothing unless it has a warning.
func (s *server) followUp(root string, out commands.Outcome) {
	ctx, cancel := context.WithCancel(s.ctx)
	if stop := s.stopFollowUp.Swap(&cancel); stop != nil {
		(*stop)()
	}
	s.helpers.Go(func() {
		defer cancel()
		env, err := s.env(root, job.HostFunc(func(event.Event) {}))
		var warning string
		if err == nil {
			warning, err = out.FollowUp(ctx, env)
		}
		if err != nil { // the verdict then shows as stale
			s.Log.Warn("a follow-up failed", "error", err)
			return
		}
		s.publisher.reload(out.Proposal)
		if warning != "" {
			s.client.ShowMessage(protocol.MessageTypeWarning, warning)
		}
	})
}
