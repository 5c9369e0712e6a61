package yamledit

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds a document's values once its aliases are expanded.
const maxValues = 20_000

// An Error is a mistake in a file's YAML. Its text quotes no value, since a
// value may be a credential.
type Error struct {
	At      Position
	Message string
}

func (e *Error) Error() string {
	if e.At.File == "" {
		return e.Message
	}
	return e.At.String() + ": " + e.Message
}

// Parse reads one YAML document whose lines end in \n. An empty one is a Null
// node. file names it in positions. An error is an *Error.
func Parse(file, source string) (*Node, error) {
	documents, err := readDocuments(file, source)
	if err != nil {
		return nil, err
	}
	b := builder{file: file, anchors: map[*yaml.Node]*Node{}}
	root := &Node{}
	for _, document := range documents {
		n := b.build(document.Content[0])
		switch {
		case n.Kind == Null:
		case root.Kind == Null:
			root = n
		default:
			b.fail(n.At, "a second YAML document begins here; remove the --- line above")
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	return root, nil
}

// A builder turns the library's nodes into ours, and keeps the first mistake.
type builder struct {
	file    string
	anchors map[*yaml.Node]*Node
	err     error
}

func (b *builder) fail(at Position, format string, args ...any) {
	if b.err == nil {
		b.err = &Error{At: at, Message: fmt.Sprintf(format, args...)}
	}
}

func (b *builder) build(from *yaml.Node) *Node {
	n := &Node{At: Position{b.file, from.Line, from.Column}, size: 1, inline: from.Style&yaml.FlowStyle != 0}
	if b.err != nil {
		return n
	}
	switch from.Kind {
	case yaml.ScalarNode:
		fillScalar(n, from)
	case yaml.AliasNode:
		b.fillAlias(n, from)
	case yaml.MappingNode:
		b.fillMapping(n, from)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			child := b.build(item)
			n.Items = append(n.Items, child)
			n.size += child.size
		}
	}
	if n.size > maxValues {
		b.fail(n.At, "holds more than %d values", maxValues)
	}
	if from.Anchor != "" {
		b.anchors[from] = n
	}
	return n
}

func fillScalar(n *Node, from *yaml.Node) {
	tag := from.ShortTag()
	if tag == "!!null" {
		return
	}
	n.Kind = Scalar
	n.Text = from.Value
	n.Value = from.Value
	// The library also takes 089 and +1e3 for floats.
	isFloat := tag == "!!float" && (strings.Contains(n.Text, ".") || json.Valid([]byte(n.Text)))
	if tag == "!!bool" || tag == "!!int" || isFloat {
		_ = from.Decode(&n.Value) // what does not fit its tag stays text
	}
}

func (b *builder) fillAlias(n *Node, from *yaml.Node) {
	at := n.At
	target := b.anchors[from.Alias]
	if target == nil {
		b.fail(at, "an alias may not lie within its own anchor")
		return
	}
	*n = *target
	n.At = at
	n.inline = true
}

func (b *builder) fillMapping(n *Node, from *yaml.Node) {
	n.Kind = Mapping
	lineOf := map[string]int{}
	var bases []*Node
	for i := 0; i < len(from.Content); i += 2 {
		key := *b.build(from.Content[i])
		value := b.build(from.Content[i+1])
		n.size += value.size
		if i == 0 && !n.inline {
			n.At = key.At // and not an anchor on the line above
		}
		if n.inline && value.Kind == Null {
			key.Text = strings.TrimSuffix(key.Text, ":") // the library leaves it on in {a:, b:}
		}
		isMerge := from.Content[i].ShortTag() == "!!merge"
		switch {
		case isMerge && value.Kind == List:
			bases = append(bases, value.Items...)
		case isMerge:
			bases = append(bases, value)
		case key.Kind == List || key.Kind == Mapping:
			b.fail(key.At, "a key must be text; put it in quotes")
		case lineOf[key.Text] != 0:
			b.fail(key.At, "%q is already set on line %d", key.Text, lineOf[key.Text])
		case n.inline && value.Kind == Null && strings.Contains(key.Text, ":"):
			b.fail(key.At, "put a space after the colon that ends a key")
		default:
			lineOf[key.Text] = key.At.Line
			n.Entries = append(n.Entries, Entry{Key: key.Text, At: key.At, Value: value})
		}
	}
	if n.size <= maxValues {
		n.inherit(bases)
	}
}

// inherit adds the entries of bases whose keys n lacks.
func (n *Node) inherit(bases []*Node) {
	for _, base := range bases {
		for _, e := range base.Entries {
			if n.Index(e.Key) < 0 {
				e.merged = true
				n.Entries = append(n.Entries, e)
			}
		}
	}
}
