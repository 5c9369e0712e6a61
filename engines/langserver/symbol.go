package langserver

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/workspace"
	"pillion/workspace/text"
)

// Symbol names a function, type or variable by one place where it is written.
type Symbol struct {
	Path string
	Line int // from 1
	Name string
}

// markerDepth is how far below the root HasServer looks for code.
const markerDepth = 3

// HasServer reports whether a language server is installed for one of the given
// files, or for the code near the top of the workspace. It starts nothing.
func (c *Client) HasServer(files ...string) bool {
	if !c.Settings.Diagnostics {
		return false
	}
	languages := c.Settings.languages()
	tried := map[*language]bool{}
	served := func(file string) bool {
		l := languageOf(languages, file)
		if l == nil || tried[l] {
			return false
		}
		tried[l] = true
		return len(c.serversFor(l, file)) > 0
	}
	if slices.ContainsFunc(files, func(file string) bool { return served(c.wide(file)) }) {
		return true
	}
	const mostFolders = 40
	for queue, seen := []string{c.wide(".")}, 0; len(queue) > 0 && seen < mostFolders; queue, seen = queue[1:], seen+1 {
		entries, _ := os.ReadDir(filepath.Join(c.Workspace.Root(), queue[0]))
		for _, entry := range entries {
			name := entry.Name()
			file := filepath.ToSlash(filepath.Join(queue[0], name))
			switch {
			case !entry.IsDir() && served(file):
				return true
			case entry.IsDir() && name[0] != '.' && name != "node_modules" && strings.Count(c.narrow(file), "/") < markerDepth:
				queue = append(queue, file)
			}
		}
	}
	return false
}

// serversFor returns the installed programs of a language that are servers.
func (c *Client) serversFor(l *language, file string) []installed {
	return slices.DeleteFunc(l.installedFor(c.Workspace.Root(), file), func(p installed) bool { return p.server == nil })
}

// withServer runs work with the server for a file, on the files of a draft. Both are the whole project's.
func (c *Client) withServer(ctx context.Context, d *workspace.Draft, file string, work func(context.Context, *server) error) error {
	languages := c.Settings.languages()
	l := languageOf(languages, file)
	if l == nil || !l.isSource(file) || len(c.serversFor(l, file)) == 0 {
		return fmt.Errorf("no language server is installed for %s", file)
	}
	c.Pool.interruptWarming()
	ctx, v, err := c.enter(ctx, languages)
	if err != nil {
		return err
	}
	defer v.leave()
	if _, err := v.show(ctx, d); err != nil {
		return err
	}
	if _, err := v.choose(ctx, l, c.serversFor(l, file)); err != nil {
		return err
	}
	s := v.servers[l.name]
	if err := work(ctx, s); err != nil {
		return fmt.Errorf("%s: %w", s.name, s.noteTimeout(err))
	}
	return nil
}

// withSymbol runs work with the parameters of a request about a symbol.
func (c *Client) withSymbol(ctx context.Context, d *workspace.Draft, sym Symbol, work func(context.Context, *server, object) error) error {
	f, err := d.Read(sym.Path)
	if err != nil {
		return err
	}
	position, err := sym.positionIn(mapperOf(f.Text))
	if err != nil {
		return err
	}
	d, err = c.widen(d)
	if err != nil {
		return err
	}
	file := c.wide(f.Path)
	return c.withServer(ctx, d, file, func(ctx context.Context, s *server) error {
		if err := s.prepareSearch(ctx, file, sym.word()); err != nil {
			return err
		}
		return work(ctx, s, s.at(file, position))
	})
}

func mapperOf(content string) *lspwire.Mapper { return lspwire.NewMapper(content, lspwire.UTF16, true) }

// word returns the symbol's own name, without what qualifies it: Run for server.Run().
func (sym Symbol) word() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(sym.Name, "("), "(")
	parts := strings.FieldsFunc(name, func(r rune) bool { return !isNameRune(r) })
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

func isNameRune(r rune) bool { return r == '$' || isWordRune(r) }

// A name is one identifier in a line.
type name struct {
	text   string
	offset int
}

func namesIn(line string) []name {
	var names []name
	offset := 0
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isNameRune(r) }) {
		offset += strings.Index(line[offset:], word)
		names = append(names, name{word, offset})
		offset += len(word)
	}
	return names
}

// positionIn finds the symbol on its line. A name on another line may be another
// symbol, so it is offered in the error and not taken.
func (sym Symbol) positionIn(m *lspwire.Mapper) (protocol.Position, error) {
	word := sym.word()
	var others []int
	for n := range m.Lines() {
		line := m.Line(n)
		if !strings.Contains(line, word) {
			continue
		}
		matches := slices.DeleteFunc(namesIn(line), func(found name) bool { return found.text != word })
		if len(matches) == 0 {
			continue
		}
		if n+1 != sym.Line {
			others = append(others, n+1)
			continue
		}
		qualified := slices.IndexFunc(matches, func(found name) bool { return strings.HasSuffix(line[:found.offset]+word, sym.Name) })
		return m.Position(m.LineStart(n) + matches[max(qualified, 0)].offset), nil
	}
	if len(others) == 0 {
		return protocol.Position{}, fmt.Errorf("%s has no %q", sym.Path, sym.Name)
	}
	others = others[:min(len(others), 10)]
	return protocol.Position{}, fmt.Errorf("line %d of %s has no %q; these lines do: %v", sym.Line, sym.Path, sym.Name, others)
}

// prepareSearch makes the server ready to find every use of a word, starting from a file.
func (s *server) prepareSearch(ctx context.Context, file, word string) error {
	if s.wholeProject {
		_, err := s.findGoPackage(ctx, file)
		return err
	}
	users := map[string]bool{file: true}
	for _, other := range s.tree.sources(s.language) {
		if content, _ := s.tree.read(other); strings.Contains(content, word) {
			users[other] = true
		}
	}
	// Servers search only the projects, or even the files, that are open.
	files := slices.Sorted(maps.Keys(users))
	if s.server.searchesOpenOnly {
		s.closeAll()
		return s.openAndAwait(ctx, files, &report{})
	}
	for _, other := range files {
		s.open(other)
	}
	return s.reloadTSServer(ctx)
}

// Location is a line of code.
type Location struct {
	Path string // relative to the root, or absolute in a library
	Line int    // from 1
	Text string // empty if the file is not the workspace's, or is secret
}

// Usage is what a server knows of a symbol.
type Usage struct {
	Definitions []Location
	Description string // its signature and documentation, as Markdown
	References  []Location
}

// Find looks a symbol up in the files of a draft.
func (c *Client) Find(ctx context.Context, d *workspace.Draft, sym Symbol) (Usage, error) {
	var usage Usage
	err := c.withSymbol(ctx, d, sym, func(ctx context.Context, s *server, at object) (err error) {
		var definitions, references locations
		if err := s.call(ctx, protocol.MethodTextDocumentDefinition, at, &definitions); err != nil {
			return err
		}
		usage.Description, err = s.hover(ctx, at)
		if err != nil {
			return err
		}
		at["context"] = object{"includeDeclaration": false}
		err = s.call(ctx, protocol.MethodTextDocumentReferences, at, &references)
		usage.Definitions, usage.References = c.describe(s, d, definitions), c.describe(s, d, references)
		return err
	})
	return usage, err
}

// describe returns locations in order, each line once, with its text.
func (c *Client) describe(s *server, d *workspace.Draft, found locations) []Location {
	var all []Location
	lines := map[string][]text.Line{}
	for _, at := range found {
		l := Location{Line: int(at.Range.Start.Line) + 1}
		file, inside := s.rel(at.URI)
		if !inside {
			l.Path, _ = lspwire.PathOf(at.URI)
			all = append(all, l)
			continue
		}
		file = c.narrow(file)
		if lines[file] == nil {
			f, _ := d.Read(file) // which withholds a secret file, and one outside the workspace
			lines[file] = text.Split(f.Text)
		}
		l.Path = file
		if l.Line <= len(lines[file]) {
			l.Text = prose.Line(lines[file][l.Line-1].Text, 200)
		}
		all = append(all, l)
	}
	slices.SortFunc(all, func(a, b Location) int {
		if a.Path != b.Path {
			return strings.Compare(a.Path, b.Path)
		}
		return a.Line - b.Line
	})
	return slices.Compact(all)
}
