package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
)

func newApprovalsCommand(a *app) *cobra.Command {
	var workspace string
	var asJSON, all bool
	list := &cobra.Command{
		Use:   "list",
		Short: `List what you have answered "always" to in this project`,
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.listApprovals(workspace, asJSON) },
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	revoke := &cobra.Command{
		Use:   "revoke [ID…]",
		Short: "Take approvals back, so that you are asked again",
		RunE:  func(_ *cobra.Command, ids []string) error { return a.revokeApprovals(workspace, ids, all) },
	}
	revoke.Flags().BoolVar(&all, "all", false, "revoke every approval of this project")
	for _, cmd := range []*cobra.Command{list, revoke} {
		cmd.Flags().StringVar(&workspace, "workspace", "", "the workspace's `folder`")
	}
	return group("approvals", `List and revoke your "always" answers`, list, revoke)
}

func (a *app) listApprovals(workspace string, asJSON bool) error {
	e, err := a.env(workspace)
	if err != nil {
		return err
	}
	list := e.Approvals().List()
	if asJSON {
		return a.printJSON(list)
	}
	if len(list) == 0 {
		a.say("Nothing is approved for good in %s.", e.Root)
	}
	for _, approval := range list {
		since := approval.Since.Local().Format(time.DateOnly)
		if _, err := fmt.Fprintf(a.stdout, "%s  %s  %s\n", approval.ID, since, terminal.OneLine(approval.Allows)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) revokeApprovals(workspace string, ids []string, all bool) error {
	if all == (len(ids) > 0) {
		return exit.Usagef("name the approvals to revoke, or pass --all; see them with: pillion approvals list")
	}
	e, err := a.env(workspace)
	if err != nil {
		return err
	}
	if all {
		for _, approval := range e.Approvals().List() {
			ids = append(ids, approval.ID)
		}
	}
	revoked, err := e.Approvals().Revoke(ids...)
	if err != nil {
		return err
	}
	if len(revoked) == 0 {
		a.say("Nothing is approved for good in %s.", e.Root)
	}
	for _, approval := range revoked {
		a.say("Revoked: %s", terminal.OneLine(approval.Allows))
	}
	return nil
}
