package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/engines/agent/event"
	"pillion/engines/llm/llmtest"
)

func TestALongConversationKeepsWhatMatters(t *testing.T) {
	const window, turns, rounds = 20_000, 6, 12
	for name, summary := range map[string]llmtest.Reply{
		"my notes": llmtest.Text("my notes"),
		"":         llmtest.Error(400, "no summaries here"),
	} {
		var requests []llmtest.Request
		server := llmtest.New(t, llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
			if strings.Contains(r.Body, "Write your notes now") {
				if current := fmt.Sprint("request ", len(requests)/rounds); !strings.Contains(r.Body, current) {
					t.Errorf("the notes are written without %q", current)
				}
				return summary
			}
			requests = append(requests, r)
			if len(requests)%rounds == 0 {
				return llmtest.Text(strings.Repeat("answer ", 400))
			}
			return calls("read", fmt.Sprintf(`{"size":1000,"pad":"%d%s"}`, len(requests), strings.Repeat("p", 300)))
		})))
		a, _ := newAgent(t, server.Settings())
		a.Window, a.MaxRounds = window, rounds
		a.Changed = func() []string { return []string{"changed.go"} }
		a.Session.Record(event.Todos{Items: []event.Todo{{Text: "the last step", State: event.TodoPending}}})
		for i := range turns {
			if err := ask(t, a, fmt.Sprint("request ", i)); err != nil {
				t.Fatal(err)
			}
		}

		rewrites := 0
		for i, r := range requests {
			wantWithin(t, r, window)
			for turn := range i/rounds + 1 {
				if !strings.Contains(r.Body, fmt.Sprint("request ", turn)) {
					t.Fatalf("request %d has lost the prompt of turn %d", i, turn)
				}
			}
			before := requests[max(i-1, 0)].Messages
			if len(r.Messages) < len(before) || !cmp.Equal(before, r.Messages[:len(before)]) {
				rewrites++
			}
		}
		if rewrites == 0 || rewrites > len(requests)/4 {
			t.Errorf("the prefix changed in %d of %d requests", rewrites, len(requests))
		}
		for _, kept := range []string{name, "changed.go", "[pending] the last step"} {
			if memo := requests[len(requests)-1].Messages[0].Text; !strings.Contains(memo, kept) {
				t.Errorf("no %q in the memo: %.2000s", kept, memo)
			}
		}
		if got := len(a.Session.Messages); got != turns*rounds*2 {
			t.Errorf("the session holds %d messages; compaction must not touch it", got)
		}
	}
}

func wantWithin(t *testing.T, r llmtest.Request, window int) {
	size := 0
	for _, m := range r.Messages {
		size += len(m.Text)
		for _, result := range m.Results {
			size += len(result.Text)
		}
	}
	if size > window {
		t.Fatalf("a request has %d characters", size)
	}
}
