package event

import (
	"testing"

	"pillion/engines/llm"
)

func TestMeter(t *testing.T) {
	reply := func(input, window int, cost *float64) Usage {
		return Usage{Model: "a/m", Usage: llm.Usage{Input: input, Output: 5, Cost: cost}, Window: window}
	}
	for want, events := range map[string][]Data{
		"":                          nil,
		"a/m":                       {TurnStarted{Model: "a/m"}},
		"a/m · 12% of 200k · $0.30": {reply(1000, 200_000, new(0.1)), reply(24_000, 200_000, new(0.2))},
		"a/m · 1% of 1M · <$0.01":   {reply(10, 1_048_576, new(0.0004))},
		"a/m · 950 tokens":          {reply(950, 0, nil)},
		"a/m · 2k tokens":           {reply(1000, 0, new(0.5)), reply(2000, 0, nil)},
		"a/m · 3k tokens · $0.00":   {reply(3000, 0, new(0.0))},
		"a/m · $0.50":               {reply(1000, 8000, new(0.5)), Rewound{Turn: 1}},
		"b/n · 1k tokens":           {reply(1000, 8000, nil), TurnStarted{Model: "b/n"}},
	} {
		var m Meter
		for _, data := range events {
			m.Add(data)
		}
		if got := m.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
