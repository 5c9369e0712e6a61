package shell

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"pillion/engines/secret"
	"pillion/workspace/credential"
)

// Scrubber returns what replaces pillion's keys in a text, and the values of
// variables that are named like keys and look like them.
func Scrubber() func(string) string {
	var keys []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if credential.Named(name) && credential.Secret(name, value) {
			keys = append(keys, value)
			keys = append(keys, slices.DeleteFunc(strings.Split(value, ","), credential.Ordinary)...)
		}
	}
	return func(text string) string { return secret.Hide(text, keys...) }
}

// Environ returns the environment for a command of the user's own: pillion's,
// without the variables that hold a key of pillion's. The command keeps those
// that it names, and an agent's CLI those of its vendors.
func Environ(command string) (env, withheld []string) {
	words := strings.FieldsFunc(command, func(c rune) bool {
		return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	prefixes := ownKeys(command)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		own := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if own || slices.Contains(words, name) || !secret.HoldsKey(value) {
			env = append(env, entry)
		} else {
			withheld = append(withheld, name)
		}
	}
	return env, withheld
}

// ownKeys returns how the key variables start of the agents that command runs.
func ownKeys(command string) (prefixes []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		switch program(call) {
		case "claude", "claude-code":
			prefixes = append(prefixes, "ANTHROPIC_", "CLAUDE_")
		case "codex":
			prefixes = append(prefixes, "OPENAI_", "AZURE_OPENAI_")
		case "gemini", "gemini-cli", "agy":
			prefixes = append(prefixes, "GEMINI_", "GOOGLE_")
		case "aider", "aider-chat", "crush", "goose", "llm", "mods", "opencode", "opencode-ai", "pi", "pillion", "qwen":
			prefixes = append(prefixes, "") // these work with any vendor
		}
	}
	return prefixes
}

// program names what a call runs, past a launcher and without a version.
func program(call *syntax.CallExpr) string {
	for _, word := range call.Args {
		name, _, _ := strings.Cut(path.Base(word.Lit()), "@")
		launcher := slices.Contains([]string{"npx", "bunx", "uvx", "env", "exec"}, name)
		if !launcher && !strings.HasPrefix(name, "-") && !strings.Contains(name, "=") {
			return name
		}
	}
	return ""
}
