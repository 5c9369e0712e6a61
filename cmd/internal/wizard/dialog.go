package wizard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"pillion/cmd/internal/terminal"
)

// A dialog asks questions one after another, and leaves a line on the screen
// for each answer. After a failure or Ctrl+C it asks nothing more, each method
// returns its initial value, and Err says why; so a dialogue reads straight
// down and checks once.
type dialog struct {
	*terminal.Console
	ctx context.Context
	err error
}

// newDialog begins a dialogue that lasts until ctx ends.
func newDialog(ctx context.Context, c *terminal.Console) *dialog {
	return &dialog{Console: c, ctx: ctx}
}

// Err returns what ended the dialogue, if anything has.
func (d *dialog) Err() error {
	if d.err == nil {
		return context.Cause(d.ctx)
	}
	return d.err
}

// A Step is one question.
type Step struct{ Title, Help string }

// A Choice is one answer to pick.
type Choice struct{ Value, Label, Note string }

const visibleChoices = 14

// Select asks for one of choices, and returns its Value.
func (d *dialog) Select(step Step, initial string, choices ...Choice) string {
	field := huh.NewSelect[string]().Title(step.Title).Description(step.Help).Value(&initial).Options(d.options(choices)...)
	if len(choices) > visibleChoices {
		field.Height(visibleChoices + 2)
	}
	if d.run(field) {
		d.answered(step, labels(choices, initial))
	}
	return initial
}

// SelectMany asks for any number of choices.
func (d *dialog) SelectMany(step Step, initial []string, choices ...Choice) []string {
	field := huh.NewMultiSelect[string]().Title(step.Title).Description(step.Help).Value(&initial).Options(d.options(choices)...)
	if d.run(field.Filterable(false).Height(len(choices) + 2)) {
		d.answered(step, labels(choices, initial...))
	}
	return initial
}

// Input asks for a line of text that valid accepts.
func (d *dialog) Input(step Step, initial string, valid func(string) error) string {
	field := huh.NewInput().Title(step.Title).Description(step.Help).Value(&initial)
	if d.run(field.Validate(func(s string) error { return valid(strings.TrimSpace(s)) })) {
		d.answered(step, initial)
	}
	return strings.TrimSpace(initial)
}

// Secret asks for a key, and never shows it.
func (d *dialog) Secret(step Step) string {
	var key string
	field := huh.NewInput().Title(step.Title).Description(step.Help).Value(&key).EchoMode(huh.EchoModePassword)
	if d.run(field.Validate(required)) {
		d.answered(step, "(hidden)")
	}
	return strings.TrimSpace(key)
}

// required refuses an empty answer.
func required(answer string) error {
	if strings.TrimSpace(answer) == "" {
		return errors.New("this cannot be empty")
	}
	return nil
}

// Warn shows why a question is asked again.
func (d *dialog) Warn(problem error) {
	if d.Err() == nil {
		fmt.Fprintln(d.Out, d.Yellow("! "+terminal.OneLine(problem.Error())))
	}
}

// Working shows a line, which do may replace, for as long as do runs.
func (d *dialog) Working(line string, do func(show func(string))) {
	if d.Err() != nil {
		return
	}
	var shown string
	show := func(line string) {
		line = ansi.Truncate(terminal.Sanitize(line), terminal.Width(d.Out)-1, "…")
		if line != shown {
			fmt.Fprint(d.Out, "\r"+line+ansi.EraseLineRight)
			shown = line
		}
	}
	show(line)
	do(show)
	show("")
}

// progressBar draws how much of a download is done.
func progressBar(label string, done, total int64) string {
	const cells = 24
	percent := int(100 * min(max(done, 0), total) / max(total, 1))
	full := cells * percent / 100
	bar := strings.Repeat("█", full) + strings.Repeat("░", cells-full)
	return fmt.Sprintf("%s %s %3d%% of %s", label, bar, percent, humanize.Bytes(uint64(total)))
}

func (d *dialog) options(choices []Choice) []huh.Option[string] {
	width := 0
	for _, c := range choices {
		if c.Note != "" {
			width = max(width, ansi.StringWidth(c.Label))
		}
	}
	options := make([]huh.Option[string], len(choices))
	for i, c := range choices {
		text := terminal.OneLine(c.Label)
		if c.Note != "" {
			text += strings.Repeat(" ", max(width-ansi.StringWidth(text), 0)+2) + terminal.OneLine(c.Note)
		}
		options[i] = huh.NewOption(ansi.Truncate(text, terminal.Width(d.Out)-9, "…"), c.Value)
	}
	return options
}

func labels(choices []Choice, values ...string) string {
	var picked []string
	for _, c := range choices {
		if slices.Contains(values, c.Value) {
			picked = append(picked, c.Label)
		}
	}
	return strings.Join(picked, ", ")
}

func (d *dialog) answered(step Step, answer string) {
	answer = terminal.OneLine(answer)
	if answer == "" {
		answer = "none"
	}
	fmt.Fprintf(d.Out, "%s %s: %s\n", d.Green("✓"), step.Title, d.Bold(answer))
}

func (d *dialog) run(field huh.Field) bool {
	if d.Err() != nil {
		return false
	}
	theme := wizardTheme() // made once: huh asks for it for every line that it draws
	form := huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeFunc(func(bool) *huh.Styles { return theme })).
		WithProgramOptions(tea.WithoutSignalHandler()).WithInput(d.In.File).WithOutput(d.Out)
	d.err = d.await(form)
	switch {
	case d.ctx.Err() != nil:
		d.err = context.Cause(d.ctx)
	case errors.Is(d.err, huh.ErrUserAborted):
		d.err = terminal.ErrInterrupted
	}
	return d.err == nil
}

// await runs a form. On a dumb terminal huh asks line by line, and does not
// notice the end of the context.
func (d *dialog) await(form *huh.Form) error {
	if os.Getenv("TERM") != "dumb" {
		return form.RunWithContext(d.ctx)
	}
	fd := int(d.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- form.Run() }()
	select {
	case err := <-done:
		return err
	case <-d.ctx.Done():
		return term.Restore(fd, state) // a hidden prompt has switched the echo off
	}
}

// wizardTheme uses the terminal's palette, and no colour that a light or a dark
// background would hide.
func wizardTheme() *huh.Styles {
	s := huh.ThemeBase(true)
	faint := lipgloss.NewStyle().Faint(true)
	s.Focused.Base = s.Focused.Base.BorderForeground(ansi.Cyan)
	s.Focused.Title = s.Focused.Title.Bold(true)
	s.Focused.Description = faint
	s.Focused.SelectedOption = s.Focused.SelectedOption.Foreground(ansi.Cyan)
	s.Focused.ErrorMessage = s.Focused.ErrorMessage.Foreground(ansi.Red)
	s.Help.ShortKey = lipgloss.NewStyle()
	s.Help.ShortDesc = faint
	s.Help.ShortSeparator = faint
	s.Help.Ellipsis = faint
	return s
}
