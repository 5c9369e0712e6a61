package commands

import (
	"context"
	"fmt"
	"strings"

	"pillion/commands/project"
)

// The verbs through which an editor's plugin has the commands of slash.go.
func init() {
	declare(spec[struct{}, *SlashList]{
		Verb: Verb{Name: "slashes", Summary: "List the commands that start with a slash", Fronts: LSP, Lists: true},
		Run:  slashes,
	})
	declare(spec[InterpretArgs, *Meaning]{
		Verb: Verb{Name: "interpret", Summary: "Say what a message or a slash command means", Fronts: LSP, Bare: "text", Lists: true},
		Resolve: func(a *InterpretArgs, place project.Place) (string, error) {
			a.session = place.Session
			return "", nil
		},
		Run: interpret,
	})
}

// SlashList has the commands in the order of their help.
type SlashList struct {
	Slashes []SlashHelp `json:"slashes"`
}

// SlashHelp is a Slash as a plugin shows it.
type SlashHelp struct {
	Name     string `json:"name"`
	Argument string `json:"argument,omitempty"`
	Help     string `json:"help"`
}

// Markdown implements Result.
func (l *SlashList) Markdown() string {
	var list strings.Builder
	for _, s := range l.Slashes {
		fmt.Fprintf(&list, "- /%s: %s\n", s.Name, s.Help)
	}
	return list.String()
}

func slashes(_ context.Context, e *project.Env, _ struct{}) (*SlashList, error) {
	list := new(SlashList)
	for _, s := range append(SlashCommands(), AgentSlashes(e)...) {
		list.Slashes = append(list.Slashes, SlashHelp{s.Name, s.Argument, s.Help})
	}
	return list, nil
}

// InterpretArgs is what the user typed.
type InterpretArgs struct {
	Text string `json:"text"`
	// Latest is the conversation's latest proposal, at the revision that the user has seen.
	Latest project.HunkRef `json:"latest,omitzero"`

	session string
}

// Meaning is an Intent as a plugin gets it.
type Meaning struct {
	// Effect is "run", or the name of a command that the plugin carries out: help, new, sessions, model, role or rewind.
	Effect   string `json:"effect"`
	Argument string `json:"argument,omitempty"`
	// Verb and Args are the request to run.
	Verb string `json:"verb,omitempty"`
	Args any    `json:"args,omitempty"`
	// Answerer is the one that the argument of /model names.
	Answerer *Answerer `json:"answerer,omitempty"`
}

// Markdown implements Result.
func (m *Meaning) Markdown() string { return strings.TrimSpace(m.Effect + " " + m.Verb) }

func interpret(ctx context.Context, e *project.Env, a InterpretArgs) (*Meaning, error) {
	intent, err := SlashCommands().Interpret(a.Text, ChatState{Session: a.session, Proposal: a.Latest})
	if err != nil {
		return nil, err
	}
	if intent.Effect == RunAction {
		return &Meaning{Effect: "run", Verb: intent.Action.Verb, Args: intent.Action.Args}, nil
	}
	meaning := &Meaning{Effect: intent.Command, Argument: intent.Argument}
	if intent.Effect == PickModel && intent.Argument != "" {
		offered, err := choices(ctx, e, struct{}{})
		if err != nil {
			return nil, err
		}
		meaning.Answerer = new(offered.FindAnswerer(intent.Argument))
	}
	return meaning, nil
}
