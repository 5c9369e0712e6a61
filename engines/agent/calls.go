package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/secret"
)

const (
	maxResult     = 128 << 10 // bytes of one tool result that enter the history
	maxShown      = 4 << 10   // and that the user sees
	parallelReads = 8
)

// ErrNobody is what an Asker returns when no user can be asked. An edit passes
// regardless, since it waits in the proposal for the user's review.
var ErrNobody = errors.New("there is no terminal to ask on")

// ToolRecord is a finished tool call, as the user sees it.
type ToolRecord struct {
	Name    string `json:"name"`
	Subject string `json:"subject,omitempty"`
	Note    string `json:"note,omitempty"` // a few words on the result, or the error's first line
	Failed  bool   `json:"failed,omitempty"`

	acted bool // it succeeded and may have changed something
}

// run is one call with its outcome.
type run struct {
	id     string // for events; a vendor's ids need not be unique
	call   llm.Call
	tool   tools.Tool
	paths  []string // of the files that it names
	record ToolRecord
	result tools.Result
	err    error
}

// edits reports whether the call's only effect is on the draft. Tools that
// act anywhere else ask for themselves.
func (r *run) edits() bool { return r.tool.Run != nil && !r.tool.ReadOnly && !r.tool.Asks }

func (r *run) kind() event.ToolKind {
	switch {
	case r.tool.ReadOnly:
		return event.Reads
	case r.edits():
		return event.Edits
	}
	return event.Runs
}

// runAll carries out a reply's calls. Neighbouring reads run side by side;
// anything else runs alone, in order.
func (a *Agent) runAll(ctx context.Context, calls []llm.Call) []run {
	runs, ran := make([]run, len(calls)), len(calls)
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, call := range calls {
		r := &runs[i]
		r.id, r.call = fmt.Sprintf("c%d.%d", len(a.Session.Messages), i+1), call
		if j := slices.IndexFunc(a.Tools, func(t tools.Tool) bool { return t.Name == call.Name }); j >= 0 {
			r.tool = a.Tools[j]
		}
		if r.tool.ReadOnly && len(calls) > 1 {
			reads.Go(func() error { a.runOne(ctx, r); return nil })
			continue
		}
		_ = reads.Wait() // errors are kept in runs
		if err := interruption(ctx, runs[:i]); err != nil {
			for j := i; j < len(calls); j++ {
				runs[j] = run{call: calls[j], err: fmt.Errorf("not run: %w", err)}
			}
			ran = i
			break
		}
		a.runOne(ctx, r)
	}
	_ = reads.Wait()
	for _, r := range runs[:ran] {
		a.Result.Calls = append(a.Result.Calls, r.record)
	}
	return runs
}

// ResultLimit is how many bytes of one tool result enter the history.
func (a *Agent) ResultLimit() int { return ResultLimit(a.Window) }

// ResultLimit is the same for any model, by its window in characters.
func ResultLimit(window int) int { return min(cmp.Or(window/3, maxResult), maxResult) }

// runOne carries out a call, between the events that tell of it.
func (a *Agent) runOne(ctx context.Context, r *run) {
	args := json.RawMessage(cmp.Or(strings.TrimSpace(r.call.Arguments), "{}"))
	r.record.Name = r.call.Name
	if r.tool.Subject != nil {
		r.record.Subject = r.tool.Subject(args)
	}
	if r.tool.Paths != nil {
		r.paths = r.tool.Paths(args)
	}
	subject := abridge(secret.Hide(r.record.Subject), maxShown)
	a.Emit(event.ToolStarted{ID: r.id, Name: r.call.Name, Kind: r.kind(), Subject: subject})

	started := time.Now()
	output := event.NewOutputWriter(a.Emit, r.id)
	r.result, r.err = a.execute(tools.WithCall(ctx, r.id, output), r, args)
	output.Close()
	switch {
	case errors.Is(r.err, context.Canceled):
		r.result = tools.Result{Text: "stopped by the user", Note: "stopped"}
	case r.err != nil:
		r.result = tools.Result{Text: r.err.Error()}
		r.result.Note, _, _ = strings.Cut(secret.Hide(r.result.Text), "\n")
	}
	r.result.Text = abridge(a.hide(r.result.Text), a.ResultLimit())
	r.record.Note = r.result.Note
	r.record.Failed = r.err != nil || r.result.Failed
	r.record.acted = r.err == nil && !r.tool.ReadOnly

	ended := event.ToolEnded{
		ID: r.id, Name: r.call.Name, Subject: subject, Note: r.record.Note, Failed: r.record.Failed,
		ExitCode: r.result.ExitCode, Seconds: event.SecondsSince(started),
	}
	if r.kind() == event.Runs || r.tool.Asks || r.record.Failed {
		ended.Output = abridge(r.result.Text, maxShown)
	}
	a.Emit(ended)
}

func (a *Agent) execute(ctx context.Context, r *run, args json.RawMessage) (result tools.Result, err error) {
	// A tool parses files and pages that anyone wrote. Its crash must not take
	// the editor's other jobs with it.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s crashed: %v", r.call.Name, p)
		}
	}()
	if r.tool.Run == nil {
		return result, fmt.Errorf("there is no tool %q; the tools are: %s", r.call.Name, cmp.Or(strings.Join(a.toolNames(), ", "), "none"))
	}
	if !json.Valid(args) {
		return result, fmt.Errorf("the arguments are not valid JSON: %s", abridge(string(args), 400))
	}
	if !r.tool.Asks {
		err := a.Gate.Tool(ctx, r.call.Name, r.record.Subject, r.tool.ReadOnly)
		if err != nil && (!r.edits() || !errors.Is(err, ErrNobody)) {
			return result, err
		}
	}
	a.Emit.Progress(strings.TrimSpace(r.call.Name + " " + r.record.Subject))
	return r.tool.Run(ctx, args)
}

// hide takes the user's keys out of text that is bound for the model and the
// session.
func (a *Agent) hide(text string) string {
	hidden := secret.Hide(text)
	if hidden != text && a.Hid != nil {
		a.Hid()
	}
	return hidden
}

// interruption returns the reason to end the turn at once, if there is one.
func interruption(ctx context.Context, runs []run) error {
	if slices.ContainsFunc(runs, func(r run) bool { return errors.Is(r.err, policy.ErrCancelled) }) {
		return policy.ErrCancelled
	}
	return context.Cause(ctx)
}

// answer is the message that gives the model its results.
func answer(runs []run) llm.Message {
	m := llm.Message{Role: llm.User}
	for _, r := range runs {
		text := r.result.Text
		if text == "" && r.err != nil {
			text = r.err.Error()
		}
		m.Results = append(m.Results, llm.Result{CallID: r.call.ID, Name: r.call.Name, Text: cmp.Or(text, "(no output)"), Failed: r.err != nil})
		m.Images = append(m.Images, r.result.Images...)
	}
	return m
}

// finalOf returns the summary that ends the turn: the last one given, provided
// that every call succeeded.
func finalOf(runs []run) (final string) {
	for _, r := range runs {
		if r.err != nil || r.result.Failed {
			return ""
		}
		final = cmp.Or(strings.TrimSpace(r.result.Final), final)
	}
	return final
}

func pathsOf(runs []run) (paths []string) {
	for _, r := range runs {
		paths = append(paths, r.paths...)
	}
	return paths
}
