package vision

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/vision/report"
)

// agent is a coding agent's CLI, used to read one picture.
type agent struct {
	name, program string
	model         string // by default; "" leaves it to the agent
	opens         bool   // the prompt tells it which files to open
	schema        bool   // it takes a JSON Schema
	untimed       bool   // ModLens reports no duration for it
	grace         time.Duration
	own           []string // credentials in the environment that are the agent's alone
	args          func(invocation) []string
	parse         func(stdout []byte) (reply, error)
}

// invocation is what varies between runs of an agent.
type invocation struct {
	prompt, model string
	provider      string // Pi's name for the vendor
	files         []string
	emptyDir      string
	timeout       time.Duration
}

// option returns a flag with its value, or nothing for an empty value.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

func repeated(flag string, values []string) (args []string) {
	for _, value := range values {
		args = append(args, flag, value)
	}
	return args
}

func schemaText() string { return string(report.Schema(false)) }

func antigravity() agent {
	return agent{
		name: Antigravity, program: "agy", model: "gemini-3.6-flash-low", opens: true, schema: true,
		grace: 30 * time.Second, // it has its own timeout, whose message says more than ours
		args: func(in invocation) []string {
			return []string{"-p", in.prompt, "--dangerously-skip-permissions", "--output-format", "json", "--json-schema", schemaText(),
				"--model", in.model, "--print-timeout", fmt.Sprintf("%ds", (in.timeout+time.Second-1)/time.Second)}
		},
		parse: func(stdout []byte) (reply, error) {
			out, err := envelope[struct {
				Status, Response string
				Structured       json.RawMessage `json:"structured_output"`
				Error, Usage     json.RawMessage
				Conversation     string   `json:"conversation_id"`
				Seconds          *float64 `json:"duration_seconds"`
			}](stdout)
			if err == nil && out.Status != "SUCCESS" {
				err = refusal(cmp.Or(message(out.Error), "status "+out.Status))
			}
			return reply{text: structuredOr(out.Structured, out.Response), conversation: out.Conversation, seconds: out.Seconds, usage: out.Usage}, err
		},
	}
}

func claude() agent {
	return agent{
		name: ClaudeCLI, program: "claude", model: "haiku", opens: true, schema: true,
		own: []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"},
		args: func(in invocation) []string {
			return []string{"-p", in.prompt, "--output-format", "json", "--json-schema", schemaText(), "--allowedTools", "Read", "--model", in.model}
		},
		parse: func(stdout []byte) (reply, error) {
			out, err := envelope[struct {
				Subtype, Result string
				Failed          bool            `json:"is_error"`
				Structured      json.RawMessage `json:"structured_output"`
				Session         string          `json:"session_id"`
				Milliseconds    *float64        `json:"duration_ms"`
				Usage           json.RawMessage
			}](stdout)
			if err == nil && (out.Failed || out.Subtype != "" && out.Subtype != "success") {
				err = refusal(cmp.Or(out.Result, out.Subtype))
			}
			if out.Milliseconds != nil {
				*out.Milliseconds /= 1000
			}
			return reply{text: structuredOr(out.Structured, out.Result), conversation: out.Session, seconds: out.Milliseconds, usage: out.Usage}, err
		},
	}
}

// kimi gets no skills, so that it cannot answer by calling us again.
func kimi() agent {
	return agent{
		name: KimiCLI, program: "kimi", opens: true, untimed: true,
		args: func(in invocation) []string {
			return append([]string{"-p", in.prompt, "--output-format", "stream-json", "--skills-dir", in.emptyDir}, option("-m", in.model)...)
		},
		parse: func(stdout []byte) (r reply, _ error) {
			for event := range events[chatMessage](stdout) {
				if event.Role == "assistant" {
					r.text = cmp.Or(event.text(), r.text)
				}
			}
			return r, nil
		},
	}
}

func codex() agent {
	return agent{
		name: "codex-cli", program: "codex", untimed: true,
		args: func(in invocation) []string {
			args := append([]string{"exec", "--skip-git-repo-check", "--ephemeral", "-s", "read-only", "--json"}, repeated("-i", in.files)...)
			return append(append(args, option("-m", in.model)...), "--", in.prompt)
		},
		parse: func(stdout []byte) (r reply, err error) {
			for event := range events[struct {
				Type, Message string
				Thread        string `json:"thread_id"`
				Item          struct{ Type, Text string }
				Usage, Error  json.RawMessage
			}](stdout) {
				switch event.Type {
				case "thread.started":
					r.conversation = event.Thread
				case "item.completed":
					if event.Item.Type == "agent_message" {
						r.text, err = event.Item.Text, nil // an earlier error was one that it retried
					}
				case "turn.completed":
					r.usage = event.Usage
				case "turn.failed", "error":
					err = refusal(cmp.Or(message(event.Error), event.Message, event.Type))
				}
			}
			return r, err
		},
	}
}

func openCode() agent {
	return agent{
		name: "opencode-cli", program: "opencode", untimed: true,
		args: func(in invocation) []string {
			return append([]string{"run", in.prompt, "-m", in.model, "--format", "json"}, repeated("-f", in.files)...)
		},
		parse: func(stdout []byte) (r reply, err error) {
			for event := range events[struct {
				Type, SessionID string
				Error           json.RawMessage
				Part            struct {
					Text   string
					Tokens json.RawMessage
				}
			}](stdout) {
				r.conversation = cmp.Or(r.conversation, event.SessionID)
				switch event.Type {
				case "text":
					r.text += event.Part.Text
				case "step_finish":
					r.usage = event.Part.Tokens
				case "error":
					err = refusal(cmp.Or(message(event.Error), event.Type))
				}
			}
			return r, err
		},
	}
}

func grok() agent {
	return agent{
		name: "grok-cli", program: "grok", opens: true, schema: true, untimed: true,
		args: func(in invocation) []string {
			return append([]string{"-p", in.prompt, "--output-format", "json", "--json-schema", schemaText(), "--allow", "Read"}, option("-m", in.model)...)
		},
		parse: func(stdout []byte) (reply, error) {
			out, err := envelope[struct {
				Text, SessionID         string
				StructuredOutput, Usage json.RawMessage
			}](stdout)
			return reply{text: structuredOr(out.StructuredOutput, out.Text), conversation: out.SessionID, usage: out.Usage}, err
		},
	}
}

func pi() agent {
	return agent{
		name: "pi-cli", program: "pi", untimed: true,
		args: func(in invocation) []string {
			args := []string{"-p", "--no-session", "--no-tools", "--mode", "json", "--provider", in.provider, "--model", in.model}
			for _, file := range in.files {
				args = append(args, "@"+file)
			}
			return append(args, in.prompt)
		},
		parse: func(stdout []byte) (r reply, err error) {
			for event := range events[struct {
				Type    string
				Message struct {
					chatMessage
					ResponseID, StopReason, ErrorMessage string
					Usage                                json.RawMessage
				}
			}](stdout) {
				// The user's message ends too, and it holds the prompt's example.
				if m := event.Message; event.Type == "message_end" && (m.Role == "assistant" || m.Role == "") {
					r, err = reply{text: m.text(), truncated: m.StopReason == "length", conversation: m.ResponseID, usage: m.Usage}, nil
					if m.ErrorMessage != "" {
						err = refusal(m.ErrorMessage)
					}
				}
			}
			return r, err
		},
	}
}

// refusal is a failure in an agent's own words.
type refusal string

func (r refusal) Error() string { return string(r) }

// chatMessage has content that is either a string or a list of parts.
type chatMessage struct {
	Role    string
	Content json.RawMessage
}

func (m chatMessage) text() (text string) {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(m.Content, &text) != nil && json.Unmarshal(m.Content, &parts) == nil {
		for _, part := range parts {
			if part.Type == "text" {
				text += part.Text
			}
		}
	}
	return text
}

// events yields the lines of stdout that are JSON of T's shape.
func events[T any](stdout []byte) iter.Seq[T] {
	return func(yield func(T) bool) {
		for line := range bytes.Lines(stdout) {
			var event T
			if json.Unmarshal(line, &event) == nil && !yield(event) {
				return
			}
		}
	}
}

// envelope decodes the first JSON object that starts a line. Agents print
// update notices around it.
func envelope[T any](stdout []byte) (out T, err error) {
	at := 0
	for line := range bytes.Lines(stdout) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
			if err := json.NewDecoder(bytes.NewReader(stdout[at:])).Decode(&out); err != nil {
				return out, fmt.Errorf("its output is not the expected JSON: %w", err)
			}
			return out, nil
		}
		at += len(line)
	}
	if text := strings.TrimSpace(string(stdout)); text != "" {
		return out, fmt.Errorf("its output is not JSON: %.200q", text)
	}
	return out, errors.New("it printed nothing")
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

func structuredOr(structured json.RawMessage, text string) string {
	if isNull(structured) {
		return text
	}
	return string(structured)
}

func message(raw json.RawMessage) string {
	if isNull(raw) {
		return ""
	}
	return failover.Message(raw)
}
