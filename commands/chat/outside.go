package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pillion/engines/acp"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// introduction follows the first message, whose start an agent takes for the session's title.
const introduction = "(You work in a copy of the user's files, kept in step with their editor, so read a file again before you edit it. " +
	"They review your changes when you have finished. Git's history is read-only here: do not commit.)"

// outsideAgent is another vendor's agent, which works in a shadow of its own. Its process
// lasts between turns; when that has ended, the next one resumes the agent's session.
type outsideAgent struct {
	entry acp.Agent
	mode  string // that the request picked, if any
	outsideProcess

	// These belong to the running turn.
	turn   *turn
	tools  []tools.Tool
	result agent.Result
	edited bool       // it has used a tool for editing
	once   event.Sink // drops a warning that the turn has had

	harvesting sync.Mutex
}

// Prepare starts the agent if need be, in a shadow that reads as the turn's draft does.
func (a *outsideAgent) Prepare(ctx context.Context, t *turn) error {
	a.turn, a.result, a.edited, a.once = t, agent.Result{}, false, warningOnce(t.Emit)
	if a.turnsSeen != len(t.session.Turns) || a.session != t.state.AgentSession {
		a.end(t.Emit) // the conversation went on in another process
	}
	if t.readOnly() {
		a.keepLateEdits(t.Emit)
	}
	if a.client == nil && !t.session.Saved() {
		t.state.AgentSession = "" // which a turn that is not saved must not add to
	}
	if err := a.chooseShell(); err != nil {
		return err
	}
	t.Env = t.WithShell(a.shell)
	t.eyes = t.newEyes()
	a.tools = a.offeredTools(ctx)
	if !a.server.Lists(a.tools) && a.client != nil && a.client.TakesTools() {
		a.stop() // an agent lists its tools once
	}
	t.state.AgentMode = cmp.Or(a.mode, t.state.AgentMode)
	if err := a.ready(ctx); err != nil {
		return err
	}
	style, err := t.style(ctx)
	a.style = strings.Join(append([]string{introduction}, style...), "\n\n")
	return err
}

func (a *outsideAgent) Model() llm.Info {
	info := llm.Info{API: a.entry.Name, Name: "default", Tools: true}
	if c := a.client; c != nil {
		info.Name, info.Images = cmp.Or(c.Offer().Models.Current, info.Name), c.TakesImages()
	}
	return info
}

func (a *outsideAgent) Result() agent.Result { return a.result }

// Send keeps the message and the answer in the session too, so that any agent can take the next turn.
func (a *outsideAgent) Send(ctx context.Context, message llm.Message) error {
	t := a.turn
	if a.result.Requests > 0 { // the verdict took time, and may have changed the draft
		if err := a.ready(ctx); err != nil {
			return err
		}
	}
	a.turnsSeen = len(t.session.Turns)
	message.Text = secret.Hide(message.Text)
	// With the state stored now, even a turn that is killed can be continued.
	if err := errors.Join(t.session.SetState(t.state), t.session.Add(message)); err != nil {
		return err
	}
	sending, done := context.WithCancel(ctx)
	defer done()
	if a.server != nil {
		a.server.Use(sending, a.tools)
	}

	said := len(a.result.Text)
	err := a.client.Prompt(sending, a.worded(message), acp.Turn{
		ID: fmt.Sprint("a", len(t.session.Messages)), Model: a.Model().String(), Dir: a.root,
		Emit: t.warmingSink(t.Emit), Result: &a.result,
		Permit: a.permit, Worked: a.harvestSoFar, Unfinished: a.noteUnfinished, Inbox: a.inbox, Mail: t.conversation.mail,
	})
	a.keepChoices()
	answer := llm.Message{Role: llm.Assistant, Text: cmp.Or(strings.TrimSpace(a.result.Text[said:]), "(no answer)")}
	lost, harvestErr := a.harvest(acp.Work{})
	if len(lost) > 0 && harvestErr == nil {
		a.undoLost(ctx, lost)
	}
	err = errors.Join(err, harvestErr)
	if err == nil {
		err = a.confirmOutcome(lost)
	}
	return errors.Join(err, t.session.Add(answer))
}

// undoLost takes out of the shadow what the draft could not hold, which the next turn would count as its own loss.
func (a *outsideAgent) undoLost(ctx context.Context, lost []error) {
	_, _ = a.shell.Sync(context.WithoutCancel(ctx), a.turn.draft) // the next sync meets a failure too
	a.untold += "Some of your changes could not be kept, and were undone: " + shell.List(lost, "; ") + "\n\n"
}

// confirmOutcome fails a turn that the agent ended as usual, but of which nothing came.
func (a *outsideAgent) confirmOutcome(lost []error) error {
	t := a.turn
	isSilent := strings.TrimSpace(a.result.Text) == "" && len(a.result.Calls) == 0
	switch {
	case t.changed():
	case a.edited && len(lost) > 0:
		return fmt.Errorf("none of %s's changes can be proposed: %s", a.entry.Name, shell.List(lost, "; "))
	case isSilent && !a.isCommand(strings.TrimSpace(t.args.Prompt)):
		return fmt.Errorf("%s: %w", a.entry.Name, agent.ErrEmpty)
	}
	return nil
}

func (a *outsideAgent) noteUnfinished(why string) {
	a.once.Warn(why + ", so its work may be unfinished")
	a.turn.draft.NoteMissing(why)
}

// keepChoices follows the agent when it leaves a mode or model that the user picked, as it does on an approved plan.
func (a *outsideAgent) keepChoices() {
	state, offer := &a.turn.state, a.client.Offer()
	if state.AgentMode != "" {
		state.AgentMode = offer.Modes.Current
	}
	if state.Model != "" {
		state.Model = offer.Models.Current
	}
}

// worded adds to a message what the agent has yet to be told. A command of the agent's
// goes alone, since it is known by the start of a message and takes all the rest as its input.
func (a *outsideAgent) worded(m llm.Message) llm.Message {
	t := a.turn
	prompt := strings.TrimSpace(secret.Hide(t.args.Prompt))
	if a.result.Requests == 0 && a.isCommand(prompt) {
		before, _, _ := strings.Cut(m.Text, prompt)
		a.untold += before
		m.Text = prompt
		return m
	}
	if a.style != a.styleTold {
		m.Text += "\n\n" + a.style
	}
	if t.readOnly() && !t.args.plans() {
		m.Text += "\n\nChange no file for this request."
	}
	m.Text = a.untold + m.Text
	a.untold, a.styleTold = "", a.style
	if root := t.Workspace.Root(); a.root != root {
		m.Text = strings.ReplaceAll(m.Text, root+"/", a.root+"/")
	}
	return m
}

// isCommand goes by the form of a prompt too, because an agent that has just started has yet to list its commands.
func (a *outsideAgent) isCommand(prompt string) bool {
	name, slashed := strings.CutPrefix(prompt, "/")
	words := strings.Fields(name)
	if !slashed || len(words) == 0 {
		return false
	}
	commands := a.client.Offer().Commands
	if len(commands) == 0 {
		return !strings.ContainsAny(words[0], "/.")
	}
	return slices.ContainsFunc(commands, func(c acp.Choice) bool { return c.ID == words[0] })
}

func (a *outsideAgent) inbox(ctx context.Context) (llm.Message, bool) {
	m, ok := a.turn.inbox(ctx)
	m.Text = secret.Hide(m.Text)
	return m, ok
}

// harvestSoFar is harvest in mid-turn, so that the edits outlive a kill and an install is known to be for
// the manifest as it is then. After a failure the changes stay in the shadow, and the last harvest reports it.
func (a *outsideAgent) harvestSoFar(work acp.Work) {
	if !a.turn.readOnly() {
		_, _ = a.harvest(work)
	}
}

// harvest adds what the agent has changed to the draft, and says why that could not hold the
// rest. In a turn that may change nothing, the next sync undoes it all.
func (a *outsideAgent) harvest(work acp.Work) (lost []error, err error) {
	a.harvesting.Lock()
	defer a.harvesting.Unlock()
	t := a.turn
	if !t.readOnly() {
		report, err := a.shell.Harvest(t.draft, work.Commands...)
		a.warnOf(report, work.Edited)
		a.edited = a.edited || len(work.Edited) > 0
		t.checkpoint()
		return report.Lost, err
	}
	report, err := a.shell.Harvest(t.Workspace.NewDraft())
	if len(report.Changed)+len(report.Lost) > 0 {
		t.Warn(a.entry.Name + " changed files for a request that may change none; that was dropped")
		a.untold += "Your last request allowed no edits, so those that you made for it were undone.\n\n"
	}
	return nil, err
}

// warnOf says what the proposal will lack. Of ignored folders, which hold builds and
// packages, it names only the files that the agent has edited by hand.
func (a *outsideAgent) warnOf(report shadow.Report, edited []string) {
	a.ignored = append(a.ignored, report.Discarded...)
	files := slices.DeleteFunc(report.Discarded, func(name string) bool { return strings.HasSuffix(name, "/") })
	for _, path := range edited {
		isOrHolds := func(name string) bool { return workspace.Within(name, path) }
		switch {
		case slices.ContainsFunc(a.folders, isOrHolds): // where its writes are real
		case !filepath.IsLocal(path):
			a.once.Warn("left out, as outside the workspace: " + path)
		case slices.ContainsFunc(a.ignored, isOrHolds) && !a.turn.draft.Changed(path):
			files = append(files, path)
		}
	}
	if len(files) > 0 {
		slices.Sort(files)
		a.once.Warn("left out, as ignored or secret: " + shell.List(slices.Compact(files), ", "))
	}
	if len(report.Lost) > 0 {
		a.once.Warn(fmt.Sprintf("some of %s's changes cannot be proposed: %s", a.entry.Name, shell.List(report.Lost, "; ")))
	}
}
