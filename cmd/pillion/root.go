package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the release script.
var version = "dev"

func newRootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "pillion",
		Short: "Web search, image analysis and reviewed AI edits, in your editor and your shell",
		Example: `  pillion stage -- gofmt -w .       review any command's changes; needs no model
  pillion ask "add retries to client.go"
  pillion setup neovim              or helix, or vscode`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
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
		newStateCommand(a),
		newMCPCommand(a),
	)
	return root
}

// execute runs a command line. Whatever fails before a command has begun is a
// usage error.
func (a *app) execute(ctx context.Context, args []string) error {
	root := newRootCommand(a)
	if a.tool != "" {
		root = linkCommand(a.tool, root, args)
	}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		a.command, began = cmd.Name(), err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !began {
		a.command = cmd.Name()
		return usageError("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	return err
}

// group returns a command that only holds others, and refuses an unknown one.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(subcommands...)
	return cmd
}
