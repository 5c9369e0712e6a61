package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// reviewUnder returns the proposal that a typed prompt is a second request
// about: the one whose diff it is made in, or the only one with a pending hunk
// in the selection.
func (s *server) reviewUnder(a *request) (found *review) {
	if a.doc != nil && a.doc.about != nil && a.doc.about.Proposal != "" {
		return s.reviewOf(a.doc.about.Proposal)
	}
	if a.Range == nil || a.Action != "" || a.Comment || a.Session != "" || a.Plan || a.Title != "" {
		return nil
	}
	lines := linesOf(*a.Range)
	if under := s.pendingAt(a.path, lines.First-1, lines.Last-1); len(under) == 1 {
		return under[0]
	}
	return nil
}

// pendingAt returns the proposals that have a pending hunk on some lines of a file.
func (s *server) pendingAt(path string, first, last int) (found []*review) {
	for _, r := range s.reviews {
		if slices.ContainsFunc(r.byPath[path], func(h hunk) bool {
			top, bottom := s.linesNow(r, h)
			return h.State == proposal.Pending && top <= last && first <= bottom
		}) {
			found = append(found, r)
		}
	}
	return found
}

func (s *server) refine(a *request) (any, error) {
	if a.Prompt == "" && !a.Comment && a.Hunks == nil && !slices.ContainsFunc(s.reviews, func(r *review) bool { return numbers(r.hunks, "conflict") != nil }) {
		return nil, errors.New(`say what to change: pillion.refine "…"`)
	}
	var args chat.AskArgs
	if a.Prompt != "" || a.Comment {
		var err error
		if args, err = s.askArgs(a); err != nil {
			return nil, err
		}
	}
	return s.startRefine(a, args)
}

func (s *server) startRefine(a *request, args chat.AskArgs) (any, error) {
	r, err := s.chosen(a)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.tasks, func(t *task) bool { return !t.concluded && t.kind == "refine" && t.proposal == r.ID }); i >= 0 {
		return nil, fmt.Errorf("proposal %s is being refined by job %s: wait for it, or cancel it", r.ID, s.tasks[i].ID)
	}
	if a.Hunks == nil && a.doc != nil && a.doc.about != nil && a.Range != nil {
		for _, h := range a.doc.hunkHeadings() {
			if h.line <= a.at.line && a.at.line <= h.last && h.number <= len(r.hunks) {
				a.Hunks = []int{h.number}
			}
		}
	}
	t := a.task("refine", cmp.Or(args.Prompt, "Redo "+commands.HunkList(numbers(r.hunks, "conflict"))))
	t.proposal = r.ID
	return s.start(t, func(ctx context.Context, e *project.Env, t *task) (outcome, error) {
		refinement, err := chat.Refinement(e, chat.RefineArgs{ID: r.ID, Prompt: args.Prompt})
		if err != nil {
			return outcome{}, err
		}
		// Lines of the buffer are not those of a draft that holds the hunks, so the hunks are quoted instead.
		refinement.Path, refinement.Comment, refinement.Diagnostics = args.Path, args.Comment, args.Diagnostics
		refinement.Web, refinement.Role = args.Web, args.Role
		if args.Prompt != "" && a.Hunks != nil {
			refinement.Input = "The user is looking at this edit of yours:\n" + r.Diff(a.Hunks...).Text
		}
		return t.askAgent(ctx, e, refinement, a)
	}), nil
}
