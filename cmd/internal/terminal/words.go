package terminal

import (
	"fmt"
	"time"

	"pillion/engines/llm"
	"pillion/engines/prose"
)

// Age says how long ago something was: "3 hours ago".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return prose.Count(int(d/time.Minute), "minute") + " ago"
	case d < day:
		return prose.Count(int(d/time.Hour), "hour") + " ago"
	}
	return prose.Count(int(d/day), "day") + " ago"
}

// Tokens returns the line of --show-token-usage.
func Tokens(u llm.Usage) string {
	return fmt.Sprintf("Tokens: %d input (%d cached), %d output, %d total", u.Input, u.Cached, u.Output, u.Input+u.Output)
}
