package yamledit

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// findComments fills in comments and hasAliases. The library gives no position
// for a comment, so each # that could begin one is labelled with its place and
// the text is read again: a label that turns up in a value was no comment.
func (d *Document) findComments() error {
	const fence = "\uf8fe" // a private-use character, on both sides of a label
	label := func(line, offset int) string { return fmt.Sprint(line, "-", offset) }

	var labelled strings.Builder
	for i, line := range d.lines {
		start := 0
		for _, offset := range hashOffsets(line) {
			labelled.WriteString(line[start:offset+1] + fence + label(i, offset) + fence)
			start = offset + 1
		}
		labelled.WriteString(line[start:] + "\n")
	}
	documents, err := readDocuments(d.file, labelled.String())
	if err != nil {
		return err
	}
	inValue := map[string]bool{}
	walk(documents, func(n *yaml.Node) {
		d.hasAliases = d.hasAliases || n.Kind == yaml.AliasNode
		for part := range strings.SplitSeq(n.Value, fence) {
			inValue[part] = true
		}
	})

	d.comments = map[int]string{}
	for i, line := range d.lines {
		for _, offset := range hashOffsets(line) {
			if !inValue[label(i, offset)] {
				code := strings.TrimRight(line[:offset], " \t")
				d.comments[i] = line[len(code):]
				break
			}
		}
	}
	return nil
}

// hashOffsets returns the offset of each # that begins a word of line.
func hashOffsets(line string) (offsets []int) {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			offsets = append(offsets, i)
		}
	}
	return offsets
}
