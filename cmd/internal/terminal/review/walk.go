package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/project"
)

// Walk holds the review at a console, printing one hunk below the other.
func (r *Review) Walk(ctx context.Context, e *project.Env, c *terminal.Console, editor terminal.Editor) error {
	var heading string
	for !r.Done() {
		fmt.Fprintln(c.Out)
		if next := r.Heading(c.Palette); next != heading {
			fmt.Fprintln(c.Out, next)
			heading = next
		}
		fmt.Fprintln(c.Out, strings.Join(slices.Concat(r.Lines(c.Palette), r.Remarks(c.Palette)), "\n"))
		at, of := r.Position()
		key, err := c.Choose(ctx, fmt.Sprintf("Apply %d/%d?", at, of), r.Options()...)
		if err != nil {
			return err
		}
		switch key {
		case EditKey:
			if err := r.editAndStore(ctx, e, editor); err != nil {
				fmt.Fprintln(c.Out, c.Red("The hunk is as it was:"), terminal.Sanitize(err.Error()))
			}
		case CommentKey:
			text, err := terminal.Compose(ctx, c.In, c.Out)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			r.SetComment(text)
		default:
			r.Press(key)
		}
	}
	return nil
}

func (r *Review) editAndStore(ctx context.Context, e *project.Env, editor terminal.Editor) error {
	action, err := r.Edit(editor)
	if action == nil {
		return err
	}
	outcome, err := commands.Do(ctx, e, action.Verb, action.Args)
	if err == nil {
		r.Update(outcome.Result.(*commands.Decision).Proposal)
	}
	return err
}
