package marker

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/config"
	"pillion/lsp/client"
	"pillion/lsp/command"
	"pillion/lsp/comment"
	"pillion/lsp/document"
	"pillion/lsp/label"
)

// A menu gathers the code actions for one place. It stays quiet: a bare cursor
// gets actions only on a prompt comment, a marker, a diagnostic or a link.
type menu struct {
	scene       *Scene
	doc         *document.Document
	here        command.Where // the document and range
	start, end  int           // the range in bytes
	first, last int           // and in lines
	settings    *config.Config
	actions     []protocol.CodeAction
}

// maxMenuHunks is the most hunks in a selection that are offered one by one.
const maxMenuHunks = 3

// Actions returns the code actions for a range of an open document. The leading ones come first.
func (s *Scene) Actions(
	d *document.Document, p *protocol.CodeActionParams, settings *config.Config, leading []protocol.Command,
) []protocol.CodeAction {
	lines := document.LinesOf(p.Range)
	m := &menu{
		scene: s, doc: d, here: command.Where{URI: string(d.URI), Range: &p.Range}, settings: settings,
		first: lines.First - 1, last: lines.Last - 1, actions: []protocol.CodeAction{},
	}
	m.start, m.end = d.Span(p.Range)
	for _, c := range leading {
		m.add(protocol.CodeActionKindQuickFix, c)
	}
	if d.IsChat() {
		m.addLink()
	} else {
		m.fill(p.Context.Diagnostics)
	}
	return slices.DeleteFunc(m.actions, func(a protocol.CodeAction) bool {
		return len(p.Context.Only) > 0 && !slices.Contains(p.Context.Only, *a.Kind) && !slices.Contains(p.Context.Only, "")
	})
}

func (m *menu) fill(diagnostics []protocol.Diagnostic) {
	c := comment.At(m.doc.Mapper, m.doc.Language, m.first)
	m.addHunkComments(c)
	fresh := c != nil && !m.asked(c)
	if fresh {
		m.addComment(c)
		m.actions[0].IsPreferred = new(true)
	}
	m.addMarkers()
	if c != nil && !fresh && !m.running(c) {
		m.addComment(c)
	}
	if c == nil {
		m.addDiagnostics(diagnostics)
		m.addLink()
	}
	// Going to a diagnostic selects it, and the other servers' fixes must then stay near the top.
	onDiagnostic := slices.ContainsFunc(diagnostics, func(d protocol.Diagnostic) bool {
		from, _ := d.Source.Get()
		return d.Range == *m.here.Range && m.first == m.last && from != Source && m.scene.Client.BlockCursor
	})
	if m.selects() && !onDiagnostic && (c == nil || m.last > c.Last) && m.doc.Proposal() == "" {
		m.addSelection(diagnostics)
	}
}

// add adds a command, once. Editors list quick fixes first.
func (m *menu) add(kind protocol.CodeActionKind, c protocol.Command) {
	if !slices.ContainsFunc(m.actions, func(a protocol.CodeAction) bool {
		return a.Command.Command == c.Command && string(a.Command.Arguments[0]) == string(c.Arguments[0])
	}) {
		m.actions = append(m.actions, protocol.CodeAction{Title: "pillion: " + c.Title, Kind: &kind, Command: c})
	}
}

func (m *menu) fix(title, name string, parts ...any) {
	m.add(protocol.CodeActionKindQuickFix, command.New(title, name, parts...))
}

func (m *menu) offer(title, name string, parts ...any) {
	m.add(protocol.CodeActionKindRefactor, command.New(title, name, parts...))
}

// selects reports whether the range is more than a cursor, which in Helix
// covers one character.
func (m *menu) selects() bool {
	selection := m.doc.Text[m.start:m.end]
	_, size := utf8.DecodeRuneInString(selection)
	return strings.TrimSpace(selection) != "" && (!m.scene.Client.BlockCursor || len(selection) > size)
}

func (m *menu) addMarkers() {
	hunks := 0
	for _, mark := range m.scene.markersOn(m.doc.Path, m.first, m.last) {
		if mark.actions == nil {
			continue
		}
		if mark.hunk {
			hunks++
			if hunks > maxMenuHunks {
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
		if from, _ := d.Source.Get(); from != Source {
			// Another server's data can be large, and means nothing to us.
			found = append(found, protocol.Diagnostic{Range: d.Range, Severity: d.Severity, Source: d.Source, Message: d.Message})
		}
	}
	slices.SortStableFunc(found, func(a, b protocol.Diagnostic) int { return int(a.Severity) - int(b.Severity) })
	for _, d := range found {
		raw = append(raw, client.Marshal(&d))
	}
	return found, raw
}

func (m *menu) addDiagnostics(all []protocol.Diagnostic) {
	found, raw := others(all)
	if len(found) == 0 || m.doc.Meta != nil {
		return
	}
	where := m.here
	where.Diagnostics = raw
	m.fix("Fix: "+label.Title(MessageOf(found[0])), "ask", chat.AskArgs{Action: chat.Fix}, where)
	m.fix("Search and fix", "ask", chat.AskArgs{Action: chat.Fix, Web: true}, where)
	m.fix("Search the web for this error", "search", where)
}

func (m *menu) addSelection(diagnostics []protocol.Diagnostic) {
	if m.doc.Meta == nil {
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
		otherLanguage := len(action.Languages) > 0 && !slices.Contains(action.Languages, m.doc.Language)
		if otherLanguage || prompt != "" && !strings.Contains(action.Run, "PILLION_PROMPT") {
			continue
		}
		where, title := m.here, label.Title(action.Title)
		where.Title = action.Title
		if action.Run == "" {
			m.offer(title, "ask", chat.AskArgs{Prompt: action.Prompt}, where)
			continue
		}
		stage := commands.StageArgs{Command: action.Run, Prompt: prompt, Title: action.Title, FromProject: action.FromProject}
		m.offer(title, "stage", stage, where)
	}
}
