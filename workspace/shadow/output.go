package shadow

import (
	"bytes"
	"io"
)

// lineWriter passes whole lines through rewrite, so that neither a pipe nor a
// cap on the output can cut a path or a secret in two before it is seen.
type lineWriter struct {
	w       io.Writer
	rewrite func(string) string
	pending []byte
}

const maxLine = 4 << 20

func (l *lineWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexAny(p, "\n\r") + 1
	if end > 0 || len(l.pending) > maxLine {
		l.pending = append(l.pending, p[:end]...)
		l.flush()
	}
	l.pending = append(l.pending, p[end:]...)
	return len(p), nil
}

// flush drops errors: a reader that has gone away must not fail the command.
func (l *lineWriter) flush() {
	if len(l.pending) > 0 {
		_, _ = io.WriteString(l.w, l.rewrite(string(l.pending)))
	}
	l.pending = l.pending[:0]
}
