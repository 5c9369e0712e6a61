package chat

import (
	"fmt"
	"path"
	"strings"

	"pillion/commands/project"
	"pillion/engines/agent"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/fit"
	"pillion/workspace/notebook"
	"pillion/workspace/proposal"
	"pillion/workspace/text"
)

// shortFile is the size in bytes up to which a model without tools sees a file whole. Of a longer
// one it sees the definitions that the request names, since it tends to write out all that it sees.
const shortFile = 4000

// How a model without tools is told to answer.
const (
	wantChanges   = "Answer with only the code that changes: each new or changed function in full, in one code block."
	wantSelection = "Answer with the new version of just the selected lines, in one code block."
	wantFile      = "Answer with the whole text of %s, in one code block."
	ifAnEdit      = "If that is a question, answer it in words. If it asks for a change: "
)

// insistences ask again for an edit, given the code and the request. Each differs from the
// one before, because a model often gives the same answer to the same words.
var insistences = []string{
	"This code is wrong:\n%s%s\n\nWrite the corrected code, in one code block. It must differ from the code above.",
	"%s%s\n\nWrite the new code, in one code block.",
}

// plain words a brief for a model without tools. Such models are small, and copy tags and line
// numbers into their answer, so its files are code blocks, like the answer that is wanted.
func (t *turn) plain(b *brief) string {
	r := &t.rewrites
	model, whole := t.agent.Model(), shortFile
	if model.Tools {
		whole = agent.ResultLimit(model.Window)
	}
	var files strings.Builder
	for _, name := range b.paths() {
		file, err := t.draft.Read(name)
		switch {
		case err != nil:
		case model.Tools && len(file.Text) > whole:
			// An excerpt is slow to make, and this wording is needed only if the model loses its tools. Then insistence has one.
			files.WriteString(file.Path + " is too long to show.\n")
		default:
			files.WriteString(t.quote(file, whole))
		}
		if b.current != nil && name == b.current.Path {
			files.WriteString(b.place + t.quotePlace() + "\n")
		}
	}
	howToAnswer := wantChanges
	switch {
	case len(r.files) == 0, r.intent == wantsAnswer:
		return b.around(files.String())
	case r.selecting:
		howToAnswer = wantSelection
	case r.files[0].Text == "":
		howToAnswer = fmt.Sprintf(wantFile, r.files[0].Path)
	case len(r.files) > 1:
		howToAnswer += " Give each file a block of its own, with its name above."
	}
	if r.intent == unclear {
		howToAnswer = ifAnEdit + howToAnswer
	}
	return b.around(files.String()) + "\n\n" + howToAnswer
}

// addition words a brief that joins a running turn. What it asks for is then no slip.
func (t *turn) addition(b *brief) string {
	if t.agent.Model().Tools {
		return b.String()
	}
	t.rewrites.request.Text += "\n" + b.request
	for _, name := range b.paths() {
		_, _ = t.addRewritable(name) // a notebook is only shown
	}
	return t.plain(b)
}

// quotePlace shows the lines that the user is at, since the file is shown without their numbers.
func (t *turn) quotePlace() string {
	place := t.args.Place
	file, err := t.draft.Read(place.Path)
	if err != nil || place.Lines == nil {
		return ""
	}
	return codeBlock(file.Path, linesOf(text.LF(file.Text), *place.Lines))
}

func codeBlock(file, code string) string {
	return fenced(fit.Language(file), text.Valid(code))
}

// quote shows a file under its name: whole if it has at most that many bytes, or else what the request is about.
func (t *turn) quote(file workspace.File, whole int) string {
	code := text.LF(file.Text)
	if book, ok := notebook.Open(file.Path, code); ok {
		code = book.Text()
	}
	if len(code) > whole {
		code = t.rewrites.request.Excerpt(file.Path, code, agent.ResultLimit(t.agent.Model().Window))
	}
	return file.Path + ":\n" + codeBlock(file.Path, code) + "\n"
}

// codePrompt asks a guided model for the new code of a file.
func (t *turn) codePrompt(name string) string {
	file, err := t.addRewritable(name)
	if err != nil {
		return ""
	}
	return secret.Hide(t.quote(t.current(file), shortFile) + t.rewrites.request.Text + "\n\n" + wantChanges)
}

// insistence asks once more for an edit, with as little around it as will do.
func (t *turn) insistence() string {
	r := &t.rewrites
	r.guide = agent.Guide{Alone: true}
	var code strings.Builder
	for _, file := range r.files {
		code.WriteString(t.quote(t.current(file), 0))
	}
	if r.selecting {
		return fmt.Sprintf(insistences[r.asked], t.quotePlace()+"\n", r.request.Text)
	}
	return fmt.Sprintf(insistences[r.asked], code.String(), r.request.Text)
}

// plainComplaint words a complaint for a model without tools, with the code that it must mend.
func (t *turn) plainComplaint(complaint string, found *proposal.Diagnostics) string {
	r := &t.rewrites
	r.guide, r.intent = agent.Guide{Alone: true}, wantsEdit
	if t.errorsComplaint(found) != "" {
		complaint = "The new code has errors:\n"
		for _, e := range found.Errors[:min(len(found.Errors), maxQuotedErrors)] {
			complaint += fmt.Sprintf("- %s: %s\n", path.Base(e.Path), e.Message)
			if file, err := t.addRewritable(e.Path); err == nil {
				at := project.Lines{First: max(e.Line, 1), Last: e.Line}
				complaint += fmt.Sprintf("  at: %.300s\n", strings.TrimSpace(linesOf(t.current(file).Text, at)))
				t.addSubjectsAt(t.current(file), at)
			}
		}
	}
	var code strings.Builder
	for _, file := range r.files {
		code.WriteString(t.quote(t.current(file), shortFile))
	}
	return fmt.Sprintf("%sThe request was: %s\n\n%s\nFix that. %s", &code, r.request.Text, complaint, wantChanges)
}
