package terminal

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
)

// A Wizard asks questions one after another, and leaves a line on the screen
// for each answer. After a failure or Ctrl+C it asks nothing more, each method
// returns its initial value, and Err says why; so a dialogue reads straight
// down and checks once.
type Wizard struct {
	*Console
	ctx context.Context
	err error
}

// NewWizard begins a dialogue that lasts until ctx ends.
func NewWizard(ctx context.Context, c *Console) *Wizard { return &Wizard{Console: c, ctx: ctx} }

// Err returns what ended the dialogue, if anything has.
func (w *Wizard) Err() error {
	if w.err == nil {
		return context.Cause(w.ctx)
	}
	return w.err
}

// A Step is one question.
type Step struct{ Title, Help string }

// A Choice is one answer to pick.
type Choice struct{ Value, Label, Note string }

const visibleChoices = 14

// Select asks for one of choices, and returns its Value.
func (w *Wizard) Select(step Step, initial string, choices ...Choice) string {
	field := huh.NewSelect[string]().Title(step.Title).Description(step.Help).Value(&initial).Options(w.options(choices)...)
	if len(choices) > visibleChoices {
		field.Height(visibleChoices + 2)
	}
	if w.run(field) {
		w.answered(step, labels(choices, initial))
	}
	return initial
}

// SelectMany asks for any number of choices.
func (w *Wizard) SelectMany(step Step, initial []string, choices ...Choice) []string {
	field := huh.NewMultiSelect[string]().Title(step.Title).Description(step.Help).Value(&initial).Options(w.options(choices)...)
	if w.run(field.Filterable(false).Height(len(choices) + 2)) {
		w.answered(step, labels(choices, initial...))
	}
	return initial
}

// Input asks for a line of text that valid accepts.
func (w *Wizard) Input(step Step, initial string, valid func(string) error) string {
	field := huh.NewInput().Title(step.Title).Description(step.Help).Value(&initial)
	if w.run(field.Validate(func(s string) error { return valid(strings.TrimSpace(s)) })) {
		w.answered(step, initial)
	}
	return strings.TrimSpace(initial)
}

// Secret asks for a key, and never shows it.
func (w *Wizard) Secret(step Step) string {
	var key string
	field := huh.NewInput().Title(step.Title).Description(step.Help).Value(&key).EchoMode(huh.EchoModePassword)
	if w.run(field.Validate(Required)) {
		w.answered(step, "(hidden)")
	}
	return strings.TrimSpace(key)
}

// Required refuses an empty answer.
func Required(answer string) error {
	if strings.TrimSpace(answer) == "" {
		return errors.New("this cannot be empty")
	}
	return nil
}

// Warn shows why a question is asked again.
func (w *Wizard) Warn(problem error) {
	if w.Err() == nil {
		fmt.Fprintln(w.Out, w.Yellow("! "+OneLine(problem.Error())))
	}
}

// Working shows a line, which do may replace, for as long as do runs.
func (w *Wizard) Working(line string, do func(show func(string))) {
	if w.Err() != nil {
		return
	}
	var shown string
	show := func(line string) {
		if line = ansi.Truncate(Sanitize(line), Width(w.Out)-1, "…"); line != shown {
			fmt.Fprint(w.Out, "\r"+line+ansi.EraseLineRight)
			shown = line
		}
	}
	show(line)
	do(show)
	show("")
}

// ProgressBar draws how much of a download is done.
func ProgressBar(label string, done, total int64) string {
	const cells = 24
	percent := int(100 * min(max(done, 0), total) / max(total, 1))
	full := cells * percent / 100
	return fmt.Sprintf("%s %s%s %3d%% of %s", label, strings.Repeat("█", full), strings.Repeat("░", cells-full), percent, humanize.Bytes(uint64(total)))
}

func (w *Wizard) options(choices []Choice) []huh.Option[string] {
	width := 0
	for _, c := range choices {
		if c.Note != "" {
			width = max(width, ansi.StringWidth(c.Label))
		}
	}
	options := make([]huh.Option[string], len(choices))
	for i, c := range choices {
		text := OneLine(c.Label)
		if c.Note != "" {
			text += strings.Repeat(" ", max(width-ansi.StringWidth(text), 0)+2) + OneLine(c.Note)
		}
		options[i] = huh.NewOption(ansi.Truncate(text, Width(w.Out)-9, "…"), c.Value)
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

func (w *Wizard) answered(step Step, answer string) {
	if answer = OneLine(answer); answer == "" {
		answer = "none"
	}
	fmt.Fprintf(w.Out, "%s %s: %s\n", w.Green("✓"), step.Title, w.Bold(answer))
}

func (w *Wizard) run(field huh.Field) bool {
	if w.Err() != nil {
		return false
	}
	theme := wizardTheme() // made once: huh asks for it for every line that it draws
	form := huh.NewForm(huh.NewGroup(field)).WithTheme(huh.ThemeFunc(func(bool) *huh.Styles { return theme })).
		WithProgramOptions(tea.WithoutSignalHandler()).WithInput(w.In).WithOutput(w.Out)
	switch w.err = w.await(form); {
	case w.ctx.Err() != nil:
		w.err = context.Cause(w.ctx)
	case errors.Is(w.err, huh.ErrUserAborted):
		w.err = ErrInterrupted
	}
	return w.err == nil
}

// await runs a form. On a dumb terminal huh asks line by line, and does not
// notice the end of the context.
func (w *Wizard) await(form *huh.Form) error {
	if os.Getenv("TERM") != "dumb" {
		return form.RunWithContext(w.ctx)
	}
	fd := int(w.In.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- form.Run() }()
	select {
	case err := <-done:
		return err
	case <-w.ctx.Done():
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
	s.Help.ShortKey, s.Help.ShortDesc, s.Help.ShortSeparator, s.Help.Ellipsis = lipgloss.NewStyle(), faint, faint, faint
	return s
}
