package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
)

// The verbs from which a front builds its view of a conversation, and its pickers.
func init() {
	declare(spec[HistoryArgs, *History]{
		Verb: Verb{Name: "history", Summary: "Return a conversation's events", Fronts: LSP, Bare: "session", Lists: true},
		Resolve: func(a *HistoryArgs, place project.Place) (string, error) {
			a.Session = cmp.Or(a.Session, place.Session)
			return "", nil
		},
		Run: history,
	})
	declare(spec[struct{}, *Choices]{
		Verb: Verb{Name: "choices", Summary: "List the models, agents, roles and conversations to pick from", Fronts: LSP, Lists: true},
		Run:  choices,
	})
	declare(spec[CompleteArgs, *Completions]{
		Verb: Verb{Name: "complete", Summary: "List the files and folders that could follow an @", Fronts: LSP, Bare: "text", Lists: true},
		Run:  complete,
	})
	declare(spec[chat.RewindArgs, *chat.RewindResult]{
		Verb: Verb{Name: "rewind", Summary: "Take back a turn and all after it, with their edits", Fronts: LSP},
		Resolve: func(a *chat.RewindArgs, place project.Place) (string, error) {
			a.Session = cmp.Or(a.Session, place.Session)
			if a.Session == "" {
				return "", errors.New("say which session to rewind")
			}
			return "Rewind", nil
		},
		Run: chat.Rewind,
		Describe: func(r *chat.RewindResult, _ string) Outcome {
			return Outcome{Message: r.Markdown(), Session: r.Session, Proposal: r.Proposal, Wrote: r.Undone > 0}
		},
	})
}

// HistoryArgs names a conversation. With neither field it is the project's latest, or
// a new one if there is none.
type HistoryArgs struct {
	Session string `json:"session,omitempty"`
	New     bool   `json:"new,omitempty"`
	// Last, if set, is how many of the last turns are wanted in full.
	Last int `json:"last,omitempty"`
}

// History is a conversation so far.
type History struct {
	Session string `json:"session"`
	// Running says that this process is taking a turn of it.
	Running bool          `json:"running"`
	Events  []event.Event `json:"events"`
	// Outlined is how many of the first turns have only their messages, usage and proposals.
	Outlined int `json:"outlined,omitempty"`
}

// Markdown implements Result.
func (h *History) Markdown() string { return chat.Transcript(h.Events) }

func history(_ context.Context, e *project.Env, a HistoryArgs) (*History, error) {
	ref := a.Session
	if ref == "" && !a.New {
		var err error
		ref, err = e.Sessions.Last(e.Root)
		if err != nil && !errors.Is(err, session.ErrNone) {
			return nil, err
		}
	}
	c, release, err := chat.Open(e.Service, ref)
	if err != nil {
		return nil, err
	}
	defer release()
	events, err := c.Events()
	if events == nil {
		events = []event.Event{}
	}
	h := &History{Session: c.ID(), Running: c.Running(), Events: events}
	if a.Last > 0 {
		h.outlineAllBut(a.Last)
	}
	return h, err
}

// outlineAllBut leaves most events of the turns before the last ones out. What stays is
// enough to number the turns, to sum the cost and to find the latest proposal.
func (h *History) outlineAllBut(last int) {
	var starts []int
	for i, e := range h.Events {
		if _, ok := e.Data.(event.TurnStarted); ok {
			starts = append(starts, i)
		}
	}
	if len(starts) <= last {
		return
	}
	h.Outlined = len(starts) - last
	var outline []event.Event
	for _, e := range h.Events[:starts[h.Outlined]] {
		switch e.Data.(type) {
		case event.TurnStarted, event.Usage, event.Proposed, event.Decided:
			outline = append(outline, e)
		}
	}
	h.Events = append(outline, h.Events[starts[h.Outlined]:]...)
}

// maxSessionChoices is how many past conversations a picker is given.
const maxSessionChoices = 200

// Choices is what the pickers offer.
type Choices struct {
	Answerers []Answerer     `json:"answerers"` // the default first
	Roles     []string       `json:"roles"`
	Sessions  []session.Info `json:"sessions"` // of this project, newest first
	// Default is the label of who answers unless another is picked. It is empty if nobody is set up to.
	Default string `json:"default,omitempty"`
	// AgentSlashes reach a plugin through the slashes verb.
	AgentSlashes Slashes `json:"-"`
}

// Answerer is a model or an agent. Its Model and Agent are as a request takes them.
type Answerer struct {
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
	Model  string `json:"model,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

// Markdown implements Result.
func (c *Choices) Markdown() string {
	var list strings.Builder
	for _, a := range c.Answerers {
		fmt.Fprintf(&list, "- %s\n", a.Label)
	}
	return list.String()
}

func choices(_ context.Context, e *project.Env, _ struct{}) (*Choices, error) {
	c := &Choices{Answerers: []Answerer{}, Roles: append([]string{}, slices.Sorted(maps.Keys(e.Config.Roles))...)}
	for _, model := range e.Config.Choices() {
		c.Answerers = append(c.Answerers, Answerer{Label: model.String(), Detail: model.Detail, Model: model.String()})
	}
	c.addAgents(e)
	if len(c.Answerers) > 0 && (c.Answerers[0].Agent == "" || e.Config.Agents.Default != "") {
		c.Default = c.Answerers[0].Label
	}
	sessions, err := e.Sessions.ListIn(e.Root)
	c.Sessions = append([]session.Info{}, sessions[:min(len(sessions), maxSessionChoices)]...)
	return c, err
}

// CompleteArgs is what has been typed after an @.
type CompleteArgs struct {
	Text string `json:"text,omitempty"`
}

// Completions are the names that could follow an @, the likeliest first.
type Completions struct {
	Names []string `json:"names"` // a folder's ends in a slash
}

// Markdown implements Result.
func (c *Completions) Markdown() string { return strings.Join(c.Names, "\n") }

func complete(ctx context.Context, e *project.Env, a CompleteArgs) (*Completions, error) {
	const most = 100
	names, err := chat.Complete(ctx, e.Workspace, a.Text, most)
	if strings.HasPrefix("diff", a.Text) {
		names = append([]string{"diff"}, names...)
	}
	return &Completions{names}, err
}
