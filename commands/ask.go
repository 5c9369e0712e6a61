package commands

import (
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/prose"
)

func init() {
	declare(spec[chat.AskArgs, *chat.AskResult]{
		Verb:    Verb{Name: "ask", Summary: "Ask the agent; its edits become a proposal", Fronts: LSP, Bare: "prompt", Converses: true},
		Instead: refineUnderCursor, Resolve: (*chat.AskArgs).Resolve, Run: chat.Ask, Describe: describeTurn,
	})
	declare(spec[chat.RefineArgs, *chat.AskResult]{
		Verb:    Verb{Name: "refine", Summary: "Ask for changes to a proposal", Fronts: LSP, Bare: "prompt", Revises: true},
		Resolve: (*chat.RefineArgs).Resolve, Run: chat.Refine, Describe: describeTurn,
	})
}

// refineUnderCursor takes a prompt that is typed in a proposal's diff, or on one of its
// pending hunks, for a second request about that proposal.
func refineUnderCursor(a *chat.AskArgs, place project.Place) (verb string, args any) {
	under := place.Proposal
	plain := a.Action == "" && a.Session == "" && place.Session == "" && !a.Plan && !a.Retry && place.Comment == nil
	if under == nil || a.Empty() && place.Comment == nil || !under.InDiff && !plain {
		return "", nil
	}
	return "refine", &chat.RefineArgs{HunkRef: under.HunkRef, Prompt: a.Prompt, Images: a.Images, Web: a.Web, Role: a.Role, Propose: a.Propose}
}

func describeTurn(r *chat.AskResult, title string) Outcome {
	const width = 60
	out := proposed(r.Proposal, "")
	out.Session, out.Wrote = r.Session, r.Applied
	out.Plan = r.Plan && r.End == event.Done
	if answer := strings.TrimSpace(r.Answer); answer != "" {
		out.Document = &Document{Noun: "answer", Markdown: answer, IsAnswer: true, CutOff: r.End != event.Done}
	}
	if out.Plan && out.Document != nil {
		out.Document.Noun = "plan"
	}
	switch {
	case r.Joined:
		out.Message = "sent to the running turn: " + title
	case r.Applied:
		out.Message = "applied: " + prose.Line(r.Proposal.Summary, width)
	case r.Proposal != nil:
	case out.Plan:
		out.Message = "plan ready: " + title
	case out.Document != nil:
		out.Message = "answer ready: " + prose.Line(r.Answer, width)
	default:
		out.Message = "the model changed nothing and gave no answer: " + title
	}

	goOn := Action{Title: "Go on", Verb: "ask", Args: &chat.AskArgs{Action: chat.Continue, Session: r.Session}}
	retry := Action{Title: "Try again", Verb: "ask", Args: &chat.AskArgs{Retry: true, Session: r.Session}}
	switch {
	case out.Plan:
		out.Next = PlanActions(r.Session)
	case r.End == event.AtLimit || r.End == event.Cancelled:
		out.Next = []Action{goOn}
	case r.End == event.Failed && r.Requests > 0:
		out.Next = []Action{goOn, retry}
	case r.End == event.Failed:
		out.Next = []Action{retry}
	}
	for _, action := range out.Next {
		action.NoteSeen(r.Started)
	}
	return out
}
