package terminal

import (
	"time"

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
