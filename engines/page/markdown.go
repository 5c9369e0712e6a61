package page

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"
)

// FromHTML extracts the content of a UTF-8 HTML page as Markdown. Links are
// resolved against address.
func FromHTML(ctx context.Context, text []byte, address *url.URL) (*Page, error) {
	d, err := parse(ctx, text)
	if err != nil {
		return nil, err
	}
	root := d.content(address)
	r := d.render(root, address)
	p := &Page{
		URL:          address.String(),
		Title:        d.title,
		Content:      string(r.out),
		Links:        r.links,
		NeedsBrowser: d.needsBrowser(root),
		Placeholder:  d.isPlaceholder(root),
	}
	if root.text < 2*Thin {
		p.movedTo = r.resolve(refreshTarget(d.refresh))
	}
	return p, nil
}

// FromFragment converts a piece of HTML to Markdown whole, with no extraction.
func FromFragment(ctx context.Context, fragment string, address *url.URL) (string, error) {
	d, err := parse(ctx, []byte(fragment))
	if err != nil {
		return "", err
	}
	return string(d.render(d.root, address).out), nil
}

func (d *document) render(root *node, address *url.URL) *renderer {
	r := &renderer{linker: newLinker(address)}
	r.out = make([]byte, 0, 2*root.text)
	if base, err := address.Parse(strings.TrimSpace(d.base)); err == nil {
		r.base = base
	}
	r.node(root)
	return r
}

// refreshTarget reads the address in a refresh such as "0; url='/new'".
func refreshTarget(refresh string) string {
	address := strings.TrimLeft(refresh, "0123456789.;, ")
	if name, value, ok := strings.Cut(address, "="); ok && strings.EqualFold(strings.TrimSpace(name), "url") {
		address = value
	}
	return strings.Trim(address, `'" `)
}

// renderer turns a tree into Markdown, and collects its links.
type renderer struct {
	writer
	*linker
}

func (r *renderer) children(n *node) {
	if tex, ok := typeset(n); ok {
		r.formula(tex)
		return
	}
	for i, kid := range n.kids {
		r.space = r.space || i > 0 && setApart(n.kids[i-1], kid)
		r.node(kid)
	}
}

// setApart reports whether two elements that touch are separate words: labels
// and links that a style sheet spaces out. Within a paragraph they are not, nor
// at punctuation, as in a signature.
func setApart(left, right *node) bool {
	if left.parent.tag == atom.P || !isStyled(left) || !isStyled(right) {
		return false
	}
	return !strings.ContainsRune("._:/-=*&<([{@$#", left.edge(true)) && !strings.ContainsRune(".,;_:-=<>()]}", right.edge(false))
}

func isStyled(n *node) bool {
	return !n.isText && n.text > 1 && (n.linked == n.text || n.tag == atom.Label || n.attr("class") != "")
}

func (r *renderer) node(n *node) {
	if n.dropped {
		return
	}
	if n.isText {
		r.text(n.src.Data)
		return
	}
	inside := func() { r.children(n) }
	switch n.tag {
	case atom.Sup:
		if r.isExponent(n) {
			r.raw("^")
		}
		inside()
	case atom.Br:
		r.lineBreak(min(r.breaks+1, 2))
	case atom.Pre:
		r.listing(n)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		r.inlineCode(n)
	case atom.B, atom.Strong:
		r.inSpan("**", "**", inside)
	case atom.I, atom.Em:
		r.inSpan("*", "*", inside)
	case atom.Del, atom.S, atom.Strike:
		r.inSpan("~~", "~~", inside)
	case atom.A:
		r.link(n, inside)
	case atom.Math:
		r.math(n)
	case atom.Li:
		r.item(n, "- ")
	case atom.Ul, atom.Ol, atom.Menu:
		r.list(n)
	default:
		if !n.isBlock() {
			inside()
			return
		}
		r.lineBreak(2)
		r.block(n)
		r.lineBreak(2)
	}
}

// isExponent reports whether a <sup> raises the number before it. Without a mark, 2<sup>32</sup> would read as 232.
func (r *renderer) isExponent(sup *node) bool {
	afterDigit := len(r.out) > 0 && !r.space && r.breaks == 0 && isDigit(r.out[len(r.out)-1])
	if !afterDigit || sup.linked > 0 || sup.text == 0 || sup.text > 8 {
		return false
	}
	text := sup.plain()
	return len(text) == 1 || text != "" && !unicode.IsLetter(rune(text[len(text)-1])) // and not the "st" of 1st
}

func (r *renderer) block(n *node) {
	switch {
	case r.flat > 0:
		r.children(n)
	case n.isHeading() && n.pres == 0:
		r.heading = headingLevel(n.tag)
		r.flat++
		r.children(n)
		r.flat--
		r.heading = 0
	case n.tag == atom.Blockquote:
		r.inFrame(frame{"> ", "> "}, func() { r.children(n) })
	case n.tag == atom.Table && r.table(n):
	default:
		r.children(n)
	}
}

func (r *renderer) list(n *node) {
	gap := 2
	if n.parent.tag == atom.Li {
		gap = 1
	}
	r.lineBreak(gap)
	number, err := strconv.Atoi(n.attr("start"))
	if err != nil || number < 0 || number > 1e8 {
		number = 1
	}
	for _, kid := range n.kids {
		if n.tag == atom.Ol && kid.tag == atom.Li && !kid.dropped {
			r.item(kid, strconv.Itoa(number)+". ")
			number++
		} else {
			r.node(kid)
		}
	}
	r.lineBreak(gap)
}

func (r *renderer) item(n *node, marker string) {
	r.lineBreak(1)
	if r.flat > 0 {
		r.children(n)
	} else {
		r.inFrame(frame{marker, strings.Repeat(" ", len(marker))}, func() { r.children(n) })
	}
	r.lineBreak(1)
}

func (r *renderer) inlineCode(n *node) {
	if n.pres > 0 {
		r.children(n)
		return
	}
	raw := listingText(n)
	code := oneLine(raw)
	r.space = r.space || strings.TrimLeftFunc(raw, unicode.IsSpace) != raw
	if code == "" {
		return
	}
	write := func() { r.code(code) }
	if len(n.kids) == 1 && n.kids[0].tag == atom.A {
		r.link(n.kids[0], write)
	} else {
		write()
	}
	r.space = strings.TrimRightFunc(raw, unicode.IsSpace) != raw
}

func (r *renderer) link(n *node, body func()) {
	href := strings.TrimSpace(n.attr("href"))
	if strings.HasPrefix(href, "#") {
		// The mark beside a heading says nothing, and the heading is no link.
		if n.text <= 6 && n.codes == 0 && !strings.ContainsFunc(n.plain(), isAlphanumeric) {
			return
		}
		if r.heading > 0 {
			href = ""
		}
	}
	address := ""
	if n.text > 0 {
		address = r.follow(href, n.plain)
	}
	if address == "" {
		body()
		return
	}
	r.inSpan("[", "]("+address+")", body)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Plain returns the text of a fragment of HTML, on one line.
func Plain(fragment string) string {
	d, err := parse(context.Background(), []byte(fragment))
	if err != nil {
		return ""
	}
	return d.root.plain()
}

// Escape makes a text safe as one line of Markdown, or as a link's label.
func Escape(text string) string {
	w := writer{spans: []span{{}}}
	w.text(text)
	return string(w.out)
}
