package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"pillion/engines/agent/event"
	"pillion/engines/prose"
)

// Transcript returns a whole conversation as Markdown.
func Transcript(events []event.Event) string {
	var t Transcriber
	for _, e := range events {
		t.Add(e.Data)
	}
	return strings.TrimSpace(t.Markdown(0)) + "\n"
}

// A Transcriber turns a conversation's events into Markdown as they arrive. What an event
// costs does not depend on how many came before. The zero value has seen none.
type Transcriber struct {
	turns     []*transcribedTurn
	calls     map[string]*block // those that are running, by id
	queued    []string          // messages that wait for the next round
	reasoning bool              // it is shown in full
}

// A TurnInfo names a turn.
type TurnInfo struct {
	Number int // from 1; 0 is what was looked up before the first message
	Prompt string
}

type transcribedTurn struct {
	TurnInfo
	blocks   []*block
	markdown string // "" if it is to be put together again
}

// A block is one paragraph or list item of a turn.
type block struct {
	data     event.Data // for a tool call, its start and then its end
	streamed []byte     // of text, reasoning or a call's output
	markdown string     // "" if it is to be written again
}

// liveOutput is how many of the last bytes of a running call's output are kept.
const liveOutput = 4 << 10

// Add takes the conversation's next event.
func (t *Transcriber) Add(data event.Data) {
	switch data := data.(type) {
	case event.Status, event.Debug, event.Usage:
	case event.Queued:
		t.queued = append(t.queued, data.Prompt)
	case event.Steered:
		t.queued = slices.DeleteFunc(t.queued, func(prompt string) bool { return prompt == data.Prompt })
		t.addBlock(data)
	case event.TurnStarted:
		t.turns = append(t.turns, &transcribedTurn{TurnInfo: TurnInfo{data.Turn, data.Prompt}})
		t.calls = nil
		t.addBlock(data)
	case event.TurnEnded:
		t.queued = nil
		t.addBlock(data)
	case event.Rewound:
		t.turns = slices.DeleteFunc(t.turns, func(turn *transcribedTurn) bool { return turn.Number >= data.Turn })
	case event.Text:
		t.stream(event.Text{}, data.Text)
	case event.Reasoning:
		t.stream(event.Reasoning{}, data.Text)
	case event.Retracted:
		t.retract(data.Text)
	case event.ToolStarted, event.ToolOutput, event.ToolEnded:
		t.addToCall(data)
	case event.Todos:
		t.remove(data.Type())
		t.addBlock(data)
	default:
		t.addBlock(data)
	}
}

// changing returns the last turn, which the caller is about to change.
func (t *Transcriber) changing() *transcribedTurn {
	if len(t.turns) == 0 {
		t.turns = append(t.turns, &transcribedTurn{})
	}
	turn := t.turns[len(t.turns)-1]
	turn.markdown = ""
	return turn
}

func (t *Transcriber) addBlock(data event.Data) *block {
	turn, b := t.changing(), &block{data: data}
	turn.blocks = append(turn.blocks, b)
	return b
}

// remove takes the blocks of one type out of the last turn.
func (t *Transcriber) remove(eventType string) {
	turn := t.changing()
	turn.blocks = slices.DeleteFunc(turn.blocks, func(b *block) bool { return b.data.Type() == eventType })
}

// stream adds a piece to the last block if that is of the same kind, and otherwise to a new one.
func (t *Transcriber) stream(kind event.Data, piece string) {
	turn := t.changing()
	if n := len(turn.blocks); n == 0 || turn.blocks[n-1].data.Type() != kind.Type() {
		t.addBlock(kind)
	}
	b := turn.blocks[len(turn.blocks)-1]
	b.streamed, b.markdown = append(b.streamed, piece...), ""
}

func (t *Transcriber) retract(end string) {
	for _, b := range slices.Backward(t.changing().blocks) {
		if _, isText := b.data.(event.Text); !isText || end == "" {
			continue
		}
		n := min(len(end), len(b.streamed))
		if !bytes.HasSuffix(b.streamed, []byte(end[len(end)-n:])) {
			return
		}
		b.streamed, b.markdown = b.streamed[:len(b.streamed)-n], ""
		end = end[:len(end)-n]
	}
}

func (t *Transcriber) addToCall(data event.Data) {
	if t.calls == nil {
		t.calls = map[string]*block{}
	}
	t.changing()
	switch data := data.(type) {
	case event.ToolStarted:
		t.calls[data.ID] = t.addBlock(data)
	case event.ToolOutput:
		if b := t.calls[data.ID]; b != nil {
			b.streamed, b.markdown = append(b.streamed, data.Text...), ""
			b.streamed = b.streamed[max(len(b.streamed)-liveOutput, 0):]
		}
	case event.ToolEnded:
		b := t.calls[data.ID]
		if b == nil {
			t.addBlock(data)
			return
		}
		delete(t.calls, data.ID)
		data.Subject = cmp.Or(data.Subject, b.data.(event.ToolStarted).Subject)
		*b = block{data: data}
	}
}

// ShowReasoning sets whether the model's reasoning is written in full, or folded to a line.
func (t *Transcriber) ShowReasoning(full bool) {
	t.reasoning = full
	for _, turn := range t.turns {
		turn.markdown = ""
		for _, b := range turn.blocks {
			b.markdown = ""
		}
	}
}

// Turns returns the turns so far.
func (t *Transcriber) Turns() (turns []TurnInfo) {
	for _, turn := range t.turns {
		if turn.Number > 0 {
			turns = append(turns, turn.TurnInfo)
		}
	}
	return turns
}

// FirstWithin returns the number of the earliest turn from which the transcript has at most
// size bytes, or 0 if all of it has. The last turn is always within.
func (t *Transcriber) FirstWithin(size int) int {
	for i, turn := range slices.Backward(t.turns) {
		size -= len(t.write(turn))
		if size < 0 {
			return t.turns[min(i+1, len(t.turns)-1)].Number
		}
	}
	return 0
}

// Markdown returns the transcript from the turn with a number on. Unless it is empty, it ends in a blank line.
func (t *Transcriber) Markdown(first int) string {
	start := len(t.turns)
	for start > 0 && t.turns[start-1].Number >= first {
		start--
	}
	var parts []string
	for _, turn := range t.turns[start:] {
		parts = append(parts, t.write(turn))
	}
	for _, prompt := range t.queued {
		parts = append(parts, "*Waiting for the next round:* "+prose.Line(prompt, lineWidth)+"\n\n")
	}
	return strings.Join(parts, "")
}

// write puts a turn's blocks together. List items follow each other with no blank line.
func (t *Transcriber) write(turn *transcribedTurn) string {
	if turn.markdown != "" {
		return turn.markdown
	}
	var all strings.Builder
	inList := false
	for _, b := range turn.blocks {
		if b.markdown == "" {
			b.markdown = printable(b.write(t.reasoning))
		}
		if b.markdown == "" {
			continue
		}
		if all.Len() > 0 && (!inList || !b.isItem()) {
			all.WriteByte('\n')
		}
		all.WriteString(b.markdown)
		all.WriteByte('\n')
		inList = b.isItem()
	}
	if all.Len() > 0 {
		all.WriteByte('\n')
	}
	turn.markdown = all.String()
	return turn.markdown
}
