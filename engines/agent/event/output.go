package event

import (
	"strings"
	"sync"
	"time"
)

const (
	outputPause = 25 * time.Millisecond // between two events of one call
	outputPiece = 4 << 10               // the most bytes in one
)

// OutputWriter turns what a call prints into ToolOutput events. It never blocks the
// command, and sends a bounded amount each second: of a flood, the latest part.
type OutputWriter struct {
	emit Sink
	id   string

	mu      sync.Mutex
	pending []byte
	skipped bool        // some output before pending was left out
	pause   *time.Timer // runs while the next event has to wait
	closed  bool
}

// NewOutputWriter returns the writer of one call. Close it before the call's ToolEnded.
func NewOutputWriter(emit Sink, id string) *OutputWriter { return &OutputWriter{emit: emit, id: id} }

// Write implements io.Writer. After Close it discards.
func (w *OutputWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return len(p), nil
	}
	w.skipped = w.skipped || len(w.pending)+len(p) > outputPiece
	w.pending = append(w.pending, p[max(len(p)-outputPiece, 0):]...)
	w.pending = w.pending[max(len(w.pending)-outputPiece, 0):]
	if w.pause == nil {
		w.send()
	}
	return len(p), nil
}

// send emits what is pending, and starts a pause. The caller holds w.mu.
func (w *OutputWriter) send() {
	w.pause = nil
	if len(w.pending) == 0 {
		return
	}
	text := strings.ToValidUTF8(string(w.pending), "")
	if w.skipped {
		text = "\n[…]\n" + text
	}
	w.pending, w.skipped = nil, false
	w.emit(ToolOutput{ID: w.id, Text: text})
	w.pause = time.AfterFunc(outputPause, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.send()
	})
}

// Close sends what is left.
func (w *OutputWriter) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.send()
}
