package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// running is a job: one action, or a few in a row.
type running struct {
	// typed is what the user wrote for it, until a turn has taken that. If none does, it
	// goes back to the composer, with its draft.
	typed string
	draft draft
	// then, if set, is called with the last action's result, after that has been drawn.
	then func(result)

	isMessage bool // to the agent
	// begun is done at its first event, or its end. A later message waits for that, or two quick ones could swap.
	begun     context.Context
	markBegun context.CancelFunc

	started time.Time
	cancel  context.CancelFunc
	status  string
	queued  bool         // it waits to join the running turn
	decides event.Action // on hunks, if it does
	stopped bool
	told    bool // an event has shown its error
}

func (j *running) endsReview() bool { return j.decides != "" && j.decides != event.Edited }

// A result is what came of an action.
type result struct {
	commands.Outcome
	action commands.Action
	err    error
	// badSettings says that err is about the settings, so that nothing was tried.
	badSettings bool
	view        *project.ProposalView // the proposal that it was about, or else the conversation's
}

// onScreen is what the user had before them when they started a job.
type onScreen struct {
	place    project.Place
	proposal string
	turns    []turn
	idle     bool // no other job was running
}

func (s *screen) run(actions ...commands.Action) { s.start(&running{}, actions...) }

// start runs actions one after another, up to the first that fails.
func (s *screen) start(j *running, actions ...commands.Action) {
	ctx, cancel := context.WithCancel(s.ctx)
	j.started, j.cancel = time.Now(), cancel
	j.decides = commands.Lookup(actions[0].Verb).Decides
	if j.endsReview() {
		s.dropQuestion(s.proposals.awaited)
	}
	j.begun, j.markBegun = context.WithCancel(ctx)
	j.isMessage = actions[0].Verb == "ask" || actions[0].Verb == "refine"
	ahead := slices.DeleteFunc(slices.Clone(s.jobs), func(other *running) bool { return !j.isMessage || !other.isMessage })
	s.jobs = append(s.jobs, j)
	s.offers = nil
	for i := range actions {
		actions[i] = s.withOptions(actions[i])
	}
	shown := onScreen{place: s.state.Place(), proposal: s.state.Proposal.ID, turns: s.turns, idle: len(s.jobs) == 1}
	s.working.Go(func() {
		defer cancel()
		for _, other := range ahead {
			<-other.begun.Done()
		}
		var r result
		for _, action := range actions {
			r = s.perform(ctx, j, action, shown)
			drawn := r
			s.mailbox.post(func() { s.drawResult(j, drawn) })
			if r.err != nil {
				break
			}
		}
		s.mailbox.post(func() { s.finish(j, r) })
	})
}

// withOptions gives a request to the agent what the command line and the pickers have set.
func (s *screen) withOptions(action commands.Action) commands.Action {
	switch given := action.Args.(type) {
	case *chat.AskArgs:
		args := *given
		args.Propose, args.Pipe = s.First.Propose, s.First.Pipe
		args.ModelIsSet = s.First.ModelIsSet && s.state.Answerer.Label == ""
		action.Args = s.state.Ask(args).Args
	case *chat.RefineArgs:
		given.Propose, given.Role = s.First.Propose, s.state.Role
	}
	return action
}

// perform runs on the job's goroutine.
func (s *screen) perform(ctx context.Context, j *running, action commands.Action, shown onScreen) (r result) {
	r.action = action
	defer func() {
		if p := recover(); p != nil { // the terminal must not be left in raw mode
			r.err = fmt.Errorf("internal error: %v", p)
		}
	}()
	h := &host{screen: s, job: j}
	e, err := s.NewEnv(h)
	if err != nil {
		r.err, r.badSettings = err, true
		return r
	}
	h.env = e
	call, err := commands.Lookup(action.Verb).Call(action.Args, shown.place)
	if err == nil && shown.idle {
		err = s.lookElsewhere(ctx, e, action, shown)
	}
	if err == nil {
		r.Outcome, err = call.Run(ctx, e)
	}
	r.err = err
	if id := cmp.Or(r.Proposal, shown.proposal); id != "" {
		r.view, _ = e.Show(project.HunkRef{ID: id}) // one that is gone has nothing to offer
	}
	return r
}

// stop cancels every job. Their work is kept.
func (s *screen) stop() {
	for _, j := range slices.Backward(s.jobs) { // or a queued message would start the next turn
		j.stopped = true
		j.cancel()
	}
}

// handle takes an event of a job.
func (s *screen) handle(j *running, e event.Event) {
	s.follow(e)
	switch data := e.Data.(type) {
	case event.Status:
		j.status = data.Text
	case event.Queued:
		j.queued = true
	case event.TurnStarted:
		j.typed, j.queued, j.draft = "", false, draft{}
	case event.TurnEnded:
		j.told = true
	case event.Decided:
		if j.decides != "" { // its result says more
			return
		}
	}
	s.transcript.add(e)
}

// drawResult prints what the events have not told of an action.
func (s *screen) drawResult(j *running, r result) {
	switch res := r.Result.(type) {
	case *commands.Decision:
		s.drawDecision(res)
	case *commands.CheckResult:
		s.transcript.checked(res.Overview(res.Status))
	case *chat.RewindResult:
		if res.Undone > 0 {
			s.transcript.decided(prose.Count(res.Undone, "accepted hunk") + " undone")
		}
		s.putBack(res.Prompt)
	case *chat.AskResult:
		s.drawTurn(res)
	}
	stopped := j.stopped || errors.Is(r.err, context.Canceled) || errors.Is(r.err, policy.ErrCancelled)
	if r.err != nil && !stopped && !j.told {
		s.transcript.fail(secret.Hide(r.err.Error()))
	}
}

func (s *screen) drawTurn(r *chat.AskResult) {
	if r.Joined {
		return
	}
	if s.Answers != nil && r.Answer != "" {
		fmt.Fprintln(s.Answers, strings.TrimSuffix(r.Answer, "\n"))
	}
	if s.Env.Config.ShowTokenUsage && r.Requests > 0 {
		s.transcript.note(terminal.Tokens(r.Usage))
	}
	if r.Applied {
		s.transcript.note("/undo takes that back.")
	}
}

// putBack returns text to the composer, in front of what has been typed since.
func (s *screen) putBack(text string) {
	s.composer.SetText(strings.TrimSpace(text + "\n" + s.composer.Text()))
}

// finish ends a job, and offers what could be done next.
func (s *screen) finish(j *running, r result) {
	s.jobs = slices.DeleteFunc(s.jobs, func(other *running) bool { return other == j })
	unsent := j.isMessage && r.err != nil && !j.told
	if unsent {
		s.putBack(j.typed)
		s.draft = j.draft
		s.draft.replaces = j.draft.replaces && !errors.Is(r.err, chat.ErrWentOn)
	}
	if r.view != nil && (r.Proposal != "" || r.view.ID == s.state.Proposal.ID) { // another job may have made a newer one
		s.setProposal(r.view)
	}
	if j.endsReview() {
		s.resumeTurn()
	}
	if j.then != nil {
		j.then(r)
	}
	if len(s.jobs) > 0 || s.leaving {
		return
	}
	s.transcript.settle()
	s.offer(r.Next, s.remedies(j, r, unsent)...)
	s.lookAtChanges()
	if j.isMessage && j.told {
		s.findAgentSlashes()
	}
}

// inBackground does some quick work off the screen's goroutine, and then uses its result there.
func inBackground[T any](s *screen, work func(context.Context, *project.Env) (T, error), use func(T)) {
	s.working.Go(func() {
		var value T
		e, err := s.NewEnv(job.HostFunc(func(event.Event) {}))
		if err == nil {
			value, err = work(s.ctx, e)
		}
		s.mailbox.post(func() {
			switch {
			case s.leaving:
			case err != nil:
				s.transcript.fail(secret.Hide(err.Error()))
			default:
				use(value)
			}
		})
	})
}

// query runs a verb that only lists something.
func query[R commands.Result](s *screen, verb string, args any, use func(R)) {
	inBackground(s, func(ctx context.Context, e *project.Env) (R, error) {
		outcome, err := commands.Do(ctx, e, verb, args)
		listed, _ := outcome.Result.(R)
		return listed, err
	}, use)
}
