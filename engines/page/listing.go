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
		if next != nil && (next.Type != html.TextNode || textWeight(next.Data) > 0 || next.PrevSibling != nil && next.NextSibling != nil) {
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

func (r *renderer) listing(pre *node) {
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
	var out []byte
	owed := false // an element has ended its line
	midLine := func() bool { return len(out) > 0 && out[len(out)-1] != '\n' }
	var visit func(n *node)
	visit = func(n *node) {
		text := ""
		switch {
		case n.dropped, n.parent == code && code.src.DataAtom == atom.Div && !isRow(n.src):
			return
		case n.isText():
			text = n.src.Data
		case n.tag == atom.Br:
			text = "\n"
		}
		if text != "" {
			if owed && text[0] != '\n' {
				out = append(out, '\n')
			}
			out, owed = append(out, text...), false
			return
		}
		line := n != code && (n.isBlock() && n.tag != atom.Td || hasClass(n, "line") || hasClass(n, "code-line"))
		if line && (owed || midLine()) {
			out, owed = append(out, '\n'), false
		}
		start := len(out)
		for i, kid := range n.kids {
			if i == 0 && len(n.kids) == 2 && n.kids[1].isBlock() && isLineNumber(kid) {
				continue
			}
			visit(kid)
		}
		if line {
			owed = owed || midLine() || len(out) == start
		}
	}
	visit(code)
	return string(out)
}

// isLineNumber reports whether an element holds a small number and nothing else.
func isLineNumber(n *node) bool {
	return !n.isBlock() && len(n.kids) == 1 && n.kids[0].isText() && n.text <= 5 && strings.Trim(n.kids[0].src.Data, "0123456789") == ""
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
	var places []*node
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
