package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/wizard"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
)

func newSetupCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Choose a model step by step, or add pillion to an editor",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.runWizard(cmd.Context()) },
	}
	addEditorSetup(a, cmd)
	return cmd
}

func (a *app) runWizard(ctx context.Context) error {
	if err := a.chooseSettings(ctx); err != nil {
		return err
	}
	a.say("Try `pillion`, or `pillion ask \"what does this project do?\"`.\nFor your editor: `pillion setup neovim`, `helix` or `vscode`.")
	return nil
}

// chooseSettings asks the wizard's questions, and saves the answers.
func (a *app) chooseSettings(ctx context.Context) error {
	a.host.pause()
	console := a.console()
	if console == nil {
		return errors.New("the wizard needs a terminal; in a script, use `pillion config set KEY VALUE`")
	}
	file := config.Dirs().Config
	a.say("Setting up pillion. Ctrl+C leaves without saving your answers.\n")
	if err := a.offerImport(ctx); err != nil {
		return err
	}
	cfg, err := config.Load("")
	if err != nil {
		return fmt.Errorf("%w\nCorrect it with `pillion config edit`, or start afresh with `pillion config init --force`", err)
	}

	answers, err := wizard.Run(ctx, console, cfg)
	if err != nil {
		return err
	}
	if err := config.Apply(file, answers.Changes); err != nil {
		return err
	}
	a.say("\nSaved %s", file)
	if answers.ProjectCheck != "" {
		if err := config.SetProjectCheck(".", answers.ProjectCheck); err != nil {
			return err
		}
		a.say("Saved %s", config.ProjectFile)
	}
	for _, change := range answers.Changes {
		a.warnIfOverridden(cfg, change.Path...)
	}
	return nil
}

// offerImport offers to copy the older tools' settings. It comes first because
// the links stop reading their tools' files once pillion has one.
func (a *app) offerImport(ctx context.Context) error {
	found := legacy.Unimported()
	if len(found) == 0 {
		return nil
	}
	confirmed, err := wizard.ConfirmImport(ctx, a.console(), found)
	if err != nil || !confirmed {
		return err
	}
	_, err = a.importSettings(a.stderr)
	return err
}
