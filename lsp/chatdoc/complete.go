package chatdoc

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/lsp/document"
)

// A Completer gives the names that could follow an @.
type Completer func(typed string) ([]string, error)

// Complete returns what could be typed at a position of the draft: a name after an @, a
// command after the / that starts the draft, or the option of such a command.
func (c *Chat) Complete(d *document.Document, at protocol.Position, names Completer, list Lister) ([]protocol.CompletionItem, error) {
	c.mu.Lock()
	draft, _ := split(d.Text, c.mirror.owned)
	c.mu.Unlock()
	start, cursor := len(d.Text)-len(draft), d.Offset(at)
	if cursor < start {
		return nil, nil
	}
	typed := strings.TrimLeft(d.Text[start:cursor], " \t\n")
	word := typed[strings.LastIndexAny(typed, " \t\n")+1:]
	name, _, hasArgument := strings.Cut(typed, " ")

	var options []Option
	var err error
	replaced := typed
	switch {
	case strings.HasPrefix(word, "@"):
		replaced = word
		options, err = nameOptions(names(word[1:]))
	case !strings.HasPrefix(typed, "/") || strings.Contains(typed, "\n"):
	case !hasArgument:
		all := Slashes()
		if choices, err := list(); err == nil { // the others need no settings
			all = append(all, choices.AgentSlashes...)
		}
		for _, s := range all.Starting(name[1:]) {
			options = append(options, Option{s.Usage(), s.Help, "/" + s.Name})
		}
	default:
		options, err = c.argumentOptions(name, list)
	}

	var items []protocol.CompletionItem
	for i, o := range options {
		// Editors match the filter against the word at the cursor, or against all that is replaced.
		filter := o.Command
		if hasArgument && replaced == typed {
			filter = name + " " + o.Label + " " + o.Command
		}
		items = append(items, protocol.CompletionItem{
			Label: o.Label, Detail: protocol.NewOptional(o.Detail),
			FilterText: protocol.NewOptional(filter), SortText: protocol.NewOptional(fmt.Sprintf("%04d", i)),
			TextEdit: &protocol.TextEdit{Range: d.RangeOf(cursor-len(replaced), cursor), NewText: o.Command},
		})
	}
	return items, err
}

func nameOptions(names []string, err error) (options []Option, _ error) {
	for _, name := range names {
		options = append(options, Option{Label: name, Command: "@" + name})
	}
	return options, err
}

// argumentOptions returns the options of a command such as /model.
func (c *Chat) argumentOptions(name string, list Lister) ([]Option, error) {
	pickers := []commands.Effect{commands.PickModel, commands.PickRole, commands.PickSession, commands.PickTurn}
	for _, s := range Slashes() {
		if "/"+s.Name == name && slices.Contains(pickers, s.Effect) {
			return c.Options(s.Effect, list)
		}
	}
	return nil, nil
}
