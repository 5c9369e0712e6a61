package llm

import (
	"maps"
	"slices"
)

// Choice is a model that the user could pick.
type Choice struct {
	API   string `json:"api"`
	Model string `json:"model"`
	// Detail is a few words for a picker, such as the window and the price. It may be empty.
	Detail string `json:"detail,omitempty"`
}

// String writes the choice as --model takes it.
func (c Choice) String() string { return c.API + "/" + c.Model }

// Choices lists the models that could be asked now, the default one first. It contacts nothing.
func (s Settings) Choices() []Choice {
	var choices []Choice
	add := func(p *Provider, model string) {
		choice := Choice{API: p.Name, Model: model}
		if model != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	if p, model, err := s.Default(); err == nil && p != nil {
		add(p, model)
	}
	for _, p := range s.ready() {
		add(p, p.DefaultModel())
		for _, model := range slices.Sorted(maps.Keys(p.Models)) {
			add(p, model)
		}
	}
	return choices
}
