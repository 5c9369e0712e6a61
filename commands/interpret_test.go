package commands

import (
	"encoding/json"
	"testing"

	"pillion/commands/project"
)

func TestAPluginIsToldWhatTypedTextMeans(t *testing.T) {
	for text, want := range map[string]string{
		"/accept 2":    `{"effect":"run","verb":"accept","args":{"proposal":"p","revision":3,"hunks":[2]}}`,
		"/retry":       `{"effect":"run","verb":"ask","args":{"session":"s","retry":true}}`,
		"/rewind":      `{"effect":"rewind"}`,
		"/role tester": `{"effect":"role","argument":"tester"}`,
	} {
		args := &InterpretArgs{Text: text, Latest: project.HunkRef{ID: "p", Revision: 3}}
		call, err := Lookup("interpret").Call(args, project.Place{Session: "s"})
		if err != nil {
			t.Fatal(err)
		}
		out, err := call.Run(t.Context(), nil)
		if got, _ := json.Marshal(out.Result); err != nil || string(got) != want {
			t.Errorf("%s means %s (%v), want %s", text, got, err, want)
		}
	}
}
