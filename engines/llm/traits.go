package llm

import (
	"cmp"
	"slices"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/llm/catalog"
)

const (
	// charsPerToken is on the low side, as befits code.
	charsPerToken = 3
	// usualWindow is the window, in tokens, of a model of which nothing is known.
	usualWindow = 128_000
)

// traits is what a model takes. Its sources are, from the weakest to the
// strongest: the catalogue, the server's own description, and its refusals.
type traits struct {
	catalog.Model
	match catalog.Match
	// sightKnown says that Sees is more than a guess.
	sightKnown bool
	noTools    bool
}

// traitsWith combines the catalogue with what has been learned of the model.
func (e *Endpoint) traitsWith(learned lessons) traits {
	var t traits
	if e.Protocol != Ollama { // whose models are the user's own builds
		t.Model, t.match = catalog.Describe(cmp.Or(e.vendor, e.Options.Profile), e.Model)
	}
	if t.match == catalog.Listed {
		t.sightKnown = true
	} else {
		t.Sees, t.sightKnown = SeesImages(e.Model)
	}
	learned.Described.applyTo(&t)

	t.Window = cmp.Or(learned.Window, t.Window)
	t.Output = cmp.Or(learned.Output, t.Output)
	t.Adaptive = t.Adaptive || learned.Adaptive
	if learned.Efforts != nil {
		t.Efforts = learned.Efforts
	}
	if learned.Blind {
		t.Sees, t.sightKnown = false, true
	}
	// The catalogue does not say which models of these vendors lack a switch for their reasoning.
	t.AlwaysThinks = t.AlwaysThinks || contains(catalog.BaseName(e.Model), "-thinking", "reasoner", "moonshot-v1", "kimi-k2.7")
	return t
}

func (e *Endpoint) traits() traits { return e.traitsWith(e.lessons()) }

// leastEffort is the lowest level of reasoning that the model takes, or "" if it is not known to take any.
func (t traits) leastEffort() string { return cmp.Or(t.Efforts...) }

// nearestEffort returns the first of levels that is at least wanted, or else the highest. With no levels it returns wanted.
func nearestEffort(wanted string, levels []string) string {
	if wanted == "" || len(levels) == 0 {
		return wanted
	}
	for _, level := range levels {
		if slices.Index(catalog.Efforts, level) >= slices.Index(catalog.Efforts, wanted) {
			return level
		}
	}
	return levels[len(levels)-1]
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func contains(name string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// selfHosted reports whether the server seems to be the user's own, which can be restarted with another model or other flags.
func (e *Endpoint) selfHosted() bool {
	return e.Protocol == Ollama || e.Protocol == Chat && e.Options.Profile == "" && httpx.Loopback(e.BaseURL)
}

// Info describes a model.
type Info struct {
	API, Name string
	Window    int // how many characters of input it takes
	// WindowTokens is the same window in tokens, to set against a reply's Usage.Input.
	WindowTokens int
	Images       bool
	// Tools turns false once the model has refused them.
	Tools bool
	// Schema reports that the server constrains an answer to Request.Schema. It turns false once the server has refused one.
	Schema bool
	// Retires is the date on which the vendor will end the model, if it has named one.
	Retires string
}

func (i Info) String() string { return i.API + "/" + i.Name }

// Info describes the endpoint's model by all that is known of it so far. It contacts nothing.
func (e *Endpoint) Info() Info {
	learned := e.lessons()
	t := e.traitsWith(learned)
	window := e.window(t, learned)
	return Info{
		API: e.API, Name: e.Model, Window: window, WindowTokens: window / charsPerToken, Retires: t.Retires,
		Images: e.seesImages(t, learned), Tools: e.takesTools(t, learned), Schema: e.takesSchema(learned),
	}
}

// window is how many characters of input the model takes.
func (e *Endpoint) window(t traits, learned lessons) int {
	if e.Protocol != Ollama {
		return cmp.Or(e.Options.MaxInputChars, cmp.Or(t.Window, usualWindow)*charsPerToken)
	}
	tokens := cmp.Or(e.numCtx(), defaultNumCtx)
	if e.numCtx() == 0 && learned.Refused.has(largeWindow) {
		tokens = smallNumCtx
	}
	if t.Window > 0 { // Ollama gives no more than the model was trained for
		tokens = min(tokens, t.Window)
	}
	room := tokens * charsPerToken
	return min(room, cmp.Or(e.Options.MaxInputChars, room))
}

// seesImages gives an unknown model the benefit of the doubt, except at Ollama, where most are text-only.
func (e *Endpoint) seesImages(t traits, learned lessons) bool {
	if learned.refusedImages {
		return false
	}
	if e.Options.Vision != nil {
		return *e.Options.Vision
	}
	return t.Sees || !t.sightKnown && e.Protocol != Ollama
}

func (e *Endpoint) takesTools(t traits, learned lessons) bool {
	if learned.Refused.has(tools) {
		return false
	}
	if e.Options.Tools != nil {
		return *e.Options.Tools
	}
	return !t.noTools
}

// takesSchema reports whether the server constrains an answer to a JSON Schema.
func (e *Endpoint) takesSchema(learned lessons) bool {
	if learned.Refused.has(schemaMode) {
		return false
	}
	return e.Protocol != Chat || e.Options.Profile == "openai" || e.selfHosted() || learned.LlamaCpp
}

// SeesImages judges a model by its name. Known is false for a name that is
// neither in the catalogue nor of a family whose sight is settled.
func SeesImages(model string) (sees, known bool) {
	if listed, match := catalog.Describe("", model); match == catalog.Listed || listed.Sees {
		return listed.Sees, true
	}
	name := catalog.BaseName(model)
	switch {
	case contains(name, "gpt-oss", "gpt-3", "o1-mini", "gemma3:1b", "gemma3:270m"):
		return false, true
	case contains(name, seeingNames...), hasPrefix(name, "glm-") && contains(name, "4v", "5v", "6v"):
		return true, true
	case hasPrefix(name, "qwen3.") && !contains(name, "max", "coder"), hasPrefix(name, "grok-") && catalog.Version(name) >= 400:
		return true, true
	case contains(name, textOnlyNames...):
		return false, true
	}
	for family, version := range seesFrom {
		if strings.Contains(name, family) {
			return false, 0 < catalog.Version(name) && catalog.Version(name) < version
		}
	}
	return false, false
}

// These name what the catalogue lacks: open models as their users call them, and hosted ones that have been retired.
var (
	seeingNames = []string{
		"vision", "-vl", "vl:", "5vl", "vlm", "llava", "omni", "pixtral", "internvl", "moondream", "minicpm-v", "janus", "qvq",
		"gemma3", "gemma-3", "gemma4", "gemma-4", "llama4", "llama-4", "mistral-small3", "claude", "gemini", "gpt-4o", "gpt-4.",
	}
	textOnlyNames = []string{"llama", "coder", "codestral", "devstral", "smollm", "gemma", "phi", "qwq", "moonshot"}
	// seesFrom is the first version of a family of which some models see.
	seesFrom = map[string]int{"deepseek": 400, "glm": 503, "qwen": 305, "kimi": 205, "minimax": 300}
)
