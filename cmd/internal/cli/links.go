package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/commands/config/legacy"
)

// toolNamed returns the tool that a program's path names, or "" for pillion.
func toolNamed(program string) legacy.Tool {
	name := legacy.Tool(strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe"))
	if slices.Contains(legacy.Tools, name) {
		return name
	}
	return ""
}

// linkCommand rearranges pillion's commands into the command line of a tool:
// the verb that does its work is the root, with that tool's subcommands.
func linkCommand(tool legacy.Tool, pillion *cobra.Command, args []string) *cobra.Command {
	take := func(name string) *cobra.Command {
		cmd, _, _ := pillion.Find([]string{name})
		pillion.RemoveCommand(cmd)
		return cmd
	}
	verb := map[legacy.Tool]string{legacy.Mods: "ask", legacy.ModSearch: "search", legacy.ModLens: "see"}[tool]
	root := take(verb)
	if tool == legacy.Mods {
		// Any other words are a prompt, even "help" and "completion".
		namesShell := len(args) > 1 && slices.Contains([]string{"bash", "zsh", "fish", "powershell"}, args[1])
		root.CompletionOptions.DisableDefaultCmd = !namesShell
	} else {
		root.AddCommand(take("config"), take("doctor"), take("state"))
		root.Flags().BoolP("version", "V", false, "print the version")
	}
	root.Use = string(tool) + strings.TrimPrefix(root.Use, verb)
	root.Example = strings.ReplaceAll(root.Example, "pillion "+verb, string(tool))
	root.Version = version
	root.SilenceErrors = true
	root.SilenceUsage = true
	return root
}
