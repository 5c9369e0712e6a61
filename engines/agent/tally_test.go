package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pillion/engines/agent"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

func TestALoopIsCaughtThroughItsNoise(t *testing.T) {
	// Each has the round's number in place of #.
	for name, c := range map[string]struct{ arguments, output string }{
		"a remark":   {`{"command":"test","description":"attempt #"}`, "failed"},
		"a clock":    {`{"command":"test"}`, "Start at 17:11:0#"},
		"an address": {`{"command":"test"}`, "<Cart object at 0x7f3a5c00#>"},
	} {
		round := 0
		numbered := func(text string) string { return strings.ReplaceAll(text, "#", fmt.Sprint(round)) }
		server := llmtest.New(t, llmtest.Always(llmtest.Func(func(llmtest.Request) llmtest.Reply {
			round++
			return calls("run", numbered(c.arguments))
		})))
		a, _ := newAgent(t, server.Settings())
		a.Tools = []tools.Tool{{
			Tool: llm.Tool{Name: "run", Schema: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}}}`)},
			Asks: true,
			Run: func(context.Context, json.RawMessage) (tools.Result, error) {
				return tools.Result{Text: numbered(c.output)}, nil
			},
		}}
		if err := ask(t, a, "go"); !errors.Is(err, agent.ErrLooping) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
