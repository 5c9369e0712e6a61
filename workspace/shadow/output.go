package shadow

import (
	"bytes"
	"io"
)

// lineWriter rewrites whole lines, so that neither a pipe nor a cap on the output
// can cut a path or a secret in two before it is seen.
type lineWriter struct {
	w          io.Writer
	relocation relocation
	redactor   *redactor           // for output that a model reads
	scrub      func(string) string // for other output; may be nil
	pending    []byte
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

// flush writes what is pending. It drops errors: a reader that has gone away must not fail the command.
func (l *lineWriter) flush() {
	if len(l.pending) == 0 {
		return
	}
	lines := l.relocation.text(string(l.pending))
	if l.redactor != nil {
		lines = l.redactor.lines(lines)
	} else if l.scrub != nil {
		lines = l.scrub(lines)
	}
	_, _ = io.WriteString(l.w, lines)
	l.pending = l.pending[:0]
}
