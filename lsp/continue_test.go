package lsp_test

import (
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestGoingOnWithNothingToAddCompletesTheProposal(t *testing.T) {
	never, _ := llmtest.Held(llmtest.Text("late"))
	edit := llmtest.Call("fs_replace", object{"path": "a.go", "old_text": "one", "new_text": "two"})
	w := newWorld(t, files{"a.go": "one\n"}, llmtest.Calls(edit), never, llmtest.Always(llmtest.Text("That is all.")))
	e := w.edit(lsptest.Helix(), "a.go")
	job := e.Do("pillion.ask", "count on")
	w.model.Wait(2)
	e.Do("pillion.cancel")
	stopped := e.Ended(job)

	e.Done(e.Do("pillion.ask", object{"session": stopped.Session, "prompt": "why?"}))
	wantIn(t, e.Proposal(stopped.Proposal).Incomplete, "cancelled")
	e.Done(e.Do("pillion.ask", object{"session": stopped.Session, "action": "continue"}))
	wantEqual(t, "why it is incomplete", e.Proposal(stopped.Proposal, "pending").Incomplete, "")
}
