package lsp

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/engines/vision"
	"pillion/engines/vision/markup"
)

// A menu gathers the code actions for one place. It stays quiet: a bare cursor
// gets actions only on a prompt comment, a marker, a diagnostic or a link.
type menu struct {
	*server
	doc         *document
	here        whereArgs // the document and range
	start, end  int       // the range in bytes
	first, last int       // and in lines
	settings    *config.Config
	actions     []protocol.CodeAction
}

// maxMenuHunks is the most hunks in a selection that are offered one by one.
const maxMenuHunks = 3

func (s *server) codeAction(p *protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	path, _ := lspwire.PathOf(string(p.TextDocument.URI))
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.documents[path]
	if d == nil {
		return []protocol.CodeAction{}, nil
	}
	lines := linesOf(p.Range)
	m := &menu{
		server: s, doc: d, here: whereArgs{URI: string(d.uri), Range: &p.Range},
		first: lines.First - 1, last: lines.Last - 1, actions: []protocol.CodeAction{},
	}
	m.start, m.end = d.Span(p.Range)
	s.active = place{path, m.first}
	if m.settings, _ = s.configs.Current(s.folderOf(path)); m.settings == nil {
		m.settings = &config.Config{} // the mistake has been reported, and any job will repeat it
	}

	c := commentAt(d.Mapper, d.language, m.first)
	fresh := c != nil && !m.asked(c)
	if fresh {
		m.addComment(c)
		m.actions[0].IsPreferred = new(true)
	}
	m.addMarkers()
	if c != nil && !fresh && !slices.ContainsFunc(s.tasks, func(t *task) bool { return !t.concluded && t.at == place{path, c.first} }) {
		m.addComment(c)
	}
	if c == nil {
		m.addDiagnostics(p.Context.Diagnostics)
		m.addLink()
	}
	if m.selects() && (c == nil || m.last > c.last) && (d.about == nil || d.about.Proposal == "") {
		m.addSelection(p.Context.Diagnostics)
	}

	return slices.DeleteFunc(m.actions, func(a protocol.CodeAction) bool {
		return len(p.Context.Only) > 0 && !slices.Contains(p.Context.Only, *a.Kind) && !slices.Contains(p.Context.Only, "")
	}), nil
}

// add adds a command, once. Editors list quick fixes first.
func (m *menu) add(kind protocol.CodeActionKind, c protocol.Command) {
	if !slices.ContainsFunc(m.actions, func(a protocol.CodeAction) bool {
		return a.Command.Command == c.Command && string(a.Command.Arguments[0]) == string(c.Arguments[0])
	}) {
		m.actions = append(m.actions, protocol.CodeAction{Title: "pillion: " + c.Title, Kind: &kind, Command: c})
	}
}

// selects reports whether the range is more than a cursor, which in Helix
// covers one character.
func (m *menu) selects() bool {
	selection := m.doc.Text[m.start:m.end]
	_, size := utf8.DecodeRuneInString(selection)
	return strings.TrimSpace(selection) != "" && (!m.client.helix || len(selection) > size)
}

// asked reports whether a comment, as it stands, is being worked on or has a
// proposal waiting. Its menu then starts with what comes next.
func (m *menu) asked(c *comment) bool {
	at, text := place{m.doc.path, c.first}, m.doc.Text[c.start:c.end]
	for _, t := range m.tasks {
		if t.at == at && t.source == text && (!t.concluded || !t.dismissed && t.document != "" && t.Status().Err == nil) {
			return true
		}
	}
	return slices.ContainsFunc(m.reviews, func(r *review) bool {
		return r.pending() && *r.at == at && r.Comment != nil && r.Comment.Text == text
	})
}

func (m *menu) addMarkers() {
	hunks := 0
	for _, mark := range m.markersOn(m.doc.path, m.first, m.last) {
		if mark.actions == nil {
			continue
		}
		if mark.hunk {
			if hunks++; hunks > maxMenuHunks {
				continue
			}
		}
		for _, c := range mark.actions() {
			m.add(protocol.CodeActionKindQuickFix, c)
		}
	}
}

// others returns the diagnostics that are not our own, the gravest first.
func others(all []protocol.Diagnostic) (found []protocol.Diagnostic, raw []protocol.LSPAny) {
	for _, d := range all {
		if from, _ := d.Source.Get(); from != source {
			// Another server's data can be large, and means nothing to us.
			found = append(found, protocol.Diagnostic{Range: d.Range, Severity: d.Severity, Source: d.Source, Message: d.Message})
		}
	}
	slices.SortStableFunc(found, func(a, b protocol.Diagnostic) int { return int(a.Severity) - int(b.Severity) })
	for _, d := range found {
		raw = append(raw, marshal(&d))
	}
	return found, raw
}

// addLink offers what can be done with the image or URL at the cursor.
func (m *menu) addLink() {
	line, column := m.doc.Line(m.first), m.start-m.doc.LineStart(m.first)
	if len(line) > chat.MaxLinkLine || m.first != m.last {
		return
	}
	links := chat.LinksIn(line)
	i := slices.IndexFunc(links, func(l chat.Link) bool { return l.Start <= column && column <= l.End })
	if strings.Contains(line, "![") || strings.Contains(line, "<img") || i >= 0 && links[i].Image {
		image, ok := markup.ImageAt(m.doc.Text, m.start)
		if ok && image.Source != "" && (i < 0 || links[i].Target == image.Source) {
			m.addImage(image.Source, m.here, true)
			return
		}
	}
	switch {
	case i < 0:
	case links[i].Image:
		m.addImage(links[i].Target, m.here, false)
	default:
		m.addPage(links[i].Target)
	}
}

func (m *menu) fix(title, name string, parts ...any) {
	m.add(protocol.CodeActionKindQuickFix, command(title, name, parts...))
}

func (m *menu) offer(title, name string, parts ...any) {
	m.add(protocol.CodeActionKindRefactor, command(title, name, parts...))
}

func (m *menu) addComment(c *comment) {
	prompt := prose.Line(c.prompt, titleWidth)
	where := whereArgs{URI: m.here.URI, Range: new(m.doc.RangeOf(c.start, c.end)), Comment: true}
	switch about := m.doc.about; {
	case c.verb == "search":
		m.fix("Search the web: "+prompt, "search", where)
	case about != nil && about.Proposal != "":
		m.fix("Refine the proposal: "+prompt, "refine", where)
	case about != nil && about.Plan:
		m.fix("Revise the plan: "+prompt, "ask", where)
	case about != nil:
		m.fix("Follow up: "+prompt, "ask", where)
	case c.verb == "plan":
		m.fix("Plan: "+prompt, "ask", where)
	default:
		if nearby := m.proposalNear(c); nearby != nil && !m.asked(c) {
			m.fix("Refine the proposal: "+prompt, "refine", project.HunkRef{ID: nearby.ID}, where)
		}
		m.fix("Run: "+prompt, "ask", where)
		m.addNamed(c.prompt, where)
		m.addUsers(c.prompt)
	}
}

// proposalNear returns the proposal that a comment is most likely about: the one that was
// asked for there, or the only one with a hunk beside it.
func (m *menu) proposalNear(c *comment) *review {
	for _, r := range slices.Backward(m.reviews) {
		if r.pending() && *r.at == (place{m.doc.path, c.first}) {
			return r
		}
	}
	if nearby := m.pendingAt(m.doc.path, c.first, c.last+1); len(nearby) == 1 {
		return nearby[0]
	}
	return nil
}

// addNamed offers what can be done with the first picture and the pages that a prompt names.
func (m *menu) addNamed(prompt string, where whereArgs) {
	images := chat.ImagesIn(prompt)
	if len(images) == 0 && strings.Contains(strings.ToLower(prompt), "clipboard") {
		images = []string{vision.Clipboard}
	}
	if len(images) > 0 {
		m.addImage(images[0], where, false)
	}
	for _, l := range chat.LinksIn(prompt) {
		if !l.Image {
			m.addPage(l.Target)
		}
	}
}

func (m *menu) addDiagnostics(all []protocol.Diagnostic) {
	found, raw := others(all)
	if len(found) == 0 || m.doc.about != nil {
		return
	}
	where := m.here
	where.Diagnostics = raw
	m.fix("Fix: "+prose.Line(messageOf(found[0]), titleWidth), "ask", chat.AskArgs{Action: chat.Fix}, where)
	m.fix("Search and fix", "ask", chat.AskArgs{Action: chat.Fix, Web: true}, where)
	m.fix("Search the web for this error", "search", where)
}

func (m *menu) addPage(url string) {
	m.offer("Read "+prose.Line(url, titleWidth), "fetch", commands.FetchArgs{URL: url}, m.here)
}

func (m *menu) addImage(image string, where whereArgs, embedded bool) {
	name := prose.Line(path.Base(image), titleWidth)
	if image == vision.Clipboard {
		name = "the clipboard's image"
	}
	m.offer("Describe "+name, "see", commands.SeeArgs{Image: image}, where)
	if m.doc.about != nil {
		return
	}
	m.offer("Insert the text of "+name+" here", "insertImageText", commands.ImageTextArgs{Image: image}, where)
	if embedded {
		m.offer("Write alt text for "+name, "writeAltText", where)
	}
	build := chat.AskArgs{Images: []string{image}}
	where.Title = "Build " + name
	if !where.Comment {
		build.Action, where.Range = chat.Build, new(lspwire.WholeLines(m.first, m.first))
	}
	m.offer("Build this: "+name, "ask", build, where)
}

func (m *menu) addSelection(diagnostics []protocol.Diagnostic) {
	if m.doc.about == nil {
		where := m.here
		_, where.Diagnostics = others(diagnostics)
		for _, p := range chat.SelectionPresets {
			m.offer(p.Title, "ask", chat.AskArgs{Action: p.Action}, where)
		}
		m.addUsers("")
	}
	m.offer("Search the web for the selection", "search", m.here)
}

// addUsers adds the actions of the settings. On a comment it adds only those
// whose command takes the prompt.
func (m *menu) addUsers(prompt string) {
	for _, action := range m.settings.Actions {
		otherLanguage := len(action.Languages) > 0 && !slices.Contains(action.Languages, m.doc.language)
		if otherLanguage || prompt != "" && !strings.Contains(action.Run, "PILLION_PROMPT") {
			continue
		}
		where, title := m.here, prose.Line(action.Title, titleWidth)
		where.Title = action.Title
		if action.Run == "" {
			m.offer(title, "ask", chat.AskArgs{Prompt: action.Prompt}, where)
			continue
		}
		m.offer(title, "stage", commands.StageArgs{Command: action.Run, Prompt: prompt, Title: action.Title, FromProject: action.FromProject}, where)
	}
}
