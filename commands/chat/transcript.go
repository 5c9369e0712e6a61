package chat

import (
	"fmt"
	"strings"

	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

// Transcript returns a conversation as Markdown: what the user asked, what the
// model said, and a line for each tool call.
func Transcript(s *session.Session) string {
	var b strings.Builder
	turns := s.Turns
	for i := 0; i <= len(s.Messages); i++ {
		for ; len(turns) > 0 && turns[0].At == i; turns = turns[1:] {
			fmt.Fprintf(&b, "## You\n\n%s\n\n## pillion\n\n", turns[0].Prompt)
		}
		if i == len(s.Messages) || s.Messages[i].Role != llm.Assistant {
			continue
		}
		m := s.Messages[i]
		if m.Text != "" {
			b.WriteString(m.Text + "\n\n")
		}
		for j, call := range m.Calls {
			mark := "✓"
			if i+1 < len(s.Messages) && j < len(s.Messages[i+1].Results) && s.Messages[i+1].Results[j].Failed {
				mark = "✗"
			}
			fmt.Fprintf(&b, "- %s %s `` %.120s ``\n", mark, call.Name, strings.Join(strings.Fields(call.Arguments), " "))
		}
		if len(m.Calls) > 0 {
			b.WriteString("\n")
		}
	}
	return strings.TrimRight(b.String(), "\n") + "\n"
}
