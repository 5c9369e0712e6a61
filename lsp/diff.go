package lsp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/workspace/proposal"
)

// checkTail is how many lines of a failed check's output a review diff shows.
const checkTail = 30

// writeDiff puts a proposal's review document on the shelf. It returns the
// path, and the line of the given hunk, or 0.
func (s *server) writeDiff(r *review, number int) (path string, line int, err error) {
	var head strings.Builder
	say := func(text string) {
		for line := range strings.SplitSeq(exactly(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")), "\n") {
			head.WriteString(strings.TrimRight("# "+line, " ") + "\n")
		}
	}
	say(fmt.Sprintf("Proposal %s, revision %d", r.ID, r.Revision))
	say(r.Summary)
	for _, source := range r.Sources {
		say("Source: " + source)
	}
	if c := r.Check; c != nil {
		stale := ""
		if r.status.CheckStale {
			stale = " (stale)"
		}
		say(fmt.Sprintf("Check %s%s: %s", c.Outcome, stale, c.Command))
		if c.Outcome != proposal.Passed && c.Output != "" {
			lines := strings.Split(strings.TrimRight(c.Output, "\n"), "\n")
			say("  " + strings.Join(lines[max(len(lines)-checkTail, 0):], "\n  "))
		}
	}
	say("")
	say("Use code actions to accept, reject or undo a hunk, a file or all of it.")
	say("To ask for changes, add a line that starts with \"pillion:\" and run its action.")
	head.WriteString("\n")

	if i := slices.IndexFunc(r.diff.Hunks, func(h proposal.DiffHunk) bool { return h.Number == number }); i >= 0 {
		line = strings.Count(head.String(), "\n") + r.diff.Hunks[i].Line
	}
	name := fmt.Sprintf("%s-r%d.diff", r.ID, r.Revision)
	path, err = s.shelf.put(name, head.String()+r.diff.Text, about{Root: r.ws.Abs("."), Proposal: r.ID, Revision: r.Revision})
	return path, line, err
}

// A heading is where a hunk stands in a review diff.
type heading struct {
	number      int
	line        int // its "@@" or "# hunk" line
	first, last int // the lines on which its actions are offered
}

// hunkHeadings finds the hunks in the text as it is now, since the user may
// have added lines. The caller holds s.mu.
func (d *document) hunkHeadings() []heading {
	if d.headingsOf == d.mapper {
		return d.headings
	}
	d.headings, d.headingsOf = nil, d.mapper
	body, file := false, -1 // file is the first line of a file's heading that no hunk has yet followed
	for n := range d.starts {
		line, digits := d.line(n), ""
		switch {
		case !body:
			body = line == "" // the summary above could hold anything
		case strings.HasPrefix(line, "diff --git "):
			file = n
		case strings.HasPrefix(line, "@@ "):
			_, digits, _ = strings.Cut(line, " @@ hunk ")
		case strings.HasPrefix(line, "# hunk "):
			digits, _, _ = strings.Cut(line[len("# hunk "):], ":")
		}
		number, err := strconv.Atoi(digits)
		if err != nil {
			continue
		}
		h := heading{number: number, line: n, first: n, last: len(d.starts)}
		if file >= 0 && line[0] == '@' {
			h.first = file
		}
		if file = -1; len(d.headings) > 0 {
			d.headings[len(d.headings)-1].last = h.first - 1
		}
		d.headings = append(d.headings, h)
	}
	return d.headings
}

// show opens a file at a line. It is only ever called because the user asked:
// a document that opens by itself receives their keystrokes.
func (s *server) show(ctx context.Context, at place) error {
	s.mu.Lock()
	params := &protocol.ShowDocumentParams{URI: s.uriOf(at.path), TakeFocus: new(true), Selection: new(wholeLines(at.line, at.line))}
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var result protocol.ShowDocumentResult
	// Helix does not announce this request, but serves it.
	if _, err := s.conn.Call(ctx, protocol.MethodWindowShowDocument, params, &result); err != nil || !result.Success {
		return fmt.Errorf("the editor did not open %s", at.path)
	}
	return nil
}

// showLater opens the place that find returns, without holding up the caller,
// who holds s.mu.
func (s *server) showLater(find func() (place, error)) {
	s.background(func() {
		at, err := find()
		if err == nil {
			err = s.show(s.ctx, at)
		}
		if err != nil && s.ctx.Err() == nil {
			s.say(protocol.MessageTypeError, err.Error())
		}
	})
}
