package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"pillion/engines/vision/harness"
)

func newRecoverPasteCommand(a *app) *cobra.Command {
	var q harness.PasteQuery
	cmd := &cobra.Command{
		Use:   "recover-paste",
		Short: "Write the images last pasted into Claude Code, Pi or OpenCode to files",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if q.Count < 1 {
				return usageError("--count must be at least 1")
			}
			q.Project, err = filepath.Abs(q.Project)
			if err != nil {
				return err
			}
			q.TempPrefix = cmp.Or(string(a.tool), "pillion") + "-paste-"
			recovery, err := harness.RecoverPastes(cmd.Context(), q)
			if err != nil {
				return err
			}
			return a.printJSON(recovery)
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

// The exit codes of see guard. A failure must not read as a denial.
const (
	exitDeny       = 1
	exitGuardError = 2
)

func newGuardCommand(a *app) *cobra.Command {
	var model, project string
	judge := func(cmd *cobra.Command) (allowed bool, err error) {
		project, err = filepath.Abs(project)
		if err != nil {
			return false, err
		}
		env, err := a.env(".")
		if err != nil {
			return false, err
		}
		verdict := env.Config.Vision.Guards.Judge(cmd.Context(), project, model)
		return verdict.Allowed(), a.printJSON(verdict)
	}
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Say whether the calling model should use see: exit 0 allow, 1 deny, 2 error",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch allowed, err := judge(cmd); {
			case err != nil:
				return exitError{exitGuardError, err}
			case !allowed:
				return exitError{exitDeny, nil}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "the model's own idea of its `name`, used if its session does not say")
	cmd.Flags().StringVar(&project, "cwd", ".", "the project `folder` whose session is read")
	return cmd
}
