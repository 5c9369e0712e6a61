package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pillion/engines/agent"
	"pillion/engines/agent/guided"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
	"pillion/workspace"
	"pillion/workspace/fit"
	"pillion/workspace/text"
)

// ErrNoEdit ends a turn that was plainly asked for an edit, by a model that cannot call tools, and made none.
var ErrNoEdit = errors.New("no file was changed")

// rewrites is what a turn needs to take edits from the code in an answer, which is how a model without tool calling edits.
type rewrites struct {
	intent  intent
	request fit.Request
	// files are those that the code may be for, as the model was first shown them. A new one has only its path.
	files []workspace.File
	guide agent.Guide
	// asked counts the times that the model was asked again because its code changed nothing.
	asked int
	// selecting says that the answer may be the new text of the selection. That holds until there is an edit.
	selecting bool
	// taken says that an answer's code has become an edit.
	taken bool
}

// sendForCode sends a message, and makes edits of the code in the answer if that calls no tool.
func (t *turn) sendForCode(ctx context.Context, message llm.Message) error {
	r := &t.rewrites
	for {
		before := t.agent.Result()
		err := t.agent.Send(ctx, message)
		truncated := errors.Is(err, agent.ErrTruncated)
		if err != nil && !truncated {
			return err
		}
		// A model with tools that has used one has chosen what to edit.
		if out := t.agent.Result(); len(out.Calls) == 0 || len(out.Calls) == len(before.Calls) && !t.agent.Model().Tools {
			answer := strings.TrimPrefix(out.Text, before.Text) // several replies, if the user has steered
			if r.selecting {
				answer = out.Last
			}
			changed, fitErr := t.takeAnswer(answer, truncated)
			if changed || fitErr != nil {
				return fitErr // a model often runs on after its code, and that is all that the limit has cut
			}
		}
		owesEdit := r.intent == wantsEdit || r.intent == unclear && r.isEcho(t.agent.Result().Last)
		if t.changed() || t.agent.Model().Tools || !owesEdit || len(r.files) == 0 || r.asked == len(insistences) {
			return err
		}
		t.Warn("the model's answer changes nothing; asking again")
		message = llm.Message{Role: llm.User, Text: t.insistence()}
		r.asked++
	}
}

// isEcho reports whether an answer only repeats code that the model was shown, and so is neither an edit nor an answer.
func (r *rewrites) isEcho(answer string) bool {
	blocks := fit.Blocks(text.LF(answer))
	if len(blocks) != 1 || len(answer)-len(blocks[0].Code) > maxLeadIn {
		return false
	}
	return slices.ContainsFunc(r.files, func(f workspace.File) bool { return strings.Contains(unspaced(f.Text), unspaced(blocks[0].Code)) })
}

// takeAnswer fits the code of an answer into the draft, unless the answer is only that: an answer.
func (t *turn) takeAnswer(answer string, truncated bool) (changed bool, err error) {
	r := &t.rewrites
	blocks := wholeBlocks(answer, truncated)
	if len(blocks) == 0 || len(r.files) == 0 || r.intent == wantsAnswer {
		return false, nil
	}
	couldEdit := t.agent.Model().Tools && bool(t.Config.BuiltinTools.Filesystem)
	explains := len(answer)-len(blocks[0].Code) > maxLeadIn
	if couldEdit && (explains || !r.selecting && r.intent != wantsEdit) {
		return false, nil
	}

	t.addSubjects()
	before := t.draft.Changes()
	if r.selecting {
		err = t.takeSelection(blocks, answer)
	} else {
		err = t.takeBlocks(blocks, r.files)
	}
	changed = !slices.Equal(before, t.draft.Changes())
	if changed {
		r.taken, r.selecting = true, false
	}
	return changed, err
}

// wholeBlocks returns the code of an answer, but for a block that the output limit has cut.
func wholeBlocks(answer string, truncated bool) []fit.Block {
	return slices.DeleteFunc(fit.Blocks(text.LF(answer)), func(b fit.Block) bool {
		return b.Open && truncated || strings.TrimSpace(b.Code) == ""
	})
}

// takeSelection takes the block that is a new version of the selection, if exactly one is.
func (t *turn) takeSelection(blocks []fit.Block, answer string) error {
	shown, lines := t.rewrites.files[0], *t.args.Place.Lines
	file := fit.File{Path: shown.Path, Text: text.LF(shown.Text)}
	selection := linesOf(file.Text, lines)
	blocks = slices.DeleteFunc(blocks, func(b fit.Block) bool {
		isEcho := len(blocks) > 1 && unspaced(b.Code) == unspaced(selection)
		return isEcho || !isRewrite(selection, b.Code, answer, t.args.Action != "")
	})
	switch {
	case len(blocks) != 1:
		return nil
	case hasWholeDefinition(file, lines, blocks[0].Code), fit.IsDiff(file.Path, blocks[0].Code) && !fit.IsDiff(file.Path, selection):
		return t.takeCode(shown, blocks[0].Code)
	case !t.agent.Model().Tools && losesDefinitions(selection, blocks[0].Code, t.rewrites.request.Text):
		return t.takeCode(shown, blocks[0].Code)
	case strings.Contains(blocks[0].Code, secret.Redacted) && secret.Hide(file.Text) != file.Text:
		return errHiddenKey
	}
	return t.viewer.ReplaceLines(shown.Path, lines.First, lines.Last, blocks[0].Code)
}

var errHiddenKey = errors.New("the lines hold a key, which the model was not shown, so its answer would destroy it; ask about other lines")

// takeBlocks fits each block into the one of the files that it is for.
func (t *turn) takeBlocks(blocks []fit.Block, files []workspace.File) error {
	before := make([]fit.File, len(files))
	for i, f := range files {
		before[i] = fit.File{Path: f.Path, Text: text.LF(t.current(f).Text)}
	}
	var pieces []fit.Block
	for i, b := range blocks {
		if i == 0 || !b.IsAlternative() {
			pieces = append(pieces, b.Split(before)...)
		}
	}
	for _, b := range pieces {
		i := b.Target(before)
		if i < 0 {
			continue
		}
		// Fitted to the text before any block, a quotation of the old code changes nothing, and so undoes nothing.
		result, err := fit.Code(before[i].Path, before[i].Text, b.Code, t.rewrites.request)
		isNew := before[i].Text == ""
		switch {
		case err != nil, result.Text == before[i].Text, isNew && t.current(files[i]).Text != "":
		case t.rewrites.intent == unclear && !isNew && !result.Revises && !result.AddsNamed: // new code alone may be an example
		default:
			if err := t.takeCode(files[i], b.Code); err != nil {
				return err
			}
		}
	}
	return nil
}

// current returns a file as the draft has changed it, or else as it was shown. What the user
// has typed since is merged when the proposal is accepted.
func (t *turn) current(shown workspace.File) workspace.File {
	if now, err := t.draft.Read(shown.Path); err == nil && t.draft.Changed(shown.Path) {
		return now
	}
	return shown
}

// takeCode fits code into a file of the draft.
func (t *turn) takeCode(shown workspace.File, code string) error {
	file := t.current(shown)
	old := text.LF(file.Text)
	result, err := fit.Code(file.Path, text.Valid(old), code, t.rewrites.request)
	switch {
	case err != nil, result.Text == text.Valid(old):
		return nil
	case strings.Count(result.Text, secret.Redacted) > strings.Count(old, secret.Redacted) && secret.Hide(old) != old:
		return errHiddenKey
	case len(result.Slips) > 0:
		names := strings.Join(result.Slips, ", ")
		t.Warn(fmt.Sprintf("left out the model's changes to %s in %s, which the request is not about", names, file.Path))
	}
	if _, err := t.draft.Read(file.Path); errors.Is(err, fs.ErrNotExist) && old == "" {
		return t.draft.Write(file.Path, result.Text)
	}
	return t.draft.EditFrom(file, func(string) (string, error) { return result.Text, nil })
}

// confirmEdit says so if a request for an edit has ended with none.
func (t *turn) confirmEdit() error {
	r, out := &t.rewrites, t.agent.Result()
	hasTools := t.agent.Model().Tools
	hasCode := len(fit.Blocks(out.Last)) > 0
	switch {
	case t.changed() && !hasTools:
		t.warnOfUnchangedFiles()
	case t.changed(), t.applied, r.intent == wantsAnswer, hasTools && len(out.Calls) > 0:
	case r.intent == wantsEdit && len(r.files) > 0 && !hasTools:
		return fmt.Errorf("%w: the model's answers had no new code for %s; say which function to change and how, or try a larger model",
			ErrNoEdit, r.files[0].Path)
	case r.intent == wantsEdit && len(r.files) > 0:
		t.Warn(ErrNoEdit.Error() + ": the model answered without making an edit")
	case hasTools, r.selecting:
	case len(r.files) > 0 && hasCode && !r.isEcho(out.Last):
		t.Warn(ErrNoEdit.Error() + "; to have the code put in, start with a verb such as \"change\" or \"add\"")
	case slices.ContainsFunc(r.files, r.isNamed):
		t.Warn(ErrNoEdit.Error())
	case r.intent == wantsEdit && t.mayFindFiles():
		t.Warn(ErrNoEdit.Error() + "; name the file to edit")
	}
	return nil
}

// warnOfUnchangedFiles names the files of the request that an edit has left out, since small models often stop after one.
func (t *turn) warnOfUnchangedFiles() {
	for _, file := range t.rewrites.files {
		if t.rewrites.taken && t.rewrites.isNamed(file) && !t.draft.Changed(file.Path) {
			t.Warn("the model made no change to " + file.Path)
		}
	}
}

func (r *rewrites) isNamed(file workspace.File) bool {
	return strings.Contains(r.request.Text, path.Base(file.Path))
}

// rewriteTools returns the tool with which a guided model edits, if the turn may edit.
func (t *turn) rewriteTools() []tools.Tool {
	if t.args.intent() == wantsAnswer || !t.mayFindFiles() || !t.agent.Model().Schema {
		return nil
	}
	arguments := func(raw json.RawMessage) (args guided.RewriteArguments) {
		_ = json.Unmarshal(raw, &args) // a missing path is reported below
		return args
	}
	run := func(_ context.Context, raw json.RawMessage) (tools.Result, error) {
		args := arguments(raw)
		file, err := t.addRewritable(args.Path)
		if err != nil {
			return tools.Result{}, err
		}
		before := t.draft.Changes()
		err = t.takeBlocks(wholeBlocks(args.Reply, args.Truncated), []workspace.File{file})
		if slices.Equal(before, t.draft.Changes()) {
			return tools.Result{Text: "The code changes nothing in " + file.Path + ".", Note: "no change", Failed: true}, err
		}
		return tools.Result{Text: "Edited " + file.Path + "."}, err
	}
	return []tools.Tool{{
		Tool: llm.Tool{
			Name: guided.Rewrite, Description: "Change a file. The reply has each new or changed function in full, in a code block.",
			Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"reply":{"type":"string"}},` +
				`"required":["path","reply"]}`),
		},
		Subject: func(raw json.RawMessage) string { return arguments(raw).Path },
		Run:     run,
	}}
}
