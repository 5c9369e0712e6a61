package llm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/engines/llm/catalog"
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

// Choices lists the models that could be asked now, without contacting anything: those that the settings name, the
// default first, and then the catalogue's current ones of each vendor that has a key, newest first.
func (s Settings) Choices() []Choice {
	var choices []Choice
	add := func(p *Provider, model string) {
		isListed := slices.ContainsFunc(choices, func(c Choice) bool { return c.API == p.Name && c.Model == model })
		if model != "" && !isListed && p.Problem() == nil {
			choices = append(choices, Choice{API: p.Name, Model: model, Detail: summarize(p.Endpoint(model).traits().Model)})
		}
	}
	for _, named := range s.Configured() {
		add(named.Provider, named.Model)
	}
	for _, p := range s.ready() {
		add(p, p.DefaultModel())
		if p.KeySource == "" {
			continue
		}
		models := slices.Collect(catalog.Of(p.catalogVendor()))
		slices.SortStableFunc(models, func(a, b catalog.Model) int { return catalog.Version(b.Name) - catalog.Version(a.Name) })
		for _, model := range models {
			if model.Current {
				add(p, model.Name)
			}
		}
	}
	return choices
}

// summarize writes a model's window and price, as far as they are known.
func summarize(model catalog.Model) string {
	var parts []string
	switch {
	case model.Window >= 950_000:
		parts = append(parts, fmt.Sprintf("%.0fM tokens", float64(model.Window)/1e6))
	case model.Window > 0:
		parts = append(parts, fmt.Sprintf("%dK tokens", model.Window/1000))
	}
	if price, known := model.PriceAt(0); known {
		parts = append(parts, fmt.Sprintf("$%g in and $%g out per million", price.Input, price.Output))
	}
	return strings.Join(parts, ", ")
}

// Named is a model that the settings name. Model is empty if the server chooses it.
type Named struct {
	Provider *Provider
	Model    string
}

// Configured lists the default model, its fallbacks, and the models of each usable entry of apis, each once.
func (s Settings) Configured() []Named {
	var list []Named
	var add func(p *Provider, model string)
	add = func(p *Provider, model string) {
		if model == "" {
			model = p.DefaultModel()
		}
		model, _ = p.lookup(model)
		if slices.ContainsFunc(list, func(n Named) bool { return n.Provider.Name == p.Name && n.Model == model }) {
			return
		}
		list = append(list, Named{p, model})
		if next := p.Models[model].Fallback; next != "" {
			add(p, next)
		}
	}
	first, model, err := s.Default()
	if err == nil && first != nil {
		add(first, model)
	}
	for _, entry := range s.Fallback {
		if p, model, err := s.Resolve(entry, first); err == nil {
			add(p, model)
		}
	}
	for _, p := range s.ready() {
		_, isEntry := s.APIs[p.Name]
		isListed := slices.ContainsFunc(list, func(n Named) bool { return n.Provider.Name == p.Name })
		if isEntry && !isListed {
			add(p, "")
		}
		for _, model := range slices.Sorted(maps.Keys(p.Models)) {
			add(p, model)
		}
	}
	return list
}
