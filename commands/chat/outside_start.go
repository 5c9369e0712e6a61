package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/acp"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/proc"
	"pillion/engines/secret"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/credential"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// maxHandover is how much of the end of a conversation an agent is told when it joins, in bytes.
const maxHandover = 64 << 10

// outsideProcess is what an outside agent keeps between turns.
type outsideProcess struct {
	shell     *shell.Shell
	owner     *project.Env // of the job that made the shell
	ignored   []string     // the files and folders that its harvests have discarded, each of which they name only once
	folders   []string     // the agent's own
	argv, env []string
	settings  string // from which those three were made

	client *acp.Client     // nil until it has started
	server *acp.ToolServer // nil if it is offered no tools
	root   string          // the workspace, as it sees that

	session   string // the agent's own id for the conversation
	turnsSeen int    // how many turns the conversation had when it last spoke
	untold    string // goes before its next message
	// style is the introduction with the role and format, and styleTold the last that it was sent.
	style, styleTold string
}

// chooseShell keeps the agent's shell if the settings still fit it, and otherwise makes one.
func (a *outsideAgent) chooseShell() error {
	t := a.turn
	program, err := a.entry.Program()
	if err != nil {
		return err
	}
	env, err := a.entry.Variables()
	if err != nil {
		return err
	}
	home, err := a.home()
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("%q %q %v", program, env, a.entry.Entry)
	if a.shell != nil && a.settings == settings && a.shell.Shadow() == t.NewShadow() {
		return nil
	}
	a.end(t.Emit)
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); credential.Named(name) && credential.Secret(name, value) {
			secret.Remember(value)
		}
	}
	a.argv, a.env, a.settings = append([]string{program}, a.entry.Args...), append(env, sparingLoopback()...), settings
	options := shadow.Options{
		Purpose: "outside", Env: shell.ResidentEnviron(), Network: true, Programs: []string{program, workspace.RealPath(program)},
		Writable: home, Readable: append(linkedFrom(t.Workspace, home), workspace.ExpandHome("~/.agents"), program),
	}
	if id := t.conversation.ID(); id != "" {
		options.Name = fmt.Sprintf("%s-%x", id, a.entry.Name)
	}
	a.shell, a.owner, a.folders, a.ignored = t.NamedShell(options), t.Env, home, nil
	return nil
}

// home returns the agent's own folders. Writes there are real, so they must lie apart from the user's files.
func (a *outsideAgent) home() ([]string, error) {
	home, err := a.entry.Home()
	root := a.turn.Workspace.Root()
	top := cmp.Or(workspace.FindRoot(root), root)
	for _, path := range home {
		if real := workspace.RealPath(path); workspace.Within(top, real) || workspace.Within(real, top) {
			return nil, fmt.Errorf("%s keeps its own files in %s, which overlaps the project %s; work in a project that lies apart from it",
				a.entry.Name, path, top)
		}
	}
	return home, err
}

// linkedFrom returns where the links at the top of some folders lead, as a dotfile manager's do.
// The agent can make links there too, so a target counts only if it has the link's name and
// lies in a folder that is named after the agent's, as ~/dotfiles/claude/CLAUDE.md does.
func linkedFrom(ws *workspace.Workspace, folders []string) (targets []string) {
	for _, dir := range folders {
		entries, _ := os.ReadDir(dir)
		name := strings.TrimPrefix(filepath.Base(dir), ".")
		for _, e := range entries {
			link := filepath.Join(dir, e.Name())
			isSetting := e.Type()&os.ModeSymlink != 0 && !strings.HasPrefix(e.Name(), ".") && !ws.SecretName(e.Name())
			if !isSetting {
				continue
			}
			target := workspace.RealPath(link)
			if target != link && filepath.Base(target) == e.Name() && strings.HasSuffix(filepath.Base(filepath.Dir(target)), name) {
				targets = append(targets, link)
			}
		}
	}
	return targets
}

// sparingLoopback returns the variables that keep a proxy from getting the calls to pillion's tools.
func sparingLoopback() []string {
	hosts := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+",127.0.0.1", ",")
	if strings.HasPrefix(hosts, "*,") {
		return nil
	}
	return []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
}

// ready syncs the shadow, and leaves the agent running in it with the conversation's model and mode.
func (a *outsideAgent) ready(ctx context.Context) error {
	t := a.turn
	if a.shell.IsOpen() { // a command that it left running may have edited since, which the sync would undo
		_, _ = a.harvest(acp.Work{}) // the draft has a note of a failure, or the sync meets it too
	}
	view, err := a.shell.Sync(ctx, t.draft)
	if err != nil {
		return err
	}
	mode := t.state.AgentMode
	if a.client == nil || !a.client.Running() {
		a.stop()
		if err := a.start(ctx, view); err != nil {
			a.stop()
			return err
		}
		mode = cmp.Or(mode, a.entry.Mode)
	}
	if err := a.client.SetModel(ctx, t.state.Model); err != nil {
		return err
	}
	if err := a.client.SetMode(ctx, mode); err != nil || view.Sealed() {
		return err
	}
	return a.client.SandboxError() // which is so likely in a mirror that no request is spent on it
}

func (a *outsideAgent) start(ctx context.Context, view *shadow.View) error {
	t, name := a.turn, a.entry.Name
	if mechanism, _ := view.Mechanism(); mechanism == shadow.Mirror && a.shell.Shadow().Guard() == "" {
		q := policy.Question{Title: "Start an agent, which this system cannot keep from your files", Detail: name, Always: "starting " + name}
		if err := t.gate.Confirm(ctx, q, "start "+name+" unguarded"); err != nil {
			return err
		}
	}
	t.Progress("Starting " + a.entry.Title)
	process, err := a.shell.StartResident(a.argv, a.env)
	if err != nil {
		return err
	}
	a.root = view.Root()
	a.client, err = acp.Connect(ctx, a.entry, process)
	if err != nil {
		return err
	}
	if err := a.serveTools(); err != nil {
		return err
	}
	a.session, err = a.client.Open(ctx, a.root, t.state.AgentSession, a.server)
	if err != nil {
		return err
	}
	if a.session != t.state.AgentSession {
		if t.state.AgentSession != "" {
			t.Warn(name + " could not resume its session, so it starts from this conversation's transcript")
		}
		a.untold, a.styleTold = handover(t.session.Events()), ""
	}
	t.state.AgentSession = a.session
	a.client.ProbeSandbox(view, a.argv, a.env)
	runningAgents(t.Service).add(t.Workspace.Root(), a.entry, a.client)
	return nil
}

// handover is what a new session of the agent's is told of the earlier turns, if there are any.
func handover(events []event.Event) string {
	if !slices.ContainsFunc(events, func(e event.Event) bool { return e.Data.Type() == event.TurnStarted{}.Type() }) {
		return ""
	}
	return "The conversation so far:\n" + fenced("markdown", proc.Tail(Transcript(events), maxHandover)) + "\n"
}

// stop ends the agent's process, and leaves its shell.
func (p *outsideProcess) stop() {
	if p.client != nil {
		p.client.Close()
	}
	p.server.Close()
	p.client, p.server = nil, nil
}

// end ends the agent's process and its shell.
func (a *outsideAgent) end(emit event.Sink) {
	a.keepLateEdits(emit)
	a.stop()
	if a.shell != nil {
		a.owner.CloseShell(a.shell)
		a.shell = nil
	}
}

func (a *outsideAgent) Close() error {
	a.end(a.turn.Emit)
	return nil
}

// keepLateEdits makes a proposal of its own of what the agent, or a command that it left
// running, has changed since its last turn. Call it when no turn will take those edits up.
func (a *outsideAgent) keepLateEdits(emit event.Sink) {
	if a.shell == nil || !a.shell.IsOpen() {
		return
	}
	e, name := a.owner.WithSink(emit), a.entry.Name
	draft := e.Workspace.NewDraft()
	report, harvestErr := a.shell.Harvest(draft)
	meta := proposal.Meta{Summary: "Edits that " + name + " made after its turn", Incomplete: "the work may not have finished"}
	p, err := e.ProposeLeftovers(draft, meta)
	if p != nil {
		e.Warn(fmt.Sprintf("%s changed %s after its turn; that is kept as proposal %s", name, shell.List(report.Changed, ", "), p.ID))
	}
	if err := errors.Join(harvestErr, err); err != nil && !errors.Is(err, shadow.ErrClosed) {
		e.Warn(fmt.Sprintf("what %s changed after its turn could not be kept: %v", name, err))
	}
}
