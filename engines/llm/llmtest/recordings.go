package llmtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/engines/llm"
)

// Recording is a vendor's real response, and what it should be read as.
type Recording struct {
	Name     string
	Protocol llm.Protocol
	Body     string

	Status          int
	Text, Reasoning string
	Error           string
	Usage           *llm.Usage
	Calls           []RecordedCall `json:"tool_calls"`
}

// RecordedCall is a call with its arguments parsed.
type RecordedCall struct {
	Name      string
	Arguments any
}

// Reply plays the recording back.
func (r Recording) Reply() Reply { return Raw(r.Status, r.Body) }

// Parsed puts calls in the form that a Recording has them in.
func Parsed(calls []llm.Call) []RecordedCall {
	parsed := []RecordedCall{}
	for _, c := range calls {
		call := RecordedCall{Name: c.Name}
		_ = json.Unmarshal([]byte(c.Arguments), &call.Arguments) // nil matches no recording
		parsed = append(parsed, call)
	}
	return parsed
}

// Recordings reads a folder of recordings: a subfolder for each protocol, with
// a NAME.want.json beside each body.
func Recordings(t testing.TB, dir string) []Recording {
	t.Helper()
	var all []Recording
	folders := []string{"openai-chat", "openai-responses", "anthropic", "gemini", "ollama"}
	for i, protocol := range []llm.Protocol{llm.Chat, llm.Responses, llm.Anthropic, llm.Gemini, llm.Ollama} {
		paths, _ := filepath.Glob(filepath.Join(dir, folders[i], "*"))
		if len(paths) == 0 {
			t.Fatalf("%s has no recordings in %s", dir, folders[i])
		}
		for _, path := range paths {
			if strings.HasSuffix(path, ".want.json") {
				continue
			}
			stem := strings.TrimSuffix(path, filepath.Ext(path))
			r := Recording{Name: folders[i] + "/" + filepath.Base(stem), Protocol: protocol, Body: string(read(t, path))}
			if err := json.Unmarshal(read(t, stem+".want.json"), &r); err != nil {
				t.Fatal(err)
			}
			all = append(all, r)
		}
	}
	return all
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
