package config

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxValues bounds a document's tokens, and its values once its aliases are expanded.
	maxValues    = 20_000
	maxKeyLength = 256
	maxDepth     = 64
)

// tokenize runs the lexer. Between braces that takes any colon for the end of a
// key, as in qwen3:8b or a URL's port, so those within words are hidden from it.
func tokenize(source string) token.Tokens {
	const standIn = "\ufdd0" // a noncharacter: one column wide, and in no text
	var hidden strings.Builder
	for i := range len(source) {
		inWord := source[i] == ':' && i > 0 && i+1 < len(source) &&
			!strings.ContainsAny(source[i+1:i+2], " \t\n,[]{}") && !strings.ContainsAny(source[i-1:i], `"' `)
		if inWord {
			hidden.WriteString(standIn)
		} else {
			hidden.WriteByte(source[i])
		}
	}
	tokens := lexer.Tokenize(hidden.String())
	for _, t := range tokens {
		t.Value = strings.ReplaceAll(t.Value, standIn, ":")
	}
	return tokens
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
	tokens, depth := tokenize(source), 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		isKey := t.NextType() == token.MappingValueType || t.PreviousType() == token.MappingKeyType
		indented := depth == 0 && (isKey || t.Type == token.SequenceEntryType) && t.Position.Column > 4*maxDepth
		switch at := (Position{file, t.Position.Line, t.Position.Column}); {
		case i >= maxValues:
			return nil, errorAt(at, "is past the limit of %d YAML tokens", maxValues)
		case depth > maxDepth || indented:
			return nil, errorAt(at, "is nested deeper than the limit of %d levels", maxDepth)
		case isKey && len(t.Value) > maxKeyLength:
			return nil, errorAt(at, "this key is longer than the limit of %d bytes", maxKeyLength)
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
		case n.inline && value.kind == null && strings.Contains(key.text, ":"):
			b.fail(key.at, "put a space after the colon that ends a key")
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
