package helix

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pillion/editors/install"
)

const (
	beginMark = "# >>> pillion"
	endMark   = "# <<< pillion"
)

// file is one of Helix's TOML files, split into the user's text and our block.
type file struct {
	path  string
	text  string // all of it
	own   string // without the block
	block string // between the marks, with LF endings
}

func readFile(path string) (file, error) {
	text, err := install.Read(path)
	if err != nil {
		return file{}, err
	}
	f := file{path: path, text: text}
	inside := false
	var block strings.Builder
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		switch {
		case bare == beginMark && !inside:
			inside = true
			// The line break before the mark is ours, unless the user's text
			// needs it to stay apart from what follows the block.
			if rest := cutLineBreak(f.own); strings.HasSuffix(rest, "\n") || strings.HasSuffix(strings.TrimSpace(text), endMark) {
				f.own = rest
			}
		case bare == endMark && inside:
			inside = false
		case inside:
			block.WriteString(cutLineBreak(line) + "\n")
		default:
			f.own += line
		}
	}
	if inside {
		return file{}, fmt.Errorf("%s has a line %q but no %q after it: put that back, or delete the block", path, beginMark, endMark)
	}
	f.block = block.String()
	return f, nil
}

func cutLineBreak(s string) string {
	return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r")
}

// with returns the user's text followed by block, in the file's line endings.
func (f file) with(block string) string {
	if block == "" {
		return f.own
	}
	block = beginMark + "\n" + block + endMark + "\n"
	if f.own != "" {
		block = "\n" + block
	}
	if strings.Contains(f.own, "\r\n") {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	return f.own + block
}

// decode reads the user's part of the file into v.
func (f file) decode(v any) error {
	err := parse(f.own, v)
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := mistake.Position()
		// Lines after the block are further down in the file than in f.own.
		if before, _, found := strings.Cut(f.text, beginMark); found && line >= strings.Count(before, "\n") {
			line += strings.Count(f.text, "\n") - strings.Count(f.own, "\n")
		}
		return fmt.Errorf("%s:%d:%d: %w", f.path, line, column, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// takes reports whether the file is still TOML with block added. It is not if
// the user wrote inline a table or array that the block adds to.
func (f file) takes(block string) bool {
	return parse(f.with(block), new(map[string]any)) == nil
}

func parse(text string, v any) error {
	return toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), v)
}
