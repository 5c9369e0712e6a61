package proc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Capture is a writer that keeps the start and the end of a stream in bounded
// memory. It is not safe for concurrent use.
type Capture struct {
	half       int
	head, tail []byte
	total      int64
}

// NewCapture returns a Capture that keeps limit bytes; zero means 64 MiB.
func NewCapture(limit int) *Capture {
	if limit <= 0 {
		limit = defaultMaxOutput
	}
	return &Capture{half: (limit + 1) / 2}
}

func (c *Capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.half-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(p), nil
}

// Truncated reports whether more was written than is kept.
func (c *Capture) Truncated() bool { return c.total > 2*int64(c.half) }

// Bytes returns what is kept, with a line that counts what is not. The cuts
// fall between lines where there are any, and never inside a character.
func (c *Capture) Bytes() []byte {
	if !c.Truncated() {
		return slices.Concat(c.head, c.tail)
	}
	head := c.head
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i]
	} else {
		head = bytes.ToValidUTF8(head, nil)
	}
	tail := afterCut(string(c.tail[len(c.tail)-c.half:]))
	return fmt.Appendf(nil, "%s\n[%d bytes left out]\n%s", head, c.total-int64(len(head)+len(tail)), tail)
}

// Tail returns at most the last n bytes of s, from the start of a line if one
// is near.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return afterCut(s[len(s)-n:])
}

// afterCut drops the broken line or character at the start of s.
func afterCut(s string) string {
	if i := strings.IndexByte(s, '\n'); 0 <= i && i < len(s)/2 {
		return s[i+1:]
	}
	for s != "" && !utf8.RuneStart(s[0]) {
		s = s[1:]
	}
	return s
}
