package llm

import (
	"cmp"
	"slices"
	"strings"

	"pillion/engines/llm/catalog"
)

// profiles are the values of provider-profile.
var profiles = []string{"openai", "deepseek", "qwen", "glm", "kimi", "minimax", "openrouter"}

// dialectFields switches on what a vendor leaves off by default.
func dialectFields(x *exchange) object {
	switch profile := x.Options.Profile; {
	case profile == "qwen" && len(x.Tools) > 0:
		return object{"parallel_tool_calls": true}
	case profile == "glm" && len(x.Tools) > 0 && x.stream && catalog.Version(catalog.BaseName(x.Model)) >= 406:
		return object{"tool_stream": true} // or a long call is minutes of silence
	case profile == "openrouter" && x.stream && hasPrefix(x.Model, "anthropic/", "~anthropic/") && x.use(caching):
		return object{"cache_control": object{"type": "ephemeral"}}
	}
	return nil
}

// dialectReplyLimit is the limit to ask for where the vendor's default is too short to write a large file, and otherwise 0.
func dialectReplyLimit(x *exchange) int {
	if x.Options.Profile == "deepseek" {
		return 65536
	}
	return 0
}

// dialectThinking returns the fields that switch reasoning on or off, or nil
// if the model is best left to its default.
func dialectThinking(x *exchange) object {
	on, set := x.thinks()
	if !set {
		return nil
	}
	switch x.Options.Profile {
	case "deepseek", "glm", "kimi", "minimax":
		return thinkingByType(x, on)
	case "qwen":
		if on {
			return object{"enable_thinking": true, "thinking_budget": x.budget()}
		}
		return object{"enable_thinking": false}
	case "openrouter":
		return openRouterThinking(x, on)
	case "openai":
		return withEffort(nil, x.effort(on, "medium", x.traits.leastEffort()))
	}
	if kind := x.Options.ThinkingType; kind != "" { // a gateway that takes the switch of the vendor behind it
		if !on {
			kind = "disabled"
		}
		return withEffort(object{"thinking": object{"type": kind}}, x.effort(on, "", ""))
	}
	return withEffort(nil, x.effort(on, "medium", ""))
}

// thinkingByType is the switch that DeepSeek, GLM, Kimi and MiniMax share.
func thinkingByType(x *exchange, on bool) object {
	hasOnlyLevels := len(x.traits.Efforts) > 0 && !slices.Contains(x.traits.Efforts, "none")
	switch {
	case hasOnlyLevels:
		return withEffort(nil, x.effort(on, "", x.traits.leastEffort())) // their default is the most
	case x.traits.AlwaysThinks:
		return withEffort(nil, x.effort(on, "", ""))
	}
	mode := object{"type": "disabled"}
	switch {
	case !on:
	case x.Options.Profile == "minimax":
		mode["type"] = cmp.Or(x.Options.ThinkingType, "adaptive")
	case x.Options.Profile == "glm":
		mode["type"], mode["clear_thinking"] = cmp.Or(x.Options.ThinkingType, "enabled"), false
	default:
		mode["type"] = cmp.Or(x.Options.ThinkingType, "enabled")
	}
	return withEffort(object{"thinking": mode}, x.effort(on, "", ""))
}

func openRouterThinking(x *exchange, on bool) object {
	if on && x.Options.ThinkingBudget > 0 && x.Options.ReasoningEffort == "" {
		return object{"reasoning": object{"max_tokens": x.Options.ThinkingBudget}}
	}
	if effort := x.effort(on, "medium", ""); effort != "" {
		return object{"reasoning": object{"effort": effort}}
	}
	return nil
}

func withEffort(fields object, effort string) object {
	if effort == "" {
		return fields
	}
	if fields == nil {
		fields = object{}
	}
	fields["reasoning_effort"] = effort
	return fields
}

// isMistral reports whether a model is one of Mistral's, which on any server
// have their own rules for call ids and for the order of messages.
func isMistral(model string) bool {
	name := catalog.BaseName(model)
	return strings.Contains(name, "stral") || strings.Contains(name, "xtral")
}
