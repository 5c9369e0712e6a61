package cli

import (
	"cmp"

	"pillion/cmd/internal/mcp"
	"pillion/commands/job"
	"pillion/commands/project"

	"github.com/spf13/cobra"
)

func newMCPCommand(a *app) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve search, fetch and see to other agents, over MCP on stdio",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcp.Serve(cmd.Context(), version, func(host job.Host) (*project.Env, error) { return a.jobEnv(cmp.Or(dir, "."), host) })
		},
	}
	cmd.AddCommand(newMCPLoginCommand(a), newMCPLogoutCommand(a))
	cmd.Flags().StringVar(&dir, "workspace", "", "the `folder` that relative image paths start from (default: the current one)")
	return cmd
}
