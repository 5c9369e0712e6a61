package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// node is an element or a run of text, with what extraction has learnt about
// it. The parser bounds the depth of the tree, so walks may recurse.
type node struct {
	src    *html.Node
	parent *node
	kids   []*node
	tag    atom.Atom // zero for text and for custom elements

	hint      hint
	dropped   bool
	isText    bool
	holdsCore bool // it is the core, or an ancestor of it
	counts
}

// counts are totals over a node's subtree, less what was dropped. Text is
// measured by textWeight.
type counts struct {
	text   int
	linked int // the part of text that is inside links
	prose  int // the part of text that reads as paragraphs or code
	pres   int32
	codes  int32
	titles int32 // top headings
	mains  int32 // main landmarks
	jumps  int32 // links within the page
}

func (c *counts) add(o counts) {
	c.text += o.text
	c.linked += o.linked
	c.prose += o.prose
	c.pres += o.pres
	c.codes += o.codes
	c.titles += o.titles
	c.mains += o.mains
	c.jumps += o.jumps
}

func (n *node) attr(key string) string { return attr(n.src, key) }

func attr(n *html.Node, key string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val
		}
	}
	return ""
}

// walk visits n and its descendants in order, leaving out dropped nodes and
// the children of a node for which visit returns false.
func (n *node) walk(visit func(*node) bool) {
	if n.dropped || !visit(n) {
		return
	}
	for _, kid := range n.kids {
		kid.walk(visit)
	}
}

// drop walks n's subtree and drops each element that unwanted picks, but does not
// enter those that enter refuses. It reports whether it dropped any. The counts are left as they were.
func (n *node) drop(unwanted, enter func(*node) bool) (changed bool) {
	if n.dropped || n.isText {
		return false
	}
	n.dropped = unwanted(n)
	if n.dropped || !enter(n) {
		return n.dropped
	}
	for _, kid := range n.kids {
		changed = kid.drop(unwanted, enter) || changed
	}
	return changed
}

func always(*node) bool { return true }

// find returns the first of n's descendants that matches, or nil.
func (n *node) find(match func(*node) bool) *node {
	for _, kid := range n.kids {
		if kid.dropped {
			continue
		}
		if match(kid) {
			return kid
		}
		if found := kid.find(match); found != nil {
			return found
		}
	}
	return nil
}

// within reports whether n is ancestor, or beneath it.
func (n *node) within(ancestor *node) bool {
	for n != nil && n != ancestor {
		n = n.parent
	}
	return n != nil
}

func (n *node) holds(tag atom.Atom) bool {
	return n.find(func(m *node) bool { return m.tag == tag }) != nil
}

// plain is the subtree's text on one line.
func (n *node) plain() string {
	var b strings.Builder
	n.walk(func(n *node) bool {
		if n.isText {
			b.WriteString(n.src.Data)
		} else if n.tag == atom.Br || n.isBlock() {
			b.WriteByte(' ')
		}
		return true
	})
	return oneLine(b.String())
}

// edge is the first or the last character of the subtree's text, or zero.
func (n *node) edge(last bool) rune {
	if n.isText {
		c, _ := utf8.DecodeRuneInString(n.src.Data)
		if last {
			c, _ = utf8.DecodeLastRuneInString(n.src.Data)
		}
		return c
	}
	kids := slices.All(n.kids)
	if last {
		kids = slices.Backward(n.kids)
	}
	for _, kid := range kids {
		if kid.text > 0 {
			return kid.edge(last)
		}
	}
	return 0
}

// oneLine collapses white space.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func (n *node) isHeading() bool { return headingLevel(n.tag) > 0 }

func headingLevel(tag atom.Atom) int {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(tag.String()[1] - '0')
	}
	return 0
}

func (n *node) isBlock() bool {
	switch n.tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Html, atom.Legend,
		atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table,
		atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// textWeight measures text in bytes other than white space, which weighs a
// CJK character about as much as the letters that would say the same.
func textWeight(s string) int {
	weight := 0
	for i := range len(s) {
		if s[i] > ' ' {
			weight++
		}
	}
	return weight
}

// minProse is the least unlinked text that counts as a paragraph.
const minProse = 50

// measure fills in the counts of n's subtree. It returns the text that flows
// on into the parent's paragraph, and the linked part of that.
func (n *node) measure(inLink bool) (run, runLinked int) {
	if n.isText && !n.dropped {
		if inLink {
			n.linked = n.text
		}
		return n.text, n.linked
	}
	n.counts = counts{}
	if n.dropped {
		return 0, 0
	}
	inLink = inLink || n.tag == atom.A && n.attr("href") != ""
	for _, kid := range n.kids {
		text, linked := kid.measure(inLink)
		run, runLinked = run+text, runLinked+linked
		n.add(kid.counts)
	}
	n.countSelf(run, runLinked)
	if n.isBlock() {
		return 0, 0
	}
	return run, runLinked
}

// countSelf adds what the element itself is to the counts of its children.
// run is the text that stands directly in it, and runLinked the linked part of that.
func (n *node) countSelf(run, runLinked int) {
	switch {
	case n.tag == atom.Pre:
		n.counts = counts{text: n.text, prose: n.text, pres: int32(min(n.text, 1))}
	case n.tag == atom.Code:
		n.codes++
	case isTopHeading(n):
		n.titles++
	case n.tag == atom.A && strings.HasPrefix(n.attr("href"), "#") && n.attr("href") != "#":
		n.jumps++
	case n.isBlock() && !n.isHeading() && run-runLinked >= minProse && runLinked*2 < run:
		n.prose += run
	}
	if n.has(hintMain) {
		n.mains++
	}
}
