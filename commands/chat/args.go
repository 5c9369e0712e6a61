package chat

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"pillion/commands/project"
	"pillion/engines/agent/session"
	"pillion/workspace/proposal"
)

// AskArgs is a request to the agent.
type AskArgs struct {
	Prompt string `json:"prompt,omitempty"`
	// Action names a ready-made prompt, to which Prompt is added.
	Action Action   `json:"action,omitempty"`
	Input  string   `json:"input,omitempty"`  // text that was piped in
	Images []string `json:"images,omitempty"` // paths, URLs, or "clipboard:"
	// Attach names what else to send, as the prompt can after an @: files, folders, URLs, or "diff".
	Attach []string `json:"attach,omitempty"`

	Web     bool   `json:"web,omitempty"`     // offer the web tools, whatever the settings say
	Plan    bool   `json:"plan,omitempty"`    // answer with a plan and change nothing
	Propose bool   `json:"propose,omitempty"` // apply nothing, whatever the review mode
	Role    string `json:"role,omitempty"`
	// Model and Agent say who answers, from this turn on.
	Model string `json:"model,omitempty"`
	Agent string `json:"agent,omitempty"`

	// Session continues a conversation, on top of the pending hunks of its last
	// proposal. If a turn of it is running, the request joins that turn.
	Session string `json:"session,omitempty"`
	// Retry takes the conversation's last turn back and asks it again, with Prompt if there is one.
	Retry bool `json:"retry,omitempty"`
	// Seen is the time of the last turnStarted event that the user has been shown. A request
	// that is about the last turn is refused if that is now another.
	Seen time.Time `json:"seen,omitzero"`

	Place project.Place `json:"-"`
	// Pipe shapes the answer for a script. Only the command line sets it.
	Pipe PipeOptions `json:"-"`
	// ModelIsSet says that flags have set the model, which then holds over the conversation's.
	ModelIsSet bool `json:"-"`
	// Unsaved is a conversation to hold in memory, in place of a saved one.
	Unsaved *session.Session `json:"-"`

	refines *proposal.Proposal
}

// PipeOptions ask for an answer that a program will read.
type PipeOptions struct {
	Minimal bool   // the bare answer; no project instructions or skills are sent
	Format  string // markdown, json, or a key of format-text
}

func (p PipeOptions) json() bool { return p.Format == "json" }

// Empty reports whether the arguments ask nothing. In an editor they then stand for the
// prompt comment at the cursor.
func (a *AskArgs) Empty() bool {
	return strings.TrimSpace(a.Prompt) == "" && strings.TrimSpace(a.Input) == "" && len(a.Images) == 0 && a.Action == "" && !a.Retry
}

// Resolve completes the request from the place where it was made, and returns its title.
func (a *AskArgs) Resolve(place project.Place) (title string, err error) {
	a.Place = place
	a.Session = cmp.Or(a.Session, place.Session)
	a.Plan = a.Plan || place.InPlan && a.Action != RunPlan
	if c := place.Comment; c != nil {
		a.Prompt = cmp.Or(a.Prompt, c.Prompt)
		a.Web = a.Web || c.Web
		a.Plan = a.Plan || c.Plan
	}
	if err := a.validate(); err != nil {
		return "", err
	}
	return a.title(), nil
}

func (a *AskArgs) validate() error {
	p, known := presetOf(a.Action)
	switch {
	case a.Empty():
		return errors.New(`say what to do: pillion.ask "…", or write a comment "pillion: …" and pick its code action`)
	case a.Retry && a.Session == "" && a.Unsaved == nil:
		return errors.New("retry needs the session whose last turn is to be tried again")
	case a.Action == "":
		return nil
	case !known || p.needs == aFile && a.Place.Path == "":
		return errors.New("an action is fix, explain, refactor, document or test, and needs a uri; " +
			"or runPlan, replan or continue, and needs a session")
	case p.needs == aSession && a.Session == "" && a.Unsaved == nil && a.refines == nil:
		return errors.New("the action " + string(a.Action) + " needs a session")
	}
	return nil
}

func (a *AskArgs) title() string {
	p, _ := presetOf(a.Action)
	switch {
	case a.Retry:
		return cmp.Or(a.Prompt, "Try again")
	case a.Action == "":
		return a.Prompt
	case p.needs != aFile:
		return p.Title
	}
	verb := strings.ToUpper(string(a.Action[:1])) + string(a.Action[1:])
	return verb + " " + cmp.Or(a.Prompt, a.subject())
}

// subject names what a ready-made request is about.
func (a *AskArgs) subject() string {
	place := a.Place
	file := filepath.Join(filepath.Base(filepath.Dir(place.Path)), filepath.Base(place.Path))
	switch {
	case len(place.Diagnostics) > 0 && a.Action == Fix:
		return place.Diagnostics[0].Message
	case place.Lines != nil:
		return place.Lines.String() + " of " + file
	}
	return file
}

// text returns the prompt as the model gets it: the action's, then the user's own.
func (a *AskArgs) text() string {
	p, _ := presetOf(a.Action)
	text := strings.TrimSpace(p.prompt + "\n" + a.Prompt)
	if a.Action == "" {
		return a.Prompt
	}
	if a.Web && p.needs == aFile {
		text += "\nSearch the web for it first, and cite the pages that you rely on."
	}
	return text
}

// plans reports whether the answer is to be a plan.
func (a *AskArgs) plans() bool { return a.Plan || a.Action == Replan }

// readOnly reports whether the request may change nothing.
func (a *AskArgs) readOnly() bool {
	p, _ := presetOf(a.Action)
	return a.plans() || p.readOnly
}

// comment returns the comment that accepting the work removes, if there is one.
func (a *AskArgs) comment() *proposal.Comment {
	if a.Place.Comment == nil {
		return nil
	}
	return a.Place.Comment.Source
}

// NeedsLastTurn reports whether the request means something else after another turn.
func (a *AskArgs) NeedsLastTurn() bool {
	p, _ := presetOf(a.Action)
	return a.Retry || p.needs == aSession
}

// steers reports whether the request can join a running turn. The others wait for its end.
func (a *AskArgs) steers() bool {
	return a.refines == nil && !a.plans() && !a.NeedsLastTurn()
}
