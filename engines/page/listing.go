package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isListing reports whether an element other than <pre> is a block of code.
func isListing(src *html.Node, inCode bool) bool {
	switch src.DataAtom {
	case atom.Xmp, atom.Listing, atom.Plaintext:
		return true
	case atom.Code:
		return !inCode && standsAsBlock(src)
	case atom.Div:
		return !inCode && isRowsOfCode(src)
	}
	return false
}

// standsAsBlock reports whether a <code> outside any <pre> is a listing: it
// has several lines, and its parent holds nothing else.
func standsAsBlock(code *html.Node) bool {
	for _, next := range []*html.Node{code.PrevSibling, code.NextSibling} {
		if next == nil {
			continue
		}
		isBlank := next.Type == html.TextNode && textWeight(next.Data) == 0
		isOutermost := next.PrevSibling == nil || next.NextSibling == nil
		if !isBlank || !isOutermost {
			return false
		}
	}
	if tag := code.Parent.DataAtom; tag != atom.Div && tag != atom.P && tag != atom.Figure && tag != atom.Blockquote {
		return false
	}
	for n := range code.Descendants() {
		if n.DataAtom == atom.Br || n.DataAtom == atom.Div || n.Type == html.TextNode && strings.Contains(strings.TrimSpace(n.Data), "\n") {
			return true
		}
	}
	return false
}

// isRowsOfCode reports whether a <div> is a listing: it is named as code, and
// has a <div> for each line. Verse has such lines too, under other names.
// What follows the last line, a button or tooltips, is no part of it.
func isRowsOfCode(div *html.Node) bool {
	if !isNamed(div, "code", "fragment", "highlight", "source", "listing") {
		return false
	}
	rows, ended := 0, false
	for child := range div.ChildNodes() {
		switch {
		case isRow(child) && !ended:
			rows++
		case isRow(child), child.Type == html.TextNode && textWeight(child.Data) > 0:
			return false
		case child.Type == html.ElementNode:
			ended = true
		}
	}
	return rows > 0
}

func isRow(n *html.Node) bool { return n.DataAtom == atom.Div && isNamed(n, "line") }

// isNamed reports whether one of an element's classes ends in one of the words.
func isNamed(n *html.Node, words ...string) bool {
	for name := range strings.FieldsSeq(attr(n, "class")) {
		if slices.Contains(words, name[strings.LastIndexAny(name, "-_")+1:]) {
			return true
		}
	}
	return false
}

// variantsIn returns the <code> elements of a <pre> that holds one example in
// several forms, of which a browser shows one. Each names its language.
func variantsIn(pre *node) []*node {
	var variants []*node
	for _, kid := range pre.kids {
		switch {
		case kid.dropped, !kid.isText && kid.text == 0:
		case kid.tag == atom.Code && strings.Contains(kid.attr("class"), "language-"):
			variants = append(variants, kid)
		default:
			return nil
		}
	}
	return variants
}

func (r *renderer) listing(pre *node) {
	if variants := variantsIn(pre); len(variants) > 1 {
		for _, variant := range variants {
			r.listing(variant)
		}
		return
	}
	code := strings.TrimRight(strings.TrimLeft(listingText(pre), "\n"), "\n")
	switch {
	case strings.TrimSpace(code) == "":
	case r.flat > 0:
		r.code(oneLine(code))
	default:
		r.fence(languageOf(pre), code)
	}
}

// listingText is the text of a code element as a browser lays it out.
// Highlighters end lines with a line feed, a <br>, or an element for each.
func listingText(code *node) string {
	if len(code.kids) == 1 && code.kids[0].isText {
		return code.kids[0].src.Data
	}
	l := lineJoiner{code: code}
	l.visit(code)
	return string(l.out)
}

// lineJoiner collects the text of a code element.
type lineJoiner struct {
	code      *node
	out       []byte
	lineEnded bool // an element has ended its line, and no line feed has been written for it
}

func (l *lineJoiner) midLine() bool { return len(l.out) > 0 && l.out[len(l.out)-1] != '\n' }

func (l *lineJoiner) write(text string) {
	if text == "" {
		return
	}
	if l.lineEnded && text[0] != '\n' {
		l.out = append(l.out, '\n')
	}
	l.out = append(l.out, text...)
	l.lineEnded = false
}

func (l *lineJoiner) visit(n *node) {
	betweenRows := n.parent == l.code && l.code.src.DataAtom == atom.Div && !isRow(n.src)
	switch {
	case n.dropped, betweenRows:
	case n.isText:
		l.write(n.src.Data)
	case n.tag == atom.Br:
		l.write("\n")
	default:
		l.element(n)
	}
}

func (l *lineJoiner) element(n *node) {
	isLine := n != l.code && (n.isBlock() && n.tag != atom.Td || hasClass(n, "line") || hasClass(n, "code-line"))
	if isLine && (l.lineEnded || l.midLine()) {
		l.write("\n")
	}
	start := len(l.out)
	kids := n.kids
	if len(kids) == 2 && kids[1].isBlock() && isLineNumber(kids[0]) {
		kids = kids[1:]
	}
	for _, kid := range kids {
		l.visit(kid)
	}
	if isLine && (l.midLine() || len(l.out) == start) {
		l.lineEnded = true
	}
}

// isLineNumber reports whether an element holds a small number and nothing else.
func isLineNumber(n *node) bool {
	return !n.isBlock() && len(n.kids) == 1 && n.kids[0].isText && n.text <= 5 && strings.Trim(n.kids[0].src.Data, "0123456789") == ""
}

func hasClass(n *node, want string) bool {
	for name := range strings.FieldsSeq(n.attr("class")) {
		if name == want {
			return true
		}
	}
	return false
}

// languageOf finds the language that a listing, its <code> or its wrappers name.
func languageOf(pre *node) string {
	places := make([]*node, 0, 5)
	for _, kid := range pre.kids {
		if kid.tag == atom.Code {
			places = append(places, kid)
			break
		}
	}
	for n := pre; n != nil && n.pres <= 1 && len(places) < 5; n = n.parent {
		places = append(places, n)
	}
	for _, n := range places {
		if len(n.src.Attr) == 0 {
			continue
		}
		for _, name := range languageNames(n) {
			name = strings.ToLower(strings.TrimSuffix(name, ";"))
			plain := name == "" || name == "none" || name == "default" || name == "text" || name == "plain" || name == "plaintext"
			if !plain && len(name) <= 20 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#-_") == "" {
				return name
			}
		}
	}
	return ""
}

func languageNames(n *node) []string {
	names := []string{n.attr("data-language"), n.attr("data-lang")}
	previous := ""
	for class := range strings.FieldsSeq(n.attr("class")) {
		if previous == "brush:" || previous == "sourceCode" {
			names = append(names, class)
		}
		for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-", "brush:"} {
			if name, ok := strings.CutPrefix(class, prefix); ok {
				names = append(names, name)
				break
			}
		}
		previous = class
	}
	return names
}
