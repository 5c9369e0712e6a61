// Package vision turns pictures into a structured report: summary, text,
// layout, meaning, look and doubts. It asks vision models through their APIs
// or through coding agents' CLIs, and falls back to what can be measured on
// this machine.
package vision

import "pillion/engines/vision/harness"

// Settings is the vision section of the config file.
type Settings struct {
	Provider    string          `yaml:"provider,omitempty" doc:"Provider to try first: a built-in one, or the name of an apis entry"`
	Proxy       string          `yaml:"proxy,omitempty" doc:"HTTP proxy for the API providers"`
	Providers   map[string]Slot `yaml:"providers,omitempty" doc:"Settings for each provider, by name"`
	Guards      harness.Guards  `yaml:"guards,omitempty" doc:"Which calling models may use pillion see"`
	Reuse       Reuse           `yaml:"reuse,omitempty" doc:"Which other agents' sign-ins may be spent on reading images"`
	OCRLanguage string          `yaml:"ocr-language,omitempty" doc:"Languages for the local provider's tesseract, such as eng+deu"`
	// Saved is keyed by provider, then by label.
	Saved map[string]map[string]Slot `yaml:"saved,omitempty" doc:"Snapshots of a provider's settings, for config save and config use"`
}

// Slot holds one provider's settings. A slot with no key or URL of its own
// uses those of its apis entry, or else the vendor's environment variables.
type Slot struct {
	APIKey  string `yaml:"api-key,omitempty" doc:"API key, or several separated by commas"`
	BaseURL string `yaml:"base-url,omitempty" doc:"Endpoint, when it is not the vendor's own"`
	Model   string `yaml:"model,omitempty" doc:"Model that reads the images"`
	// Proxy is nil when the shared proxy applies.
	Proxy            *string        `yaml:"proxy,omitempty" doc:"Proxy for this provider alone; empty connects directly"`
	ExtraBody        map[string]any `yaml:"extra-body,omitempty" doc:"Fields merged into the request body"`
	StructuredOutput bool           `yaml:"structured-output,omitempty" doc:"Send the report's JSON Schema to an OpenAI-compatible endpoint"`
}

// Reuse holds the user's decision for each agent. Nil means not asked, which
// counts as no, except for Claude Code.
type Reuse struct {
	Claude   *bool `yaml:"claude,omitempty" doc:"Use Claude Code's sign-in (on unless false)"`
	Codex    *bool `yaml:"codex,omitempty" doc:"Use Codex's sign-in"`
	OpenCode *bool `yaml:"opencode,omitempty" doc:"Use OpenCode's sign-ins"`
	Pi       *bool `yaml:"pi,omitempty" doc:"Use Pi's keys and sign-ins"`
	Grok     *bool `yaml:"grok,omitempty" doc:"Use the Grok CLI's sign-in"`
}

// The built-in providers. Any other name refers to an apis entry.
const (
	Gemini      = "gemini-api"
	OpenAI      = "openai"
	Anthropic   = "anthropic"
	Antigravity = "antigravity-cli"
	ClaudeCLI   = "claude-cli"
	KimiCLI     = "kimi-cli"
	Local       = "local"
)

// Builtins lists the providers that need no apis entry, in chain order.
func Builtins() []string {
	return []string{Gemini, OpenAI, Anthropic, Antigravity, ClaudeCLI, KimiCLI, Local}
}

// Canonical resolves a provider's alias. Other names come back as they are.
func Canonical(name string) string {
	switch name {
	case "agy", "antigravity":
		return Antigravity
	case "gemini":
		return Gemini
	case "openai-compat":
		return OpenAI
	case "claude":
		return Anthropic
	case "claude-code":
		return ClaudeCLI
	case "kimi", "kimi-code":
		return KimiCLI
	}
	return name
}
