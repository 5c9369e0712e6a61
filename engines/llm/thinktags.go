package llm

import (
	"cmp"
	"strings"
)

// thinkTags separates reasoning that a model writes as <think>…</think> at the
// start of its answer. A tag may be split across pieces. One that comes later
// is part of the answer: the model may be writing code about such tags.
type thinkTags struct {
	out        *answer
	start, end string
	state      int
	held       string          // what may yet turn out to be a tag
	block      strings.Builder // all that came before the answer, exactly
}

const (
	beforeTag = iota
	insideTag
	afterTag // skipping the line breaks that follow it
	inAnswer
)

// maxLead is how much white space may precede the tag. A model can loop on it,
// and what is held is neither shown nor cheap to add to.
const maxLead = 64

func newThinkTags(out *answer, name string) thinkTags {
	name = cmp.Or(name, "think")
	return thinkTags{out: out, start: "<" + name + ">", end: "</" + name + ">"}
}

func (t *thinkTags) write(piece string) {
	if t.state == inAnswer || piece == "" {
		t.out.addText(piece)
		return
	}
	t.held += piece
	if t.state == beforeTag {
		rest := strings.TrimLeft(t.held, " \r\n")
		switch {
		case strings.HasPrefix(rest, t.start):
			t.take(len(t.held) - len(rest) + len(t.start))
			t.state = insideTag
		case !strings.HasPrefix(t.start, rest), len(t.held)-len(rest) > maxLead:
			t.release()
		}
	}
	if t.state == insideTag {
		end := strings.Index(t.held, t.end)
		bracket := strings.LastIndexByte(t.held, '<')
		switch {
		case end >= 0:
			t.out.addReasoning(t.take(end))
			t.take(len(t.end))
			t.state = afterTag
		case bracket >= 0 && strings.HasPrefix(t.end, t.held[bracket:]):
			t.out.addReasoning(t.take(bracket))
		default:
			t.out.addReasoning(t.take(len(t.held)))
		}
	}
	if t.state == afterTag {
		t.take(len(t.held) - len(strings.TrimLeft(t.held, "\r\n")))
		if t.held != "" {
			t.release()
		}
	}
}

// take moves n held bytes to the block, and returns them.
func (t *thinkTags) take(n int) string {
	taken := t.held[:n]
	t.block.WriteString(taken)
	t.held = t.held[n:]
	return taken
}

func (t *thinkTags) release() {
	t.out.addText(t.held)
	t.held, t.state = "", inAnswer
}

// close ends the answer and returns the block of reasoning with its tags. A
// tag that a finished answer never closed was no such block.
func (t *thinkTags) close() string {
	if t.state == insideTag {
		if t.out.truncated {
			return ""
		}
		t.held = t.block.String() + t.held
		t.block.Reset()
	}
	t.release()
	return t.block.String()
}
