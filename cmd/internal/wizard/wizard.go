// Package wizard is the dialogue of `pillion setup`. It asks for a model, the
// agent's tools, a review mode and a check, and saves nothing itself.
package wizard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/agent/policy"
)

// Answers holds what the user chose, where it differs from the current settings.
type Answers struct {
	Changes      []config.Assignment // to the user's settings file
	ProjectCheck string              // for the project file, or ""
}

// Run asks every question, and offers the values of cfg as the first choices.
func Run(ctx context.Context, console *terminal.Console, cfg *config.Config) (Answers, error) {
	w := &wizard{dialog: newDialog(ctx, console), cfg: cfg}
	w.chooseModel()
	w.chooseTools()
	w.chooseReviewMode()
	projectCheck := w.chooseCheck()
	return Answers{Changes: w.changes, ProjectCheck: projectCheck}, w.Err()
}

// ConfirmImport asks whether to copy the settings from other tools' files.
func ConfirmImport(ctx context.Context, console *terminal.Console, files []string) (bool, error) {
	d := newDialog(ctx, console)
	answer := d.Select(Step{Title: "Import", Help: "Found " + strings.Join(files, ", ")}, "yes",
		Choice{Value: "yes", Label: "Copy those settings now", Note: "the files stay as they are"},
		Choice{Value: "no", Label: "Start afresh"})
	return answer == "yes", d.Err()
}

// AskSecret asks for one credential, and never shows it.
func AskSecret(ctx context.Context, console *terminal.Console, title string) (string, error) {
	d := newDialog(ctx, console)
	key := d.Secret(Step{Title: title})
	return key, d.Err()
}

// A wizard is one run of the dialogue.
type wizard struct {
	*dialog
	cfg     *config.Config
	changes []config.Assignment
}

func (w *wizard) set(value any, path ...string) {
	w.changes = append(w.changes, config.Assignment{Path: path, Value: value})
}

func (w *wizard) chooseTools() {
	builtin := w.cfg.BuiltinTools
	tools := []struct {
		Choice
		on bool
	}{
		{Choice{Value: "builtin-tools.filesystem", Label: "Files", Note: "read, search and propose edits"}, bool(builtin.Filesystem)},
		{Choice{Value: "builtin-tools.shell", Label: "Shell", Note: "run commands on a copy of the workspace"}, builtin.Shell},
		{Choice{Value: "web-search", Label: "Web", Note: "send queries to a search engine, and read pages"}, w.cfg.WebSearch},
	}
	var choices []Choice
	var on []string
	for _, tool := range tools {
		choices = append(choices, tool.Choice)
		if tool.on {
			on = append(on, tool.Value)
		}
	}
	on = w.SelectMany(Step{Title: "Tools", Help: "What the agent may use. Space switches one."}, on, choices...)
	for _, tool := range tools {
		if now := slices.Contains(on, tool.Value); now != tool.on {
			w.set(now, strings.Split(tool.Value, ".")...)
		}
	}
}

func (w *wizard) chooseReviewMode() {
	mode := w.Select(Step{Title: "Review"}, string(w.cfg.ReviewMode),
		Choice{Value: string(policy.Auto), Label: "auto", Note: "you approve edits and risky commands"},
		Choice{Value: string(policy.Always), Label: "always", Note: "you approve every tool call, reads too"},
		Choice{Value: string(policy.Never), Label: "never", Note: "nothing is asked, and edits are applied"})
	if mode != string(w.cfg.ReviewMode) {
		w.set(mode, "review-mode")
	}
}

// chooseCheck returns the command to save in this project's file, if any.
func (w *wizard) chooseCheck() string {
	step := Step{Title: "Check", Help: "A command that tests each edit before you see it. Empty for none."}
	command := w.Input(step, cmp.Or(w.cfg.Check, project.SuggestCheck(".")), func(string) error { return nil })
	switch {
	case command == w.cfg.Check:
	case command == "":
		w.set(nil, "check")
	case w.Select(Step{Title: "Use it in"}, "project",
		Choice{Value: "project", Label: "This folder", Note: "writes " + config.ProjectFile + " here"},
		Choice{Value: "user", Label: "Every project"}) == "project":
		return command
	default:
		w.set(command, "check")
	}
	return ""
}
