package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// maxShellTimeout bounds the time that a model may ask for.
const maxShellTimeout = time.Hour

// ShellOptions configures Shell.
type ShellOptions struct {
	Shell *shell.Shell
	shell.Limits
	// ReadOnlyCommands are the user's own, which need no approval where there is no seal.
	ReadOnlyCommands []string
	// ReadOnly is for planning: what a command changes is dropped, and none is live.
	ReadOnly bool
	// BeforeLive, if set, has the pending edits reviewed, so that a live command
	// finds the files as the model believes them to be. Its error stops the command.
	BeforeLive func(context.Context) error
}

// Shell returns shell_run and shell_output.
func Shell(d *workspace.Draft, gate *policy.Gate, o ShellOptions) []Tool {
	s := &shellTool{draft: d, gate: gate, ShellOptions: o, memory: &fileMemory{draft: d, behind: map[string]bool{}}}
	o.Shell.NoteRedacted(d, false)
	run := Tool{
		Tool: llm.Tool{
			Name: "shell_run",
			Description: "Run a shell command in an offline copy of the workspace that has your edits. " +
				"Files it changes join your edits; installs last. " + fmt.Sprintf("timeout: seconds (%.0f). ", o.Timeout.Seconds()) +
				"background: for servers. These ask the user: network; read (a path outside the repository); live (real files, for git writes).",
			Schema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"},"workdir":{"type":"string"},` +
				`"timeout":{"type":"integer"},"background":{"type":"boolean"},"network":{"type":"boolean"},"read":{"type":"string"},` +
				`"live":{"type":"boolean"}},"required":["command"]}`),
		},
		ReadOnly: o.ReadOnly,
		Asks:     true,
		Subject:  subjectOf("command"),
		Run:      s.run,
	}
	output := Tool{
		Tool: llm.Tool{
			Name:        "shell_output",
			Description: "New output of a background command (default: the last).",
			Schema:      json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"},"stop":{"type":"boolean"}}}`),
		},
		ReadOnly: o.ReadOnly,
		Polls:    true,
		Subject:  func(raw json.RawMessage) string { return readArguments(raw).bare("id") },
		Run:      s.output,
	}
	return []Tool{run, output}
}

type shellTool struct {
	draft  *workspace.Draft
	gate   *policy.Gate
	memory *fileMemory
	ShellOptions
}

// shellCall is one call of shell_run.
type shellCall struct {
	shadow.Command
	limits           shell.Limits
	background, live bool
	readable         []string
}

// text is the command as the user is asked about it.
func (c shellCall) text() string {
	if c.Dir == "" || c.Dir == "." {
		return c.Script
	}
	return "cd " + shell.Spell([]string{c.Dir}) + " && " + c.Script
}

func (s *shellTool) run(ctx context.Context, raw json.RawMessage) (Result, error) {
	c, err := s.readCall(raw)
	if err != nil {
		return Result{}, err
	}
	c.Output = Output(ctx)
	if c.live {
		return s.runLive(ctx, c)
	}
	if err := s.approve(ctx, &c); err != nil {
		return Result{}, err
	}
	if c.background {
		progress, err := s.Shell.Start(ctx, s.draft, c.Command, s.MaxOutput)
		if err != nil {
			return Result{}, err
		}
		return s.progressResult(ctx, progress, c.Command), nil
	}
	var merged []string
	c.Rebase = s.memory.rebaser(c.Script, &merged)
	o, err := s.Shell.Run(ctx, s.draft, c.Command, c.limits, c.readable...)
	if err != nil {
		return Result{}, err
	}
	s.memory.notePrinted(c.Command, o.Output)
	notes := s.notes(o, c.Command)
	if len(merged) > 0 {
		notes = append(notes, "the user has changed these since you read them, and their lines were kept: "+shell.List(merged, ", "))
	}
	result := shellResult(o, notes)
	result.Changed = o.Changed
	return result, nil
}

func (s *shellTool) readCall(raw json.RawMessage) (shellCall, error) {
	args := readArguments(raw)
	c := shellCall{limits: s.Limits, background: args.flag("background"), live: args.flag("live")}
	c.Script, c.Network, c.Harvest = args.required("command"), args.flag("network"), !s.ReadOnly
	if seconds := args.count("timeout"); seconds > 0 {
		c.limits.Timeout = min(time.Duration(seconds)*time.Second, max(maxShellTimeout, s.Timeout))
	}
	workdir, read := args.optional("workdir"), args.optional("read")
	switch {
	case args.err != nil:
		return c, args.err
	case strings.TrimSpace(c.Script) == "" || strings.ContainsRune(c.Script, 0):
		return c, errors.New("command must be shell text")
	case c.background && (c.live || read != ""):
		return c, errors.New("a command in the background can be neither live nor read outside the repository")
	}
	ws := s.draft.Workspace()
	var err error
	if workdir != "" {
		c.Dir, err = ws.Rel(workdir)
		if err != nil {
			return c, fmt.Errorf("workdir: %w", err)
		}
	}
	if read != "" && !c.live {
		c.readable, err = outsidePath(ws, read)
	}
	return c, err
}

// outsidePath returns the path that a command asks to read, or none if it lies in the workspace.
func outsidePath(ws *workspace.Workspace, read string) ([]string, error) {
	path, err := ws.Resolve(workspace.ExpandHome(read))
	if err != nil || workspace.Within(ws.Root(), path) {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("read: %s does not exist", read)
	}
	if ws.Secret(workspace.ExpandHome(read)) {
		return nil, fmt.Errorf("%s %w", read, workspace.ErrSecret)
	}
	return []string{path}, nil
}

// approve asks for whatever the command wants beyond a sealed shadow. Where there is
// no seal, only a command that is proved to be a read runs unasked.
func (s *shellTool) approve(ctx context.Context, c *shellCall) error {
	sealed, err := s.Shell.Sealed(ctx)
	if err != nil {
		return err
	}
	for _, path := range c.readable {
		if err := s.gate.ReadOutside(ctx, path); err != nil {
			return err
		}
	}
	place := policy.Sealed
	switch {
	case !sealed && s.Shell.Shadow().Guard() == "":
		place = policy.Unguarded
	case c.Network:
		place = policy.Networked
	case !sealed:
		place = policy.Shadow
	}
	text := c.text()
	scope := s.scope()
	if err := s.gate.Command(ctx, text, place, scope); err != nil || sealed {
		return err
	}
	if v := policy.Classify(text, scope); v.ReadOnly {
		c.Harvest, c.Searched, c.Git = false, v.Searched, v.Git
		c.Env = []string{"GOPROXY=off"} // a go.mod can have even go version fetch a toolchain
	}
	return nil
}

// scope tells the classifier of the workspace.
func (s *shellTool) scope() policy.Scope {
	ws := s.draft.Workspace()
	// Reading also finds a private key in a file of any name.
	secret := func(rel string) bool {
		_, err := ws.NewDraft().Read(rel)
		return ws.SecretName(rel) || errors.Is(err, workspace.ErrSecret)
	}
	scope := policy.Scope{Root: ws.Root(), Secret: secret, ReadOnly: s.ReadOnlyCommands}
	for _, c := range s.draft.Changes() {
		scope.Staged = append(scope.Staged, c.Path)
	}
	return scope
}

func (s *shellTool) runLive(ctx context.Context, c shellCall) (Result, error) {
	if s.ReadOnly {
		return Result{}, errors.New("nothing may be changed in this run, so no command can be live")
	}
	if s.BeforeLive != nil {
		if err := s.BeforeLive(ctx); err != nil {
			return Result{}, err
		}
	}
	text := c.text()
	if err := s.gate.Command(ctx, text, policy.Live, policy.Scope{}); err != nil {
		return Result{}, err
	}
	var notes []string
	ws := s.draft.Workspace()
	for _, path := range ws.Buffers().Dirty() {
		if rel, err := ws.Rel(path); err == nil {
			notes = append(notes, rel+" has unsaved changes in the editor, which the command did not see")
		}
	}
	o, err := s.Shell.Live(ctx, s.draft, c.Command, c.limits)
	if err != nil {
		return Result{}, err
	}
	return shellResult(o, notes), nil
}

func (s *shellTool) output(ctx context.Context, raw json.RawMessage) (Result, error) {
	args := readArguments(raw)
	poll := shell.Poll{ID: args.count("id"), Stop: args.flag("stop"), Harvest: !s.ReadOnly}
	if args.err != nil {
		return Result{}, args.err
	}
	progress, err := s.Shell.Output(ctx, s.draft, poll)
	if err != nil {
		return Result{}, err
	}
	result := s.progressResult(ctx, progress, shadow.Command{Script: progress.Command, Harvest: poll.Harvest})
	if poll.Stop {
		result.Failed, result.ExitCode, result.Note = false, nil, "stopped"
	}
	return result, nil
}
