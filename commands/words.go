package commands

import (
	"fmt"

	"pillion/engines/prose"
)

// Count returns "1 hunk" or "2 hunks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// fenced returns a Markdown code block, with its final newline.
func fenced(language, code string) string { return prose.Fence(language, code) + "\n" }
