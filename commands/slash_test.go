package commands

import (
	"encoding/json"
	"strings"
	"testing"

	"pillion/commands/project"
)

func TestWhatIsTypedInAConversation(t *testing.T) {
	state := ChatState{Session: "s", Proposal: project.HunkRef{ID: "p", Revision: 2}}
	for text, want := range map[string]string{
		"hello":               `ask {"prompt":"hello","session":"s"}`,
		"/etc/hosts is wrong": `ask {"prompt":"/etc/hosts is wrong","session":"s"}`,
		"/main.go":            `ask {"prompt":"/main.go","session":"s"}`,
		"// a comment":        `ask {"prompt":"// a comment","session":"s"}`,
		"/ is the root":       `ask {"prompt":"/ is the root","session":"s"}`,
		" /PLAN a\nb ":        `ask {"prompt":"a\nb","plan":true,"session":"s"}`,
		"/retry":              `ask {"session":"s","retry":true}`,
		"/rewind 2":           `rewind {"session":"s","turn":2}`,
		"/accept 1, 3":        `accept {"proposal":"p","revision":2,"hunks":[1,3]}`,
		"/search go iter":     `search {"query":"go iter"}`,
		"/hlep me":            "there is no command /hlep",
		"/":                   "there is no command /",
		"/plan":               "/plan needs more: /plan TASK",
		"/new idea: retries":  "/new takes nothing after it",
		"/accept ,":           "hunks are numbers",
		"/accept the first":   "hunks are numbers",
		"/rewind 0":           "a turn is a number from 1",
	} {
		intent, err := SlashCommands().Interpret(text, state)
		args, _ := json.Marshal(intent.Action.Args)
		got := intent.Action.Verb + " " + string(args)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q means %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]Effect{"/help": ShowHelp, "/rewind": PickTurn, "/rewind 1": RunAction, "/model x": PickModel} {
		intent, err := SlashCommands().Interpret(text, state)
		if err != nil || intent.Effect != want {
			t.Errorf("%q: %+v, %v", text, intent, err)
		}
	}
}
