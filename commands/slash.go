package commands

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pillion/commands/chat"
	"pillion/commands/project"
)

// Slash is a command that the user types in place of a message, such as /retry.
type Slash struct {
	Name string // without the slash
	// Argument names what may follow. One in brackets is optional.
	Argument string
	Help     string
	// Effect is what the front does for it.
	Effect Effect

	// action, if set, gives the request to run. It may leave the verb empty, and Effect then holds.
	action func(c ChatState, argument string) (Action, error)
}

// Usage returns "/rewind [TURN]".
func (s Slash) Usage() string { return strings.TrimSpace("/" + s.Name + " " + s.Argument) }

// Effect is what a front does with something that the user has typed.
type Effect int

// The effects. With an Intent.Argument, a front picks what that names in place of offering a list.
const (
	RunAction   Effect = iota // run Intent.Action, in the conversation's Place
	ShowHelp                  // list the commands
	StartNew                  // show a new conversation
	PickModel                 // of Choices.Answerers; see Choices.FindAnswerer
	PickRole                  // of Choices.Roles
	PickSession               // of Choices.Sessions; the history verb takes an id or a title
	PickTurn                  // to rewind to
	FrontsOwn                 // a command that the front has added; see Intent.Command
)

// ChatState is what a front keeps of the conversation that it shows.
type ChatState struct {
	Session string
	// Answerer and Role are what the user has picked, if anything.
	Answerer Answerer
	Role     string
	// Proposal names the conversation's latest proposal, at the revision that the user has seen.
	Proposal project.HunkRef
}

// Place is where the conversation's actions are run, so that what is looked up joins it.
func (c ChatState) Place() project.Place { return project.Place{Session: c.Session} }

// Ask returns the action that sends a request in the conversation, with what the user has picked.
func (c ChatState) Ask(args chat.AskArgs) Action {
	args.Session, args.Role = c.Session, c.Role
	args.Model, args.Agent = c.Answerer.Model, c.Answerer.Agent
	return Action{Verb: "ask", Args: &args}
}

// Intent is the meaning of what the user typed.
type Intent struct {
	Effect Effect
	Action Action // for RunAction
	// Command and Argument are the command's name and the text after it. Both are empty for a message.
	Command, Argument string
}

// Slashes is a list of commands, in the order of its help.
type Slashes []Slash

// SlashCommands returns the commands that every conversation has. A front may append its own.
func SlashCommands() Slashes {
	return Slashes{
		{Name: "help", Help: "List the commands", Effect: ShowHelp},
		{Name: "new", Help: "Start a new conversation", Effect: StartNew},
		{Name: "sessions", Argument: "[TITLE]", Help: "Go on with a past conversation of this project", Effect: PickSession},
		{Name: "model", Argument: "[NAME]", Help: "Pick the model or agent that answers", Effect: PickModel},
		{Name: "role", Argument: "[NAME]", Help: "Pick a role", Effect: PickRole},
		{Name: "plan", Argument: "TASK", Help: "Ask for a plan, and change nothing yet", action: planAction},
		{Name: "run", Help: "Run the plan", action: presetAction(chat.RunPlan)},
		{Name: "continue", Help: "Go on with a turn that was cut off", action: presetAction(chat.Continue)},
		{Name: "retry", Argument: "[MESSAGE]", Help: "Take the last turn back and ask it again", action: retryAction},
		{Name: "rewind", Argument: "[TURN]", Help: "Take back a turn and all after it, with their edits", Effect: PickTurn, action: rewindAction},
		{Name: "accept", Argument: "[HUNKS]", Help: "Accept the latest proposal, or hunks such as 1,3", action: hunkAction("accept")},
		{Name: "reject", Argument: "[HUNKS]", Help: "Reject them", action: hunkAction("reject")},
		{Name: "undo", Argument: "[HUNKS]", Help: "Take accepted hunks back out of the files", action: hunkAction("undo")},
		{Name: "restore", Argument: "[HUNKS]", Help: "Take a rejection back", action: hunkAction("restore")},
		{Name: "search", Argument: "QUERY", Help: "Search the web, for the next message", action: searchAction},
		{Name: "fetch", Argument: "URL", Help: "Read a page, for the next message", action: fetchAction},
		{Name: "see", Argument: "IMAGE", Help: "Describe a picture, for the next message", action: seeAction},
	}
}

// Starting returns the commands whose name starts with prefix, for completion.
func (list Slashes) Starting(prefix string) Slashes {
	prefix = strings.ToLower(prefix)
	return slices.DeleteFunc(slices.Clone(list), func(s Slash) bool { return !strings.HasPrefix(s.Name, prefix) })
}

// Interpret says what typed text means: a command, or else a message for the agent. Text that
// starts with a path, such as /etc/hosts, is a message. An unknown command is an error.
func (list Slashes) Interpret(text string, c ChatState) (Intent, error) {
	text = strings.TrimSpace(text)
	name, argument, isCommand := splitCommand(text)
	i := slices.IndexFunc(list, func(s Slash) bool { return strings.EqualFold(s.Name, name) })
	switch {
	case !isCommand || i < 0 && exists("/"+name):
		return Intent{Action: c.Ask(chat.AskArgs{Prompt: text})}, nil
	case i < 0 && strings.Contains(name, ":"):
		return agentSlash(name, "").intent(c, argument)
	case i < 0:
		return Intent{}, fmt.Errorf("there is no command /%s; /help lists them. To send it as a message, put it in quotes", name)
	}
	return list[i].intent(c, argument)
}

func (s Slash) intent(c ChatState, argument string) (Intent, error) {
	required := s.Argument != "" && !strings.HasPrefix(s.Argument, "[")
	switch {
	case argument == "" && required:
		return Intent{}, fmt.Errorf("/%s needs more: %s", s.Name, s.Usage())
	case argument != "" && s.Argument == "":
		return Intent{}, fmt.Errorf("/%s takes nothing after it", s.Name)
	}
	intent := Intent{Effect: s.Effect, Command: s.Name, Argument: argument}
	if s.action == nil {
		return intent, nil
	}
	var err error
	intent.Action, err = s.action(c, argument)
	if intent.Action.Verb != "" {
		intent.Effect = RunAction
	}
	return intent, err
}

// splitCommand takes "/name argument" apart. A name is a letter, and then letters, digits, "-", "_" and ":".
func splitCommand(text string) (name, argument string, ok bool) {
	name, ok = strings.CutPrefix(text, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, argument = name[:end], strings.TrimSpace(name[end:])
	}
	for i, r := range name {
		inner := i > 0 && (unicode.IsDigit(r) || strings.ContainsRune("-_:", r))
		ok = ok && (unicode.IsLetter(r) || inner)
	}
	return name, argument, ok && (name != "" || argument == "")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil && path != "/"
}

func planAction(c ChatState, task string) (Action, error) {
	return c.Ask(chat.AskArgs{Prompt: task, Plan: true}), nil
}

func presetAction(preset chat.Action) func(ChatState, string) (Action, error) {
	return func(c ChatState, _ string) (Action, error) { return c.Ask(chat.AskArgs{Action: preset}), nil }
}

func retryAction(c ChatState, prompt string) (Action, error) {
	return c.Ask(chat.AskArgs{Prompt: prompt, Retry: true}), nil
}

func rewindAction(c ChatState, argument string) (Action, error) {
	if argument == "" {
		return Action{}, nil
	}
	turn, err := strconv.Atoi(argument)
	if err != nil || turn < 1 {
		return Action{}, fmt.Errorf("a turn is a number from 1, not %q", argument)
	}
	return Action{Verb: "rewind", Args: &chat.RewindArgs{Session: c.Session, Turn: turn}}, nil
}

func hunkAction(verb string) func(ChatState, string) (Action, error) {
	return func(c ChatState, numbers string) (Action, error) {
		if c.Proposal.ID == "" {
			return Action{}, fmt.Errorf("this conversation has no proposal to %s", verb)
		}
		ref := project.HunkRef{ID: c.Proposal.ID, Revision: c.Proposal.Revision}
		words := strings.Fields(strings.ReplaceAll(numbers, ",", " "))
		if len(words) == 0 && numbers != "" { // which must not come to mean all
			words = []string{numbers}
		}
		for _, word := range words {
			hunk, err := strconv.Atoi(word)
			if err != nil {
				return Action{}, fmt.Errorf("hunks are numbers such as 1,3, not %q", numbers)
			}
			ref.Hunks = append(ref.Hunks, hunk)
		}
		return Action{Verb: verb, Args: &ref}, nil
	}
}

func searchAction(_ ChatState, query string) (Action, error) {
	return Action{Verb: "search", Args: &SearchArgs{Query: query}}, nil
}

func fetchAction(_ ChatState, url string) (Action, error) {
	return Action{Verb: "fetch", Args: &FetchArgs{URL: url}}, nil
}

func seeAction(_ ChatState, image string) (Action, error) {
	return Action{Verb: "see", Args: &SeeArgs{Image: image}}, nil
}

// FindAnswerer returns the answerer that the argument of /model names: the one with that label, or the
// only one whose label contains it. Any other name is taken for a model that the list lacks.
func (c *Choices) FindAnswerer(name string) Answerer {
	var partly []Answerer
	for _, a := range c.Answerers {
		if strings.EqualFold(a.Label, name) || a.Agent == name {
			return a
		}
		if strings.Contains(strings.ToLower(a.Label), strings.ToLower(name)) {
			partly = append(partly, a)
		}
	}
	if len(partly) == 1 {
		return partly[0]
	}
	return Answerer{Label: name, Model: name}
}
