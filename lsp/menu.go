package lsp

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"pillion/commands/config"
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
	here        arguments // the document and range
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
		server: s, doc: d, here: arguments{URI: string(d.uri), Range: &p.Range},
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

func (m *menu) fix(title, name string, a arguments) {
	m.add(protocol.CodeActionKindQuickFix, command(title, name, a))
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

func (m *menu) onComment(c *comment) arguments {
	return arguments{URI: m.here.URI, Range: new(m.doc.RangeOf(c.start, c.end)), Comment: true}
}

func (m *menu) addComment(c *comment) {
	prompt, a := prose.Line(c.prompt, titleWidth), m.onComment(c)
	switch about := m.doc.about; {
	case c.verb == "search":
		a.Query = c.prompt
		m.fix("Search the web: "+prompt, "search", a)
		return
	case about != nil && about.Proposal != "":
		m.fix("Refine the proposal: "+prompt, "refine", a)
		return
	case about != nil && about.Plan:
		m.fix("Revise the plan: "+prompt, "ask", a)
		return
	case about != nil:
		m.fix("Follow up: "+prompt, "ask", a)
		return
	case c.verb == "plan":
		m.fix("Plan: "+prompt, "ask", a)
		return
	}

	// A comment where a proposal was asked for, or beside one of its hunks, is
	// most likely about that proposal.
	nearby := m.pendingAt(m.doc.path, c.first, c.last+1)
	for _, r := range m.reviews {
		if r.pending() && *r.at == (place{m.doc.path, c.first}) {
			nearby = []*review{r}
		}
	}
	if len(nearby) == 1 && !m.asked(c) {
		refine := a
		refine.Proposal = nearby[0].ID
		m.fix("Refine the proposal: "+prompt, "refine", refine)
	}
	m.fix("Run: "+prompt, "ask", a)

	images := imagesIn(c.prompt)
	if len(images) == 0 && strings.Contains(strings.ToLower(c.prompt), "clipboard") {
		images = []string{vision.Clipboard}
	}
	if len(images) > 0 {
		m.addImage(images[0], a, false)
	}
	for _, l := range linksIn(c.prompt) {
		if !l.image {
			m.addPage(l.target)
		}
	}
	m.addUsers(c.prompt)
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

func (m *menu) addDiagnostics(all []protocol.Diagnostic) {
	found, raw := others(all)
	if len(found) == 0 || m.doc.about != nil {
		return
	}
	message := messageOf(found[0])
	a := m.here
	a.Action, a.Diagnostics = "fix", raw
	m.fix("Fix: "+prose.Line(message, titleWidth), "ask", a)
	a.Web = true
	m.fix("Search and fix", "ask", a)

	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	a = m.here
	a.Query = strings.TrimSuffix(prose.Line(m.doc.language+" "+first, maxQuery), "…")
	m.fix("Search the web for this error", "search", a)
}

// addLink offers what can be done with the image or URL at the cursor.
func (m *menu) addLink() {
	line, column := m.doc.Line(m.first), m.start-m.doc.LineStart(m.first)
	if len(line) > maxLinkLine || m.first != m.last {
		return
	}
	links := linksIn(line)
	i := slices.IndexFunc(links, func(l link) bool { return l.start <= column && column <= l.end })
	if strings.Contains(line, "![") || strings.Contains(line, "<img") || i >= 0 && links[i].image {
		image, ok := markup.ImageAt(m.doc.Text, m.start)
		if ok && image.Source != "" && (i < 0 || links[i].target == image.Source) {
			m.addImage(image.Source, m.here, true)
			return
		}
	}
	switch {
	case i < 0:
	case links[i].image:
		m.addImage(links[i].target, m.here, false)
	default:
		m.addPage(links[i].target)
	}
}

func (m *menu) addPage(url string) {
	a := m.here
	a.URL = url
	m.add(protocol.CodeActionKindRefactor, command("Read "+prose.Line(url, titleWidth), "fetch", a))
}

func (m *menu) addImage(image string, at arguments, embedded bool) {
	name := prose.Line(path.Base(image), titleWidth)
	if image == vision.Clipboard {
		name = "the clipboard's image"
	}
	offer := func(title, name string) {
		a := at
		a.Image = image
		m.add(protocol.CodeActionKindRefactor, command(title, name, a))
	}
	offer("Describe "+name, "see")
	if m.doc.about != nil {
		return
	}
	offer("Insert the text of "+name+" here", "insertImageText")
	if embedded {
		offer("Write alt text for "+name, "writeAltText")
	}
	at.Images, at.Title = []string{image}, "Build "+name
	if !at.Comment {
		at.Prompt, at.Range = buildPrompt, new(lspwire.WholeLines(m.first, m.first))
	}
	m.add(protocol.CodeActionKindRefactor, command("Build this: "+name, "ask", at))
}

const buildPrompt = "Build what the picture shows, here, with the language and libraries that the project already uses."

func (m *menu) addSelection(diagnostics []protocol.Diagnostic) {
	if m.doc.about == nil {
		for _, p := range presets[1:] { // a fix needs a diagnostic
			a := m.here
			a.Action = p.name
			_, a.Diagnostics = others(diagnostics)
			m.add(protocol.CodeActionKindRefactor, command(p.title, "ask", a))
		}
		m.addUsers("")
	}
	m.add(protocol.CodeActionKindRefactor, command("Search the web for the selection", "search", m.here))
}

// addUsers adds the actions of the settings. On a comment it adds only those
// whose command takes the prompt.
func (m *menu) addUsers(prompt string) {
	for _, action := range m.settings.Actions {
		if len(action.Languages) > 0 && !slices.Contains(action.Languages, m.doc.language) ||
			prompt != "" && !strings.Contains(action.Run, "PILLION_PROMPT") {
			continue
		}
		a, name := m.here, "ask"
		a.Title, a.Prompt = action.Title, action.Prompt
		if action.Run != "" {
			a.Command, a.Project, a.Prompt, name = action.Run, action.FromProject, prompt, "stage"
		}
		m.add(protocol.CodeActionKindRefactor, command(prose.Line(action.Title, titleWidth), name, a))
	}
}
