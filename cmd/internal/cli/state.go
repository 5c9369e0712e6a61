package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pillion/engines/prose"
)

func newStateCommand(a *app) *cobra.Command {
	return group("state", "Manage the cooldowns of keys and engines", &cobra.Command{
		Use:   "clear",
		Short: "Forget every cooldown, and what servers have shown of their models",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			n, err := a.service.ClearState()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(a.stdout, "Cleared %s.\n", prose.Count(n, "cooldown"))
			return err
		},
	})
}
