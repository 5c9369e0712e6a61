package grep

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"unicode/utf8"

	"pillion/workspace"
	"pillion/workspace/notebook"
	"pillion/workspace/text"
)

// firstBlock is how much of a file is read at first.
const firstBlock = 64 << 10

// scratch is memory that one goroutine reuses from file to file.
type scratch struct {
	data      []byte
	automaton *automaton
}

// scanContent searches a file that has been decoded.
func (s *search) scanContent(f workspace.File) {
	if s.pattern == nil {
		s.add([]Hit{{Path: f.Path}})
		return
	}
	content := text.LF(f.Text)
	if book, ok := notebook.Open(f.Path, content); ok {
		content = book.Text()
	}
	memory := s.scratch.Get().(*scratch)
	defer s.scratch.Put(memory)
	s.scan(f.Path, []byte(content), memory)
}

// scanFile searches a file on disk. Most need no decoding, and are searched where they were read.
func (s *search) scanFile(rel string) {
	memory := s.scratch.Get().(*scratch)
	defer s.scratch.Put(memory)
	data, err := readText(s.onDisk(rel), memory)
	mayHaveMark := len(data) > 0 && data[0] >= 0xef
	switch {
	case err != nil:
		s.leaveOutFor(rel, err)
	case mayHaveMark || bytes.IndexByte(data, '\r') >= 0 || notebook.Named(rel):
		s.scanContent(workspace.File{Path: rel, Content: workspace.NewContent(data, 0)})
	default:
		s.scan(rel, data, memory)
	}
}

// readText reads a file into memory. It stops early if the file is binary, and then returns nothing.
func readText(abs string, memory *scratch) ([]byte, error) {
	f, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for size := 0; size <= workspace.MaxFileSize; {
		if size == len(memory.data) {
			memory.data = slices.Grow(memory.data, 3*size)[:min(4*size, workspace.MaxFileSize+1)]
		}
		n, err := f.Read(memory.data[size:])
		if errors.Is(err, io.EOF) {
			return memory.data[:size], nil
		}
		if err != nil {
			return nil, err
		}
		mayBeUTF16 := memory.data[0] >= 0xfe
		if size == 0 && !mayBeUTF16 && isBinary(memory.data[:min(n, 8<<10)]) {
			return nil, nil
		}
		size += n
	}
	return nil, workspace.ErrTooLarge
}

// isBinary reports whether the start of a file is no text. Source code may hold a stray NUL, but not many.
func isBinary(start []byte) bool {
	nuls := bytes.Count(start, []byte{0})
	if nuls == 0 {
		return false
	}
	wholeLines := start[:bytes.LastIndexByte(start, '\n')+1]
	return nuls*100 > len(start) || len(wholeLines) == 0 || !utf8.Valid(wholeLines)
}

// scan searches one text with "\n" endings.
func (s *search) scan(rel string, data []byte, memory *scratch) {
	var hits []Hit
	line, counted := 1, 0
	for start, end := range s.pattern.lines(data, memory) {
		line += bytes.Count(data[counted:start], []byte("\n"))
		counted = start
		hits = append(hits, Hit{
			Path: rel, Line: line, Text: s.pattern.excerpt(data[start:end]),
			Before: lastLines(data[:start], s.query.Context),
			After:  firstLines(data[min(end+1, len(data)):], s.query.Context),
		})
		if len(hits) > s.query.Limit {
			break
		}
	}
	if len(hits) == 0 || isBinary(data) {
		return
	}
	// A file that holds a private key is not even named, which would tell that the key matches the pattern.
	if s.ws.Withhold(workspace.File{Path: rel, Content: workspace.Content{Text: string(data)}}) == nil {
		s.add(hits)
	}
}

// lastLines returns the last n lines of data, which is empty or ends with a newline.
func lastLines(data []byte, n int) []string {
	from := len(data)
	for i := 0; i < n && from > 0; i++ {
		from = bytes.LastIndexByte(data[:from-1], '\n') + 1
	}
	return firstLines(data[from:], n)
}

func firstLines(data []byte, n int) []string {
	var lines []string
	for len(lines) < n && len(data) > 0 {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte("\n"))
		lines = append(lines, clip(line))
	}
	return lines
}

func clip(line []byte) string {
	return text.Valid(text.Clip(string(line[:min(len(line), MaxLineBytes+1)]), MaxLineBytes))
}
