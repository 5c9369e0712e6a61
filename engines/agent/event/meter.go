package event

import (
	"cmp"
	"fmt"
	"strings"

	"pillion/engines/llm"
)

// Meter folds a conversation's events into its header. The zero value has seen none.
type Meter struct {
	// Model is who answered last, or is answering now.
	Model string
	// Used is how many tokens the last request took of Window, which is zero if unknown.
	Used, Window int
	// Total is the sum of every reply. Its Cost is nil unless each of them has a price.
	Total llm.Usage
}

// Add takes the conversation's next event.
func (m *Meter) Add(data Data) {
	switch data := data.(type) {
	case TurnStarted:
		if data.Model != "" && data.Model != m.Model {
			m.Model, m.Window = data.Model, 0
		}
	case Usage:
		m.Total.Add(data.Usage)
		if !data.Rewound {
			m.Model = cmp.Or(data.Model, m.Model)
			m.Used, m.Window = data.Usage.Input, data.Window
		}
	case Rewound: // the window has been emptied by an unknown amount, but what was paid stays paid
		m.Used = 0
	}
}

// Fullness returns "12% of 200k", "24k tokens" if the window is unknown, or "" before the first reply.
func (m Meter) Fullness() string {
	switch {
	case m.Used == 0:
		return ""
	case m.Window == 0:
		return tokens(m.Used) + " tokens"
	}
	percent := (100*m.Used + m.Window - 1) / m.Window
	return fmt.Sprintf("%d%% of %s", percent, tokens(m.Window))
}

// Cost returns "$0.42", or "" if the price of some reply is unknown.
func (m Meter) Cost() string {
	const cent = 0.01
	switch cost := m.Total.Cost; {
	case cost == nil:
		return ""
	case *cost > 0 && *cost < cent:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%.2f", *cost)
	}
}

// String returns the parts that are known: "anthropic/claude-sonnet-4-5 · 12% of 200k · $0.42".
func (m Meter) String() string {
	var parts []string
	for _, part := range []string{m.Model, m.Fullness(), m.Cost()} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " · ")
}

// tokens rounds a count to "950", "24k" or "1.5M".
func tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
}
