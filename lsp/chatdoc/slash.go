package chatdoc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/lsp/label"
)

// Slashes returns the commands that can be typed in a chat.
func Slashes() commands.Slashes {
	return append(commands.SlashCommands(),
		commands.Slash{Name: "edit", Help: "Edit your last message, and ask it again", Effect: commands.FrontsOwn},
		commands.Slash{Name: "thinking", Help: "Show the model's reasoning in full, or fold it", Effect: commands.FrontsOwn},
		commands.Slash{Name: "all", Help: "Show every turn of a long conversation", Effect: commands.FrontsOwn},
	)
}

// An Option is one thing to pick.
type Option struct {
	Label, Detail string
	Command       string // what picks it, as it is typed
}

// A Lister returns what there is to pick from. It may read the disk.
type Lister func() (*commands.Choices, error)

// Options returns what can follow a command that picks something.
func (c *Chat) Options(effect commands.Effect, list Lister) (options []Option, err error) {
	if effect == commands.PickTurn {
		for _, turn := range slices.Backward(c.turns()) {
			options = append(options, Option{label.Title(turn.Prompt), fmt.Sprint("turn ", turn.Number), fmt.Sprint("/rewind ", turn.Number)})
		}
		return options, nil
	}
	choices, err := list()
	if err != nil {
		return nil, err
	}
	switch effect {
	case commands.PickModel:
		for _, a := range choices.Answerers {
			options = append(options, Option{a.Label, a.Detail, "/model " + a.Label})
		}
	case commands.PickRole:
		for _, role := range choices.Roles {
			options = append(options, Option{Label: role, Command: "/role " + role})
		}
	case commands.PickSession:
		for _, s := range choices.Sessions {
			options = append(options, Option{label.Title(s.Title), s.Updated.Local().Format("2 Jan 15:04"), "/sessions " + s.ID})
		}
	}
	return options, nil
}

func (c *Chat) turns() []chat.TurnInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.transcript.Turns()
}

// Tell answers what the user has typed, at the foot of the document. It closes the picker.
func (c *Chat) Tell(notice string) { c.update(func() { c.notice, c.options = notice, nil }) }

// Do carries out a command that is about the document, and no verb.
func (c *Chat) Do(intent commands.Intent, list Lister) error {
	switch {
	case intent.Effect == commands.ShowHelp:
		c.Tell(help())
	case intent.Effect == commands.StartNew:
		return c.Switch("")
	case intent.Effect == commands.FrontsOwn:
		return c.doOwn(intent.Command)
	case intent.Argument == "":
		return c.openPicker(intent, list)
	case intent.Effect == commands.PickSession:
		return c.Switch(intent.Argument)
	default:
		return c.pick(intent, list)
	}
	return nil
}

func help() string {
	var lines []string
	for _, s := range Slashes() {
		lines = append(lines, "- "+prose.Code(s.Usage())+" "+s.Help)
	}
	return strings.Join(lines, "\n")
}

func (c *Chat) doOwn(name string) error {
	switch name {
	case "edit":
		turns := c.turns()
		if len(turns) == 0 {
			return errors.New("there is no message to edit yet")
		}
		c.update(func() { c.editing = c.lastStart() })
		c.EditDraft("", "/retry "+turns[len(turns)-1].Prompt)
	case "thinking":
		c.update(func() {
			c.reasoning = !c.reasoning
			c.transcript.ShowReasoning(c.reasoning)
		})
	case "all":
		c.update(func() { c.allTurns, c.firstTurn = true, 0 })
	}
	return nil
}

// openPicker lists a command's options in the document, and makes them its code actions.
func (c *Chat) openPicker(intent commands.Intent, list Lister) error {
	const listed = 10
	options, err := c.Options(intent.Effect, list)
	if err != nil {
		return err
	}
	if len(options) == 0 {
		return fmt.Errorf("/%s has nothing to pick from yet", intent.Command)
	}
	notice := "**Pick one** with " + c.client.ActionsKey + ":\n"
	for _, o := range options[:min(len(options), listed)] {
		notice += "\n- " + o.title()
	}
	if len(options) > listed {
		notice += fmt.Sprintf("\n- and %d more", len(options)-listed)
	}
	c.update(func() { c.notice, c.options = notice, options })
	return nil
}

func (o Option) title() string {
	return strings.TrimSuffix(o.Label+" · "+label.Title(o.Detail), " · ")
}

// pick sets the model or the role that a command names.
func (c *Chat) pick(intent commands.Intent, list Lister) error {
	choices, err := list()
	switch name := intent.Argument; {
	case err != nil:
		return err
	case intent.Effect == commands.PickModel:
		c.update(func() { c.state.Answerer = choices.FindAnswerer(name) })
	case slices.Contains(choices.Roles, name):
		c.update(func() { c.state.Role = name })
	default:
		return fmt.Errorf("there is no role %q; /role lists them", name)
	}
	return nil
}

// lastStart returns when the last turn in the document started. The caller holds c.mu.
func (c *Chat) lastStart() (started time.Time) {
	if n := len(c.starts); n > 0 {
		started = c.starts[n-1]
	}
	return started
}

// NoteSeen ties the action of something typed to the turn that the user means: the one whose
// message they have edited, even if the document has shown another since, or else the last.
func (c *Chat) NoteSeen(action commands.Action) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ask, ok := action.Args.(*chat.AskArgs); ok {
		if ask.Retry && ask.Prompt != "" {
			action.NoteSeen(c.editing)
		}
		c.editing = time.Time{}
	}
	action.NoteSeen(c.lastStart())
}

// Sending is called before the job for some typed text starts. It returns what to call when
// that job ends: if the text came to nothing, it goes back into the draft, below the error.
func (c *Chat) Sending(typed string) (ended func(commands.Outcome, error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := c.messages
	return func(out commands.Outcome, err error) {
		c.mu.Lock()
		taken := c.messages > messages
		c.mu.Unlock()
		rewound, _ := out.Result.(*chat.RewindResult)
		switch {
		case err != nil && !taken:
			c.Refuse(err)
			c.EditDraft("", typed)
		case rewound != nil:
			c.EditDraft("", rewound.Prompt)
		}
	}
}

// Refuse shows why what the user typed was not done.
func (c *Chat) Refuse(err error) {
	if !errors.Is(err, context.Canceled) {
		c.Tell("**Not done:** " + label.ClipLines(label.EscapeInvisible(secret.Hide(err.Error())), label.OutputLines))
	}
}
