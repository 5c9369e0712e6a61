package lsptest

import (
	"slices"
	"strings"
)

// Actions returns the code action menu. The diagnostics are other servers'.
func (e *Editor) Actions(path string, at Range, diagnostics ...Diagnostic) []Action {
	e.t.Helper()
	var actions []Action
	e.must(e.Call("textDocument/codeAction", Object{
		"textDocument": Object{"uri": URI(e.Abs(path))}, "range": at,
		"context": Object{"diagnostics": append([]Diagnostic{}, diagnostics...)},
	}, &actions))
	return actions
}

// Titles returns the titles of a menu.
func Titles(actions []Action) []string {
	var titles []string
	for _, a := range actions {
		titles = append(titles, a.Command.Title)
	}
	return titles
}

// Lenses returns a file's code lenses.
func (e *Editor) Lenses(path string) []Action {
	e.t.Helper()
	var lenses []Action
	e.must(e.Call("textDocument/codeLens", Object{"textDocument": Object{"uri": URI(e.Abs(path))}}, &lenses))
	return lenses
}

// Offered waits until the menu has an action whose title holds a phrase.
func (e *Editor) Offered(path string, at Range, phrase string, diagnostics ...Diagnostic) Command {
	e.t.Helper()
	var found Command
	var menu []Action
	defer func() {
		if found.Command == "" {
			e.t.Logf("the menu was %q", Titles(menu))
		}
	}()
	e.Await("the action "+phrase, func() bool {
		menu = e.Actions(path, at, diagnostics...)
		i := slices.IndexFunc(menu, func(a Action) bool { return strings.Contains(a.Title, phrase) })
		if i >= 0 {
			found = menu[i].Command
		}
		return i >= 0
	})
	return found
}

// Pick runs the action that Offered finds, and returns its job's id, if any.
func (e *Editor) Pick(path string, at Range, phrase string, diagnostics ...Diagnostic) string {
	e.t.Helper()
	c := e.Offered(path, at, phrase, diagnostics...)
	return e.Do(c.Command, c.Arguments...)
}

// Try runs a command, and returns its job's id or its refusal.
func (e *Editor) Try(command string, arguments ...any) (job string, err error) {
	var result struct{ Job string }
	err = e.Call("workspace/executeCommand", Object{"command": command, "arguments": arguments}, &result)
	return result.Job, err
}

// Do is Try for a command that must not be refused.
func (e *Editor) Do(command string, arguments ...any) (job string) {
	e.t.Helper()
	job, err := e.Try(command, arguments...)
	e.must(err)
	return job
}

// Status returns the result of pillion.status.
func (e *Editor) Status() State {
	e.t.Helper()
	var state State
	e.must(e.Call("workspace/executeCommand", Object{"command": "pillion.status"}, &state))
	return state
}

// Ended waits for a job to end.
func (e *Editor) Ended(id string) Job {
	e.t.Helper()
	var job Job
	e.Await("the end of job "+id, func() bool {
		jobs := e.Status().Jobs
		i := slices.IndexFunc(jobs, func(j Job) bool { return j.ID == id })
		if i < 0 {
			e.t.Fatalf("there is no job %q", id)
		}
		job = jobs[i]
		return job.State != "running" && job.State != "waiting"
	})
	return job
}

// Done waits for a job to end well.
func (e *Editor) Done(id string) Job {
	e.t.Helper()
	job := e.Ended(id)
	if job.State != "done" {
		e.t.Fatalf("%s (%s) is %s: %s", id, job.Title, job.State, job.Error)
	}
	return job
}

// Question waits for a question.
func (e *Editor) Question() Question {
	e.t.Helper()
	var open []Question
	e.Await("a question", func() bool {
		open = e.Status().Questions
		return len(open) > 0
	})
	return open[0]
}

// Proposal waits until a proposal is listed, with its hunks in the given
// states if there are any.
func (e *Editor) Proposal(id string, states ...string) Proposal {
	e.t.Helper()
	var found Proposal
	ok := false
	defer func() {
		if !ok {
			e.t.Logf("the proposal was %+v", found)
		}
	}()
	e.Await("proposal "+id+" "+strings.Join(states, ","), func() bool {
		for _, p := range e.Status().Proposals {
			if p.ID == id {
				found, ok = p, states == nil || slices.Equal(p.HunkStates(), states)
			}
		}
		return ok
	})
	return found
}

// Diagnostics returns what the server has published for a file.
func (e *Editor) Diagnostics(path string) []Diagnostic {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.diagnostics[e.Abs(path)]
}

// Diagnostic waits for a diagnostic whose message holds a phrase.
func (e *Editor) Diagnostic(path, phrase string) Diagnostic {
	e.t.Helper()
	var found Diagnostic
	e.Await("the diagnostic "+phrase+" in "+path, func() bool {
		for _, found = range e.Diagnostics(path) {
			if strings.Contains(found.Message, phrase) {
				return true
			}
		}
		return false
	})
	return found
}

// Message waits for a window/showMessage that holds a phrase.
func (e *Editor) Message(phrase string) string {
	e.t.Helper()
	var found struct{ Message string }
	e.Await("the message "+phrase, func() bool {
		for _, found = range Received[struct{ Message string }](e, "window/showMessage") {
			if strings.Contains(found.Message, phrase) {
				return true
			}
		}
		return false
	})
	return found.Message
}

// Shown waits for the next document that the server has opened.
func (e *Editor) Shown() Shown {
	e.t.Helper()
	var next Shown
	e.Await("a document to open", func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		if len(e.shown) == 0 {
			return false
		}
		next, e.shown = e.shown[0], e.shown[1:]
		return true
	})
	return next
}
