package llm

import (
	"cmp"
	"strings"
)

// profiles are the values of provider-profile.
var profiles = []string{"openai", "deepseek", "qwen", "glm", "kimi", "minimax", "openrouter"}

// dialectFields switches on what a vendor leaves off by default.
func dialectFields(x *exchange) object {
	switch profile := x.Options.Profile; {
	case profile == "qwen" && len(x.Tools) > 0:
		return object{"parallel_tool_calls": true}
	case profile == "glm" && len(x.Tools) > 0 && x.stream && versionAfter(baseName(x.Model), "glm-") >= 406:
		return object{"tool_stream": true} // or a long call is minutes of silence
	case profile == "openrouter" && x.stream && strings.HasPrefix(x.Model, "anthropic/") && x.use(caching):
		return object{"cache_control": object{"type": "ephemeral"}}
	}
	return nil
}

// dialectThinking returns the fields that switch reasoning on or off, or nil
// if the model is best left to its default.
func dialectThinking(x *exchange) object {
	on, set := x.thinks()
	if !set {
		return nil
	}
	o, name := x.Options, baseName(x.Model)
	switch o.Profile {
	case "deepseek", "glm", "kimi", "minimax":
		if versionAfter(name, "kimi-k") >= 300 || versionAfter(name, "glm-") >= 503 {
			return withEffort(nil, x.effort(on, "", "low")) // their default is the most
		}
		if fixedThinking(name) {
			return withEffort(nil, x.effort(on, "", ""))
		}
		kind := "disabled"
		if on && o.Profile == "minimax" {
			kind = cmp.Or(o.ThinkingType, "adaptive")
		} else if on {
			kind = cmp.Or(o.ThinkingType, "enabled")
		}
		mode := object{"type": kind}
		if on && o.Profile == "glm" {
			mode["clear_thinking"] = false
		}
		return withEffort(object{"thinking": mode}, x.effort(on, "", ""))
	case "qwen":
		if on {
			return object{"enable_thinking": true, "thinking_budget": x.budget()}
		}
		return object{"enable_thinking": false}
	case "openrouter":
		if on && o.ThinkingBudget > 0 && o.ReasoningEffort == "" {
			return object{"reasoning": object{"max_tokens": o.ThinkingBudget}}
		}
		if effort := x.effort(on, "medium", ""); effort != "" {
			return object{"reasoning": object{"effort": effort}}
		}
		return nil
	case "openai":
		return withEffort(nil, x.effort(on, "medium", leastEffort(name)))
	}
	if o.ThinkingType != "" { // a gateway that takes the switch of the vendor behind it
		if !on {
			o.ThinkingType = "disabled"
		}
		return withEffort(object{"thinking": object{"type": o.ThinkingType}}, x.effort(on, "", ""))
	}
	return withEffort(nil, x.effort(on, "medium", ""))
}

// effort is the configured reasoning effort, or else the given default.
func (x *exchange) effort(on bool, whenOn, whenOff string) string {
	if on {
		return cmp.Or(x.Options.ReasoningEffort, whenOn)
	}
	return cmp.Or(x.Options.ReasoningEffortOff, whenOff)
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
