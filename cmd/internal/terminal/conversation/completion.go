package conversation

import (
	"context"
	"strings"

	"pillion/commands"
	"pillion/commands/project"
	"pillion/engines/search"
)

// A completion offers what could follow a / or an @.
type completion struct {
	list
	word   string             // that the items complete
	cancel context.CancelFunc // ends the search that is under way, if one is
}

func (c *completion) open() bool { return len(c.items) > 0 }

func (c *completion) close() {
	if c.cancel != nil {
		c.cancel()
	}
	*c = completion{}
}

// complete offers the commands or files that could complete the word before the cursor.
func (s *screen) complete() {
	word := s.composer.WordBeforeCursor()
	name, isMention := strings.CutPrefix(word, "@")
	switch {
	case strings.HasPrefix(word, "/") && word == s.composer.Shown():
		s.completion.close()
		s.completion.word, s.completion.items = word, s.commandItems(word)
	case isMention && !search.IsURL(name):
		s.completeMention(word)
	default:
		s.completion.close()
	}
}

func (s *screen) commandItems(word string) (items []item) {
	for _, command := range s.slashes().Starting(word[1:]) {
		text := "/" + command.Name
		if command.Argument != "" {
			text += " "
		}
		items = append(items, item{command.Usage(), command.Help, func() { s.composer.SetText(text) }})
	}
	return items
}

// completeMention looks for files off the screen's goroutine. The list before stays up until then.
func (s *screen) completeMention(word string) {
	if s.completion.cancel != nil {
		s.completion.cancel()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.completion.cancel = cancel
	inBackground(s, func(_ context.Context, e *project.Env) (commands.Outcome, error) {
		outcome, _ := commands.Do(ctx, e, "complete", &commands.CompleteArgs{Text: word[1:]}) // a part of the names will do
		return outcome, nil
	}, func(outcome commands.Outcome) {
		found, ok := outcome.Result.(*commands.Completions)
		if ctx.Err() != nil || !ok {
			return
		}
		s.completion.word, s.completion.list = word, list{}
		for _, name := range found.Names {
			s.completion.items = append(s.completion.items, item{label: name, pick: func() { s.mention(name) }})
		}
	})
}

// mention puts a name in place of the word that is being completed.
func (s *screen) mention(name string) {
	text := "@" + name
	if !strings.HasSuffix(name, "/") { // a folder may be the way to a file
		text += " "
	}
	s.composer.ReplaceBeforeCursor(s.composer.WordBeforeCursor(), text)
	s.draft.mentions = append(s.draft.mentions, name)
}

// pressInCompletion reports whether the key was for the completion.
func (s *screen) pressInCompletion(key string) bool {
	c := &s.completion
	selected := c.items[c.at]
	// Enter sends a word that is whole, and one that the list has not caught up with.
	name, _, _ := strings.Cut(selected.label, " ")
	whole := strings.TrimPrefix(c.word, "@") == name || c.word != s.composer.WordBeforeCursor()
	switch {
	case key == "esc":
		c.close()
	case key == "tab", key == "enter" && !whole:
		c.close()
		selected.pick()
		if key == "tab" {
			s.complete()
		}
	default:
		return c.move(key)
	}
	return true
}

func (s *screen) drawCompletion() []string {
	const most = 8
	return s.drawList(s.completion.list, min(most, s.height/3))
}
