package syntax

import (
	"errors"
	"strings"
	"testing"
)

func FuzzCheck(f *testing.F) {
	for _, text := range []string{
		"package a\nvar x = 2 +", "{\"a\": 1, // b\n}", "a: &x\n  - {{ b }}\n---\n*x", "[a]\nb = 1\nb = 2", "if a; then", "1\n{",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.go", "a_test.go", "a.json", "a.jsonc", "a.jsonl", "a.yml", "a.toml", "a.sh"} {
			format := Of(name, text)
			if failure, ok := errors.AsType[*Error](format.Check("", text)); ok && failure.Message == "" {
				t.Errorf("%s: an error without words at line %d", name, failure.Line)
			}
			if _, blamed := errors.AsType[*Error](format.Check(text, text)); blamed && strings.TrimSpace(text) != "" {
				t.Errorf("%s: no change is blamed for an error", name)
			}
		}
	})
}
