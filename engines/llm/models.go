package llm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file holds what can be told from a model's name. A wrong guess is
// cheap: a refused feature is dropped, a refused history is compacted, and each
// guess has a setting that overrides it.

// charsPerToken is on the low side, as befits code.
const charsPerToken = 3

// baseName is a model's name in lower case, without a router's prefix.
func baseName(model string) string {
	return strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

func contains(name string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(name, p) })
}

// versionAfter reads the first version after marker as 100*major + minor, so
// both 4.6 and 4-6 give 406. It is 0 if there is none.
func versionAfter(name, marker string) int {
	_, rest, _ := strings.Cut(name, marker)
	numbers := strings.FieldsFunc(rest, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 || len(numbers[0]) > 2 {
		return 0
	}
	major, _ := strconv.Atoi(numbers[0])
	minor := 0
	if len(numbers) > 1 && len(numbers[1]) == 1 && contains(rest, numbers[0]+"."+numbers[1], numbers[0]+"-"+numbers[1]) {
		minor, _ = strconv.Atoi(numbers[1])
	}
	return major*100 + minor
}

func claudeVersion(name string) int { return versionAfter(name, "claude-") }

// claudeReplyLimit is a max_tokens that the model accepts; the API requires one.
func claudeReplyLimit(name string) int {
	switch version := claudeVersion(name); {
	case version == 300:
		return 4096
	case version >= 307:
		return 32000
	}
	return 8192
}

// fixedThinking reports whether a model has no switch for its reasoning.
func fixedThinking(name string) bool {
	return contains(name, "-thinking", "reasoner", "claude-fable", "claude-mythos") || hasPrefix(name, "moonshot-v1") ||
		versionAfter(name, "kimi-k") >= 207 || versionAfter(name, "glm-") >= 503 || claudeVersion(name) >= 505
}

// isMistral reports whether a model is one of Mistral's, which on any server
// have their own rules for call ids and for the order of messages.
func isMistral(name string) bool { return contains(name, "stral", "mixtral", "pixtral") }

// leastEffort is the lowest reasoning effort that an OpenAI model takes, or ""
// if it is not known to take one.
func leastEffort(name string) string {
	switch version := versionAfter(name, "gpt-"); {
	case contains(name, "-pro", "-chat", "gpt-oss", "gpt-35", "o1-mini", "deep-research"):
		return ""
	case contains(name, "codex"), hasPrefix(name, "o1", "o3", "o4"):
		return "low"
	case version > 500:
		return "none"
	case version == 500:
		return "minimal"
	}
	return ""
}

// SeesImages judges a model by its name. Known is false for a name that
// belongs to no family listed here.
func SeesImages(model string) (sees, known bool) {
	switch name := baseName(model); {
	case contains(name, "gpt-oss", "gpt-3", "o1-mini", "o3-mini", "gemma3:1b", "gemma3:270m"):
		return false, true
	case contains(name, "vision", "-vl", "vl:", "5vl", "vlm", "llava", "omni", "pixtral", "internvl", "moondream", "minicpm-v", "janus", "qvq",
		"claude", "gemini", "deepseek-flash", "gpt-4o", "gpt-4.", "gpt-4-turbo", "gemma3", "gemma-3", "gemma4", "gemma-4", "llama4", "llama-4", "mistral-small3"),
		hasPrefix(name, "o1", "o3", "o4"), hasPrefix(name, "glm-") && contains(name, "4v", "5v", "6v"),
		versionAfter(name, "gpt-") >= 500, versionAfter(name, "grok-") >= 400, versionAfter(name, "kimi-k") >= 205,
		versionAfter(name, "minimax-m") >= 300, hasPrefix(name, "qwen3.") && !contains(name, "max", "coder"):
		return true, true
	case contains(name, "deepseek", "glm", "qwen", "qwq", "kimi", "moonshot", "minimax", "llama", "coder", "codestral", "devstral", "smollm", "gemma", "phi"):
		return false, true
	}
	return false, false
}

// seesImages gives an unknown model the benefit of the doubt, except at Ollama,
// where most are text-only.
func (e *Endpoint) seesImages() bool {
	if e.Options.Vision != nil {
		return *e.Options.Vision
	}
	sees, known := SeesImages(e.Model)
	return sees || !known && e.Protocol != Ollama
}

// window is how many characters of input the model takes.
func (e *Endpoint) window() int {
	if e.Protocol == Ollama {
		room := cmp.Or(e.numCtx(), defaultNumCtx) * charsPerToken
		return min(room, cmp.Or(e.Options.MaxInputChars, room))
	}
	tokens := 128_000
	switch name := baseName(e.Model); {
	case contains(name, "gemini", "gpt-4.1", "deepseek-v4", "deepseek-flash", "kimi-k3"):
		tokens = 1_000_000
	case versionAfter(name, "gpt-") >= 500 && !contains(name, "gpt-oss", "gpt-35"):
		tokens = 272_000
	case contains(name, "claude", "minimax", "kimi-k", "glm-5"):
		tokens = 200_000
	}
	return cmp.Or(e.Options.MaxInputChars, tokens*charsPerToken)
}
