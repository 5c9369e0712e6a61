package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/agent/tools"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// maxQuotedErrors is how many new errors the model is shown at once.
const maxQuotedErrors = 30

// mayCompile reports whether the turn can come to edits that are compiled.
func (t *turn) mayCompile() bool { return t.Config.Languages.Diagnostics && !t.readOnly() }

// warmUp starts the language servers for the files that a request is about.
func (t *turn) warmUp(b *brief) {
	if !t.mayCompile() {
		return
	}
	servers := t.LanguageServers()
	if b.current != nil {
		servers.Warm(b.current.Path)
	}
	for _, view := range b.files {
		servers.Warm(view.Path)
	}
}

// warmingSink returns emit, which also starts the language server for a file that a tool call names.
func (t *turn) warmingSink(emit event.Sink) event.Sink {
	if !t.mayCompile() {
		return emit
	}
	servers, ws := t.LanguageServers(), t.Workspace
	return func(data event.Data) {
		emit(data)
		call, ok := data.(event.ToolStarted)
		if !ok || call.Kind != event.Reads && call.Kind != event.Edits {
			return
		}
		if file, err := ws.Rel(call.Subject); err == nil {
			servers.Warm(file)
		}
	}
}

// codeTools returns the tools that need a language server, if there is one.
func (t *turn) codeTools() []tools.Tool {
	servers := t.LanguageServers()
	if !servers.HasServer() {
		return nil
	}
	return tools.Code(t.draft, servers)
}

// addSignatures tells the model what the selection uses, if a running server can say so at once.
func (t *turn) addSignatures(ctx context.Context, b *brief, a AskArgs) {
	lines := a.Place.Lines
	if b.current == nil || lines == nil || !a.Place.Selects && a.Action == "" {
		return
	}
	if found := t.LanguageServers().Signatures(ctx, t.draft, b.current.Path, lines.First, lines.Last); len(found) > 0 {
		b.place += "The selection uses:\n" + fenced("", strings.Join(found, "\n"))
	}
}

// diagnoseDraft returns the errors that the draft adds, and reports them if they are news.
func (t *turn) diagnoseDraft(ctx context.Context) *proposal.Diagnostics {
	if t.IsDiagnosed(t.draft) {
		return t.Diagnose(ctx, t.draft)
	}
	t.followMoves(ctx)
	found := t.diagnoseOrProposeEarly(ctx)
	if found != nil && ctx.Err() == nil {
		t.Emit(event.Checked{Diagnostics: found})
	}
	return found
}

// followMoves updates the imports of files that this turn has moved. It runs after the
// model's own edits, which would otherwise no longer find their text.
func (t *turn) followMoves(ctx context.Context) {
	moves := slices.DeleteFunc(t.draft.Changes(), func(c workspace.Change) bool {
		sameMove := func(other workspace.Change) bool { return other.From == c.From && other.Path == c.Path }
		return c.From == "" || slices.ContainsFunc(t.start, sameMove)
	})
	if len(moves) == 0 {
		return
	}
	if updated := t.LanguageServers().FollowMoves(ctx, t.draft, moves); len(updated) > 0 {
		t.Progress("Updated the imports of " + prose.Count(len(updated), "file"))
	}
}

// errorsComplaint returns what the agent must be told of the errors that it has added, or "".
// Errors that an earlier turn left, and the user has seen, are no reason for another request.
func (t *turn) errorsComplaint(found *proposal.Diagnostics) string {
	if found == nil || t.decidedEarly() {
		return ""
	}
	var known *proposal.Diagnostics
	if t.base != nil {
		known = t.base.Diagnostics
	}
	if len(found.Beyond(known)) == 0 {
		return ""
	}
	var list strings.Builder
	for _, e := range found.Errors[:min(len(found.Errors), maxQuotedErrors)] {
		fmt.Fprintf(&list, "%s:%d: %s\n", e.Path, e.Line, e.Message)
		if f, err := t.draft.Read(e.Path); err == nil { // so that it can be mended without reading the file
			lines := strings.SplitN(f.Text, "\n", e.Line+1)
			fmt.Fprintf(&list, "%.300s\n", strings.TrimRight(lines[min(e.Line, len(lines))-1], "\r"))
		}
	}
	if more := len(found.Errors) - maxQuotedErrors; more > 0 {
		fmt.Fprintf(&list, "… and %d more\n", more)
	}
	return fmt.Sprintf("Your edits add %s, each shown with its line. Fix them. If an error is meant, as in a test written first, "+
		"say so and change nothing.\n\n%s", prose.Count(len(found.Errors), "error"), fenced("", list.String()))
}

// warnOfErrors names the errors of a proposal that was applied without review.
func (t *turn) warnOfErrors(p *proposal.Proposal) {
	if p.Diagnostics == nil {
		return
	}
	for _, e := range p.Diagnostics.Errors[:min(len(p.Diagnostics.Errors), maxQuotedErrors)] {
		t.Warn(fmt.Sprintf("applied with a new error: %s:%d: %s", e.Path, e.Line, e.Message))
	}
	if more := len(p.Diagnostics.Errors) - maxQuotedErrors; more > 0 {
		t.Warn(fmt.Sprintf("applied with %d more new errors", more))
	}
}
