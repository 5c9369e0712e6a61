package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/config"
	"pillion/engines/search"
	"pillion/engines/vision"
)

// completeKey completes the KEY and VALUE of the config commands.
func completeKey(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	switch len(args) {
	case 0:
		cfg, err := config.Load("")
		if err != nil {
			cfg = config.Default()
		}
		return cfg.Keys(), cobra.ShellCompDirectiveNoFileComp
	case 1:
		if key, err := config.ParseKey(args[0], ""); err == nil {
			return key.Choices(), cobra.ShellCompDirectiveNoFileComp
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// addCompletions teaches the shells' scripts, which cobra writes, the values of
// the flags under cmd. It reads the settings and contacts nothing.
func (a *app) addCompletions(cmd *cobra.Command) {
	for flag, values := range map[string]func(*config.Config) []string{
		"api":         func(cfg *config.Config) []string { return cfg.Names() },
		"role":        func(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Roles)) },
		"review-mode": func(*config.Config) []string { return []string{"auto", "always", "never"} },
		"engine":      func(*config.Config) []string { return search.Names() },
		"source":      func(*config.Config) []string { return []string{"web", "x", "web,x"} },
		"provider":    func(cfg *config.Config) []string { return slices.AppendSeq(vision.Builtins(), maps.Keys(cfg.APIs)) },
		"model":       modelNames,
	} {
		// It fails for a command without the flag, or with completions of its own.
		_ = cmd.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			cfg, err := a.loadConfig(".")
			if err != nil {
				cfg = config.Default()
			}
			// A project file names roles, and some shells expand what they are offered.
			safe := slices.DeleteFunc(values(cfg), func(v string) bool { return strings.ContainsFunc(v, isShellSyntax) })
			return safe, cobra.ShellCompDirectiveNoFileComp
		})
	}
	if cmd.ValidArgsFunction == nil && cmd.Args != nil { // only ask and stage take any words, file names too
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
}

// completeProposals offers the ids of the workspace's proposals, newest first.
func (a *app) completeProposals(o *proposalOptions) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if e, err := a.proposalEnv(o); err == nil && len(args) == 0 {
			for _, v := range commands.ListProposals(e) {
				ids = append(ids, cobra.CompletionWithDesc(v.ID, terminal.OneLine(v.Summary)))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func isShellSyntax(r rune) bool { return r <= ' ' || strings.ContainsRune("$`\\\"'()<>;&|*?{}!", r) }

func modelNames(cfg *config.Config) (names []string) {
	for _, api := range cfg.APIs {
		for name, model := range api.Models {
			names = append(append(names, name), model.Aliases...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
