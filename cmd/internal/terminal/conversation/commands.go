package conversation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/project"
)

// An ownCommand is a / command that only the terminal has.
type ownCommand struct {
	name, help string
	run        func()
}

func (s *screen) ownCommands() []ownCommand {
	return []ownCommand{
		{"review", "Review the latest proposal hunk by hunk", s.review},
		{"proposals", "Pick one of this project's pending proposals", s.pickProposal},
		{"edit", "Edit the last message, and ask it again", s.editLast},
		{"setup", "Set up a model", s.setUp},
		{"settings", "Edit the settings", s.editSettings},
		{"exit", "Leave", func() { s.leaving = true }},
		{"quit", "Leave", func() { s.leaving = true }},
	}
}

func (s *screen) slashes() commands.Slashes {
	all := commands.SlashCommands()
	for _, own := range s.ownCommands() {
		all = append(all, commands.Slash{Name: own.name, Help: own.help, Effect: commands.FrontsOwn})
	}
	return append(all, s.agentSlashes...)
}

// findAgentSlashes looks for the commands that another agent has brought along.
func (s *screen) findAgentSlashes() {
	list := func(_ context.Context, e *project.Env) (commands.Slashes, error) {
		return commands.AgentSlashes(e), nil
	}
	inBackground(s, list, func(found commands.Slashes) { s.agentSlashes = found })
}

// submit sends what is in the composer. What cannot be understood stays there.
func (s *screen) submit() {
	s.completion.close()
	if s.composer.Empty() {
		return
	}
	intent, err := s.slashes().Interpret(s.composer.Text(), s.state)
	if err != nil {
		s.transcript.fail(err.Error())
		return
	}
	typed := s.composer.Take()
	switch intent.Effect {
	case commands.RunAction:
		s.send(typed, intent.Action)
	case commands.ShowHelp:
		s.help()
	case commands.StartNew:
		s.startNew()
	case commands.PickModel:
		s.pickModel(intent.Argument)
	case commands.PickRole:
		s.pickRole(intent.Argument)
	case commands.PickSession:
		s.pickSession(intent.Argument)
	case commands.PickTurn:
		s.pickTurn()
	case commands.FrontsOwn:
		own := s.ownCommands()
		own[slices.IndexFunc(own, func(c ownCommand) bool { return c.name == intent.Command })].run()
	}
}

// send runs the action of something typed. A message takes the draft's attachments along.
func (s *screen) send(typed string, action commands.Action) {
	j := &running{typed: typed}
	if args, ok := action.Args.(*chat.AskArgs); ok {
		j.draft, s.draft = s.draft, draft{}
		args.Input, args.Images = j.draft.input, j.draft.images
		args.Retry = args.Retry || j.draft.replaces && args.Action == ""
		args.Plan = args.Plan || (s.First.Plan || s.planning) && args.Action == "" && !args.Retry
		for _, name := range j.draft.mentions {
			if strings.Contains(name, " ") && strings.Contains(args.Prompt, "@"+name) {
				args.Attach = append(args.Attach, name)
			}
		}
	}
	s.start(j, action)
}

func (s *screen) help() {
	var rows [][2]string
	for _, command := range s.slashes() {
		rows = append(rows, [2]string{command.Usage(), command.Help})
	}
	s.transcript.print(paragraph, s.table(rows)...)
	s.transcript.print(paragraph, s.table(keyHelp)...)
}

// table draws terms beside their help.
func (s *screen) table(rows [][2]string) (lines []string) {
	const column = 18
	for _, row := range rows {
		term := s.Bold(fmt.Sprintf("%-*s", column, row[0]))
		for line := range strings.SplitSeq(ansi.Wrap(row[1], max(s.width-column-1, 10), ""), "\n") {
			lines = append(lines, term+line)
			term = strings.Repeat(" ", column)
		}
	}
	return lines
}

func (s *screen) withChoices(use func(*commands.Choices)) { query(s, "choices", &struct{}{}, use) }

// findModel names the model that would answer, or offers to set one up.
func (s *screen) findModel() {
	s.withChoices(func(c *commands.Choices) {
		switch {
		case s.state.Answerer.Label != "":
			s.meter.Model = s.state.Answerer.Label
		case s.meter.Model != "":
		case c.Default != "":
			s.meter.Model = c.Default
		case len(s.jobs) == 0 && s.offers == nil:
			s.offers = &menu{lead: s.transcript.wrap(s.Yellow("! "), noModel, s.Yellow), options: s.setUpOptions()[:1]}
		}
	})
}

const noModel = "No model is set up. Until one is, a server on this machine is tried."

func (s *screen) setUpOptions() []option {
	return []option{
		{label: "Set up a model", do: s.setUp},
		{label: "Pick another", do: func() { s.pickModel("") }},
		{label: "Edit the settings", do: s.editSettings},
	}
}

func (s *screen) setUp()        { s.changeSettings(s.SetUp) }
func (s *screen) editSettings() { s.changeSettings(s.EditSettings) }

func (s *screen) changeSettings(change func() error) {
	s.handOver(change, func(err error) {
		if err != nil {
			s.transcript.fail(err.Error())
			return
		}
		s.offers = nil
		s.meter.Model = ""
		s.findModel()
	})
}

func (s *screen) pickModel(name string) {
	choose := func(a commands.Answerer) {
		s.state.Answerer = a
		s.meter.Model, s.meter.Window = a.Label, 0
		s.transcript.note(a.Label + " answers from the next turn on.")
	}
	s.withChoices(func(c *commands.Choices) {
		if name != "" {
			choose(c.FindAnswerer(name))
			return
		}
		var items []item
		for _, a := range c.Answerers {
			items = append(items, item{a.Label, a.Detail, func() { choose(a) }})
		}
		s.pick("Who answers?", "", append(items, item{label: "Set up another model", pick: s.setUp}))
	})
}

func (s *screen) pickRole(filter string) {
	s.withChoices(func(c *commands.Choices) {
		var items []item
		for _, role := range append([]string{""}, c.Roles...) {
			it := item{label: cmp.Or(role, "(as in the settings)"), pick: func() { s.state.Role = role }}
			if role != "" && role == filter {
				it.pick()
				return
			}
			items = append(items, it)
		}
		s.pick("Which role?", filter, items)
	})
}

func (s *screen) pickTurn() {
	if len(s.turns) == 0 {
		s.transcript.note("There is no turn to take back.")
		return
	}
	var items []item
	for i, t := range slices.Backward(s.turns) {
		rewind := commands.Action{Verb: "rewind", Args: &chat.RewindArgs{Session: s.state.Session, Turn: i + 1}}
		items = append(items, item{t.prompt, fmt.Sprint("turn ", i+1), func() { s.run(rewind) }})
	}
	s.pick("Take back which turn, and all after it?", "", items)
}

func (s *screen) editLast() {
	if len(s.turns) == 0 {
		s.transcript.note("There is no message to edit.")
		return
	}
	s.composer.SetText(s.turns[len(s.turns)-1].prompt)
	s.draft.replaces = true
}
