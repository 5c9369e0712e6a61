package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
)

type stageOptions struct {
	workspace, prompt string
	asJSON            bool
}

func newStageCommand(a *app) *cobra.Command {
	var o stageOptions
	cmd := &cobra.Command{
		Use:   "stage -- COMMAND [ARGUMENT…]",
		Short: commands.Summary("stage"),
		Long: commands.Summary("stage") + ".\n\nYour files stay as they are until you accept it. On a terminal the review opens;\n" +
			"otherwise the patch is printed and the proposal stored. A single argument is shell text.",
		Example: "  pillion stage -- gofmt -w .\n  pillion stage 'sed -i s/colour/color/ *.md && make fmt'",
		RunE:    func(cmd *cobra.Command, argv []string) error { return a.stage(cmd.Context(), &o, argv) },
	}
	cmd.Flags().SetInterspersed(false) // the command's own flags need no --
	cmd.Flags().StringVar(&o.workspace, "workspace", "", "the workspace's `folder`")
	cmd.Flags().StringVar(&o.prompt, "prompt", "", "`text` for the command to read as $PILLION_PROMPT")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) stage(ctx context.Context, o *stageOptions, argv []string) error {
	if first(argv) == "" {
		return exit.Usagef("there is no command to stage; try: pillion stage -- gofmt -w .")
	}
	e, err := a.env(o.workspace)
	if err != nil {
		return err
	}
	args := a.stageArgs(e, o, argv)
	if args.Terminal {
		ctx, args.Ended = yieldInterrupts(ctx)
	}
	result, err := commands.ResultOf[*commands.StageResult](ctx, e, "stage", &args)
	interrupted := ctx.Err() != nil || args.Terminal && endedByInterrupt(result)
	if interrupted {
		err = terminal.ErrInterrupted
	}
	if o.asJSON {
		return cmp.Or(a.printStageResult(result, err), err, unreviewedFailure(e, result))
	}
	switch {
	case result == nil || result.Proposal == nil && err != nil:
		return err
	case result.Proposal == nil:
		a.say("Nothing to propose: `%s` changed no files.", result.Command)
		return nil
	case interrupted || a.console() == nil || !terminal.IsTerminal(a.stdout):
		return cmp.Or(a.offer(e, result.Proposal, true), err, unreviewedFailure(e, result))
	case err != nil:
		a.complain(err) // before the user decides
		err = exit.Error{Code: exit.Failure}
	}
	reviewErr := a.review(ctx, e, result.Proposal.ID)
	if ctx.Err() != nil {
		return terminal.ErrInterrupted
	}
	return cmp.Or(reviewErr, err)
}

func endedByInterrupt(result *commands.StageResult) bool {
	return result != nil && exit.Code(result.ExitCode) == exit.Interrupted
}

// stageArgs runs the command from the current folder, if that is in the workspace.
func (a *app) stageArgs(e *project.Env, o *stageOptions, argv []string) commands.StageArgs {
	args := commands.StageArgs{
		Argv: argv, Prompt: o.prompt, Stdin: a.stdin, Output: a.stderr,
		Terminal: terminal.IsTerminal(a.stdin) && terminal.IsTerminal(a.stderr),
	}
	if _, err := exec.LookPath(argv[0]); err != nil && len(argv) == 1 {
		args.Command, args.Argv = argv[0], nil
	}
	if here, err := filepath.Abs("."); err == nil {
		if dir, err := e.Workspace.Rel(here); err == nil {
			args.Dir = dir
		}
	}
	return args
}

func (a *app) printStageResult(result *commands.StageResult, err error) error {
	report := struct {
		*commands.StageResult
		Diff  string `json:"diff,omitempty"`
		Error string `json:"error,omitempty"`
	}{StageResult: result, Error: exit.Message(err)}
	if result != nil && result.Proposal != nil {
		report.Diff = result.Proposal.Diff().Text
	}
	return a.printJSON(report)
}

// yieldInterrupts leaves Ctrl+C to a command that has the terminal, as a shell
// does: in another agent's prompt it must not throw the session's work away.
// After resume, it ends the returned context.
func yieldInterrupts(ctx context.Context) (_ context.Context, resume func()) {
	ctx, cancel := context.WithCancel(ctx)
	signal.Reset(os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // ignoring it would be inherited
	return ctx, func() {
		next, _ := signal.NotifyContext(ctx, os.Interrupt)
		context.AfterFunc(next, func() { signal.Reset(os.Interrupt); cancel() })
	}
}

// unreviewedFailure stops a script that accepts whatever is staged, under the
// review mode in which nobody looks at the check.
func unreviewedFailure(e *project.Env, result *commands.StageResult) error {
	if e.Config.ReviewMode != policy.Never || result == nil || result.Proposal == nil {
		return nil
	}
	return checkFailure(result.Proposal.Check)
}
