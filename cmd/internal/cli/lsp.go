package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/lsp"
)

func newLSPCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor over standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if terminal.IsTerminal(a.stdin) {
				a.say("This is for an editor to start; `pillion setup helix`, `neovim` or `vscode` arranges that. Ctrl+C leaves.")
			}
			// An editor that dies must not take the server along before it has ended its children.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return lsp.Serve(cmd.Context(), a.stdin, a.stdout, lsp.Options{Version: version, Log: slog.New(slog.NewTextHandler(a.stderr, nil))})
		},
	}
	cmd.Flags().Bool("stdio", true, "ignored; some clients always pass it")
	_ = cmd.Flags().MarkHidden("stdio") // it was just defined
	return cmd
}
