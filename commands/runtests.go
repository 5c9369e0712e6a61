package commands

import (
	"cmp"
	"fmt"
	"strings"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// Running a project's tests where no check is set.

// TestsFor returns the command that would test a proposal of code which nothing has tested, or "".
func TestsFor(p *proposal.Proposal) string {
	if p.Check != nil || p.Diagnostics == nil {
		return ""
	}
	return project.SuggestCheck(p.Root)
}

// RunTests is the action that tests a proposal with a command from TestsFor.
func RunTests(id, command string) Action {
	return Action{Title: "Run the tests: " + command, Verb: "check", Args: &CheckArgs{HunkRef: project.HunkRef{ID: id}, Tests: true}}
}

// keepTests is the action that makes the command of a run of the tests the project's check.
func keepTests(id, command string) Action {
	title := fmt.Sprintf("Keep `%s` as the check", command)
	return Action{Title: title, Verb: "check", Args: &CheckArgs{HunkRef: project.HunkRef{ID: id}, Keep: true}}
}

// offerTests adds the action to run the tests to an outcome that has a new proposal.
func (o *Outcome) offerTests(e *project.Env) {
	if !o.Proposed || o.Wrote || e.Config.Check != "" {
		return
	}
	if p, err := e.Proposals.Get(o.Proposal); err == nil && TestsFor(p) != "" {
		o.Next = append(o.Next, RunTests(p.ID, TestsFor(p)))
	}
}

// withTests gives e a check if none is set: the command that last ran on this proposal,
// or the project's tests if the user wants them. It reports whether it did so.
func withTests(e *project.Env, args CheckArgs, p *proposal.Proposal) (*project.Env, bool, error) {
	if strings.TrimSpace(e.Config.Check) != "" {
		return e, false, nil
	}
	tests := project.SuggestCheck(e.Workspace.Root())
	// A command that was not run may be a repository's, which the user never trusted.
	ranBefore := p.Check != nil && (p.Check.Outcome != proposal.NotRun || p.Check.Command == tests)
	if ranBefore && !args.Tests {
		tests = p.Check.Command
	}
	wanted := args.Tests || args.Keep || ranBefore
	switch {
	case !wanted && p.Diagnostics != nil:
		return e, false, nil
	case !wanted || tests == "":
		return nil, false, fmt.Errorf("no check is set; put a line such as `check: %s` in %s", cmp.Or(tests, "make test"), config.ProjectFile)
	}
	settings, other := *e.Config, *e
	settings.Check, other.Config = tests, &settings
	return &other, true, nil
}
