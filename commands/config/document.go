package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// A document is a settings file being edited. An edit rewrites the lines of one
// entry and no others, so comments, order, quoting and anchors stay as the user
// wrote them. Each is read back before it counts.
type document struct {
	file     string
	lines    []string
	root     *node
	comments map[int]string // by index in lines
	anchored bool
}

func newDocument(file, source string) (*document, error) {
	root, err := parse(file, source)
	if err != nil {
		return nil, err
	}
	if root.kind != mapping && root.kind != null {
		return nil, errorAt(root.at, "the file takes key: value lines")
	}
	d := &document{file: file, root: root, comments: map[int]string{}}
	if source != "" {
		d.lines = strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	}
	for _, t := range tokenize(source) {
		d.anchored = d.anchored || t.Type == token.AliasType
		if i := t.Position.Line - 1; t.Type == token.CommentType && i < len(d.lines) {
			if code, found := strings.CutSuffix(strings.TrimRight(d.lines[i], " \t"), "#"+strings.TrimRight(t.Value, " \t")); found {
				d.comments[i] = d.lines[i][len(strings.TrimRight(code, " \t")):]
			}
		}
	}
	return d, nil
}

func (d *document) String() string { return joinLines(d.lines) }

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// merge lays patch over what is at path: mappings merge, all else replaces.
func (d *document) merge(path []string, patch *node) error {
	if old := d.root.get(path...); patch.kind != mapping || len(path) > 0 && (old == nil || old.kind != mapping) {
		return d.set(path, patch)
	}
	for _, e := range patch.entries {
		if err := d.merge(append(slices.Clone(path), e.key), e.value); err != nil {
			return err
		}
	}
	return nil
}

// set puts value at path, or removes the entry there if value is nil.
func (d *document) set(path []string, value *node) error {
	old := d.root.get(path...)
	if old == nil && value == nil || old != nil && old.equal(value) {
		return nil
	}
	want := d.root.with(path, value)
	for _, lines := range d.candidates(path, want) {
		next, err := newDocument(d.file, joinLines(lines))
		if err != nil {
			continue
		}
		// What is set under an anchor shows through its aliases too.
		got := next.root.get(path...)
		if next.root.equal(want) || d.anchored && (value == nil && got == nil || value != nil && value.equal(got)) {
			*d = *next
			return nil
		}
	}
	return fmt.Errorf("%s: cannot change %s without disturbing the rest; use `pillion config edit`", d.file, dotted(path))
}

// candidates returns ways to write the document so that it reads as want, which
// differs from it at path only. The best comes first.
func (d *document) candidates(path []string, want *node) [][]string {
	if d.root.inline { // the whole file is in braces
		return [][]string{slices.Concat(d.lines[:d.root.at.Line-1], renderBlock(&node{entries: want.entries}))}
	}
	parent := d.root
	for depth, key := range path {
		value := want.get(path[:depth+1]...)
		i := parent.index(key)
		if i < 0 || parent.entries[i].merged {
			return d.insertions(parent, key, value)
		}
		e := parent.entries[i]
		if depth == len(path)-1 || e.value.kind != mapping || !isBlock(e.value) {
			return [][]string{d.replacement(e, value)}
		}
		parent = e.value
	}
	return nil
}

func (d *document) insertions(parent *node, key string, value *node) (ways [][]string) {
	if value == nil {
		return nil
	}
	lines := renderEntry(key, value)
	insert := func(at int) { ways = append(ways, slices.Concat(d.lines[:at], lines, d.lines[at:])) }
	own := slices.DeleteFunc(slices.Clone(parent.entries), func(e entry) bool { return e.merged })
	if len(parent.entries) > 0 {
		lines = indent(lines, indentOf(d.lines[parent.at.Line-1]))
	}
	if parent == d.root {
		// Best is below the commented-out example that explains the key.
		if at := slices.IndexFunc(d.lines, func(line string) bool { return strings.HasPrefix(line, "# "+key+":") }); at >= 0 {
			for at++; at < len(d.lines) && strings.HasPrefix(d.lines[at], "#  "); {
				at++
			}
			insert(at)
		}
		insert(len(d.lines))
	}
	if len(own) > 0 {
		insert(d.end(own[len(own)-1].at.Line - 1))
	} else if len(parent.entries) > 0 {
		insert(d.end(parent.at.Line - 1))
	}
	return ways
}

// replacement keeps the comment at the end of the entry's first line, and those
// on lines of their own.
func (d *document) replacement(e entry, value *node) []string {
	start := e.at.Line - 1
	end := d.end(start)
	var lines, comments []string
	if value != nil {
		lines = indent(renderEntry(e.key, value), indentOf(d.lines[start]))
		lines[0] += d.comments[start]
	}
	for i := start + 1; i < end; i++ {
		if d.lines[i] != "" && d.comments[i] == d.lines[i] {
			comments = append(comments, d.lines[i])
		}
	}
	if value != nil && isBlock(value) {
		return slices.Concat(d.lines[:start], lines[:1], comments, lines[1:], d.lines[end:])
	}
	return slices.Concat(d.lines[:start], comments, lines, d.lines[end:])
}

// end returns the index after the last line of the entry that starts at start.
// Comments and blank lines after it are not its own.
func (d *document) end(start int) int {
	level, end := indentOf(d.lines[start]), start+1
	for i := end; i < len(d.lines); i++ {
		line := strings.TrimSpace(d.lines[i])
		if line == "" || d.comments[i] == d.lines[i] {
			continue
		}
		goesOn := line == "-" || strings.HasPrefix(line, "- ") || line[0] == ']' || line[0] == '}'
		if depth := indentOf(d.lines[i]); depth < level || depth == level && !goesOn {
			break
		}
		end = i + 1
	}
	return end
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
