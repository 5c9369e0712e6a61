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

// contextWindow is the part of a session that the model is sent. The session itself
// keeps everything. Making room needs no model call, so it works on a history
// that the model already refuses.
type contextWindow struct {
	messages []llm.Message
	seen     int // how many of the session's messages were taken in
	request  int // the index in messages of the user's current request
	turns    int // how many of the session's turns were taken in
	version  int // the session's, when they were
}

// of brings the view up to date and returns it.
func (v *contextWindow) of(s *session.Session) []llm.Message {
	if v.version != s.Version {
		*v = contextWindow{version: s.Version}
	}
	if v.turns < len(s.Turns) {
		v.turns = len(s.Turns)
		v.request = len(v.messages) + s.Turns[v.turns-1].At - v.seen
	}
	v.messages = append(v.messages, s.Messages[v.seen:]...)
	v.seen = len(s.Messages)
	return v.messages
}

// shrink gives up the least useful text until the view fits in budget
// characters, and reports whether it got any smaller. The user's current
// request is never touched, and calls stay paired with their results.
func (v *contextWindow) shrink(s *session.Session, budget int) bool {
	before := size(v.of(s))
	excess := before - budget
	for _, step := range []func(excess int) int{v.dropOldOutput, v.dropOldTurns, v.dropOldRounds, v.cutNewOutput} {
		if excess > 0 {
			excess = step(excess)
		}
	}
	return size(v.messages) < before
}

// dropOldOutput empties results and pictures, oldest first, other than the
// newest.
func (v *contextWindow) dropOldOutput(excess int) int {
	for i := 0; i < len(v.messages)-1 && excess > 0; i++ {
		m := &v.messages[i]
		excess -= messageSize(*m)
		m.Results = slices.Clone(m.Results)
		for j, r := range m.Results {
			if len(r.Text) > len(leftOut) {
				m.Results[j].Text = leftOut
			}
		}
		if len(m.Images) > 0 && i != v.request {
			m.Images, m.Text = nil, m.Text+imageLeftOut
		}
		excess += messageSize(*m)
	}
	return excess
}

// dropOldTurns forgets whole turns before the current one, oldest first.
func (v *contextWindow) dropOldTurns(excess int) int {
	n := 0
	for ; n < v.request; n++ {
		if m := v.messages[n]; excess <= 0 && m.Role == llm.User && len(m.Results) == 0 {
			break
		}
		excess -= messageSize(v.messages[n])
	}
	v.messages = slices.Delete(v.messages, 0, n)
	v.request -= n
	return excess
}

// dropOldRounds forgets the current turn's replies with what answered them,
// oldest first, other than the newest.
func (v *contextWindow) dropOldRounds(excess int) int {
	newest := len(v.messages) - 1
	for newest > v.request && v.messages[newest].Role != llm.Assistant {
		newest--
	}
	from := v.request + 1
	to := from
	for ; to < newest && (excess > 0 || v.messages[to].Role != llm.Assistant); to++ {
		excess -= messageSize(v.messages[to])
	}
	v.messages = slices.Delete(v.messages, from, to)
	return excess
}

// cutNewOutput shortens the results that the model has yet to read.
func (v *contextWindow) cutNewOutput(excess int) int {
	m := &v.messages[len(v.messages)-1]
	total := 0
	for _, r := range m.Results {
		total += len(r.Text)
	}
	m.Results = slices.Clone(m.Results)
	for j, r := range m.Results {
		m.Results[j].Text = abridge(r.Text, max((total-excess)/len(m.Results), leastResult))
	}
	return 0
}

func size(messages []llm.Message) (n int) {
	for _, m := range messages {
		n += messageSize(m)
	}
	return n
}

func messageSize(m llm.Message) int {
	n := len(m.Text) + len(m.Images)*imageSize
	for _, c := range m.Calls {
		n += len(c.Name) + len(c.Arguments)
	}
	for _, r := range m.Results {
		n += len(r.Text)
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
