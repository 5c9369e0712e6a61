package text

import "strings"

// Frame is the start and the end that several versions of a text share. Leaving
// them out makes the cost of a change follow its extent, not the file's. The
// zero value leaves out nothing.
type Frame struct {
	Lines      int // in head
	head, tail string
}

// frameMargin is how many shared lines stay in view, for a change to slide along.
const frameMargin = 32

// NewFrame returns the frame of base and others. Texts with a "\r" get none,
// since any of their lines may decide which ending is the usual one.
func NewFrame(base string, others ...string) Frame {
	head, tail := len(base), len(base)
	for _, other := range others {
		if strings.Contains(base, "\r") || strings.Contains(other, "\r") {
			return Frame{}
		}
		h, t := Shared(base, other)
		if head = min(head, h); other != base {
			tail = min(tail, t)
		}
	}
	from, to := head, max(head, len(base)-tail)
	for range frameMargin {
		from = max(strings.LastIndexByte(base[:from], '\n'), 0)
		if i := strings.IndexByte(base[min(to+1, len(base)):], '\n'); i >= 0 {
			to += 1 + i
		} else {
			to = len(base)
		}
	}
	if from > 0 {
		from++
	}
	return Frame{strings.Count(base[:from], "\n"), base[:from], base[to:]}
}

func (f Frame) inside(s string) string { return s[len(f.head) : len(s)-len(f.tail)] }

// Split returns the lines inside the frame, of one of its texts.
func (f Frame) Split(s string) []Line { return Split(f.inside(s)) }

// Join is the inverse of Split. If the result is one of the likely texts of the
// frame, it shares its memory.
func (f Frame) Join(lines []Line, likely ...string) string {
	inside := Join(lines)
	for _, s := range likely {
		if f.inside(s) == inside {
			return s
		}
	}
	return f.head + inside + f.tail
}

// Shared returns how many bytes a and b have in common at their start, and then at their end.
func Shared(a, b string) (head, tail int) {
	const block = 256 // compared at once
	most := min(len(a), len(b))
	for _, n := range []int{block, 1} {
		for head+n <= most && a[head:head+n] == b[head:head+n] {
			head += n
		}
	}
	for _, n := range []int{block, 1} {
		for head+tail+n <= most && a[len(a)-tail-n:len(a)-tail] == b[len(b)-tail-n:len(b)-tail] {
			tail += n
		}
	}
	return head, tail
}
