package cli

import (
	"cmp"
	"context"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// checkFailure returns an error if the check did not pass. It has no message, since the outcome has been shown.
func checkFailure(check *proposal.Check) error {
	if check == nil || check.Outcome == proposal.Passed {
		return nil
	}
	return exit.Error{Code: exit.Failure}
}

func (a *app) checkProposal(ctx context.Context, e *project.Env, o *proposalOptions) error {
	args := &commands.CheckArgs{HunkRef: o.HunkRef, Tests: o.tests, Keep: o.keep}
	result, err := commands.ResultOf[*commands.CheckResult](ctx, e, "check", args)
	if err != nil {
		return err
	}
	if o.asJSON {
		err = a.printJSON(result)
	} else {
		a.describe(result.ProposalView)
		a.sayWhatFollows(result)
	}
	if d := result.Proposal.Diagnostics; err == nil && d != nil && len(d.Errors) > 0 && result.Check == nil {
		return exit.Error{Code: exit.Failure}
	}
	return cmp.Or(err, checkFailure(result.Check))
}

// sayWhatFollows says what a check's choice of hunks has cost, and what became or can become of the tests.
func (a *app) sayWhatFollows(result *commands.CheckResult) {
	if result.Verdict != "" {
		a.say("%s", terminal.OneLine(result.Verdict))
	}
	if result.Kept {
		a.say("That command is now the check in %s.", config.ProjectFile)
	}
	if len(result.Next) > 0 {
		a.say("Run it on every proposal with: pillion proposal check %s --keep", result.ID)
	}
}
