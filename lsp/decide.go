package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/workspace/proposal"
)

// The commands that act on a proposal. Each is called with s.mu held.

func decides(command string) bool {
	return command == "accept" || command == "reject" || command == "undo"
}

// awaitDecisions returns when the decisions that came earlier have ended. Unlike
// the rest of this file, it is called without s.mu.
func (s *server) awaitDecisions(ctx context.Context, earlier <-chan struct{}) error {
	if earlier != nil {
		<-earlier
	}
	return s.publisher.await(ctx, func() bool {
		return !slices.ContainsFunc(s.tasks, func(t *task) bool { return t.quick() && !t.concluded })
	})
}

// chosen returns the proposal that a request names or, if it names none, that
// of the diff which it is made in, or the only one that is pending.
func (s *server) chosen(a *request) (*review, error) {
	if d := s.documents[a.at.path]; a.Proposal == "" && d != nil && d.about != nil && d.about.Proposal != "" && a.path != "" {
		a.Proposal, a.Revision = d.about.Proposal, d.about.Revision
	}
	noun := "proposal"
	if a.Proposal == "" {
		noun = "pending proposal"
	}
	fitting := slices.DeleteFunc(slices.Clone(s.reviews), func(r *review) bool {
		return !strings.HasPrefix(r.ID, a.Proposal) || a.Proposal == "" && !r.pending()
	})
	r, err := only(fitting, noun, a.Proposal, func(r *review) (string, string) { return r.ID, r.Summary })
	if err != nil {
		return nil, err
	}
	if a.Revision != 0 && a.Revision != r.Revision {
		return nil, fmt.Errorf("proposal %s %w", r.ID, proposal.ErrStale)
	}
	if i := slices.IndexFunc(a.Hunks, func(n int) bool { return n < 1 || n > len(r.hunks) }); i >= 0 {
		return nil, fmt.Errorf("proposal %s has no hunk %d; it has %s", r.ID, a.Hunks[i], prose.Count(len(r.hunks), "hunk"))
	}
	a.root = r.ws.Abs(".")
	return r, nil
}

func (s *server) review(a *request) (any, error) {
	r, err := s.chosen(a)
	if err != nil {
		return nil, err
	}
	s.showLater(func() (at place, err error) {
		at.path, at.line, err = s.writeDiff(r, append(a.Hunks, 0)[0])
		return at, err
	})
	return nil, nil
}

func (s *server) source(a *request) (any, error) {
	r, err := s.chosen(a)
	if err != nil {
		return nil, err
	}
	h := r.hunks[append(a.Hunks, 1)[0]-1]
	if stamp := r.stamps[h.path]; !stamp.disk.exists && stamp.mapper == nil {
		return nil, fmt.Errorf("there is no %s now", h.Path)
	}
	s.showLater(func() (place, error) { return place{h.path, h.Line}, nil })
	return nil, nil
}

func (s *server) accept(a *request) (any, error) { return s.decide(a, "accept", commands.Accept) }
func (s *server) reject(a *request) (any, error) { return s.decide(a, "reject", commands.Reject) }

// undo leaves it to the verb to find the last accept, which another process may have made.
func (s *server) undo(a *request) (any, error) {
	if a.Proposal != "" || a.doc != nil && a.doc.about != nil {
		return s.decide(a, "undo", commands.Undo)
	}
	for _, t := range s.tasks {
		if t.kind == "accept" && a.path == "" {
			a.root = t.root
		}
	}
	return s.start(a.task("undo", "Undo the last accept"), decision(commands.DecideArgs{Hunks: a.Hunks}, commands.Undo)), nil
}

type decider func(context.Context, *project.Env, commands.DecideArgs) (*commands.Decision, error)

func (s *server) decide(a *request, kind string, verb decider) (any, error) {
	r, err := s.chosen(a)
	if err != nil {
		return nil, err
	}
	if kind == "accept" {
		hunks := a.Hunks
		if hunks == nil {
			hunks = numbers(r.hunks, "pending")
		}
		if edited := s.editedInDiff(r, hunks); edited != nil {
			return nil, fmt.Errorf("undo your edit to %s in the diff: it is no part of the proposal. Accept and then edit the file, or ask on a \"pillion:\" line", commands.HunkList(edited))
		}
	}
	t := a.task(kind, capitalize(kind)+": "+r.Summary)
	t.proposal = r.ID
	return s.start(t, decision(commands.DecideArgs{ID: r.ID, Revision: r.Revision, Hunks: a.Hunks}, verb)), nil
}

func decision(args commands.DecideArgs, verb decider) taskFunc {
	return func(ctx context.Context, e *project.Env, t *task) (out outcome, err error) {
		d, err := verb(ctx, e, args)
		if err != nil {
			return conflictOutcome(err, t.kind, args.Revision), err
		}
		sentence := strings.TrimSuffix(d.Markdown(), ".")
		out.proposal, out.message = d.Proposal.ID, strings.ToLower(sentence[:1])+sentence[1:]
		if t.kind != "reject" {
			out.message += t.s.saveHint()
		}
		return out, nil
	}
}

// conflictOutcome offers the ways on from a conflict, if err is one.
func conflictOutcome(err error, kind string, revision int) (out outcome) {
	conflict, ok := errors.AsType[*proposal.ConflictError](err)
	if !ok {
		return out
	}
	out.proposal = conflict.ID
	offer := func(title, name string, hunks []int) {
		out.next = append(out.next, command(title, name, arguments{Proposal: conflict.ID, Revision: revision, Hunks: hunks}))
	}
	if len(conflict.Rest) > 0 {
		offer(capitalize(kind)+" the rest, without "+commands.HunkList(conflict.Hunks), kind, conflict.Rest)
	}
	if kind == "accept" {
		offer("Redo "+commands.HunkList(conflict.Hunks), "refine", conflict.Hunks)
	}
	return out
}

func (s *server) check(a *request) (any, error) {
	r, err := s.chosen(a)
	if err != nil {
		return nil, err
	}
	t := a.task("check", "Check: "+r.Summary)
	t.proposal = r.ID
	return s.start(t, func(ctx context.Context, e *project.Env, _ *task) (outcome, error) {
		result, err := commands.Check(ctx, e, commands.DecideArgs{ID: r.ID, Revision: r.Revision, Hunks: a.Hunks})
		if result == nil || result.Check == nil {
			return outcome{}, err
		}
		return outcome{message: fmt.Sprintf("check %s: %s", result.Check.Outcome, result.Check.Command)}, err
	}), nil
}
