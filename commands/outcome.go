package commands

import (
	"context"
	"errors"
	"time"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/workspace/proposal"
)

// Outcome is what a verb leaves for the user.
type Outcome struct {
	// Result is nil if the verb got nowhere.
	Result Result
	// Message is one line. It is empty if a new proposal says it all.
	Message string
	// Document is what there is to read, if anything.
	Document *Document

	Proposal string // that was made or acted on
	Proposed bool   // it was made, or revised
	Wrote    bool   // files, or the editor's buffers, were changed

	Session string
	Plan    bool // the document is a plan that awaits approval
	// NeedsSetup says that the error is one that setting a model up would mend.
	NeedsSetup bool
	// Next is what else can be done about it, the likeliest first.
	Next []Action
	// Unattended, if set, is the action that follows when nobody is there to choose one.
	Unattended *Action
	// FollowUp, if set, is work that a job.Editor does afterwards, without keeping the
	// user waiting. It may change the proposal, and may have a warning for the user.
	FollowUp FollowUp
}

// FollowUp is work that an outcome leaves for afterwards.
type FollowUp func(context.Context, *project.Env) (warning string, err error)

// Document is a result that is there to be read.
type Document struct {
	Noun     string // what it is: "answer", "results", "page"
	Markdown string
	// IsAnswer marks the agent's words, which have no heading of their own and can be replied to.
	IsAnswer bool
	CutOff   bool
	// LookedUp marks a search, a page or a picture. In a conversation the next message carries it.
	LookedUp bool
	Links    []event.Link
}

// Action is a request that is ready to be made.
type Action struct {
	Title string
	Verb  string
	Args  any // a pointer to the verb's arguments
}

// NoteSeen ties an action that is about a conversation's last turn to the turn that started
// at a time, unless it is tied already. It is then refused if another turn has become the last.
func (a Action) NoteSeen(started time.Time) {
	switch args := a.Args.(type) {
	case *chat.AskArgs:
		if args.NeedsLastTurn() && args.Seen.IsZero() {
			args.Seen = started
		}
	case *chat.RewindArgs:
		if args.Seen.IsZero() {
			args.Seen = started
		}
	}
}

// addWaysOn offers what can be done about a conflict, if err is one.
func (o *Outcome) addWaysOn(c Call, err error) {
	conflict, ok := errors.AsType[*proposal.ConflictError](err)
	if !ok {
		return
	}
	o.Proposal = conflict.ID
	ref := func(hunks []int) project.HunkRef {
		r := project.HunkRef{ID: conflict.ID, Hunks: hunks}
		if asked := RefOf(c.Args); asked != nil && c.Verb.Decides != "" {
			r.Revision = asked.Revision
		}
		return r
	}
	rest := Action{Title: "Accept the rest, without " + HunkList(conflict.Hunks), Verb: "accept", Args: new(ref(conflict.Rest))}
	undoing := c.Verb.Decides == event.Undone
	if undoing {
		rest.Title, rest.Verb = "Undo the rest, without "+HunkList(conflict.Hunks), "undo"
	}
	if len(conflict.Rest) > 0 {
		o.Next = append(o.Next, rest)
	}
	if !undoing {
		redo := &chat.RefineArgs{HunkRef: ref(conflict.Hunks)}
		o.Next = append(o.Next, Action{Title: "Redo " + HunkList(conflict.Hunks), Verb: "refine", Args: redo})
	}
}

// proposed returns the outcome of a verb that may have made a proposal.
func proposed(p *proposal.Proposal, otherwise string) Outcome {
	if p == nil {
		return Outcome{Message: otherwise}
	}
	return Outcome{Proposal: p.ID, Proposed: true}
}

// lookedUp returns the outcome of a search, a page or a picture.
func lookedUp(noun, title string, r Result, links []event.Link) Outcome {
	return Outcome{Message: noun + " ready: " + title, Document: &Document{Noun: noun, Markdown: r.Markdown(), LookedUp: true, Links: links}}
}
