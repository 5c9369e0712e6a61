package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/editors"
	"pillion/editors/install"
	"pillion/engines/secret"
)

// addEditorSetup gives setup a subcommand for each editor.
func addEditorSetup(a *app, setup *cobra.Command) {
	for _, editor := range editors.All {
		var request install.Request
		var dryRun bool
		cmd := &cobra.Command{
			Use:   editor.Name,
			Short: editor.Summary,
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return a.setUpEditor(cmd.Context(), editor, request, dryRun)
			},
		}
		cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would change, and change nothing")
		cmd.Flags().BoolVar(&request.Remove, "remove", false, "take pillion out of "+editor.Title)
		if editor.WritesKeys {
			cmd.Flags().BoolVar(&request.NoKeys, "no-keys", false, "bind no keys")
		}
		setup.AddCommand(cmd)
	}
}

func (a *app) setUpEditor(ctx context.Context, editor editors.Editor, request install.Request, dryRun bool) (err error) {
	// npm builds the VS Code extension, and may need its own token to download.
	npm := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(strings.ToUpper(entry), "NPM_") })
	ctx = install.WithEnv(ctx, append(secret.Environ(), npm...))
	request.Binary, err = editors.Binary()
	if err != nil {
		return err
	}
	plan, err := editor.Plan(ctx, request)
	if err != nil {
		return err
	}
	for _, step := range plan.Steps {
		if dryRun {
			fmt.Fprint(a.stdout, terminal.Sanitize("Would "+step.Title+"\n"+step.Diff))
			continue
		}
		a.say("- %s", step.Title)
		if err := step.Run(ctx); err != nil {
			return fmt.Errorf("cannot %s: %w", step.Title, err)
		}
	}
	for _, note := range plan.Notes {
		a.say("%s", note)
	}
	changed := len(plan.Steps) > 0
	switch {
	case dryRun && changed:
	case request.Remove && changed:
		a.say("pillion is out of %s.", editor.Title)
	case request.Remove:
		a.say("%s has nothing of pillion's to remove.", editor.Title)
	case changed:
		a.say("%s is set up. %s", editor.Title, plan.Next)
	default:
		a.say("%s is already set up. %s", editor.Title, plan.Next)
	}
	return nil
}
