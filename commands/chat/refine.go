package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/workspace/proposal"
)

// RefineArgs asks for changes to a proposal. With neither a prompt nor comments, it
// redoes the hunks that are in conflict.
type RefineArgs struct {
	// HunkRef's hunks are those that the prompt is about.
	project.HunkRef
	Prompt   string        `json:"prompt,omitempty"`
	Comments []HunkComment `json:"comments,omitempty"`
	Images   []string      `json:"images,omitempty"`
	Web      bool          `json:"web,omitempty"`
	Role     string        `json:"role,omitempty"`
	// Propose applies nothing, whatever the review mode.
	Propose bool `json:"propose,omitempty"`

	Place project.Place `json:"-"`
}

// HunkComment is a remark on one hunk.
type HunkComment struct {
	Hunk int    `json:"hunk"`
	Text string `json:"text"`
}

// Resolve completes the request from the place where it was made, and returns its title.
func (a *RefineArgs) Resolve(place project.Place) (title string, err error) {
	a.Place = place
	if c := place.Comment; c != nil {
		a.Prompt = cmp.Or(a.Prompt, c.Prompt)
		a.Web = a.Web || c.Web
	}
	if a.Hunks == nil && place.Proposal != nil && place.Proposal.ID == a.ID {
		a.Hunks = place.Proposal.Hunks
	}
	switch {
	case a.Prompt != "":
		return a.Prompt, nil
	case len(a.Comments) > 0:
		return a.Comments[0].Text, nil
	case place.Proposal != nil && len(place.Proposal.Conflicts) == 0:
		return "", errors.New(`say what to change: pillion.refine "…"`)
	}
	return "Redo the conflicts", nil
}

// Refine continues a proposal's conversation on top of its pending hunks. The
// result is the proposal's next revision.
func Refine(ctx context.Context, e *project.Env, a RefineArgs) (*AskResult, error) {
	args, err := a.askArgs(e)
	if err != nil {
		return nil, err
	}
	return Ask(ctx, e, args)
}

func (a RefineArgs) askArgs(e *project.Env) (AskArgs, error) {
	named := a.HunkRef
	named.Hunks = slices.Clone(a.Hunks)
	for _, c := range a.Comments {
		named.Hunks = append(named.Hunks, c.Hunk)
	}
	v, err := e.Show(named)
	if err != nil {
		return AskArgs{}, err
	}

	// Lines of the buffer are not those of a draft that holds the hunks, so the hunks are quoted instead.
	place := project.Place{Path: a.Place.Path, Comment: a.Place.Comment, Diagnostics: a.Place.Diagnostics}
	args := AskArgs{Prompt: a.Prompt, Images: a.Images, Web: a.Web, Role: a.Role, Propose: a.Propose, Place: place, refines: v.Proposal}
	if a.Prompt != "" && a.Hunks != nil {
		args.Input = quoteHunks("The user is looking at this edit of yours:", v.Proposal, a.Hunks)
	}
	for _, c := range a.Comments {
		args.Prompt = strings.TrimSpace(fmt.Sprintf("%s\nOn hunk %d: %s", args.Prompt, c.Hunk, c.Text))
		args.Input += quoteHunks(fmt.Sprintf("Hunk %d is:", c.Hunk), v.Proposal, []int{c.Hunk})
	}
	if strings.TrimSpace(args.Prompt) == "" {
		if !slices.ContainsFunc(v.Status.Hunks, func(h proposal.HunkStatus) bool { return h.Conflict }) {
			return args, errors.New("say what to change: no hunk is in conflict, so there is nothing to redo")
		}
		args.Action = redo
	}
	// A proposal outlives a session that was deleted. One without a session joins the conversation that it is refined in.
	args.Session = a.Place.Session
	if _, err := e.Sessions.Find(v.Session); v.Session != "" && err == nil {
		args.Session = v.Session
	}
	return args, nil
}
