package agent

import (
	"fmt"
	"slices"
	"strings"

	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

const (
	// imageSize is about what a picture costs, in characters of text.
	imageSize = 5000
	// leastResult is the shortest that the newest results are ever cut to.
	leastResult = 1000

	leftOut      = "[left out to save room; call the tool again if you need it]"
	imageLeftOut = "\n[an image was left out to save room]"
)

// window returns what the model is sent of a session, under a compaction. The session
// itself keeps everything. Calls stay paired with their results.
func window(s *session.Session, c session.Compaction) []llm.Message {
	messages := make([]llm.Message, 0, len(s.Messages)-c.From+2)
	if c.Memo != "" {
		messages = append(messages, llm.Message{Role: llm.User, Text: c.Memo})
	}
	if c.Request < c.From {
		messages = append(messages, s.Messages[c.Request])
	}
	for i := c.From; i < len(s.Messages); i++ {
		m := s.Messages[i]
		if i < c.Emptied && i != c.Request {
			m = withoutOutput(m)
		}
		if limit, ok := c.Cut[i]; ok {
			m = withResultsCut(m, limit)
		}
		messages = append(messages, m)
	}
	return messages
}

// withoutOutput empties a message's results and drops its pictures.
func withoutOutput(m llm.Message) llm.Message {
	m.Results = slices.Clone(m.Results)
	for i, r := range m.Results {
		if len(r.Text) > len(leftOut) {
			m.Results[i].Text = leftOut
		}
	}
	if len(m.Images) > 0 {
		m.Images, m.Text = nil, m.Text+imageLeftOut
	}
	return m
}

func withResultsCut(m llm.Message, limit int) llm.Message {
	m.Results = slices.Clone(m.Results)
	for i, r := range m.Results {
		m.Results[i].Text = abridge(r.Text, limit)
	}
	return m
}

// size measures messages in characters.
func size(messages ...llm.Message) (n int) {
	for _, m := range messages {
		n += len(m.Text) + len(m.Images)*imageSize
		for _, c := range m.Calls {
			n += len(c.Name) + len(c.Arguments)
		}
		for _, r := range m.Results {
			n += len(r.Text)
		}
	}
	return n
}

// abridge keeps the head and tail of a text that is longer than limit bytes.
// It splits no character, and its result is within the limit.
func abridge(text string, limit int) string {
	const room = 40 // for the notice
	if len(text) <= limit {
		return text
	}
	keep := max(limit-room, 0)
	head := strings.ToValidUTF8(text[:keep*3/4], "")
	tail := strings.ToValidUTF8(text[len(text)-keep/4:], "")
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}
