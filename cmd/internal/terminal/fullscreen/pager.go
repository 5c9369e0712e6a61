package fullscreen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
)

// A query is the text typed after a slash.
type query struct {
	text   string
	typing bool
}

func (q *query) press(msg tea.KeyPressMsg) {
	switch msg.Code {
	case tea.KeyEnter:
		q.typing = false
	case tea.KeyEscape:
		*q = query{}
	case tea.KeyBackspace:
		_, size := utf8.DecodeLastRuneInString(q.text)
		q.text = q.text[:len(q.text)-size]
	default:
		q.text += terminal.Sanitize(msg.Text)
	}
}

func (q *query) view() string { return "/" + q.text + "▏" }

// A pager scrolls and searches one transcript.
type pager struct {
	terminal.Palette
	render        func(width int) string // the transcript, styled
	otherKeys     string                 // help for the keys that its owner takes
	wrap          bool
	width, height int

	lines     []string
	top, left int
	search    query
	matches   []match
	current   int
}

type match struct{ line, from, to int } // in columns

// unlimited is a width that no line reaches.
const unlimited = 1 << 20

// layout renders the transcript again, and stays at about the same place.
func (p *pager) layout(width, height int) {
	p.width = max(width, 10)
	p.height = height
	p.left = 0
	limit := unlimited
	if p.wrap {
		limit = p.width
	}
	text := strings.ReplaceAll(p.render(limit), "\t", "    ")
	before := max(len(p.lines), 1)
	p.lines = markdown.CutLines(strings.TrimSuffix(text, "\n"), limit)
	p.scrollTo(p.top * len(p.lines) / before)
	p.find()
}

func (p *pager) scrollTo(top int) { p.top = max(min(top, len(p.lines)-p.height), 0) }

func (p *pager) press(key string) (closed bool) {
	switch key {
	case "q", "esc":
		closed = key == "q" || p.search.text == ""
		p.search = query{}
		p.matches = nil
	case "/":
		p.search = query{typing: true}
		p.matches = nil
	case "n":
		p.show(p.current + 1)
	case "N":
		p.show(p.current - 1)
	case "w":
		p.wrap = !p.wrap
		p.layout(p.width, p.height)
	case "left", "h":
		p.left = max(p.left-p.width/4, 0)
	case "right", "l":
		if slices.ContainsFunc(p.lines, func(line string) bool { return ansi.StringWidth(line) > p.left+p.width }) {
			p.left += p.width / 4
		}
	default:
		p.scrollTo(p.top + distanceOf(key, p.height, len(p.lines)))
	}
	return closed
}

// find lists the matches, in either case, and shows the first from here on.
func (p *pager) find() {
	p.matches = nil
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(p.search.text))
	if p.search.text == "" || err != nil {
		return
	}
	for i, line := range p.lines {
		line = ansi.Strip(line)
		column := 0
		done := 0
		for _, at := range pattern.FindAllStringIndex(line, -1) {
			from := column + ansi.StringWidth(line[done:at[0]])
			column = from + ansi.StringWidth(line[at[0]:at[1]])
			done = at[1]
			p.matches = append(p.matches, match{i, from, column})
		}
	}
	p.show(p.firstMatchFrom(p.top))
}

func (p *pager) firstMatchFrom(line int) int {
	i, _ := slices.BinarySearchFunc(p.matches, line, func(m match, line int) int { return m.line - line })
	return i
}

// show brings a match into view. The numbers wrap around.
func (p *pager) show(i int) {
	if len(p.matches) == 0 {
		return
	}
	p.current = (i + len(p.matches)) % len(p.matches)
	m := p.matches[p.current]
	if m.line < p.top || m.line >= p.top+p.height {
		p.scrollTo(m.line - p.height/3)
	}
	if m.from < p.left || m.to > p.left+p.width {
		p.left = 0
		if m.to > p.width {
			p.left = max(m.from-p.width/3, 0)
		}
	}
}

func (p *pager) view() (body []string, position, help string) {
	end := min(p.top+p.height, len(p.lines))
	for i := p.top; i < end; i++ {
		body = append(body, ansi.Cut(p.lines[i], p.left, p.left+p.width))
	}
	for i := p.firstMatchFrom(p.top); i < len(p.matches) && p.matches[i].line < end; i++ {
		m := p.matches[i]
		line := &body[m.line-p.top]
		from := max(m.from-p.left, 0)
		to := min(m.to-p.left, p.width)
		if from < to {
			// Reverse video is no colour, so it serves under NO_COLOR too.
			style := ansi.Style{}.Reverse(true).Underline(i == p.current)
			*line = ansi.Cut(*line, 0, from) + ansi.ResetStyle + style.Styled(ansi.Strip(ansi.Cut(*line, from, to))) + ansi.Cut(*line, to, p.width)
		}
	}

	keys := "w unwrap"
	if !p.wrap {
		keys = "w wrap · ←/→ scroll"
	}
	keys += p.otherKeys + " · q back"
	switch {
	case p.search.typing:
		help = p.search.view()
	case p.search.text == "":
		help = p.Dim("/ find · " + keys)
	case len(p.matches) == 0:
		help = fmt.Sprintf("/%s: no match  %s", p.search.text, p.Dim(keys))
	default:
		help = fmt.Sprintf("/%s: %d of %d  %s", p.search.text, p.current+1, len(p.matches), p.Dim("n next · N previous · "+keys))
	}
	return body, fmt.Sprintf("%d-%d of %d", p.top+1, end, len(p.lines)), help
}
