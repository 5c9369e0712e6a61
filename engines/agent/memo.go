package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

const summaryPrompt = "You are a coding agent, and the start of your conversation must go to make room. Write the notes that " +
	"you will need to carry on: decisions and their reasons, what you learned of the code, what is done, what failed, and " +
	"what is next. Be specific and brief. The user's own messages are kept, so do not repeat them."

// memo writes what stands in for the messages before from. What must not be lost is copied from
// the session, so it is there even if the model cannot be asked for the rest.
func (a *Agent) memo(ctx context.Context, c session.Compaction, from, budget int) string {
	var memo strings.Builder
	section := func(heading, text string) {
		if text != "" {
			fmt.Fprintf(&memo, "\n\n%s\n%s", heading, text)
		}
	}
	events := a.Session.Events()
	memo.WriteString("[The start of this conversation was left out to save room. This is what it held.]")
	section("What the user said, oldest first. It still holds:", fitList(a.userMessages(events), budget/4))
	section("Your todo list:", abridge(todoList(events), budget/16))
	section("Files that you have changed:", abridge(strings.Join(a.changedFiles(events), ", "), budget/16))
	section("Your notes:", abridge(a.summary(ctx, c, from, budget), budget/6))
	return memo.String()
}

// userMessages returns all that the user has said before the current request, or added since.
func (a *Agent) userMessages(events []event.Event) (said []string) {
	s := a.Session
	added := map[int][]string{} // by turn, from 1
	turn := 0
	for _, e := range events {
		switch data := e.Data.(type) {
		case event.TurnStarted:
			turn = data.Turn
		case event.Steered:
			added[turn] = append(added[turn], data.Prompt)
		case event.Answered:
			if data.Reason != "" {
				added[turn] = append(added[turn], fmt.Sprintf("(denying %s) %s", data.Detail, data.Reason))
			}
		}
	}
	for i, t := range s.Turns {
		if i < len(s.Turns)-1 && t.At < len(s.Messages) {
			said = append(said, withInput(t.Prompt, s.Messages[t.At].Text))
		}
		said = append(said, added[i+1]...)
	}
	return said
}

// withInput returns a prompt with what was piped in after it, without the files quoted before it.
func withInput(prompt, message string) string {
	if at := strings.LastIndex(message, "</file>\n"); at >= 0 {
		message = message[at:]
	}
	if at := strings.Index(message, strings.TrimSuffix(prompt, "…")); at >= 0 {
		return message[at:]
	}
	return prompt
}

// fitList returns items as a list of about room bytes. The longest are cut first.
func fitList(items []string, room int) string {
	const least = 120
	limit := room
	total := func() (n int) {
		for _, item := range items {
			n += min(len(item), limit)
		}
		return n
	}
	for limit > least && total() > room {
		limit = limit * 3 / 4
	}
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + abridge(item, limit) + "\n")
	}
	return abridge(strings.TrimSpace(list.String()), room*3/2)
}

func todoList(events []event.Event) string {
	for _, e := range slices.Backward(events) {
		if todos, ok := e.Data.(event.Todos); ok {
			var list strings.Builder
			for _, item := range todos.Items {
				fmt.Fprintf(&list, "- [%s] %s\n", item.State, item.Text)
			}
			return strings.TrimSpace(list.String())
		}
	}
	return ""
}

func (a *Agent) changedFiles(events []event.Event) (paths []string) {
	for _, e := range events {
		if proposed, ok := e.Data.(event.Proposed); ok {
			paths = append(paths, proposed.Paths...)
		}
	}
	if a.Changed != nil {
		paths = append(paths, a.Changed()...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// summary asks the model to sum up the messages before from. If that fails, they are just dropped.
func (a *Agent) summary(ctx context.Context, c session.Compaction, from, budget int) string {
	const perItem = 1500
	var story strings.Builder
	for _, m := range a.Session.Messages[c.From:from] {
		for _, r := range m.Results {
			fmt.Fprintf(&story, "result of %s: %s\n", r.Name, abridge(r.Text, perItem))
		}
		if m.Text != "" {
			fmt.Fprintf(&story, "%s: %s\n", m.Role, abridge(m.Text, 2*perItem))
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&story, "called %s: %s\n", call.Name, abridge(call.Arguments, perItem/3))
		}
	}
	// The current request stays in the window, so neither the earlier memo nor these messages need have it.
	known := c.Memo
	if turns := a.Session.Turns; len(turns) > 0 && turns[len(turns)-1].At < len(a.Session.Messages) {
		turn := turns[len(turns)-1]
		request := withInput(turn.Prompt, a.Session.Messages[turn.At].Text)
		known += "\n\nThe request that you are working on:\n" + abridge(request, budget/4)
	}
	text := known + "\n\n" + abridge(story.String(), max(budget-len(known), perItem)) + "\n\nWrite your notes now."

	a.Emit.Progress("Summing up the conversation")
	req := llm.Request{System: summaryPrompt, Messages: []llm.Message{{Role: llm.User, Text: strings.TrimSpace(text)}}}
	reply, err := a.counted(ctx, req, llm.Events{})
	if err != nil {
		return ""
	}
	return a.hide(strings.TrimSpace(reply.Message.Text))
}
