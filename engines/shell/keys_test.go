package shell

import (
	"slices"
	"strings"
	"testing"

	"pillion/engines/secret"
)

func TestWhichKeysAUsersCommandGets(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "made-up-1")
	t.Setenv("OPENAI_API_KEY", "made-up-2, made-up-3")
	t.Setenv("REGISTRY_TOKEN", "not-pillions")
	secret.Remember("made-up-1", "made-up-3")
	for command, want := range map[string]string{
		"gofmt -w claude":                      "ANTHROPIC_API_KEY OPENAI_API_KEY",
		"npx codemod 'unclosed":                "ANTHROPIC_API_KEY OPENAI_API_KEY",
		`cd src && /opt/claude -p "$PROMPT"`:   "OPENAI_API_KEY",
		"A=1 npx -y @openai/codex@latest exec": "ANTHROPIC_API_KEY",
		"export OPENAI_API_KEY; ./agent":       "ANTHROPIC_API_KEY",
		"aider --yes":                          "",
	} {
		env, withheld := Environ(command)
		slices.Sort(withheld)
		if strings.Join(withheld, " ") != want || !slices.Contains(env, "REGISTRY_TOKEN=not-pillions") {
			t.Errorf("%s goes without %q, want %s", command, withheld, want)
		}
	}
}
