package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// RunPlan is the prompt that carries out the plan of a continued session.
const RunPlan = "The plan is approved. Carry it out."

// AskArgs is a request to the agent.
type AskArgs struct {
	Prompt string   `json:"prompt"`
	Input  string   `json:"input,omitempty"`  // text that was piped in
	Images []string `json:"images,omitempty"` // paths, URLs, or "clipboard:"
	// Mentioned are images that the prompt only names. It may be about the file
	// and not the picture, so one that cannot be read is left out.
	Mentioned []string `json:"-"`

	// Where the user is. Path may be absolute, and the rest needs it.
	Path        string            `json:"path,omitempty"`
	Lines       *Lines            `json:"lines,omitempty"`
	Comment     *proposal.Comment `json:"comment,omitempty"` // the prompt's source, which accepting removes
	Diagnostics []Diagnostic      `json:"diagnostics,omitempty"`

	Web      bool   `json:"web,omitempty"`      // offer the web tools, whatever the settings say
	Plan     bool   `json:"plan,omitempty"`     // answer with a plan and change nothing
	ReadOnly bool   `json:"readOnly,omitempty"` // offer no tool that changes anything
	Rewrite  bool   `json:"rewrite,omitempty"`  // an answer that is one code block replaces Lines
	Propose  bool   `json:"propose,omitempty"`  // apply nothing, whatever the review mode
	Role     string `json:"role,omitempty"`

	// Session continues a saved conversation, on top of the pending hunks of
	// its last proposal.
	Session string `json:"session,omitempty"`
	// Unsaved is a conversation to hold in memory, in place of a saved one.
	Unsaved *session.Session `json:"-"`

	refines *proposal.Proposal
}

// Lines is a range of lines, counted from 1 and including Last.
type Lines struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

func (l Lines) String() string {
	if l.Last <= l.First {
		return fmt.Sprint("line ", l.First)
	}
	return fmt.Sprintf("lines %d-%d", l.First, l.Last)
}

// Diagnostic is another tool's complaint about a line, counted from 1.
type Diagnostic struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Source  string `json:"source,omitempty"`
}

// AskResult is what a turn produced. It may come with an error: a turn that
// fails keeps its session and its proposal.
type AskResult struct {
	Answer   string             `json:"answer"`
	Plan     bool               `json:"plan,omitempty"` // Answer is a plan that awaits approval
	Session  string             `json:"session,omitempty"`
	Model    string             `json:"model,omitempty"` // the one that answered last
	Proposal *proposal.Proposal `json:"proposal,omitempty"`
	Applied  bool               `json:"applied"`
	Tools    []agent.ToolRecord `json:"tools,omitempty"`
	Usage    llm.Usage          `json:"usage"`
	Requests int                `json:"requests"`
}

// Markdown implements Result.
func (r *AskResult) Markdown() string { return r.Answer }

// Ask runs one turn of the agent. Its edits become a proposal, which is
// applied only under review-mode never and only if the turn ends well.
func Ask(ctx context.Context, e *project.Env, a AskArgs) (*AskResult, error) {
	if strings.TrimSpace(a.Prompt+a.Input) == "" && len(a.Images) == 0 {
		return nil, errors.New("there is nothing to ask: the prompt is empty")
	}
	model, err := llm.Connect(ctx, e.Config.Settings, e.Cooldowns)
	if err != nil {
		return nil, err
	}
	t := &turn{Env: e, args: a, model: model}
	model.Describe = t.describer()
	defer t.close()
	message, err := t.prepare(ctx)
	if err != nil {
		return nil, err
	}
	err = t.work(ctx, message)
	// What was done is kept even if the user has cancelled.
	err = errors.Join(err, t.store(ctx))
	if err == nil {
		err = t.autoAccept(ctx)
	}
	return t.result(), err
}

// turn is one run of Ask.
type turn struct {
	*project.Env
	args    AskArgs
	model   *llm.Client
	session *session.Session
	agent   *agent.Agent
	web     *tools.Web // nil without the web tools

	draft  *workspace.Draft
	viewer *tools.Viewer // of the draft
	// base is the proposal that the draft started from, if any, and start what
	// the draft held then.
	base  *proposal.Proposal
	start []workspace.Change

	// check is the last one, and checked what the draft held for it.
	check    *proposal.Check
	checked  []workspace.Change
	proposal *proposal.Proposal
	applied  bool
}

func (t *turn) readOnly() bool { return t.args.Plan || t.args.ReadOnly }

// prepare sets the agent up and returns the user's message. A new session is
// made last, so that a request that cannot start leaves none behind.
func (t *turn) prepare(ctx context.Context) (message llm.Message, err error) {
	a, root := t.args, t.Workspace.Root()
	if t.session = a.Unsaved; t.session == nil && a.Session != "" {
		if t.session, err = t.Sessions.Resume(a.Session); err != nil {
			return message, err
		}
	}
	var state session.State
	if t.session != nil && t.session.State.Root == root {
		state = t.session.State
	}
	if s := t.session; s != nil && len(s.Turns) > 0 && s.Turns[len(s.Turns)-1].Root != root {
		t.Warn(fmt.Sprintf("this session was last in %s; it now works in %s", s.Turns[len(s.Turns)-1].Root, root))
	}
	recap, err := t.openDraft(state.Proposal)
	if err != nil {
		return message, err
	}

	cfg := t.Config
	t.viewer = tools.NewViewer(t.draft)
	t.agent = &agent.Agent{
		Model: t.traced(t.model), Window: t.model.Model().Window, MaxRounds: cfg.MaxToolRounds,
		JSON: cfg.Format == "json", Observer: t.Host, Forgot: t.viewer.Forget,
		Gate: policy.NewGate(cfg.ReviewMode, t.Host.Ask, state.Rules),
	}
	t.viewer.Limit(t.agent.ResultLimit())
	t.agent.Tools = t.tools(ctx, t.agent.Gate)
	if t.agent.System, err = t.systemPrompt(ctx, t.draft, a.Role, len(t.agent.Tools) > 0); err != nil {
		return message, err
	}
	if message, err = t.message(ctx, recap); err != nil {
		return message, err
	}

	if t.session == nil {
		if t.session, err = t.Sessions.Create(); err != nil {
			return message, err
		}
	}
	t.agent.Session = t.session
	return message, t.session.Begin(t.request(), root)
}

// request is what the user asked, as sessions and proposals record it.
func (t *turn) request() string {
	if prompt := strings.TrimSpace(t.args.Prompt); prompt != "" {
		return secret.Hide(prompt)
	}
	return cmp.Or(project.Headline(secret.Hide(t.args.Input)), "(an image)")
}

func (t *turn) message(ctx context.Context, recap string) (m llm.Message, err error) {
	m.Role = llm.User
	if m.Text, err = t.brief(t.viewer, t.args, t.agent.ResultLimit()/2); err != nil {
		return m, err
	}
	images, about, err := t.attach(ctx)
	if err != nil {
		return m, err
	}
	m.Text, m.Images = recap+m.Text+about, images
	if t.args.Plan {
		m.Text += "\n\n" + agent.PromptText(agent.Plan, t.Config.Prompts)
	} else if a := t.args; a.Rewrite && a.Lines != nil && !a.ReadOnly {
		m.Plain = plainRequest(t.viewer, a, m.Text)
	}
	return m, nil
}

// work runs the agent, and gives it a bounded number of chances to repair a
// check that fails.
func (t *turn) work(ctx context.Context, message llm.Message) error {
	for retries := t.Config.CheckRetries; ; retries-- {
		calls, before := len(t.agent.Outcome.Calls), t.draft.Changes()
		err := t.agent.Turn(ctx, message)
		if a := t.args; err == nil && a.Rewrite && a.Lines != nil && !t.readOnly() && calls+len(t.agent.Outcome.Calls) == 0 {
			err = rewriteSelection(t.viewer, a, t.agent.Outcome.Last, t.model.Model().Tools && bool(t.Config.BuiltinTools.Filesystem))
		}
		now := t.draft.Changes()
		if err != nil || len(now) == 0 || slices.Equal(before, now) && slices.Equal(t.start, now) {
			return err
		}
		if err := t.checkDraft(ctx); err != nil || slices.Equal(before, now) {
			return err
		}
		if t.check == nil || t.check.Outcome != proposal.Failed || retries <= 0 || len(t.agent.Outcome.Calls) == 0 {
			return nil
		}
		message = llm.Message{Role: llm.User, Text: fmt.Sprintf(
			"With your edits, `%s` fails with exit code %d. Fix it, or say why your edits are not the cause.\n\n%s",
			t.check.Command, t.check.ExitCode, fenced("", t.check.Output))}
	}
}

// checkDraft runs the check, unless the last one was of the draft as it is now.
func (t *turn) checkDraft(ctx context.Context) (err error) {
	if now := t.draft.Changes(); t.check == nil || !slices.Equal(t.checked, now) {
		t.checked = now
		t.check, err = t.RunCheck(ctx, t.draft)
	}
	return err
}

func (t *turn) result() *AskResult {
	out := t.agent.Outcome
	r := &AskResult{
		Answer: out.Text, Plan: t.args.Plan, Model: t.model.Model().String(),
		Proposal: t.proposal, Applied: t.applied,
		Tools: out.Calls, Usage: out.Usage, Requests: out.Requests,
	}
	// Remarks between tool calls would spoil what a script parses, or a plan.
	if t.Config.Minimal || t.Config.Format == "json" || r.Plan {
		r.Answer = out.Last
	}
	if t.args.Unsaved == nil {
		r.Session = t.session.ID
	}
	return r
}

func (t *turn) close() {
	if t.session != nil {
		t.session.Close()
	}
}
