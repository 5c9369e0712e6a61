package commands

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"pillion/commands/project"
	"pillion/engines/proc"
	"pillion/engines/prose"
	"pillion/engines/shell"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

func init() {
	declare(spec[StageArgs, *StageResult]{
		Verb: Verb{Name: "stage", Summary: "Run a command in a shadow; what it changes becomes a proposal", Fronts: LSP, Bare: "command"},
		Resolve: func(a *StageArgs, _ project.Place) (string, error) {
			if strings.TrimSpace(a.Command) == "" && len(a.Argv) == 0 {
				return "", errors.New(`say what to run: pillion.stage "…"`)
			}
			return a.Command, nil
		},
		Run: Stage,
		Describe: func(r *StageResult, title string) Outcome {
			out := proposed(r.Proposal, "nothing was changed by: "+title)
			if strings.TrimSpace(r.Output) != "" {
				out.Document = &Document{Noun: "output", Markdown: r.Markdown()}
			}
			return out
		},
	})
}

// StageArgs is a command of the user's whose changes are to become a proposal.
type StageArgs struct {
	// Command is text for the shell. Without it, Argv is run as it is.
	Command string   `json:"command"`
	Argv    []string `json:"-"`
	// Prompt reaches the command as PILLION_PROMPT, never as part of its text.
	Prompt string `json:"prompt,omitempty"`
	Dir    string `json:"-"`                 // where it starts, relative to the root
	Title  string `json:"summary,omitempty"` // the proposal's summary, in place of the command
	// FromProject marks a command of the project file. It needs the user's
	// trust, and gets neither keys nor secret files.
	FromProject bool `json:"project,omitempty"`

	Stdin  io.Reader `json:"-"`
	Output io.Writer `json:"-"` // gets the command's output as it comes
	// Terminal says that both are a terminal, at which the user may work with
	// the command for as long as they like.
	Terminal bool `json:"-"`
	// Ended, if set, is called once the command has, before the check.
	Ended func() `json:"-"`
}

// StageResult is what a staged command did.
type StageResult struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exitCode"`
	Output   string `json:"output"`
	// Proposal is nil if the command changed nothing.
	Proposal *proposal.Proposal `json:"proposal"`
	// Discarded lists the ignored and secret paths that it changed in vain.
	Discarded []string `json:"discarded,omitempty"`
}

// Markdown implements Result.
func (r *StageResult) Markdown() string {
	text := prose.Fence("console", "$ "+r.Command+"\n"+r.Output) + "\n\n"
	if r.Proposal == nil {
		return text + "It changed nothing.\n"
	}
	return text + fmt.Sprintf("Proposal %s has %s.\n", r.Proposal.ID, Size(r.Proposal))
}

// Stage runs a command in a shadow and stores what it changed as a proposal,
// which it never applies. If the command fails, the result comes with the error:
// a linter that fixes some faults still exits 1 for the others.
func Stage(ctx context.Context, e *project.Env, args StageArgs) (*StageResult, error) {
	text := cmp.Or(strings.TrimSpace(args.Command), shell.Spell(args.Argv))
	if text == "" {
		return nil, errors.New("there is no command to stage")
	}
	if args.FromProject {
		if err := e.Trust(ctx, text); err != nil {
			return nil, err
		}
	}
	c := shadow.Command{
		Script: args.Command, Argv: args.Argv, Dir: args.Dir, Stdin: args.Stdin, Output: args.Output, Terminal: args.Terminal, Harvest: true,
	}
	options := shadow.Options{Purpose: "stage", Name: rand.Text(), Env: shell.Unattended(), Network: true, User: !args.FromProject}
	var withheld []string
	if options.User {
		options.Env, withheld = shell.Environ(text)
	}
	e = e.WithShell(e.NewShell(options))
	e.CodeApproved = true
	defer e.Shell.Close()
	if args.Prompt != "" {
		c.Env = append(c.Env, "PILLION_PROMPT="+args.Prompt)
	}
	limits := shell.Limits{Timeout: e.Config.CheckTimeout, MaxOutput: 64 << 10}
	if args.Terminal {
		limits.Timeout = 0
	}
	if args.Output == nil {
		e.Progress("Running " + text)
	}
	d := e.Workspace.NewDraft()
	o, err := e.Shell.Run(ctx, d, c, limits)
	if args.Ended != nil {
		args.Ended()
	}
	if err != nil {
		return nil, err
	}
	text = shell.Scrubber()(text)
	warnOfShadow(e, o, text)
	if len(withheld) > 0 && (o.MissedKey() || args.Terminal && !o.Succeeded()) {
		const hint = "the command was not given %s; if it needs one, name it: pillion stage 'export %s; COMMAND'"
		e.Warn(fmt.Sprintf(hint, strings.Join(withheld, ", "), withheld[0]))
	}

	result := &StageResult{Command: text, ExitCode: o.ExitCode, Output: o.Output, Discarded: o.Discarded}
	result.Proposal, err = e.Propose(ctx, d, proposal.Meta{Summary: cmp.Or(args.Title, text)}, nil)
	if result.Proposal == nil && err != nil {
		return nil, err
	}
	return result, cmp.Or(err, stageFailure(o, text, args.Output == nil))
}

// warnOfShadow says where a command fared otherwise than it would have on the real files.
func warnOfShadow(e *project.Env, o shell.Result, command string) {
	if len(o.Discarded) > 0 {
		e.Warn("a proposal holds no ignored or secret files, so the changes to these were dropped: " + shell.List(o.Discarded, ", "))
	}
	if o.Aside != "" {
		e.Warn("the command's version of the files that could not be proposed is in " + o.Aside)
	}
	if o.Refused(command) {
		e.Warn("a staged command cannot change .git or files outside the workspace; for that, run it without pillion")
	}
	if o.OwnSandboxFailed(command) {
		e.Warn("an agent's own sandbox may not start in this shadow; turn it off, for Codex with `-s danger-full-access`")
	}
	if o.MissedDaemon() {
		e.Warn("no daemon of yours serves a staged command, since it would work on your real files; PILLION_SHADOW=mirror allows it")
	}
	if o.MovedFolder() {
		e.Warn("an overlay cannot rename a folder; run the command again with PILLION_SHADOW=mirror")
	}
	if o.MetForeignFile() {
		e.Warn("an overlay cannot change a file of another owner or group; run the command again with PILLION_SHADOW=mirror")
	}
}

func stageFailure(o shell.Result, command string, quoteOutput bool) error {
	switch {
	case o.TimedOut:
		return fmt.Errorf("`%s` %s, so its work may be half done; check-timeout sets the limit", command, o.Status())
	case o.ExitCode != 0:
		err := fmt.Errorf("`%s` exited with status %d", command, o.ExitCode)
		if end := strings.TrimSpace(proc.Tail(o.Output, 500)); quoteOutput && end != "" {
			err = fmt.Errorf("%w: %s", err, end)
		}
		return err
	case len(o.Lost) > 0:
		return fmt.Errorf("not every change could be kept: %s", shell.List(o.Lost, "; "))
	}
	return nil
}
