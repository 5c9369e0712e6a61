package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"pillion/engines/llm/catalog"
)

// entry is one model as LiteLLM describes it.
type entry map[string]any

func (e entry) text(field string) string {
	value, _ := e[field].(string)
	return value
}

func (e entry) number(field string) float64 {
	value, _ := e[field].(float64)
	return value
}

func (e entry) list(field string) []any {
	value, _ := e[field].([]any)
	return value
}

// yes and no are both false for a field that is absent.
func (e entry) yes(field string) bool { return e[field] == true }
func (e entry) no(field string) bool  { return e[field] == false }

func (e entry) model(vendor, name string, now time.Time) catalog.Model {
	m := catalog.Model{
		Name:            name,
		Window:          int(e.number("max_input_tokens")),
		Output:          int(e.number("max_output_tokens")),
		Sees:            e.yes("supports_vision"),
		Efforts:         e.efforts(vendor, name),
		AlwaysThinks:    e.yes("thinking_always_on"),
		ThinksByDefault: e.yes("thinking_on_by_default"),
		Adaptive:        e.yes("supports_adaptive_thinking"),
		NoForcedTool:    e.no("supports_forced_tool_use"),
		Retires:         e.text("deprecation_date"),
		Prices:          e.prices(now),
	}
	// LiteLLM marks only the latest models that bind. Anthropic's list is of those that always think and take no forced tool.
	m.BindsThinking = e.yes("supports_thinking_block_binding") || m.AlwaysThinks && m.NoForcedTool

	isSpecial := containsAny(name, "-law", "healthcare", "cyber", "rosalind", "daybreak", "robotics", "search", "mythos", "-exp", "-eap",
		"learnlm", "gemma", "customtools", "omni", "latest")
	isEnding := m.Retires != "" || e.text("successor_model") != ""
	m.Current = e.yes("supports_function_calling") && e.yes("supports_reasoning") && !isSpecial && !isEnding && name == catalog.Undated(name)
	return m
}

func (e entry) efforts(vendor, name string) []string {
	if listed := e.list("reasoning_effort_levels"); listed != nil {
		return slices.DeleteFunc(slices.Clone(catalog.Efforts), func(level string) bool { return !slices.Contains(listed, any(level)) })
	}
	takesLevels := map[string]bool{
		"openai":    !containsAny(name, "-chat", "o1-mini", "o1-preview", "deep-research"),
		"anthropic": e.yes("supports_output_config"),
		"google":    strings.HasPrefix(name, "gemini") && !e.no("gemini_uses_thinking_level"),
	}
	if !e.yes("supports_reasoning") || !takesLevels[vendor] {
		return nil
	}
	var levels []string
	for _, level := range catalog.Efforts {
		field := "supports_" + level + "_reasoning_effort"
		isUsual := level == "low" || level == "medium" || level == "high"
		if e.yes(field) || isUsual && !e.no(field) {
			levels = append(levels, level)
		}
	}
	return levels
}

// prices reads both of LiteLLM's ways to write tiers, after the announced changes that have taken effect.
func (e entry) prices(now time.Time) []catalog.Price {
	e = maps.Clone(e)
	for _, item := range e.list("scheduled_pricing") {
		change, _ := item.(map[string]any)
		if entry(change).text("effective_at") <= now.Format(time.RFC3339) {
			maps.Copy(e, change)
		}
	}
	var prices []catalog.Price
	for _, item := range e.list("tiered_pricing") {
		tier, _ := item.(map[string]any)
		above, _ := entry(tier).list("range")[0].(float64)
		prices = append(prices, entry(tier).price(int(above), ""))
	}
	if prices != nil || e["input_cost_per_token"] == nil {
		return prices
	}
	prices = append(prices, e.price(0, ""))
	for thousands := 1; thousands <= 2000; thousands++ {
		suffix := fmt.Sprintf("_above_%dk_tokens", thousands)
		if e["input_cost_per_token"+suffix] != nil {
			prices = append(prices, e.price(thousands*1000, suffix))
		}
	}
	return prices
}

func (e entry) price(above int, suffix string) catalog.Price {
	perMillion := func(field string) float64 {
		return math.Round(cmp.Or(e.number(field+suffix), e.number(field))*1e12) / 1e6
	}
	input := perMillion("input_cost_per_token")
	return catalog.Price{
		Above:      above,
		Input:      input,
		Output:     perMillion("output_cost_per_token"),
		CacheRead:  cmp.Or(perMillion("cache_read_input_token_cost"), input),
		CacheWrite: cmp.Or(perMillion("cache_creation_input_token_cost"), input),
	}
}
