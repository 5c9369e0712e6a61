package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// What is sent up front, so that a local edit takes one request.
const (
	wholeFileLines = 400 // a file this short goes whole
	surroundings   = 80  // otherwise, this many lines on each side of the selection
	maxDiagnostics = 20
	maxLookup      = 32 << 10 // bytes of a search or page that the user looked up
)

// brief is a user's message as data: what the request is about, then the request.
type brief struct {
	recap   string          // what became of earlier edits
	current *tools.Excerpt  // the file that the user is in
	place   string          // where in it they are, and what other tools say of that
	rewrite bool            // the answer may be the selection's new text
	files   []tools.Excerpt // that the request names
	extras  []string        // the other attachments, as text
	request string
	images  []llm.Image
	// imageNotes says what the pictures are, or what they show to a model that cannot see.
	imageNotes string

	attached []event.Attachment // all of the above, for the user
}

// brief gathers what a request is about.
func (t *turn) brief(ctx context.Context, a AskArgs) (*brief, error) {
	b := &brief{request: a.text()}
	if a.Place.Path != "" {
		if err := b.addPlace(t.viewer, a); err != nil {
			return nil, err
		}
	}
	if err := t.addAttachments(ctx, b, a, agent.ResultLimit(t.agent.Model().Window)/2); err != nil {
		return nil, err
	}
	if instructions := t.nestedInstructions(b.paths()); instructions != "" {
		b.extras = append(b.extras, instructions)
	}
	t.addSignatures(ctx, b, a)
	t.warmUp(b)
	for _, input := range []string{a.Place.Reading, a.Input} {
		if input == "" {
			continue
		}
		if b.request != "" {
			b.request += "\n\n"
		}
		b.request += input
		b.attach(event.Input, prose.Headline(input))
	}
	return b, t.addImages(ctx, b, a)
}

// paths returns the files that the brief quotes.
func (b *brief) paths() (paths []string) {
	if b.current != nil {
		paths = append(paths, b.current.Path)
	}
	for _, view := range b.files {
		paths = append(paths, view.Path)
	}
	return paths
}

func (b *brief) attach(kind event.AttachmentKind, name string) {
	b.attached = append(b.attached, event.Attachment{Kind: kind, Name: secret.Hide(name)})
}

// String words the brief for a model with tools, which edits by what it sees here.
func (b *brief) String() string {
	quote := func(view tools.Excerpt) string {
		return fmt.Sprintf("<file path=%q>\n%s\n</file>\n\n", view.Path, strings.TrimSuffix(view.String(), "\n"))
	}
	var files strings.Builder
	if b.current != nil {
		files.WriteString(quote(*b.current) + b.place)
		if b.rewrite {
			files.WriteString("If you cannot call tools, answer with the new text of just those lines, unnumbered, in one code block.\n")
		}
		files.WriteString("\n")
	}
	for _, view := range b.files {
		files.WriteString(quote(view))
	}
	return b.around(files.String())
}

// around words the brief, given the part that quotes its files.
func (b *brief) around(files string) string {
	var text strings.Builder
	text.WriteString(b.recap + files)
	for _, extra := range b.extras {
		text.WriteString(extra + "\n\n")
	}
	text.WriteString(b.request)
	text.WriteString(b.imageNotes)
	return text.String()
}

// addPlace adds the file that the user is in, and where they are in it.
func (b *brief) addPlace(viewer *tools.Viewer, a AskArgs) error {
	place := a.Place
	view, err := focus(viewer, place)
	if err != nil {
		return err
	}
	b.current = &view
	switch {
	case place.Comment != nil:
		b.place = fmt.Sprintf("The request is the `pillion:` comment at %s of %s. Leave that comment alone; it is removed for you.\n",
			place.Comment.Lines, view.Path)
		b.attach(event.File, view.Path)
	case place.Lines != nil && (place.Selects || a.Action != ""):
		b.place = fmt.Sprintf("The user selected %s of %s.\n", place.Lines, view.Path)
		b.attach(event.Selection, fmt.Sprintf("%s of %s", place.Lines, view.Path))
	case place.Lines != nil:
		b.place = fmt.Sprintf("The user's cursor is on %s of %s.\n", place.Lines, view.Path)
		b.attach(event.File, view.Path)
	default:
		b.place = fmt.Sprintf("The user is in %s.\n", view.Path)
		b.attach(event.File, view.Path)
	}
	b.addDiagnostics(place.Diagnostics)
	b.rewrite = a.rewritesSelection()
	return nil
}

func (b *brief) addDiagnostics(diagnostics []project.Diagnostic) {
	if len(diagnostics) == 0 {
		return
	}
	b.place += "Diagnostics:\n"
	for _, d := range diagnostics[:min(len(diagnostics), maxDiagnostics)] {
		message := strings.TrimPrefix(fmt.Sprintf("%s: %.1000s", d.Source, d.Message), ": ")
		b.place += fmt.Sprintf("- line %d: %s\n", d.Line, message)
	}
	b.attach(event.Diagnostics, prose.Count(len(diagnostics), "diagnostic"))
}

// addLookups adds the searches, pages and pictures that the user has looked up in the
// conversation since its last turn began.
func (b *brief) addLookups(events []event.Event) {
	first := 0
	for i, e := range slices.Backward(events) {
		if _, ok := e.Data.(event.TurnStarted); ok {
			first = i
			break
		}
	}
	for _, e := range events[first:] {
		if found, ok := e.Data.(event.Found); ok {
			text := fenced("markdown", fmt.Sprintf("%.*s", maxLookup, found.Markdown))
			b.extras = append(b.extras, fmt.Sprintf("The user looked this up (%s %q):\n%s", found.Kind, found.Title, text))
			b.attach(event.Input, found.Title)
		}
	}
}

// focus shows the file that the user is in, around the selection.
func focus(viewer *tools.Viewer, place project.Place) (tools.Excerpt, error) {
	file, err := viewer.Draft().Read(place.Path)
	if err != nil {
		return tools.Excerpt{}, err
	}
	lines := place.Lines
	if place.Comment != nil && lines != nil {
		lines = &place.Comment.Lines
	}
	short := strings.Count(file.Text, "\n") <= wholeFileLines && len(file.Text) < tools.MaxExcerptBytes/2
	if lines == nil || short {
		return viewer.Show(place.Path, 0, 0)
	}
	view, err := viewer.Show(place.Path, max(lines.First-surroundings, 1), lines.Last+surroundings)
	if err == nil && view.Last < min(lines.Last, view.Total) {
		// Long lines above used up the room that the selection needs.
		return viewer.Show(place.Path, lines.First, lines.Last)
	}
	return view, err
}
