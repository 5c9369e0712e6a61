package chat

import (
	"fmt"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/prose"
)

// Transcript returns a conversation as Markdown: what the user asked, what the
// model said, and a line for each tool call.
func Transcript(events []event.Event) string {
	var b strings.Builder
	subjects := map[string]string{}
	for _, e := range events {
		switch data := e.Data.(type) {
		case event.TurnStarted:
			fmt.Fprintf(&b, "\n## You\n\n%s\n\n## pillion\n\n", data.Prompt)
		case event.Steered:
			fmt.Fprintf(&b, "\n## You\n\n%s\n\n## pillion\n\n", data.Prompt)
		case event.Text:
			b.WriteString(strings.TrimSpace(data.Text) + "\n\n")
		case event.ToolStarted:
			subjects[data.ID] = data.Subject
		case event.ToolEnded:
			mark := "✓"
			if data.Failed {
				mark = "✗"
			}
			fmt.Fprintf(&b, "- %s %s %s\n", mark, data.Name, prose.Code(prose.Line(subjects[data.ID], 120)))
		case event.TurnEnded:
			if data.End != event.Done {
				b.WriteString("\n*This turn was cut off.*\n")
			}
		}
	}
	return strings.TrimSpace(b.String()) + "\n"
}
