package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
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

// wizard is one run of the set-up dialogue. It saves only at the end, and only
// what differs from the settings that it began with.
type wizard struct {
	*terminal.Wizard
	ctx     context.Context
	cfg     *config.Config
	changes []config.Change
}

func (w *wizard) set(value any, path ...string) {
	w.changes = append(w.changes, config.Change{Path: path, Value: value})
}

func (a *app) runWizard(ctx context.Context) error {
	a.host.pause()
	console := a.console()
	if console == nil {
		return errors.New("the wizard needs a terminal; in a script, use `pillion config set KEY VALUE`")
	}
	file := config.Dirs().Config
	w := &wizard{Wizard: terminal.NewWizard(ctx, console), ctx: ctx}
	a.say("Setting up pillion. Ctrl+C leaves without saving your answers.\n")
	if err := w.offerImport(a); err != nil {
		return err
	}
	var err error
	if w.cfg, err = config.Load(""); err != nil {
		return fmt.Errorf("%w\nCorrect it with `pillion config edit`, or start afresh with `pillion config init --force`", err)
	}

	w.chooseModel()
	w.chooseTools()
	w.chooseReviewMode()
	projectCheck := w.chooseCheck()
	if err := w.Err(); err != nil {
		return err
	}
	if err := config.Apply(file, w.changes); err != nil {
		return err
	}
	a.say("\nSaved %s", file)
	if projectCheck != "" {
		if err := config.SetProjectCheck(".", projectCheck); err != nil {
			return err
		}
		a.say("Saved %s", config.ProjectFile)
	}
	for _, change := range w.changes {
		a.warnIfOverridden(w.cfg, change.Path...)
	}
	a.say("Try `pillion ask \"what does this project do?\"`.\nFor your editor: `pillion setup neovim`, `helix` or `vscode`.")
	return nil
}

// offerImport comes first because the links stop reading their tools' files
// once pillion has one.
func (w *wizard) offerImport(a *app) error {
	found := config.Unimported()
	if len(found) == 0 {
		return nil
	}
	step := terminal.Step{Title: "Import", Help: "Found " + strings.Join(found, ", ")}
	answer := w.Select(step, "yes",
		terminal.Choice{Value: "yes", Label: "Copy those settings now", Note: "the files stay as they are"},
		terminal.Choice{Value: "no", Label: "Start afresh"})
	if w.Err() != nil || answer == "no" {
		return w.Err()
	}
	_, err := a.importSettings(a.stderr)
	return err
}

func (w *wizard) chooseTools() {
	tools := []struct {
		terminal.Choice
		on bool
	}{
		{terminal.Choice{Value: "builtin-tools.filesystem", Label: "Files", Note: "read, search and propose edits"}, bool(w.cfg.BuiltinTools.Filesystem)},
		{terminal.Choice{Value: "builtin-tools.shell", Label: "Shell", Note: "run commands on a copy of the workspace"}, w.cfg.BuiltinTools.Shell},
		{terminal.Choice{Value: "web-search", Label: "Web", Note: "send queries to a search engine, and read pages"}, w.cfg.WebSearch},
	}
	var choices []terminal.Choice
	var on []string
	for _, tool := range tools {
		if choices = append(choices, tool.Choice); tool.on {
			on = append(on, tool.Value)
		}
	}
	on = w.SelectMany(terminal.Step{Title: "Tools", Help: "What the agent may use. Space switches one."}, on, choices...)
	for _, tool := range tools {
		if now := slices.Contains(on, tool.Value); now != tool.on {
			w.set(now, strings.Split(tool.Value, ".")...)
		}
	}
}

func (w *wizard) chooseReviewMode() {
	mode := w.Select(terminal.Step{Title: "Review"}, string(w.cfg.ReviewMode),
		terminal.Choice{Value: string(policy.Auto), Label: "auto", Note: "you approve edits and risky commands"},
		terminal.Choice{Value: string(policy.Always), Label: "always", Note: "you approve every tool call, reads too"},
		terminal.Choice{Value: string(policy.Never), Label: "never", Note: "nothing is asked, and edits are applied"})
	if mode != string(w.cfg.ReviewMode) {
		w.set(mode, "review-mode")
	}
}

// chooseCheck returns the command to save in this project's file, if any.
func (w *wizard) chooseCheck() string {
	step := terminal.Step{Title: "Check", Help: "A command that tests each edit before you see it. Empty for none."}
	command := w.Input(step, cmp.Or(w.cfg.Check, project.SuggestCheck(".")), func(string) error { return nil })
	switch {
	case command == w.cfg.Check:
	case command == "":
		w.set(nil, "check")
	case w.Select(terminal.Step{Title: "Use it in"}, "project",
		terminal.Choice{Value: "project", Label: "This folder", Note: "writes " + config.ProjectFile + " here"},
		terminal.Choice{Value: "user", Label: "Every project"}) == "project":
		return command
	default:
		w.set(command, "check")
	}
	return ""
}
