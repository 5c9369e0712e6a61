package catalog

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEveryLineIsFoundUnderItsName(t *testing.T) {
	for _, line := range strings.Split(strings.TrimSpace(data), "\n")[1:] {
		key, entry, _ := strings.Cut(line, "\t")
		var want Model
		if err := json.Unmarshal([]byte(entry), &want); err != nil {
			t.Fatalf("%s: %v", key, err)
		}
		vendor, _, _ := strings.Cut(key, "/")
		if got, _ := Find(vendor, want.Name); got.Name != want.Name {
			t.Errorf("%s is found as %q", key, got.Name)
		}
	}
}

func TestEachFamilyHasItsExample(t *testing.T) {
	for _, f := range families {
		if _, found := Find(f.maker, f.like); !found {
			t.Errorf("%s has left the catalogue, so its family needs another example", f.like)
		}
	}
}

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		vendor, name string
		match        Match
		priced       bool
	}{
		{"anthropic", "claude-haiku-4-5-20251001", Listed, true},
		{"openrouter", "anthropic/claude-sonnet-4.6", Listed, true},
		{"", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", Listed, true},
		{"azure", "GPT-5.4", Listed, true},
		{"glm", "glm-5.2", Listed, true},
		{"", "z-ai/glm-5.2", Listed, false},
		{"anthropic", "claude-sonnet-5-12", Guessed, false},
		{"", "gpt-9", Guessed, false},
		{"qwen", "qwen9-max", Guessed, false},
		{"", "qwen9-8b", Unknown, false},
		{"openai", "gpt-oss-20b", Unknown, false},
		{"anthropic", "claude-3-5-haiku-latest", Unknown, false},
	} {
		model, match := Describe(c.vendor, c.name)
		if _, priced := model.PriceAt(0); match != c.match || priced != c.priced {
			t.Errorf("%s at %q: got match %d and priced %t", c.name, c.vendor, match, priced)
		}
	}
}

func BenchmarkDescribe(b *testing.B) {
	for b.Loop() {
		Describe("openrouter", "anthropic/claude-sonnet-5.6")
	}
}
