package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"pillion/cmd/internal/compat"
	"pillion/cmd/internal/exit"

	"github.com/spf13/cobra"
)

// version is set by the release script.
var version = "dev"

func newRootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "pillion",
		Short: "Web search, image analysis and reviewed AI edits, in your editor and your shell",
		Example: `  pillion                           a conversation about this folder
  pillion stage -- gofmt -w .       review any command's changes; needs no model
  pillion ask "add retries to client.go"
  pillion setup neovim              or helix, or vscode`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	var o askOptions
	root.Flags().BoolVarP(&o.last, "continue-last", "c", false, "go on with this project's last conversation")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if !a.canChat() {
			return cmd.Help()
		}
		return a.openChat(cmd.Context(), &o)
	}
	root.AddCommand(
		newAskCommand(a),
		newSearchCommand(a),
		newSeeCommand(a),
		newStageCommand(a),
		newProposalCommand(a),
		newSessionCommand(a),
		newSetupCommand(a),
		newConfigCommand(a),
		newLSPCommand(a),
		newDoctorCommand(a),
		newStateCommand(a), newApprovalsCommand(a),
		newMCPCommand(a),
	)
	return root
}

// execute runs a command line, and returns the command that it names. Whatever fails before
// that has begun is a usage error. Under --json a failure prints an object too, unless the command
// has printed its own.
func (a *app) execute(ctx context.Context, args []string) (*cobra.Command, error) {
	root := newRootCommand(a)
	if a.tool != "" {
		root = compat.Rearrange(a.tool, root, args)
	}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	if first(args) == "completion" {
		// Left alone, cobra answers an unknown shell with its help, and success.
		root.InitDefaultCompletionCmd(args...)
		if cmd, _, _ := root.Find(args[:1]); cmd != root {
			cmd.RunE = showHelp
		}
	}
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		began = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	asJSON, _ := cmd.Flags().GetBool("json") // false for a command without the flag
	if err != nil && !began {
		asJSON = asJSON || namesJSON(args)
		err = exit.Usagef("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	if text := exit.Message(err); text != "" && asJSON && !a.printedJSON {
		err = errors.Join(err, a.printJSON(map[string]string{"error": text}))
	}
	return cmd, err
}

// namesJSON finds --json in a command line whose parsing stopped short of it.
func namesJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// group returns a command that only holds others, and refuses an unknown one.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(subcommands...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
