package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// screen keeps the text as a user would be left with it.
type screen struct {
	mu   sync.Mutex
	text string
	ran  []string
}

func (s *screen) emit(data event.Data) {
	switch data := data.(type) {
	case event.Text:
		s.text += data.Text
	case event.Retracted:
		s.text = strings.TrimSuffix(s.text, data.Text)
	}
}

// tool does what its arguments say.
func (s *screen) tool(name string, readOnly bool) tools.Tool {
	return tools.Tool{
		Tool: llm.Tool{Name: name, Schema: json.RawMessage(`{"type":"object"}`)}, ReadOnly: readOnly,
		Subject: func(raw json.RawMessage) string {
			var a struct{ Path string }
			_ = json.Unmarshal(raw, &a)
			return a.Path
		},
		Paths: func(raw json.RawMessage) []string {
			var a struct{ Path string }
			_ = json.Unmarshal(raw, &a)
			return strings.Fields(a.Path)
		},
		Run: func(_ context.Context, raw json.RawMessage) (tools.Result, error) {
			var a struct {
				Final, Fail        string
				Size               int
				Cancel, Crash, Bad bool
			}
			if err := json.Unmarshal(raw, &a); err != nil {
				return tools.Result{}, err
			}
			s.mu.Lock()
			s.ran = append(s.ran, name)
			s.mu.Unlock()
			switch {
			case a.Crash:
				panic("boom")
			case a.Cancel:
				return tools.Result{}, policy.ErrCancelled
			case a.Fail != "":
				return tools.Result{}, errors.New(a.Fail)
			}
			return tools.Result{Text: strings.Repeat("é", a.Size/2), Final: a.Final, Failed: a.Bad}, nil
		},
	}
}

func newAgent(t testing.TB, settings llm.Settings) (*agent.Agent, *screen) {
	model, err := llm.Connect(t.Context(), settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := new(screen)
	return &agent.Agent{
		Model: model, Emit: s.emit, Session: new(session.Session), MaxRounds: 6,
		Tools: []tools.Tool{s.tool("read", true), s.tool("edit", false)},
		Gate:  policy.NewGate(policy.Auto, nil, nil),
	}, s
}

func ask(t testing.TB, a *agent.Agent, prompt string) error {
	if err := a.Session.Begin(session.Turn{Prompt: prompt, Root: "/w"}); err != nil {
		t.Fatal(err)
	}
	return a.Turn(t.Context(), llm.Message{Role: llm.User, Text: prompt})
}

func calls(pairs ...string) llmtest.Reply {
	var list []llm.Call
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, llmtest.Call(pairs[i], pairs[i+1]))
	}
	return llmtest.Calls(list...)
}

func TestTurn(t *testing.T) {
	done := llmtest.Text("done")
	same, n := calls("read", `{}`), 0
	different := llmtest.Func(func(llmtest.Request) llmtest.Reply {
		n++
		return calls("read", fmt.Sprintf(`{"size":%d}`, n))
	})
	cutWrite := calls("edit", `{"final":"ab`).Truncated()
	for name, c := range map[string]struct {
		replies  []llmtest.Reply
		requests int
		ran      string // the tools that ran
		told     string // part of the last request
		err      string
	}{
		"an answer": {replies: []llmtest.Reply{done}, requests: 1},
		"final saves a request": {
			replies: []llmtest.Reply{calls("edit", `{}`, "edit", `{"final":"did it"}`)}, requests: 1, ran: "edit edit",
		},
		"final needs every call to work": {
			replies: []llmtest.Reply{calls("read", `{"fail":"no such file"}`, "edit", `{"final":"x"}`), done}, requests: 2, ran: "read edit",
			told: "no such file",
		},
		"and every command to pass": {
			replies: []llmtest.Reply{calls("edit", `{"final":"x"}`, "read", `{"bad":true}`), done}, requests: 2, ran: "edit read",
		},
		"an unknown tool": {
			replies: []llmtest.Reply{calls("nope", `{}`), done}, requests: 2, told: "the tools are: read, edit",
		},
		"arguments that are not JSON": {replies: []llmtest.Reply{calls("read", `{"a":`), done}, requests: 2, told: "not valid JSON"},
		"a tool that crashes": {
			replies: []llmtest.Reply{calls("read", `{"crash":true}`), done}, requests: 2, ran: "read", told: "read crashed: boom",
		},
		"a cut call does not run":   {replies: []llmtest.Reply{cutWrite, done}, requests: 2, told: "cut off by the output limit"},
		"cut calls are bounded":     {replies: []llmtest.Reply{llmtest.Always(cutWrite)}, requests: 4, err: "output limit"},
		"a cut answer is a failure": {replies: []llmtest.Reply{llmtest.Text("half").Truncated()}, requests: 1, err: "output limit"},
		"failures are bounded": {
			replies: []llmtest.Reply{llmtest.Always(calls("read", `{"fail":"denied by disk"}`))}, requests: 4, ran: "read read read read",
			err: "denied by disk",
		},
		"rounds are bounded": {
			replies: []llmtest.Reply{llmtest.Always(different)}, requests: 8, ran: "read read read read read read", told: "Only 5 rounds",
			err: "max-tool-rounds",
		},
		"a loop is named by its third request": {
			replies: []llmtest.Reply{same, same, done}, requests: 3, ran: "read read", told: "same call before",
		},
		"and stopped": {
			replies: []llmtest.Reply{llmtest.Always(same)}, requests: 5, ran: "read read read read read", err: "the same call",
		},
		"a call as text runs": {
			replies: []llmtest.Reply{llmtest.Text(`<tool_call>{"name":"edit","arguments":{"final":"x"}}`)}, requests: 1, ran: "edit",
		},
		"or is asked for again": {
			replies: []llmtest.Reply{llmtest.Text(`{"name":"edit","arguments":{`), done}, requests: 2, told: "malformed",
		},
		"an abandoned edit is a failure": {
			replies: []llmtest.Reply{calls("edit", `{}`, "edit", `{"fail":"no match"}`), done}, requests: 2, ran: "edit edit",
			err: "gave up on an edit: no match",
		},
		"a repeated edit is not": {
			replies: []llmtest.Reply{calls("edit", `{"fail":"no match"}`), calls("edit", `{}`), done}, requests: 3, ran: "edit edit",
		},
		"silence after a read is a failure": {
			replies: []llmtest.Reply{llmtest.Text("Let me look.").WithCalls(llmtest.Call("read", `{}`)), llmtest.Text("")}, requests: 2,
			ran: "read", err: "empty answer",
		},
		"final does not hide a failed file": {
			replies: []llmtest.Reply{
				calls("edit", `{"path":"a","fail":"no match"}`), calls("edit", `{"path":"b","final":"x"}`),
				calls("edit", `{"path":"a","final":"x"}`),
			},
			requests: 3, ran: "edit edit edit", told: "Your edit of a failed",
		},
		"nor does an answer": {
			replies:  []llmtest.Reply{calls("edit", `{"path":"a","fail":"no match"}`), calls("edit", `{"path":"b"}`), done, done},
			requests: 4, ran: "edit edit", told: "Your edit of a failed",
		},
		"cancel stops later calls": {
			replies: []llmtest.Reply{calls("edit", `{"cancel":true}`, "edit", `{}`)}, requests: 1, ran: "edit", err: "cancelled",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.New(t, c.replies...)
			a, s := newAgent(t, server.Settings())
			err := ask(t, a, "go")
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q", err, c.err)
			}
			requests := server.Requests()
			if ran := strings.Join(s.ran, " "); len(requests) != c.requests || ran != c.ran {
				t.Errorf("%d requests ran %q; want %d and %q", len(requests), ran, c.requests, c.ran)
			}
			if body := requests[len(requests)-1].Body; !strings.Contains(body, c.told) {
				t.Errorf("the model was not told %q: %s", c.told, body)
			}

			// However it ended, a vendor takes the history back.
			next, _ := newAgent(t, llmtest.New(t, done).Settings())
			next.Session = a.Session
			if err := ask(t, next, "go on"); err != nil {
				t.Errorf("the next turn: %v", err)
			}
		})
	}
}

func TestReadsRunSideBySide(t *testing.T) {
	a, _ := newAgent(t, llmtest.New(t, calls("read", `{}`, "read", `{}`, "read", `{}`), llmtest.Text("done")).Settings())
	var all sync.WaitGroup
	all.Add(3)
	a.Tools[0].Run = func(context.Context, json.RawMessage) (tools.Result, error) {
		all.Done()
		all.Wait() // returns only if the three are running at once
		return tools.Result{}, nil
	}
	if err := ask(t, a, "go"); err != nil || len(a.Result.Calls) != 3 {
		t.Fatal(err, a.Result.Calls)
	}
}

func TestAFallbackKeepsTheHistoryAndRepeatsNoCall(t *testing.T) {
	primary := llmtest.New(t, llmtest.Text("first").WithCalls(llmtest.Call("edit", `{}`)), llmtest.Always(llmtest.Text("half").Cut()))
	backup := llmtest.New(t, llmtest.Text("whole"))
	settings := primary.Settings()
	settings.APIs["backup"] = backup.Entry(llm.Anthropic)
	settings.Fallback = []string{"backup/" + llmtest.Model}
	a, s := newAgent(t, settings)
	if err := ask(t, a, "go"); err != nil {
		t.Fatal(err)
	}
	if want := "first\n\nwhole"; s.text != want || a.Result.Text != want || len(s.ran) != 1 {
		t.Errorf("shown %q, kept %q, ran %v", s.text, a.Result.Text, s.ran)
	}
	if got := backup.Requests()[0].Last().Results; len(got) != 1 {
		t.Errorf("the fallback got the results %+v", got)
	}
}

func TestAHistoryRefusedAsTooLongRecovers(t *testing.T) {
	const limit = 50_000
	rounds := 0
	server := llmtest.New(t, llmtest.Always(llmtest.Func(func(r llmtest.Request) llmtest.Reply {
		if len(r.Body) > limit {
			return llmtest.Error(400, "This model's maximum context length is 12000 tokens. However, your messages resulted in 40000 tokens.")
		}
		if r.Messages[0].Text != "the request" || !utf8.ValidString(r.Body) || strings.Contains(r.Body, `\ufffd`) {
			t.Errorf("the request was damaged: %.200s", r.Body)
		}
		rounds++
		if rounds > 4 {
			return llmtest.Text("done")
		}
		return calls("read", fmt.Sprintf(`{"size":%d}`, 2000000+rounds), "read", `{"size":30001}`)
	})))
	a, s := newAgent(t, server.Settings())
	if err := ask(t, a, "the request"); err != nil || len(s.ran) != 8 {
		t.Fatal(err, s.ran)
	}
	if n := len(a.Session.Messages[2].Results[0].Text); n > 128<<10 || n < 100<<10 {
		t.Errorf("a result entered the history with %d bytes", n)
	}
}

func TestARequestThatIsTooLongByItselfFails(t *testing.T) {
	server := llmtest.New(t, llmtest.Error(400, "prompt is too long: 300000 tokens > 200000 maximum"))
	a, _ := newAgent(t, server.Settings())
	if err := ask(t, a, strings.Repeat("x", 10_000)); err == nil || !strings.Contains(err.Error(), "prompt is too long") {
		t.Fatal(err)
	}
}
