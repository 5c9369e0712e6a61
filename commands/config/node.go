package config

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"pillion/workspace/text"
)

const (
	maxFileSize = 1 << 20
	// maxValues bounds a document once its aliases are expanded.
	maxValues    = 20_000
	maxKeyLength = 256
	maxDepth     = 64
)

const noBreakSpace = "\u00a0"

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// A node is a value with its place, free of YAML's syntax: aliases, merge keys
// and tags are resolved. Files, variables and command lines all become nodes,
// so that one decoder checks them all.
type node struct {
	kind    kind
	at      Position
	text    string // a scalar as written, so that 1.10 stays 1.10 in a string
	value   any    // a scalar as YAML types it: string, bool or a number
	items   []*node
	entries []entry
	size    int  // of the tree below, aliases expanded
	inline  bool // written in brackets, or as an alias
}

type entry struct {
	key    string
	at     Position
	value  *node
	merged bool // came in through <<
}

func textNode(s string) *node { return &node{kind: scalar, text: s, value: s} }

// with returns a copy of n that holds value at path, or nothing there if value
// is nil.
func (n *node) with(path []string, value *node) *node {
	if len(path) == 0 {
		return value
	}
	changed := &node{kind: mapping, inline: n.inline && len(n.entries) > 0, entries: slices.Clone(n.entries)}
	i := n.index(path[0])
	if i < 0 {
		i, changed.entries = len(n.entries), append(changed.entries, entry{key: path[0], value: &node{}})
	}
	if changed.entries[i].value = changed.entries[i].value.with(path[1:], value); changed.entries[i].value == nil {
		changed.entries = slices.Delete(changed.entries, i, i+1)
	}
	return changed
}

// equal ignores the order of keys, and whether an empty mapping is written {}.
func (n *node) equal(other *node) bool {
	if other == nil || n.kind != other.kind && (n.kind != null && n.kind != mapping || other.kind != null && other.kind != mapping) {
		return false
	}
	return n.text == other.text && slices.EqualFunc(n.items, other.items, (*node).equal) && len(n.entries) == len(other.entries) &&
		!slices.ContainsFunc(n.entries, func(e entry) bool { return !e.value.equal(other.get(e.key)) })
}

// get returns the value at path, or nil.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		i := n.index(key)
		if i < 0 {
			return nil
		}
		n = n.entries[i].value
	}
	return n
}

func (n *node) index(key string) int {
	for i, e := range n.entries {
		if e.key == key {
			return i
		}
	}
	return -1
}

// nest returns the mappings that hold n at path.
func nest(path []string, n *node) *node {
	for i := len(path) - 1; i >= 0; i-- {
		n = &node{kind: mapping, at: n.at, entries: []entry{{key: path[i], at: n.at, value: n}}}
	}
	return n
}

// plain returns n as the values that encoding/json works with.
func (n *node) plain() any {
	switch n.kind {
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	case mapping:
		entries := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			entries[e.key] = e.value.plain()
		}
		return entries
	}
	return n.value
}

// readFile returns a settings file's bytes; a missing file has none.
func readFile(path string) ([]byte, error) {
	// Stat comes first: opening a pipe would block.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), path == os.DevNull:
		return nil, nil
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, errorAt(Position{File: path}, "is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxFileSize {
		return nil, errorAt(Position{File: path}, "is larger than the 1 MiB limit for a settings file")
	}
	return data, nil
}

func unreadable(path string, err error) error {
	return errorAt(Position{File: path}, "cannot be read: %v", errors.Unwrap(err))
}

// toText decodes a file by its byte order mark, and ends its lines with \n.
func toText(data []byte) string {
	decoded, _ := text.Decode(data)
	source := text.LF(text.Valid(decoded))
	if !strings.Contains(source, noBreakSpace) {
		return source
	}
	// An example copied from a web page has these where YAML needs spaces.
	layout := regexp.MustCompile(`(?m)^[ \x{a0}-]*([\w.-]+:[ \x{a0}]+)?`)
	return layout.ReplaceAllStringFunc(source, func(s string) string { return strings.ReplaceAll(s, noBreakSpace, " ") })
}

// syntaxTree runs the YAML parser, within what it copes with: its cost grows
// with the square of a file's depth and length, and some mistakes make it panic.
func syntaxTree(file, source string) (tree *ast.File, err error) {
	if i := strings.IndexByte(source, 0); i >= 0 {
		return nil, errorAt(Position{file, 1 + strings.Count(source[:i], "\n"), 1}, "holds a NUL byte; save the file as UTF-8")
	}
	defer func() {
		if recover() != nil {
			tree, err = nil, errorAt(Position{File: file}, "not valid YAML")
		}
	}()
	tokens, depth := lexer.Tokenize(source), 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		isKey := t.NextType() == token.MappingValueType || t.PreviousType() == token.MappingKeyType
		indented := depth == 0 && (isKey || t.Type == token.SequenceEntryType) && t.Position.Column > 4*maxDepth
		if i >= maxValues || depth > maxDepth || indented || isKey && len(t.Value) > maxKeyLength {
			return nil, errorAt(Position{file, t.Position.Line, t.Position.Column}, "is too long or too deeply nested for a settings file")
		}
	}
	if tree, err = parser.Parse(tokens, 0); err == nil {
		return tree, nil
	}
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return nil, errorAt(Position{File: file}, "not valid YAML")
	}
	at, message := syntax.GetToken().Position, syntax.GetMessage() // Error() quotes lines, which may hold keys
	if strings.Contains(message, "\t") {
		return nil, errorAt(Position{file, at.Line, 1}, "a line may not be indented with a tab; use spaces")
	}
	return nil, errorAt(Position{file, at.Line, max(at.Column, 1)}, "not valid YAML: %s", message)
}

// parse reads one YAML document. An empty one is a null node.
func parse(file, source string) (*node, error) {
	tree, err := syntaxTree(file, source)
	if err != nil {
		return nil, err
	}
	b := builder{file: file}
	root := &node{}
	for _, doc := range tree.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive {
			continue
		}
		n := b.build(doc.Body)
		if n.kind != null && root.kind != null {
			b.fail(n.at, "a second YAML document begins here; remove the --- line above")
		}
		if n.kind != null {
			root = n
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	return root, nil
}

// A builder turns a syntax tree into nodes and keeps the first mistake.
type builder struct {
	file    string
	anchors map[string]*node
	err     error
}

func (b *builder) fail(at Position, format string, args ...any) {
	if b.err == nil {
		b.err = errorAt(at, format, args...)
	}
}

func (b *builder) position(a ast.Node) Position {
	at := a.GetToken().Position
	return Position{b.file, at.Line, at.Column}
}

func (b *builder) build(a ast.Node) *node {
	if a == nil || b.err != nil {
		return &node{}
	}
	n := &node{at: b.position(a), size: 1}
	switch a := a.(type) {
	case *ast.NullNode:
	case *ast.TagNode:
		if n = b.build(a.Value); n.kind == scalar && a.Start.Value == "!!str" {
			n.value = n.text
		}
	case *ast.MappingKeyNode:
		return b.build(a.Value)
	case *ast.AnchorNode:
		n = b.build(a.Value)
		if b.anchors == nil {
			b.anchors = map[string]*node{}
		}
		b.anchors[a.Name.GetToken().Value] = n
	case *ast.AliasNode:
		target := b.anchors[a.Value.GetToken().Value]
		if target == nil {
			b.fail(n.at, "a value that starts with * must be in quotes, unless it names an &anchor above")
			break
		}
		at := n.at
		*n = *target
		n.at, n.inline = at, true
	case *ast.SequenceNode:
		n.kind, n.inline = list, a.IsFlowStyle
		for _, item := range a.Values {
			child := b.build(item)
			n.items = append(n.items, child)
			n.size += child.size
		}
	case *ast.MappingNode:
		n.kind, n.inline = mapping, a.IsFlowStyle
		b.fill(n, a.Values)
	case *ast.MappingValueNode:
		n.kind = mapping
		b.fill(n, []*ast.MappingValueNode{a})
	case *ast.LiteralNode:
		n.kind, n.text, n.value = scalar, a.Value.Value, a.Value.Value
	case *ast.StringNode:
		n.kind, n.text, n.value = scalar, a.Value, a.Value
		// The parser takes 1e-3 for text, and an API would refuse it as such.
		if number := 0.0; a.Token.Type == token.StringType && strings.ContainsAny(a.Value, "0123456789") && a.Value[0] <= '9' && json.Unmarshal([]byte(a.Value), &number) == nil {
			n.value = number
		}
	case ast.ScalarNode:
		n.kind, n.text, n.value = scalar, a.GetToken().Value, a.GetValue()
	}
	if n.size > maxValues {
		b.fail(n.at, "holds more than %d values", maxValues)
	}
	return n
}

func (b *builder) fill(n *node, pairs []*ast.MappingValueNode) {
	var bases []*node
	for _, pair := range pairs {
		key, value := b.build(pair.Key), b.build(pair.Value)
		n.size += value.size
		switch {
		case !pair.Key.IsMergeKey():
			n.entries = append(n.entries, entry{key: key.text, at: key.at, value: value})
		case value.kind == list:
			bases = append(bases, value.items...)
		default:
			bases = append(bases, value)
		}
	}
	if !n.inline && len(pairs) > 0 {
		n.at = b.position(pairs[0].Key) // the parser points at the first colon
	}
	for _, base := range bases {
		for _, e := range base.entries {
			if n.index(e.key) < 0 {
				e.merged = true
				n.entries = append(n.entries, e)
			}
		}
	}
}
