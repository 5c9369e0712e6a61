package cli

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pillion/cmd/internal/terminal"
	"pillion/engines/secret"
)

func newMCPLoginCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a remote MCP server, in a browser",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(".")
			if err != nil {
				return err
			}
			err = cfg.MCP.SignIn(cmd.Context(), args[0], func(address string) {
				fmt.Fprintf(a.stderr, "Sign in at this address. pillion waits for your browser to come back.\n%s\n", terminal.OneLine(address))
				openInBrowser(address)
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "Signed in to %s.\n", args[0])
			return err
		},
	}
}

func newMCPLogoutCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "logout NAME",
		Short: "Delete the tokens of a remote MCP server",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(".")
			if err != nil {
				return err
			}
			wasSignedIn, err := cfg.MCP.SignOut(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			outcome := "Signed out of"
			if !wasSignedIn {
				outcome = "You were not signed in to"
			}
			_, err = fmt.Fprintf(a.stdout, "%s %s.\n", outcome, args[0])
			return err
		},
	}
}

// openInBrowser opens an http or https address for a user who is at a terminal, or who has named a browser in BROWSER.
func openInBrowser(address string) {
	var cmd *exec.Cmd
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, address)
	case !term.IsTerminal(int(os.Stderr.Fd())):
		return
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", address)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	default:
		cmd = exec.Command("xdg-open", address)
	}
	cmd.Env = secret.Environ()
	go func() { _ = cmd.Run() }() // the address has been printed too
}
