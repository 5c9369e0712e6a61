package acp

import (
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/secret"
)

// speech is what an agent streams: its answer and its thoughts. A key in them
// arrives a few characters at a time, so text that may be the start of one is held back.
type speech struct {
	keys      []string // the agent's own, which it can read
	held      string
	isThought bool // held is part of a thought, not of the answer
}

// keys returns those of the agent's variables that are hidden as secrets.
func (a Agent) keys() (keys []string) {
	env, _ := a.Variables() // it could not have started without them
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		if secret.Hide(value) != value {
			keys = append(keys, value)
		}
	}
	return keys
}

// keyStart returns where the end of text begins to read like a key, or else its length.
func (s *speech) keyStart(text string) int {
	first := len(text)
	for _, key := range s.keys {
		for i := max(len(text)-len(key), 0); i < first; i++ {
			if strings.HasPrefix(key, text[i:]) {
				first = i
			}
		}
	}
	return first
}

// stream reports a piece of the answer or of a thought. The caller holds r.mu, as for all that follows.
func (r *run) stream(piece string, isThought bool) {
	if isThought != r.speech.isThought {
		r.release()
	}
	text := secret.Hide(r.speech.held + piece)
	cut := r.speech.keyStart(text)
	r.speech.held, r.speech.isThought = text[cut:], isThought
	r.show(text[:cut])
}

// release reports what was held back, once no more of it can follow.
func (r *run) release() {
	r.show(r.speech.held)
	r.speech.held = ""
}

func (r *run) show(text string) {
	switch {
	case text == "":
	case r.speech.isThought:
		r.Emit(event.Reasoning{Text: text})
	default:
		r.say(text)
	}
}

func (r *run) say(text string) {
	r.halted.Store(false)
	gap := ""
	if r.newMessage && r.Result.Text != "" && !strings.HasSuffix(r.Result.Text, "\n\n") {
		gap = "\n\n"
	}
	if r.newMessage {
		r.newMessage, r.Result.Last = false, ""
	}
	r.Result.Text += gap + text
	r.Result.Last = r.Result.Text[len(r.Result.Text)-len(r.Result.Last)-len(text):]
	r.Emit(event.Text{Text: gap + text})
}
