package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"pillion/engines/prose"
)

// Checked is the outcome of Check.
type Checked struct {
	Model    Info
	Usage    Usage
	Duration time.Duration
	// CalledTool is false for a model that answered but takes no tools.
	CalledTool bool
	Warnings   []string
}

const (
	checkTool   = "report_code"
	checkCode   = "K7Q2"
	checkSchema = `{"type":"object","properties":{"code":{"type":"string"}},"required":["code"]}`
)

// Check has the model make one small tool call, with no retry and no fallback. What was learned of
// the model is forgotten first, so that a server which has changed is seen as it is.
func (n Named) Check(ctx context.Context) (Checked, error) {
	t := newTarget(n.Provider, n.Model)
	t.endpoint.forget()
	client := &Client{targets: []*target{t}}
	err := t.prepare(ctx)
	result := Checked{Model: client.Model()}
	if err != nil {
		return result, err
	}

	req := Request{
		Messages: []Message{{Role: User, Text: "Call " + checkTool + " with the code " + checkCode + ".", Plain: "Say OK."}},
		Tools:    []Tool{{Name: checkTool, Description: "Reports a code.", Schema: json.RawMessage(checkSchema)}},
	}
	start := time.Now()
	reply, err := client.Stream(ctx, req, Events{Warn: func(text string) { result.Warnings = append(result.Warnings, text) }})
	result.Model, result.Usage, result.Duration = client.Model(), reply.Usage, time.Since(start)
	if err != nil || !result.Model.Tools {
		return result, err
	}
	if len(reply.Message.Calls) == 0 {
		return result, fmt.Errorf("it was asked to call a tool, but answered: %s\n"+
			"Choose a model that calls tools, or set `tools: false` for this one", prose.Line(cmp.Or(reply.Message.Text, "(nothing)"), 120))
	}
	call := reply.Message.Calls[0]
	var arguments struct{ Code string }
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil || call.Name != checkTool || arguments.Code != checkCode {
		return result, fmt.Errorf("it was asked to call %s with the code %s, but called %s with %s",
			checkTool, checkCode, call.Name, prose.Line(call.Arguments, 120))
	}
	result.CalledTool = true
	return result, nil
}

func (e *Endpoint) forget() {
	if e.lessonsDir != "" {
		_ = os.Remove(e.lessonsPath()) // there may be none
	}
}

// FindDefault is Default with a look at the local servers, where the settings leave the choice to them.
func (s Settings) FindDefault(ctx context.Context) (Named, error) {
	p, model, err := s.first(ctx)
	return Named{p, model}, err
}
