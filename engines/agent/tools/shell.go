package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/llm"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

// ShellOptions configures Shell.
type ShellOptions struct {
	Shadow *shadow.Shadow
	shell.Limits
	// ReadOnlyCommands are the user's own, which need no approval.
	ReadOnlyCommands []string
	// ReadOnly is for planning: what a command changes is dropped, and none is live.
	ReadOnly bool
	// BeforeLive, if set, has the pending edits reviewed, so that a live command
	// finds the files as the model believes them to be. Its error stops the command.
	BeforeLive func(context.Context) error
}

// Shell returns shell_run.
func Shell(d *workspace.Draft, gate *policy.Gate, o ShellOptions) Tool {
	s := shellTool{d, gate, o}
	return Tool{
		Tool: llm.Tool{
			Name: "shell_run",
			Description: "Run a shell command in a throwaway copy of the workspace that has your edits. " +
				"Files it changes join your edits. live runs on the real files instead: only for git writes and installs.",
			Schema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"},"live":{"type":"boolean"}},"required":["command"]}`),
		},
		ReadOnly: o.ReadOnly,
		Asks:     true,
		Subject:  subjectOf("command"),
		Run: func(ctx context.Context, raw json.RawMessage) (Result, error) {
			args := readArguments(raw)
			command, live := args.required("command"), args.flag("live")
			switch {
			case args.err != nil:
				return Result{}, args.err
			case strings.TrimSpace(command) == "" || strings.ContainsRune(command, 0):
				return Result{}, errors.New("command must be shell text")
			case live:
				return s.live(ctx, command)
			}
			return s.shadowed(ctx, command)
		},
	}
}

type shellTool struct {
	draft *workspace.Draft
	gate  *policy.Gate
	ShellOptions
}

func (s shellTool) shadowed(ctx context.Context, command string) (Result, error) {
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
	place := policy.Shadow
	if s.Shadow.Guard() == "" {
		place = policy.Unguarded
	}
	if err := s.gate.Command(ctx, command, place, scope); err != nil {
		return Result{}, err
	}
	v := policy.Classify(command, scope)
	c := shadow.Command{Script: command, Harvest: !s.ReadOnly && !v.ReadOnly, Network: !v.ReadOnly}
	if v.ReadOnly {
		c.Searched, c.Git = v.Searched, v.Git
	}
	o, err := shell.RunOnce(ctx, s.Shadow, shadow.Options{Purpose: "agent", Env: shell.Unattended(), MayExpose: true}, s.draft, c, s.Limits)
	if err != nil {
		return Result{}, err
	}

	return shellResult(o, s.notes(o, c)), nil
}

// notes tells the model where a command fared otherwise than it would have on
// the real files.
func (s shellTool) notes(o shell.Outcome, c shadow.Command) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	missed := o.Missed(c.Script)
	note(len(o.Changed) > 0, "now among your edits: %s", shell.List(o.Changed, ", "))
	note(len(o.Lost) > 0, "NOT kept: %s", shell.List(o.Lost, "; "))
	note(len(o.Discarded) > 0, "thrown away with the copy, as ignored, secret or git's own: %s. Use live if that must last", shell.List(o.Discarded, ", "))
	note(o.TimedOut && c.Harvest || s.ReadOnly && c.Network, "any changes to files were thrown away")
	note(c.Network && o.Refused(c.Script), "the copy cannot change .git, installed packages or files outside the workspace. Use live if that must really happen")
	note(o.MovedFolder(), "in the copy, only mv can rename a folder")
	note(len(missed) > 0, "withheld as secret: %s", shell.List(missed, ", "))
	return notes
}

func (s shellTool) live(ctx context.Context, command string) (Result, error) {
	if s.ReadOnly {
		return Result{}, errors.New("nothing may be changed in this run, so no command can be live")
	}
	if s.BeforeLive != nil {
		if err := s.BeforeLive(ctx); err != nil {
			return Result{}, err
		}
	}
	if err := s.gate.Command(ctx, command, policy.Live, policy.Scope{}); err != nil {
		return Result{}, err
	}
	var notes []string
	ws := s.draft.Workspace()
	for _, path := range ws.Buffers().Dirty() {
		if rel, err := ws.Rel(path); err == nil {
			notes = append(notes, rel+" has unsaved changes in the editor, which the command did not see")
		}
	}
	o, err := shell.Live(ctx, s.Shadow, shadow.Command{Script: command}, s.Limits)
	if err != nil {
		return Result{}, err
	}
	return shellResult(o, notes), nil
}

func shellResult(o shell.Outcome, notes []string) Result {
	var b strings.Builder
	if output := strings.TrimRight(strings.ToValidUTF8(o.Output, "\uFFFD"), "\n"); output != "" {
		b.WriteString(output + "\n")
	}
	b.WriteString("[" + o.Status() + "]")
	for _, note := range notes {
		b.WriteString("\n[" + note + "]")
	}
	res := Result{Text: b.String(), Note: o.Status(), Failed: o.TimedOut || o.ExitCode != 0}
	if len(o.Changed) > 0 {
		res.Note += ", changed " + shell.List(o.Changed, ", ")
	}
	return res
}
