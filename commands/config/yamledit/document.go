package yamledit

import (
	"fmt"
	"slices"
	"strings"
)

// A Document is a file being edited. An edit rewrites the lines of one entry
// and no others, so comments, order, quoting and anchors stay as the user wrote
// them. Each edit is read back before it counts.
type Document struct {
	// Root is what the text says now. An edit replaces it, and changes no Node.
	Root *Node

	file       string
	lines      []string
	comments   map[int]string // by index in lines, with the spaces before them
	hasAliases bool
}

// Open reads a file that holds a mapping, or nothing.
func Open(file, source string) (*Document, error) {
	root, err := Parse(file, source)
	if err != nil {
		return nil, err
	}
	if !root.holdsKeys() {
		return nil, &Error{root.At, "the file takes key: value lines"}
	}
	d := &Document{Root: root, file: file}
	if source != "" {
		d.lines = strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	}
	return d, d.findComments()
}

func (d *Document) String() string { return joinLines(d.lines) }

// Merge lays patch over what is at path: mappings merge, all else replaces.
func (d *Document) Merge(path []string, patch *Node) error {
	old := d.Root.Get(path...)
	intoMapping := len(path) == 0 || old != nil && old.Kind == Mapping
	if patch.Kind != Mapping || !intoMapping {
		return d.Set(path, patch)
	}
	for _, e := range patch.Entries {
		if err := d.Merge(append(slices.Clone(path), e.Key), e.Value); err != nil {
			return err
		}
	}
	return nil
}

// Set puts value at path, or removes the entry there if value is nil.
func (d *Document) Set(path []string, value *Node) error {
	if d.holds(path, value) {
		return nil
	}
	want := d.Root.With(path, value)
	for _, lines := range d.candidates(path, want) {
		next, err := Open(d.file, joinLines(lines))
		if err != nil {
			continue
		}
		// What is set under an anchor shows through its aliases too.
		if next.Root.Equal(want) || d.hasAliases && next.holds(path, value) {
			*d = *next
			return nil
		}
	}
	return fmt.Errorf("%s: cannot change %s without disturbing the rest; use `pillion config edit`", d.file, strings.Join(path, "."))
}

// holds reports whether value is at path, or nothing is if value is nil.
func (d *Document) holds(path []string, value *Node) bool {
	found := d.Root.Get(path...)
	if found == nil {
		return value == nil
	}
	return found.Equal(value)
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// candidates returns ways to write the document so that it reads as want, which
// differs from it at path only. The best comes first.
func (d *Document) candidates(path []string, want *Node) [][]string {
	if d.Root.inline { // the whole file is in braces
		return [][]string{slices.Concat(d.lines[:d.Root.At.Line-1], renderBlock(&Node{Entries: want.Entries}))}
	}
	parent := d.Root
	for depth, key := range path {
		value := want.Get(path[:depth+1]...)
		i := parent.Index(key)
		if i < 0 || parent.Entries[i].merged {
			return d.insertions(parent, key, value)
		}
		e := parent.Entries[i]
		if depth == len(path)-1 || e.Value.Kind != Mapping || !isBlock(e.Value) {
			return [][]string{d.replacement(e, value)}
		}
		parent = e.Value
	}
	return nil
}

// insertions returns ways to add an entry to parent, the best first.
func (d *Document) insertions(parent *Node, key string, value *Node) (ways [][]string) {
	if value == nil {
		return nil
	}
	lines := renderEntry(key, value)
	insert := func(at int) { ways = append(ways, slices.Concat(d.lines[:at], lines, d.lines[at:])) }
	own := slices.DeleteFunc(slices.Clone(parent.Entries), func(e Entry) bool { return e.merged })
	if len(parent.Entries) > 0 {
		lines = indent(lines, indentOf(d.lines[parent.At.Line-1]))
	}
	if parent == d.Root {
		// Best is below the commented-out example that explains the key.
		if at := slices.IndexFunc(d.lines, func(line string) bool { return strings.HasPrefix(line, "# "+key+":") }); at >= 0 {
			at++
			for at < len(d.lines) && strings.HasPrefix(d.lines[at], "#  ") {
				at++
			}
			insert(at)
		}
		insert(len(d.lines))
	}
	if len(own) > 0 {
		insert(d.end(own[len(own)-1].At.Line - 1))
	} else if len(parent.Entries) > 0 {
		insert(d.end(parent.At.Line - 1))
	}
	return ways
}

// replacement returns the lines with e set to value, or without e for nil. It
// keeps the comment on e's first line, and those on lines of their own.
func (d *Document) replacement(e Entry, value *Node) []string {
	start := e.At.Line - 1
	end := d.end(start)
	var lines, comments []string
	if value != nil {
		lines = indent(renderEntry(e.Key, value), indentOf(d.lines[start]))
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
func (d *Document) end(start int) int {
	level := indentOf(d.lines[start])
	end := start + 1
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
