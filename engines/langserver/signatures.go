package langserver

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"pillion/workspace"
	"pillion/workspace/text"
)

// The limits of what is looked up for a selection. The request to the model waits for it.
const (
	signatureTime  = 300 * time.Millisecond
	mostNames      = 100
	mostSignatures = 20
	longestOne     = 600 // bytes
)

// Signatures returns the declarations of what some lines of a file use, as far
// as it is declared elsewhere. The lines count from 1. It starts no server and
// waits for none, so it returns nothing unless one is running and free.
func (c *Client) Signatures(ctx context.Context, d *workspace.Draft, file string, first, last int) []string {
	languages := c.Settings.languages()
	l := languageOf(languages, file)
	if !c.Settings.Diagnostics || l == nil || !l.isSource(file) || !c.Pool.isWarm(l) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, signatureTime)
	defer cancel()
	ctx, v, err := c.enter(ctx, languages)
	if err != nil {
		return nil
	}
	defer v.leave()
	d, err = c.widen(d)
	if err == nil {
		_, err = v.show(ctx, d)
	}
	if err != nil {
		return nil
	}
	file = c.wide(file)
	s := v.servers[l.name]
	if s == nil || !s.isReady() {
		return nil
	}
	if !s.wholeProject {
		s.open(file)
	}
	return s.signatures(ctx, file, first, last)
}

// isWarm reports whether a language's server is running and nobody is using the pool.
func (p *Pool) isWarm(l *language) bool {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
		s := p.servers[l.name]
		return s != nil && s.isReady()
	default:
		return false
	}
}

func (s *server) signatures(ctx context.Context, file string, first, last int) []string {
	content, _ := s.tree.read(file)
	m := mapperOf(content)
	var found []string
	asked := map[string]bool{}
	for n := max(first-1, 0); n < min(last, m.Lines()); n++ {
		for _, name := range namesIn(m.Line(n)) {
			if ctx.Err() != nil || len(asked) == mostNames || len(found) == mostSignatures {
				return found
			}
			if asked[name.text] {
				continue
			}
			at := s.at(file, m.Position(m.LineStart(n)+name.offset))
			var definitions locations
			if s.call(ctx, protocol.MethodTextDocumentDefinition, at, &definitions) != nil || len(definitions) == 0 {
				continue // a keyword, or a word in a comment
			}
			asked[name.text] = true
			if !s.isWorthTelling(definitions[0], file, first, last) {
				continue
			}
			description, _ := s.hover(ctx, at)
			if code := firstCode(description); code != "" && !slices.Contains(found, code) {
				found = append(found, code)
			}
		}
	}
	return found
}

// isWorthTelling reports whether a definition is news to a model: it is neither
// in the selected lines nor in the language's own library.
func (s *server) isWorthTelling(definition location, file string, first, last int) bool {
	where, inside := s.rel(definition.URI)
	line := int(definition.Range.Start.Line) + 1
	if inside {
		return (where != file || line < first || line > last) && !strings.Contains(where, "typescript/lib/")
	}
	return strings.Contains(definition.URI, "/pkg/mod/") || strings.Contains(definition.URI, "/site-packages/")
}

// firstCode returns the first code block of a description, which is the declaration.
func firstCode(markdown string) string {
	_, rest, found := strings.Cut(markdown, "```")
	if !found {
		return ""
	}
	_, rest, _ = strings.Cut(rest, "\n")
	code, _, _ := strings.Cut(rest, "```")
	return text.Clip(strings.TrimSpace(code), longestOne)
}
