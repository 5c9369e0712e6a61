package langserver

import (
	"fmt"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// A comparison tells the errors that a draft adds from those that were there.
type comparison struct {
	before, after *tree
	movedFrom     map[string]string           // the old path, by the new
	edits         map[string][]text.LineRange // by the old path
	whole         map[string]bool             // the files that are created or deleted
	lines         map[version][]text.Line
}

// A version is a file in one tree.
type version struct {
	tree *tree
	path string
}

func newComparison(before, after *tree, changes []workspace.Change) *comparison {
	c := &comparison{
		before: before, after: after, movedFrom: map[string]string{}, edits: map[string][]text.LineRange{},
		whole: map[string]bool{}, lines: map[version][]text.Line{},
	}
	for _, change := range changes {
		if change.From != "" {
			c.movedFrom[change.Path] = change.From
		}
		if !change.Before.Exists || !change.After.Exists {
			c.whole[change.Path] = true
			continue
		}
		c.edits[c.oldPath(change.Path)] = text.Diff(text.Split(change.Before.Text), text.Split(change.After.Text))
	}
	return c
}

func (c *comparison) oldPath(file string) string {
	if from, moved := c.movedFrom[file]; moved {
		return from
	}
	return file
}

// A spot is a place that is the same before and after: an untouched line by its
// old number, or one whole edit.
type spot struct {
	path       string
	line, edit int
}

// spotOf returns the spot of a finding in one of the two trees.
func (c *comparison) spotOf(t *tree, f finding) spot {
	file, line, shift := f.path, f.line-1, 0
	if t == c.after {
		file = c.oldPath(file)
	}
	for i, edit := range c.edits[file] {
		start, end := edit.A, edit.AEnd
		if t == c.after {
			start, end = edit.B, edit.BEnd
		}
		if line < start {
			break
		}
		if line < end {
			return spot{path: file, edit: i + 1}
		}
		shift = edit.AEnd - end
	}
	return spot{path: file, line: line + shift}
}

// isEdited reports whether a finding is on a line that the draft adds, changes or removes.
func (c *comparison) isEdited(t *tree, f finding) bool {
	return c.whole[f.path] || c.spotOf(t, f).edit > 0
}

// sourceOf returns the line of code that a finding is on.
func (c *comparison) sourceOf(t *tree, f finding) string {
	v := version{t, f.path}
	if c.lines[v] == nil {
		content, _ := t.read(f.path)
		c.lines[v] = text.Split(content)
	}
	if f.line < 1 || f.line > len(c.lines[v]) {
		return ""
	}
	return strings.TrimSpace(c.lines[v][f.line-1].Text)
}

var positionPattern = pattern(`(:\d+)+\b|\bline \d+`)

// gist returns a message without the line numbers in it, which an edit above shifts.
func gist(f finding) string { return positionPattern().ReplaceAllString(f.message, "") }

// split sorts the errors after the draft into those that it adds and those that
// it keeps. Each old error accounts for one new one at most.
func (c *comparison) split(old, now []finding) (added, kept []finding) {
	// Each of these gives equal keys to two errors that are the same one. The surest is first.
	likenesses := []func(*tree, finding) string{
		func(t *tree, f finding) string { return fmt.Sprint(c.spotOf(t, f), gist(f)) },
		// The code has moved, perhaps to another file.
		func(t *tree, f finding) string {
			if c.isEdited(t, f) {
				return c.sourceOf(t, f) + "\n" + gist(f)
			}
			return ""
		},
		// The line is untouched, but the message names a type that has changed.
		func(t *tree, f finding) string {
			if at := c.spotOf(t, f); at.edit == 0 && f.code != "" {
				return fmt.Sprint(at, f.column, f.code)
			}
			return ""
		},
	}
	for _, likeness := range likenesses {
		unmatched := map[string][]finding{}
		for _, f := range old {
			key := likeness(c.before, f)
			unmatched[key] = append(unmatched[key], f)
		}
		added = nil
		for _, f := range now {
			key := likeness(c.after, f)
			if key == "" || len(unmatched[key]) == 0 {
				added = append(added, f)
				continue
			}
			unmatched[key] = unmatched[key][1:]
			kept = append(kept, f)
		}
		old, now = nil, added
		for _, left := range unmatched {
			old = append(old, left...)
		}
	}
	return added, kept
}
