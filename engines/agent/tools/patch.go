package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"pillion/workspace/text"
)

// filePatch is what a patch, in either format, does to one file.
type filePatch struct {
	path, moveTo string
	add, remove  bool
	mode         string // git's, if the patch sets one
	chunks       []chunk
}

// chunk replaces a run of lines. Its context is in both old and new.
type chunk struct {
	old, new []string
	anchors  []string // lines that come before it, in order
	numbered bool     // line is known
	line     int      // index at which old starts, if the patch counted right
	atEnd    bool     // old ends the file
	noEnding bool     // new ends the file, without a newline
}

// setsEnding reports whether the chunk says how the file is to end.
func (c *chunk) setsEnding() bool { return c.noEnding || c.atEnd && c.numbered }

// add takes one line of a chunk's body, and reports whether it is one.
func (c *chunk) add(line string) bool {
	switch {
	case line == "": // a blank line of context, whose space was trimmed
		c.old, c.new = append(c.old, ""), append(c.new, "")
	case line[0] == ' ':
		c.old, c.new = append(c.old, line[1:]), append(c.new, line[1:])
	case line[0] == '-':
		c.old = append(c.old, line[1:])
	case line[0] == '+':
		c.new = append(c.new, line[1:])
	default:
		return false
	}
	return true
}

func parsePatch(patch string) (files []filePatch, err error) {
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
	for last := lines[len(lines)-1]; last == "" || last == "```" || last == "EOF"; last = lines[len(lines)-1] {
		lines = lines[:len(lines)-1]
	}
	if isEnvelopeMarker(lines[first]) {
		files, err = parseEnvelope(lines, first)
	} else {
		files, err = parseUnified(lines, first)
	}
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("the patch is empty")
	}
	for i, f := range files {
		changes := slices.ContainsFunc(f.chunks, func(c chunk) bool { return c.atEnd || c.noEnding || !slices.Equal(c.old, c.new) })
		if !changes && !f.add && !f.remove && f.moveTo == "" && f.mode == "" {
			return nil, fmt.Errorf("the patch changes nothing in %s", f.path)
		}
		files[i].path, files[i].moveTo = plainPath(f.path), plainPath(f.moveTo)
	}
	return files, nil
}

func badLine(index int, line, want string) error {
	return fmt.Errorf("line %d of the patch, %q: %s", index+1, text.Clip(line, 80), want)
}

const wantBody = "each line of a hunk must start with a space, + or -"

// blankRun returns the end of the empty lines from lines[i] on, and whether they
// only pad a heading or the end of the patch.
func blankRun(lines []string, i int, heading func(int) bool) (end int, padding bool) {
	for i < len(lines) && lines[i] == "" {
		i++
	}
	return i, i == len(lines) || heading(i)
}

func patchSubject(raw json.RawMessage) string {
	files, _ := parsePatch(readArguments(raw).optional("patch")) // Run reports the mistake
	return patchedPaths(files)
}

func patchedPaths(files []filePatch) string {
	var paths []string
	for _, f := range files {
		paths = append(paths, cmp.Or(f.moveTo, f.path))
	}
	return strings.Join(paths, ", ")
}

func (f fileTools) patch(args *arguments) (string, error) {
	patch := args.required("patch")
	if args.err != nil {
		return "", args.err
	}
	files, err := parsePatch(patch)
	repeated := true
	if err == nil {
		err = f.draft.Atomically(func() error {
			for _, file := range files {
				again, err := f.apply(file)
				if err != nil {
					return err
				}
				repeated = repeated && again
			}
			return nil
		})
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("no part of the patch was applied: %w", err)
	case repeated:
		return repeatedEdit, nil
	}
	return "Patched " + patchedPaths(files) + ".", nil
}

func (f fileTools) apply(p filePatch) (repeated bool, err error) {
	d := f.draft
	// Models leave out the /dev/null of a new file, but not its "@@ -0,0".
	if len(p.chunks) == 1 && p.chunks[0].numbered && p.chunks[0].line == 0 && len(p.chunks[0].old) == 0 {
		_, err := d.Read(p.path)
		p.add = p.add || errors.Is(err, fs.ErrNotExist)
	}
	switch {
	case p.remove:
		return false, d.Delete(p.path)
	case p.add:
		var content strings.Builder
		for _, c := range p.chunks {
			if content.WriteString(strings.Join(c.new, "\n")); len(c.new) > 0 && !c.noEnding {
				content.WriteByte('\n')
			}
		}
		err = f.overwrite(p.path, content.String())
	case len(p.chunks) > 0:
		repeated, err = f.edit(p.path, fmt.Sprintf("%#v", p), p.edit)
	}
	if err == nil && p.mode != "" {
		err = d.SetExecutable(p.path, p.mode == "100755")
	}
	if err == nil && p.moveTo != "" {
		err = d.Move(p.path, p.moveTo)
	}
	return repeated, err
}
