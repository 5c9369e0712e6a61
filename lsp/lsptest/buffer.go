package lsptest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

const bom = "\ufeff"

type buffer struct {
	text    string
	version int
	bom     bool
	changed bool // since it was loaded or saved
	synced  bool // the server has been told of it
}

type notification struct {
	method string
	params Object
}

var languages = map[string]string{".go": "go", ".py": "python", ".md": "markdown", ".diff": "diff", ".yml": "yaml", ".html": "html",
	".txt": "plaintext"}

// load returns the buffer of path, reading it first if need be. A missing file
// is an empty buffer. The caller holds e.sync, as for all of the methods below
// that are not exported.
func (e *Editor) load(path string) *buffer {
	if b := e.buffers[path]; b != nil {
		return b
	}
	data, _ := os.ReadFile(path)
	b := &buffer{}
	b.text, b.bom = strings.CutPrefix(string(data), bom)
	if b.text == "" && e.profile.lies {
		b.text = "\n" // a Neovim buffer always has a line
	}
	e.mu.Lock()
	for _, d := range e.diagnostics[path] {
		if e.profile.lies && d.Range.Start.Line > strings.Count(strings.TrimSuffix(b.text, "\n"), "\n") {
			e.t.Errorf("a diagnostic past the end of %s keeps Neovim from saving it: %+v", path, d)
		}
	}
	e.mu.Unlock()
	e.attach(path, b)
	return b
}

func (e *Editor) attach(path string, b *buffer) {
	e.buffers[path] = b
	b.synced = e.options.Detached == nil || !e.options.Detached(path)
	if b.synced {
		e.queue("didOpen", Object{"textDocument": Object{
			"uri": e.uri(path), "languageId": languages[filepath.Ext(path)], "version": b.version, "text": b.text,
		}})
	}
}

func (e *Editor) unload(path string) {
	if b := e.buffers[path]; b != nil && b.synced {
		e.queue("didClose", Object{"textDocument": Object{"uri": e.uri(path)}})
	}
	delete(e.buffers, path)
}

func (e *Editor) splice(path string, start, end int, text string) {
	b := e.load(path)
	change := Object{"range": Range{e.position(b.text, start), e.position(b.text, end)}, "text": text}
	b.text, b.changed = b.text[:start]+text+b.text[end:], true
	b.version++
	if e.profile.lies {
		b.version = max(b.version, 3) // Neovim opens at 0, and then gives its changedtick
	}
	if b.synced {
		e.queue("didChange", Object{"textDocument": Object{"uri": e.uri(path), "version": b.version}, "contentChanges": []Object{change}})
	}
}

func (e *Editor) queue(method string, params Object) {
	e.unsent = append(e.unsent, notification{"textDocument/" + method, params})
}

func (e *Editor) flush() {
	for _, n := range e.unsent {
		_ = e.conn.Notify(context.Background(), n.method, n.params) // the next request reports a lost server
	}
	e.unsent = nil
}

// columns returns the length of s in the negotiated encoding.
func (e *Editor) columns(s string) int {
	switch e.encoding {
	case "utf-8":
		return len(s)
	case "utf-32":
		return len([]rune(s))
	default:
		return len(utf16.Encode([]rune(s)))
	}
}

func (e *Editor) position(text string, offset int) Position {
	before := text[:offset]
	return Position{strings.Count(before, "\n"), e.columns(before[strings.LastIndex(before, "\n")+1:])}
}

// offset clamps, as all three editors do.
func (e *Editor) offset(text string, p Position) int {
	rest := text
	for range p.Line {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	line, _, _ := strings.Cut(rest, "\n")
	line = strings.TrimSuffix(line, "\r")
	for i := range line {
		if e.columns(line[:i]) >= p.Character {
			return len(text) - len(rest) + i
		}
	}
	return len(text) - len(rest) + len(line)
}

// do runs change on the buffers, then tells the server.
func (e *Editor) do(change func()) {
	e.sync.Lock()
	defer e.sync.Unlock()
	change()
	e.flush()
}

// Flush sends the changes that the editor was holding back.
func (e *Editor) Flush() { e.do(func() {}) }

// Open opens a file.
func (e *Editor) Open(path string) { e.do(func() { e.load(e.Abs(path)) }) }

// Close closes a buffer, and loses what was not saved.
func (e *Editor) Close(path string) { e.do(func() { e.unload(e.Abs(path)) }) }

// Text returns a file as the editor has it: its buffer, or else the disk.
func (e *Editor) Text(path string) string {
	e.sync.Lock()
	defer e.sync.Unlock()
	if b := e.buffers[e.Abs(path)]; b != nil {
		return b.text
	}
	data, _ := os.ReadFile(e.Abs(path))
	return strings.TrimPrefix(string(data), bom)
}

// Splice types text over a range of bytes.
func (e *Editor) Splice(path string, start, end int, text string) {
	e.do(func() { e.splice(e.Abs(path), start, end, text) })
}

// Type types text over the first occurrence of old.
func (e *Editor) Type(path, old, text string) {
	e.t.Helper()
	e.TypeUnsent(path, old, text)
	e.Flush()
}

// TypeAtEnd types text at the end of a file's last line.
func (e *Editor) TypeAtEnd(path, text string) {
	e.do(func() {
		end := len(strings.TrimSuffix(e.load(e.Abs(path)).text, "\n"))
		e.splice(e.Abs(path), end, end, text)
	})
}

// TypeUnsent is Type in an editor whose didChange is still being debounced.
func (e *Editor) TypeUnsent(path, old, text string) {
	e.t.Helper()
	e.sync.Lock()
	defer e.sync.Unlock()
	i := strings.Index(e.load(e.Abs(path)).text, old)
	if i < 0 {
		e.t.Errorf("%s does not hold %q", path, old)
		return
	}
	e.splice(e.Abs(path), i, i+len(old), text)
}

// Select returns the range of the first occurrence of text in a file.
func (e *Editor) Select(path, text string) Range {
	e.t.Helper()
	all := e.Text(path)
	i := strings.Index(all, text)
	if i < 0 {
		e.t.Fatalf("%s does not hold %q:\n%s", path, text, all)
	}
	return Range{e.position(all, i), e.position(all, i+len(text))}
}

// Cursor returns a bare cursor at the start of text, as this editor sends it:
// in Helix it covers one character.
func (e *Editor) Cursor(path, text string) Range {
	e.t.Helper()
	r := e.Select(path, text)
	r.End = r.Start
	if e.profile.Name == "helix" {
		r.End.Character += e.columns(string([]rune(text)[0]))
	}
	return r
}

// SaveAll writes every changed buffer.
func (e *Editor) SaveAll() {
	e.do(func() {
		for path, b := range e.buffers {
			if b.changed {
				e.save(path, b)
			}
		}
	})
}

func (e *Editor) save(path string, b *buffer) {
	text := b.text
	if e.profile.lies && !strings.HasSuffix(text, "\n") {
		text += "\n" // Neovim's fixeol
	}
	if b.bom {
		text = bom + text
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		e.t.Errorf("saving: %v", err)
	}
	b.changed = false
	if b.synced {
		e.queue("didSave", Object{"textDocument": Object{"uri": e.uri(path)}})
	}
}
