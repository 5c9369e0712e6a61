// Package patch reads the patches that models write, and applies them to texts.
// It takes a unified diff or Codex's "*** Begin Patch" format. Models miscount,
// so a hunk is found by its lines, and its line number only settles a doubt.
// The package does no I/O.
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pillion/workspace/text"
)

// File is what a patch does to one file.
type File struct {
	Path, MoveTo string
	Add, Remove  bool
	Mode         string // git's, such as 100755, if the patch sets one

	hunks []hunk
}

// HasHunks reports whether the patch has lines for the file.
func (f File) HasHunks() bool { return len(f.hunks) > 0 }

// StartsEmpty reports whether the file's one hunk is headed "@@ -0,0". Models
// leave out the /dev/null of a new file, but not that.
func (f File) StartsEmpty() bool {
	return len(f.hunks) == 1 && f.hunks[0].numbered && f.hunks[0].line == 0 && len(f.hunks[0].old) == 0
}

// Content returns the text of a file that is added.
func (f File) Content() string {
	var b strings.Builder
	for _, h := range f.hunks {
		b.WriteString(strings.Join(h.new, "\n"))
		if len(h.new) > 0 && !h.noEnding {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func (f File) changesNothing() bool {
	changesLines := slices.ContainsFunc(f.hunks, func(h hunk) bool { return h.atEnd || h.noEnding || !slices.Equal(h.old, h.new) })
	return !changesLines && !f.Add && !f.Remove && f.MoveTo == "" && f.Mode == ""
}

// hunk replaces a run of lines. Its context is in both old and new.
type hunk struct {
	old, new []string
	anchors  []string // lines that come before it, in order
	numbered bool     // line is known
	line     int      // index at which old starts, if the patch counted right
	atEnd    bool     // old ends the file
	noEnding bool     // new ends the file, without a newline
}

// setsEnding reports whether the hunk says how the file is to end.
func (h *hunk) setsEnding() bool { return h.noEnding || h.atEnd && h.numbered }

// add takes one line of a hunk's body, and reports whether it is one.
func (h *hunk) add(line string) bool {
	if line == "" {
		line = " " // a blank line of context, whose space was trimmed
	}
	switch line[0] {
	case ' ':
		h.old = append(h.old, line[1:])
		h.new = append(h.new, line[1:])
	case '-':
		h.old = append(h.old, line[1:])
	case '+':
		h.new = append(h.new, line[1:])
	default:
		return false
	}
	return true
}

// Parse reads a patch in either format.
func Parse(patch string) ([]File, error) {
	lines := strings.Split(text.LF(strings.TrimPrefix(patch, text.BOM)), "\n")
	first := slices.IndexFunc(lines, func(l string) bool {
		return isEnvelopeMarker(l) || strings.HasPrefix(l, "--- ") || strings.HasPrefix(l, "diff ")
	})
	switch {
	case first < 0:
		return nil, errors.New("the patch names no file; start with --- and +++ lines, or with *** Begin Patch")
	case slices.ContainsFunc(lines[:first], func(l string) bool { return strings.HasPrefix(l, "@@") }):
		return nil, errors.New("the patch has a hunk before it names a file")
	}
	// Drop the end of a code fence or here-document around the patch.
	for slices.Contains([]string{"", "```", "EOF"}, lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	p := &parser{lines: lines, at: first}
	var f format = &unified{parser: p}
	if isEnvelopeMarker(lines[first]) {
		f = envelope{p}
	}
	if err := p.run(f); err != nil {
		return nil, err
	}
	if len(p.files) == 0 {
		return nil, errors.New("the patch is empty")
	}
	if i := slices.IndexFunc(p.files, File.changesNothing); i >= 0 {
		return nil, fmt.Errorf("the patch changes nothing in %s", p.files[i].Path)
	}
	return p.files, nil
}

// parser is the state that both formats share.
type parser struct {
	lines []string
	at    int // the index of the line that is being read
	files []File
	file  *File // the last of files, unless it has ended
	hunk  *hunk // the last of its hunks, likewise
}

// format reads the lines of one kind of patch.
type format interface {
	// read takes the parser's current line, which is not empty.
	read(line string) error
	// isHeading reports whether a line starts a file or a hunk.
	isHeading(index int) bool
}

func (p *parser) run(f format) error {
	for ; p.at < len(p.lines); p.at++ {
		if p.lines[p.at] == "" {
			p.readEmptyLines(f)
		} else if err := f.read(p.lines[p.at]); err != nil {
			return err
		}
	}
	return nil
}

// readEmptyLines takes a run of empty lines as context, unless they only pad a heading or the end of the patch.
func (p *parser) readEmptyLines(f format) {
	end := p.at
	for end < len(p.lines) && p.lines[end] == "" {
		end++
	}
	padding := end == len(p.lines) || f.isHeading(end)
	if !padding && p.hunk != nil {
		for range end - p.at {
			p.hunk.add("")
		}
	}
	p.at = end - 1
}

func (p *parser) startFile(f File) {
	p.files = append(p.files, f)
	p.file = &p.files[len(p.files)-1]
	p.hunk = nil
}

func (p *parser) startHunk() {
	p.file.hunks = append(p.file.hunks, hunk{})
	p.hunk = &p.file.hunks[len(p.file.hunks)-1]
}

// readBody takes a line of the current hunk.
func (p *parser) readBody(line string) error {
	if !p.hunk.add(line) {
		return p.refuse("each line of a hunk must start with a space, + or -")
	}
	return nil
}

// readNoNewline takes "\ No newline at end of file", which is about the line before it.
func (p *parser) readNoNewline() {
	before := p.lines[p.at-1]
	p.hunk.atEnd = p.hunk.atEnd || !strings.HasPrefix(before, "+")
	p.hunk.noEnding = p.hunk.noEnding || !strings.HasPrefix(before, "-")
}

// refuse returns an error about the current line.
func (p *parser) refuse(why string) error {
	return fmt.Errorf("line %d of the patch, %q: %s", p.at+1, text.Clip(p.lines[p.at], 80), why)
}
