package page

import (
	"cmp"
	"net/url"
	"slices"

	"golang.org/x/net/html/atom"
)

// Extraction finds the densest group of paragraphs (the core), drops the
// furniture that does not contain it, and widens the core to the content.
//
// How far to widen depends on the kind of page. An article is its running
// text, and everything around that is trimming. Any other page (a manual, an
// index, a question with its answers) is also made of headings, lists, links
// and code, so it takes its whole main part. To take a manual for an article
// loses text, and the opposite only adds some, so an article must say it is one.

// content returns the subtree that holds the page's content, with everything
// else in it dropped.
func (d *document) content(address *url.URL) *node {
	d.dropUnseen()
	core := d.core()
	inBody := false
	for n := core; n != nil; n = n.parent {
		n.holdsCore = true
		d.thread = d.thread || n.has(hintComments)
		inBody = inBody || n.has(hintBody)
	}
	d.keepSoleProse(core)
	landmark := d.landmark(core)
	// Many sites call every page an article, also their indexes and API listings.
	story := inBody || d.story && core.prose >= 5*minProse && landmark.jumps < 12
	technical := landmark.pres > 0 || landmark.codes >= 3 || looksLikeManual(address)
	if story && !d.thread && !technical {
		d.dropFurniture(isArticleFurniture)
		root := widenArticle(core)
		d.trimArticle(root)
		return root
	}
	d.dropFurniture(d.isReferenceFurniture)
	root := d.widenReference(core, landmark)
	trimPreamble(root)
	trimSignposts(root)
	return root
}

// dropFurniture drops the elements that match, and the titles that they leave
// behind. It spares the core, code, and words within a sentence.
func (d *document) dropFurniture(isFurniture func(*node) bool) {
	isChapterIndex := func(n *node) bool { return n.parent != nil && n.parent.holdsCore && isIndex(n) }
	unwanted := func(n *node) bool {
		spared := n.holdsCore || n.pres+n.mains > 0 || !n.has(hintFurniture)
		return !spared && isFurniture(n) && !isPhrase(n) && !isQuoted(n) && !isChapterIndex(n)
	}
	enter := func(n *node) bool {
		// In a table of data, "date" and "author" name columns.
		isData := n.tag == atom.Table && !n.holdsCore && n.linked*10 <= n.text*9
		return n.tag != atom.Pre && !isData && !isChapterIndex(n)
	}
	if d.root.drop(unwanted, enter) {
		d.root.drop(func(n *node) bool { return !n.holdsCore && isOrphanedLabel(n) }, always)
		d.root.measure(false)
	}
}

// dropUnseen drops what a reader would not see. A hidden part stays if it has
// code, as the tabs of an example do, or most of the page's prose, which a
// script was to reveal.
func (d *document) dropUnseen() {
	total := d.root.prose
	unseen := func(n *node) bool {
		mostProse := n.prose*2 > total
		switch {
		case n.has(hintControl):
			return !mostProse && !unfoldsSection(n)
		case n.has(hintHidden | hintNoscript):
			toBeRevealed := mostProse && n.prose >= 4*minProse
			return n.pres == 0 && !toBeRevealed && !n.holdsMath()
		}
		return false
	}
	if d.root.drop(unseen, always) {
		d.root.measure(false)
	}
}

// unfoldsSection reports whether n is a button that is also a section's heading.
func unfoldsSection(n *node) bool {
	fillsHeading := n.parent.isHeading() && n.text == n.parent.text
	return n.tag == atom.Button && (fillsHeading || slices.ContainsFunc(n.kids, (*node).isHeading))
}

func (n *node) holdsMath() bool { return len(n.kids) > 0 && n.kids[0].tag == atom.Math }

// core finds the element with the most prose close beneath it. Prose counts
// for less with each level that it is further down, and inside furniture.
func (d *document) core() *node {
	best, bestScore := d.root, 0.0
	var visit func(n *node, trust float64) float64
	visit = func(n *node, trust float64) float64 {
		if n.dropped || n.prose == 0 || n.isNotice() {
			return 0
		}
		doubt := 1.0
		if !n.has(hintMain|hintBody) && n.has(hintFurniture) && !n.framesPage() {
			doubt = 0.2
		}
		own, below := n.prose, 0.0
		for _, kid := range n.kids {
			if !kid.dropped && n.tag != atom.Pre {
				own -= kid.prose
				below += visit(kid, trust*doubt)
			}
		}
		score := (float64(own) + below) * trust * doubt * (1 - float64(n.linked)/float64(n.text))
		if n.has(hintBody) {
			score *= 1.5
		}
		if score > bestScore && !n.isParagraph() {
			best, bestScore = n, score
		}
		if n.isParagraph() {
			return (float64(own) + below) * doubt
		}
		return (float64(own) + below/2) * doubt
	}
	visit(d.root, 1)
	if bestScore == 0 {
		// A page of links has no prose, and begins at its title.
		return cmp.Or(d.root.find(func(n *node) bool { return n.has(hintMain) }), d.root.find(d.isTitle), d.root)
	}
	// A table is never a text by itself, and its rows are nothing without it.
	for best.tag == atom.Tr || best.tag == atom.Tbody || best.tag == atom.Thead || best.tag == atom.Table {
		best = best.parent
	}
	return best
}

// keepSoleProse clears the furniture hints within a core that has no other prose.
// Where everything is a "comment" or a "widget", those are what the page is for.
func (d *document) keepSoleProse(core *node) {
	plain := core.prose
	core.walk(func(n *node) bool {
		if n != core && n.has(hintFurniture) {
			plain -= n.prose
			return false
		}
		return n.prose > 0 && !n.isParagraph()
	})
	if plain >= 4*minProse || plain*5 >= core.prose {
		return
	}
	core.walk(func(n *node) bool {
		d.thread = d.thread || n.has(hintComments)
		if n.prose > 0 && !n.isNotice() && tagHint(n.tag)&hintChrome == 0 {
			n.hint &^= hintFurniture
		}
		return n.prose > 0
	})
}

// framesPage reports whether an element holds the main landmark or the top
// heading and a text, whatever its name says: "layout-sidebar" often does.
func (n *node) framesPage() bool { return n.mains > 0 || n.titles > 0 && n.prose > 10*minProse }

// isNotice reports whether n is small print. On a page of links it may be the
// only prose, and is still not the content.
func (n *node) isNotice() bool {
	return n.has(hintNotice) && n.prose < 20*minProse && n.mains+n.titles+n.pres == 0
}

func (n *node) isParagraph() bool {
	switch n.tag {
	case atom.P, atom.Pre, atom.Li, atom.Ul, atom.Ol, atom.Blockquote, atom.Dd, atom.Dt:
		return true
	}
	return false
}

// landmark is the innermost main landmark around the core. A page of links
// has its only prose elsewhere, so failing that it is the largest one.
func (d *document) landmark(core *node) *node {
	for n := core; n != nil; n = n.parent {
		if n.has(hintMain) {
			return n
		}
	}
	best := d.root
	d.root.walk(func(n *node) bool {
		if n.has(hintMain) && n.text > core.text && (best == d.root || n.text > best.text) {
			best = n
		}
		return n.mains > 0
	})
	return best
}

// isPhrase reports whether n is a few words within a sentence, which stay
// whatever their class.
func isPhrase(n *node) bool {
	if n.isBlock() || n.parent == nil || n.text > 2*minProse {
		return false
	}
	p := n.parent
	return p.isParagraph() && p.text-n.text >= minProse
}

// isQuoted reports whether n wraps a quotation, such as an embedded post.
func isQuoted(n *node) bool {
	for range 4 {
		if n.tag == atom.Blockquote {
			return n.text > 0
		}
		var only *node
		for _, kid := range n.kids {
			if kid.text == n.text {
				only = kid
			}
		}
		if only == nil {
			break
		}
		n = only
	}
	return false
}

// isOrphanedLabel reports whether all that is left of n is the title of a list
// that has been dropped, such as "On this page". It needs the old counts.
func isOrphanedLabel(n *node) bool {
	lost := 0
	for _, kid := range n.kids {
		if kid.dropped && kid.isBlock() {
			lost += kid.linked
		}
	}
	left := n.text - lost
	return lost > left && left < minProse/2 && n.pres == 0 && n.titles == 0
}

func isTopHeading(n *node) bool { return n.tag == atom.H1 && n.text > 0 }
