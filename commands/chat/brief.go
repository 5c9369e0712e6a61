package chat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pillion/engines/agent/tools"
	"pillion/workspace"
)

// What is sent up front, so that a local edit takes one request.
const (
	wholeFileLines = 400 // a file this short goes whole
	surroundings   = 80  // otherwise, this many lines on each side of the selection
	maxNamedFiles  = 8
	maxDiagnostics = 20
)

// brief returns the user's message: the text that the request is about, then
// the request. The files that the prompt names get about room bytes.
func (e *turn) brief(viewer *tools.Viewer, a AskArgs, room int) (string, error) {
	var b strings.Builder
	var shown string
	if a.Path != "" {
		view, err := focus(viewer, a)
		if err != nil {
			return "", err
		}
		shown = view.Path
		quote(&b, view)
		describePlace(&b, view.Path, a)
	}
	if e.Config.BuiltinTools.Filesystem {
		limit := b.Len() + room
		for _, path := range namedFiles(viewer.Draft(), a.Prompt) {
			if path == shown || b.Len() > limit {
				continue
			}
			if view, err := viewer.Show(path, 0, 0); err == nil {
				quote(&b, view)
			}
		}
	}
	b.WriteString(a.Prompt)
	if a.Prompt != "" && a.Input != "" {
		b.WriteString("\n\n")
	}
	b.WriteString(a.Input)
	return b.String(), nil
}

// focus shows the file that the user is in, around the selection.
func focus(viewer *tools.Viewer, a AskArgs) (tools.View, error) {
	file, err := viewer.Draft().Read(a.Path)
	if err != nil {
		return tools.View{}, err
	}
	if a.Lines == nil || strings.Count(file.Text, "\n") <= wholeFileLines && len(file.Text) < tools.MaxViewBytes/2 {
		return viewer.Show(a.Path, 0, 0)
	}
	view, err := viewer.Show(a.Path, max(a.Lines.First-surroundings, 1), a.Lines.Last+surroundings)
	if err == nil && view.Last < min(a.Lines.Last, view.Total) {
		// Long lines above used up the room that the selection needs.
		return viewer.Show(a.Path, a.Lines.First, a.Lines.Last)
	}
	return view, err
}

func quote(b *strings.Builder, view tools.View) {
	fmt.Fprintf(b, "<file path=%q>\n%s\n</file>\n\n", view.Path, strings.TrimSuffix(view.String(), "\n"))
}

func describePlace(b *strings.Builder, path string, a AskArgs) {
	switch {
	case a.Comment != nil && a.Lines != nil:
		fmt.Fprintf(b, "The request is the `pillion:` comment at %s of %s. Leave that comment alone; it is removed for you.\n", a.Lines, path)
	case a.Lines != nil:
		fmt.Fprintf(b, "The user selected %s of %s.\n", a.Lines, path)
	default:
		fmt.Fprintf(b, "The user is in %s.\n", path)
	}
	if len(a.Diagnostics) > 0 {
		b.WriteString("Diagnostics:\n")
	}
	for _, d := range a.Diagnostics[:min(len(a.Diagnostics), maxDiagnostics)] {
		fmt.Fprintf(b, "- line %d: %s\n", d.Line, strings.TrimPrefix(fmt.Sprintf("%s: %.1000s", d.Source, d.Message), ": "))
	}
	if a.Rewrite && a.Lines != nil {
		b.WriteString("If you cannot call tools, answer with the new text of just those lines, unnumbered, in one code block.\n")
	}
	b.WriteString("\n")
}

// namedFiles returns the workspace's text files that a prompt names by path.
func namedFiles(draft *workspace.Draft, prompt string) (paths []string) {
	const maxLookups = 100
	lookups := 0
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`“”‘’,;:!?，。：；", r)
	}) {
		word = strings.TrimRight(strings.TrimLeft(word, "@(<"), ".)>")
		// A plain word is prose, even if a file has that name.
		if !strings.ContainsAny(word, `./\`) && !strings.HasSuffix(word, "file") {
			continue
		}
		if lookups++; lookups > maxLookups || len(paths) == maxNamedFiles {
			break
		}
		if file, err := draft.Read(word); err == nil && !file.Binary() && !slices.Contains(paths, file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
