// Package compat is what serves only the command lines of Mods, ModSearch and ModLens, whose
// scripts reach pillion through links of those names. It is frozen: nothing new belongs here.
package compat

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/commands/doctor"
	"pillion/commands/project"
)

// Run is what these commands need of a run of the command line.
type Run struct {
	Tool legacy.Tool // whose name the program was started under, if any
	// Env returns the environment for the workspace at dir.
	Env       func(dir string) (*project.Env, error)
	PrintJSON func(any) error
	// ChangeSettings runs change on the settings file, and reports what was done.
	ChangeSettings func(done string, change func(file string) error) error
}

// ToolNamed returns the tool that a program's path names, or "" for pillion.
func ToolNamed(program string) legacy.Tool {
	name := legacy.Tool(strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe"))
	if slices.Contains(legacy.Tools, name) {
		return name
	}
	return ""
}

// Rearrange makes pillion's commands into the command line of a tool:
// the verb that does its work is the root, with that tool's subcommands.
func Rearrange(tool legacy.Tool, pillion *cobra.Command, args []string) *cobra.Command {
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
	root.Version = pillion.Version
	root.SilenceErrors = true
	root.SilenceUsage = true
	return root
}

// ExitCode returns the code with which a command ends under a tool's name. Those tools have
// none for a bad command line, but from guard their code for a failure would mean "deny".
func ExitCode(tool legacy.Tool, cmd *cobra.Command, code exit.Code) exit.Code {
	if tool != "" && code == exit.Usage && cmd.Name() != guardName {
		return exit.Failure
	}
	return code
}

// Load reads the settings for the workspace at root.
type Load = func(root string) (*config.Config, error)

// DoctorReport returns a report in the JSON form that a tool's scripts read.
func DoctorReport(ctx context.Context, tool legacy.Tool, s *project.Service, report *doctor.Report, load Load) any {
	switch tool {
	case legacy.ModSearch:
		return doctor.ModSearchReport(s, report, load)
	case legacy.ModLens:
		return doctor.ModLensReport(ctx, s, report, load)
	}
	return report
}
