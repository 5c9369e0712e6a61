package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/exit"
	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/review"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// proposalOptions are the arguments that the proposal subcommands share.
type proposalOptions struct {
	project.HunkRef
	workspace   string
	asJSON      bool
	tests, keep bool // of check
}

func newProposalCommand(a *app) *cobra.Command {
	var o proposalOptions
	sub := func(use, short string, run func(context.Context, *project.Env, *proposalOptions) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1)}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			o.ID = first(args)
			e, err := a.proposalEnv(&o)
			if err != nil {
				return err
			}
			return run(cmd.Context(), e, &o)
		}
		if use == "list" {
			cmd.Args = cobra.NoArgs
		} else {
			cmd.ValidArgsFunction = a.completeProposals(&o)
			cmd.Flags().IntSliceVar(&o.Hunks, "hunk", nil, "only the hunks with these `numbers`, such as 1,3")
			cmd.Flags().IntVar(&o.Revision, "revision", 0, "refuse if the proposal is no longer at this `revision`")
		}
		return cmd
	}
	decide := func(name string) *cobra.Command {
		return sub(name+" [ID]", commands.Summary(name), func(ctx context.Context, e *project.Env, o *proposalOptions) error {
			outcome, err := commands.Do(ctx, e, name, &o.HunkRef)
			switch {
			case err != nil:
				return a.explain(outcome, err, o.asJSON)
			case o.asJSON:
				return a.printJSON(outcome.Result)
			}
			_, err = fmt.Fprintln(a.stdout, terminal.Sanitize(outcome.Result.Markdown()))
			return err
		})
	}
	check := sub("check [ID]", commands.Summary("check"), a.checkProposal)
	check.Flags().BoolVar(&o.tests, "tests", false, "if no check is set, run the project's tests")
	check.Flags().BoolVar(&o.keep, "keep", false, "run those tests, and make them the project's check")
	cmd := group("proposal", "List, review, accept, reject and undo proposed edits",
		sub("list", "List this workspace's proposals, newest first", a.listProposals),
		sub("show [ID]", "Print a proposal as a patch that git apply takes", a.showProposal),
		sub("review [ID]", "Review a proposal hunk by hunk", a.reviewProposal),
		check,
		decide("accept"),
		decide("reject"),
		decide("undo"),
		newRefineCommand(a, &o),
	)
	cmd.Long = cmd.Short + ".\n\nWithout an ID a command acts on the workspace's only pending proposal, and undo on the last accept."
	cmd.PersistentFlags().StringVar(&o.workspace, "workspace", "", "the workspace's `folder`")
	cmd.PersistentFlags().BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func newRefineCommand(a *app, o *proposalOptions) *cobra.Command {
	return &cobra.Command{
		Use:   "refine [ID] [PROMPT…]",
		Short: commands.Summary("refine") + "; with no prompt, redo its conflicts",

		ValidArgsFunction: a.completeProposals(o),
		RunE: func(cmd *cobra.Command, words []string) error {
			if id := first(words); id != "" && !strings.Contains(id, " ") && len(id) >= 4 {
				if _, err := a.service.Proposals.Get(id); err == nil {
					o.ID, words = id, words[1:]
				}
			}
			e, err := a.proposalEnv(o)
			if err != nil {
				return err
			}
			args := &chat.RefineArgs{HunkRef: project.HunkRef{ID: o.ID}, Prompt: strings.Join(words, " ")}
			return a.refine(cmd.Context(), e, &askOptions{asJSON: o.asJSON}, args)
		},
	}
}

// proposalEnv finds the workspace that is meant: the one named, the named
// proposal's own, or else the nearest folder upwards that has proposals.
func (a *app) proposalEnv(o *proposalOptions) (*project.Env, error) {
	if o.workspace == "" && o.ID != "" {
		p, err := a.service.Proposals.Get(o.ID)
		if err != nil {
			return nil, err
		}
		return a.env(p.Root)
	}
	e, err := a.env(o.workspace)
	if err != nil || o.workspace != "" {
		return e, err
	}
	if root := a.service.Proposals.RootFor(e.Workspace.Root()); root != e.Workspace.Root() {
		return a.env(root)
	}
	return e, nil
}

// explain adds to a conflict the command lines of its next actions, and prints it as JSON if asked to.
func (a *app) explain(outcome commands.Outcome, err error, asJSON bool) error {
	conflict, ok := errors.AsType[*proposal.ConflictError](err)
	if !ok {
		return err
	}
	report := map[string]any{"error": exit.Message(err), "conflicts": conflict.Hunks, "rest": append([]int{}, conflict.Rest...)}
	for _, action := range outcome.Next {
		ref := commands.RefOf(action.Args)
		if commands.Lookup(action.Verb).Revises {
			err = fmt.Errorf("%w\n  redo it:   pillion proposal %s %s", err, action.Verb, ref.ID)
		} else {
			err = fmt.Errorf("%w\n  the rest:  pillion proposal %s %s --hunk %s", err, action.Verb, ref.ID, commaList(ref.Hunks))
		}
	}
	if asJSON {
		return cmp.Or(a.printJSON(report), err)
	}
	return err
}

func commaList(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

func (a *app) listProposals(_ context.Context, e *project.Env, o *proposalOptions) error {
	views := commands.ListProposals(e)
	if o.asJSON {
		return a.printJSON(views)
	}
	if len(views) == 0 {
		a.say("There are no proposals in %s.", e.Workspace.Root())
	}
	var rows [][]string
	for _, v := range views {
		rows = append(rows, []string{v.ID, string(v.State), commands.Size(v.Proposal), terminal.Age(time.Since(v.Created)), v.Summary})
	}
	return a.printRows(rows)
}

func (a *app) showProposal(_ context.Context, e *project.Env, o *proposalOptions) error {
	v, err := e.Show(o.HunkRef)
	if err != nil {
		return err
	}
	if o.asJSON {
		return a.printJSON(struct {
			*project.ProposalView
			Diff string `json:"diff"`
		}{v, v.Diff(o.Hunks...).Text})
	}
	a.describe(v)
	return a.printPatch(v.Proposal, o.Hunks...)
}

func (a *app) reviewProposal(ctx context.Context, e *project.Env, o *proposalOptions) error {
	v, err := e.Show(o.HunkRef)
	if err != nil {
		return err
	}
	if a.console() == nil || o.asJSON {
		return exit.Usagef("review needs a terminal; in a script, use `pillion proposal show` and `accept --hunk`")
	}
	return a.review(ctx, e, v.ID, o.Hunks...)
}

// printPatch writes the exact bytes to a pipe, and a coloured diff to a terminal.
func (a *app) printPatch(p *proposal.Proposal, hunks ...int) error {
	a.host.pause()
	var text string
	if terminal.IsTerminal(a.stdout) {
		text = terminal.PaletteOf(a.stdout).Diff(p.Diff(hunks...).Text)
	} else {
		text = p.Patch(hunks...)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// offer tells the user about a proposal that was stored for later.
func (a *app) offer(e *project.Env, p *proposal.Proposal, withPatch bool) error {
	view := e.View(p)
	if withPatch {
		if err := a.printPatch(p, view.Numbers(proposal.Pending)...); err != nil {
			return err
		}
	}
	a.describe(view)
	if tests := commands.TestsFor(p); tests != "" {
		a.say("Run `%s` on it with: pillion proposal check %s --tests", tests, p.ID)
	}
	a.say("Nothing was applied. Accept it with: pillion proposal accept %s", p.ID)
	return nil
}

// describe writes a proposal's heading on stderr.
func (a *app) describe(v *project.ProposalView) {
	p := terminal.PaletteOf(a.stderr)
	a.host.println(p.Bold("Proposal "+v.ID+": "+terminal.OneLine(v.Summary)), p.Dim("("+commands.Size(v.Proposal)+")"))
	for _, line := range review.Evidence(v.Proposal) {
		a.host.println(line)
	}
	for _, state := range []proposal.State{proposal.Accepted, proposal.Rejected} {
		if hunks := v.Numbers(state); len(hunks) > 0 {
			a.say("%s: %s", state, commands.HunkList(hunks))
		}
	}
	a.describeVerdict(v)
}

// describeVerdict writes on stderr what is known of a proposal.
func (a *app) describeVerdict(v *project.ProposalView) {
	overview := v.Overview(v.Status)
	for _, line := range review.Verdict(terminal.PaletteOf(a.stderr), overview) {
		a.host.println(line)
	}
	if overview.Stale() && v.State == proposal.Pending {
		a.say("Check it again with: pillion proposal check %s", v.ID)
	}
}

func (a *app) sayApplied(p *proposal.Proposal) {
	a.say("Applied %s: %s\nUndo with: pillion proposal undo %s", commands.Size(p), p.Summary, p.ID)
}
