package compat

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/commands/config/legacy"
	"pillion/engines/vision/harness"
)

// SeeCommands returns ModLens's commands besides its analysis.
func (r Run) SeeCommands() []*cobra.Command {
	return []*cobra.Command{r.recoverPasteCommand(), r.guardCommand()}
}

// ConfigCommands returns ModLens's commands for saved copies of a provider's settings.
func (r Run) ConfigCommands() []*cobra.Command {
	save := &cobra.Command{
		Use: "save PROVIDER LABEL", Short: "Keep a copy of a vision provider's settings", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			done := fmt.Sprintf("Saved %s as %q", args[0], args[1])
			return r.ChangeSettings(done, func(file string) error { return legacy.SaveSlot(file, args[0], args[1]) })
		},
	}
	var discard bool
	use := &cobra.Command{
		Use: "use PROVIDER LABEL", Short: "Switch a vision provider to a saved copy", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			done := fmt.Sprintf("Switched %s to %q", args[0], args[1])
			return r.ChangeSettings(done, func(file string) error { return legacy.UseSlot(file, args[0], args[1], discard) })
		},
	}
	use.Flags().BoolVar(&discard, "discard", false, "drop the current settings even if they are not saved")
	return []*cobra.Command{save, use}
}

func (r Run) recoverPasteCommand() *cobra.Command {
	var q harness.PasteQuery
	cmd := &cobra.Command{
		Use:   "recover-paste",
		Short: "Write the images last pasted into Claude Code, Pi or OpenCode to files",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if q.Count < 1 {
				return exit.Usagef("--count must be at least 1")
			}
			q.Project, err = filepath.Abs(q.Project)
			if err != nil {
				return err
			}
			q.TempPrefix = cmp.Or(string(r.Tool), "pillion") + "-paste-"
			recovery, err := harness.RecoverPastes(cmd.Context(), q)
			if err != nil {
				return err
			}
			return r.PrintJSON(recovery)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&q.Count, "count", 1, "how many of the latest images, up to 20")
	flags.StringVar(&q.OutDir, "out-dir", "", "a private `folder` for the files (default: a fresh one)")
	flags.StringVar(&q.Session, "session", "", "the session's `id` (default: the one with the newest image)")
	flags.StringVar(&q.Transcript, "transcript", "", "a .jsonl or .db `file` to read, in place of --session")
	flags.StringVar(&q.Harness, "harness", "", "claude-code, pi, opencode, or none for all three (default: detected)")
	flags.StringVar(&q.Project, "cwd", ".", "the project `folder` that the image was pasted in")
	return cmd
}

const guardName = "guard"

// The exit codes of see guard. A failure must not read as a denial.
const (
	exitDeny       exit.Code = 1
	exitGuardError exit.Code = 2
)

func (r Run) guardCommand() *cobra.Command {
	var model, project string
	judge := func(cmd *cobra.Command) (allowed bool, err error) {
		project, err = filepath.Abs(project)
		if err != nil {
			return false, err
		}
		env, err := r.Env(".")
		if err != nil {
			return false, err
		}
		verdict := env.Config.Vision.Guards.Judge(cmd.Context(), project, model)
		return verdict.Allowed(), r.PrintJSON(verdict)
	}
	cmd := &cobra.Command{
		Use:   guardName,
		Short: "Say whether the calling model should use see: exit 0 allow, 1 deny, 2 error",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch allowed, err := judge(cmd); {
			case err != nil:
				return exit.Error{Code: exitGuardError, Err: err}
			case !allowed:
				return exit.Error{Code: exitDeny}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "the model's own idea of its `name`, used if its session does not say")
	cmd.Flags().StringVar(&project, "cwd", ".", "the project `folder` whose session is read")
	return cmd
}
