package conversation

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
	"pillion/commands/config"
)

// An answer is a reply whose text is arriving.
type answer struct {
	markdown *markdown.Writer // nil if the text is shown as it is
	rendered bytes.Buffer     // of which the whole lines are taken out as they come
}

// proseWidth is the width at which answers are wrapped.
func (t *transcript) proseWidth() int { return min(t.width, cmp.Or(t.settings.WordWrap, t.width)) }

// write adds a piece of the answer.
func (t *transcript) write(text string) {
	if t.answer == nil {
		if strings.TrimSpace(text) == "" {
			return
		}
		t.print(paragraph)
		t.answer = &answer{}
		if !t.settings.Raw && !t.settings.Minimal && t.settings.Format != config.FormatJSON {
			t.answer.markdown = markdown.NewWriter(&t.answer.rendered, t.proseWidth(), bool(t.Palette))
		}
	}
	a := t.answer
	if a.markdown == nil {
		a.rendered.WriteString(terminal.Sanitize(text))
	} else {
		_, _ = io.WriteString(a.markdown, text) // a Buffer cannot fail
	}
	if end := bytes.LastIndexByte(a.rendered.Bytes(), '\n'); end >= 0 {
		whole := a.rendered.Next(end + 1)
		t.append(strings.Split(string(whole[:end]), "\n")...)
	}
}

func (t *transcript) endAnswer() {
	a := t.answer
	if a == nil {
		return
	}
	t.answer = nil
	if a.markdown != nil {
		_ = a.markdown.Close() // a Buffer cannot fail
	}
	if rest := strings.TrimSuffix(a.rendered.String(), "\n"); rest != "" {
		t.append(strings.Split(rest, "\n")...)
	}
}

// unfinished draws the last line, with what the renderer holds back until it knows how to style it.
func (a *answer) unfinished(width int) []string {
	const most = 8 << 10 // bytes, which fill a screen
	text := tail(a.rendered.String(), most)
	if a.markdown != nil {
		text += tail(a.markdown.Held(), most)
	}
	if text == "" {
		return nil
	}
	return strings.Split(ansi.Wrap(expandTabs(text), width, ""), "\n")
}
