package page

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// Extraction finds the densest group of paragraphs (the core), drops the
// furniture that does not contain it, and widens the core to the content.
//
// How far to widen depends on the kind of page. An article is its running
// text, and everything around that is trimming. A reference page (a manual, an
// API listing, a question with its answers) is also made of headings, lists,
// links and code, so it takes its whole main landmark.

// content returns the subtree that holds the page's content, with everything
// else in it dropped.
func (d *document) content(address *url.URL) *node {
	d.dropUnseen()
	core := d.core()
	holdsCore := map[*node]bool{}
	for n := core; n != nil; n = n.parent {
		holdsCore[n] = true
		d.thread = d.thread || n.has(hintComments)
	}
	landmark := d.landmark(core)
	reference := d.thread || landmark.pres > 0 || landmark.codes >= 3 || looksLikeManual(address)

	furniture := hintChrome | hintComments | hintTrimming
	switch {
	case d.thread:
		furniture = hintChrome
	case reference:
		furniture = hintChrome | hintComments
	}
	d.root.walk(func(n *node) bool {
		// The table of contents of a chapter that has little else is its content.
		isIndex := reference && n.has(hintContents) && holdsCore[n.parent] && n.text > n.parent.prose
		if !holdsCore[n] && n.pres == 0 && !isPhrase(n) && !isIndex {
			n.dropped = n.has(furniture) && !isQuoted(n) && !(reference && isMisnamed(n)) || reference && isSideColumn(n)
		}
		// In a table of data, "date" and "author" name columns.
		return n.tag != atom.Pre && (n.tag != atom.Table || holdsCore[n] || n.linked*10 > n.text*9)
	})
	d.root.measure(false)

	if reference {
		return widenReference(core, landmark)
	}
	root := widenArticle(core)
	d.trimArticle(root)
	return root
}

// dropUnseen drops what a reader would not see. A hidden part stays if it has
// code, as the tabs of an example do, or most of the page's prose, which a
// script was to reveal.
func (d *document) dropUnseen() {
	total := d.root.prose
	d.root.walk(func(n *node) bool {
		switch {
		case n.has(hintControl):
			// The button that unfolds a section is that section's heading.
			unfolds := n.tag == atom.Button && n.parent.isHeading() && n.text == n.parent.text ||
				n.tag == atom.Button && slices.ContainsFunc(n.kids, (*node).isHeading)
			n.dropped = n.prose*2 <= total && !unfolds
		case n.has(hintHidden | hintNoscript):
			n.dropped = n.pres == 0 && (n.prose*2 <= total || n.prose < 4*minProse) && !n.holdsMath()
		}
		return true
	})
	d.root.measure(false)
}

func (n *node) holdsMath() bool { return len(n.kids) > 0 && n.kids[0].tag == atom.Math }

// core finds the element with the most prose close beneath it. Prose counts
// for less with each level that it is further down, and inside furniture.
func (d *document) core() *node {
	best, bestScore := d.root, 0.0
	var visit func(n *node, trust float64) float64
	visit = func(n *node, trust float64) float64 {
		if n.dropped || n.prose == 0 {
			return 0
		}
		doubt := 1.0
		if !n.has(hintMain|hintBody) && n.has(hintChrome|hintComments|hintTrimming) && !n.framesPage() {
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
	return best
}

// framesPage reports whether an element holds the main landmark or the top
// heading and a text, whatever its name says: "layout-sidebar" often does.
func (n *node) framesPage() bool {
	found := false
	budget := 2000 // keeps nested furniture linear
	n.walk(func(m *node) bool {
		budget--
		found = found || m.has(hintMain) || m.tag == atom.H1 && n.prose > 10*minProse
		return !found && budget > 0 && m.text > 0
	})
	return found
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
		return true
	})
	return best
}

func looksLikeManual(address *url.URL) bool {
	host, _, _ := strings.Cut(address.Hostname(), ".")
	for part := range strings.SplitSeq(host+strings.ToLower(address.Path), "/") {
		switch part {
		case "doc", "docs", "documentation", "manual", "reference", "api", "wiki", "developer", "developers", "learn", "handbook":
			return true
		}
	}
	return false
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
		if n = only; n == nil {
			break
		}
	}
	return false
}

// isMisnamed reports whether n is a passage about cookies or menus, and not a
// banner or a menu: it has inline code, or reads as several paragraphs and
// stands beside others.
func isMisnamed(n *node) bool {
	if n.has(hintComments) || tagHint(n.tag) == hintChrome || n.linked*4 > n.text {
		return false
	}
	return n.codes > 0 && n.prose > 0 || n.prose > 12*minProse && n.parent.tag != atom.Body && n.parent.prose > n.prose
}

// isSideColumn tells an <aside> that holds a menu from one that holds a note.
func isSideColumn(n *node) bool {
	return n.has(hintTrimming) && n.tag != atom.Header && (n.tag == atom.Aside || n.tag == atom.Form) && n.linked*2 > n.text
}

// widenReference returns the landmark, or the ancestor of the core inside it
// past which only menus are added.
func widenReference(core, landmark *node) *node {
	inside := false
	for n := core; n != nil; n = n.parent {
		inside = inside || n == landmark
	}
	if !inside {
		return landmark
	}
	worth := func(n *node) int { return 2*n.prose + (n.text - n.prose) - 2*n.linked }
	best := core
	for n := core; n != landmark.parent; n = n.parent {
		if worth(n) > worth(best) || n.pres > best.pres {
			best = n
		}
		if n.tag == atom.Article && n.prose*10 >= landmark.prose*9 && n.pres == landmark.pres {
			return n
		}
	}
	if landmark.has(hintMain) && (landmark.linked-best.linked)*4 < best.text+2000 {
		return landmark
	}
	return best
}

// widenArticle climbs from the core for as long as that adds much more prose
// than anything else, as when adverts cut a text into several containers.
func widenArticle(core *node) *node {
	worth := func(n *node) int { return n.prose - (n.text - n.prose) }
	best := core
	for n := core; n != nil; n = n.parent {
		if gain := worth(n) - worth(best); gain*4 > best.prose {
			best = n
		}
		if n.tag == atom.Article && n.prose > 10*minProse || n.has(hintMain) {
			break
		}
	}
	return best
}

// trimArticle drops what stands inside an article but is not its text: the
// headline, which is the page's title, pictures, and links to other stories.
func (d *document) trimArticle(root *node) {
	if root.prose == 0 {
		return
	}
	// One or two lists of links point to other stories. More are the text's own.
	linkLists := 0
	for _, kid := range root.kids {
		if (kid.tag == atom.Ul || kid.tag == atom.Ol) && kid.linked*2 > kid.text {
			linkLists++
		}
	}
	root.walk(func(n *node) bool {
		if n == root || n.isText() {
			return true
		}
		switch {
		case n.tag == atom.Table:
			return false
		case n.isHeading():
			n.dropped = n.linked*10 > n.text*9 && !linksToItself(n) || n.text > 0 && n.text <= len(d.title) && n.text*2 > textWeight(d.title) && strings.Contains(d.title, n.plain())
		case n.tag == atom.Figure:
			n.dropped = !holds(n, atom.Table) && !holds(n, atom.Blockquote)
		case n.tag == atom.Blockquote, linkLists > 2 && n.parent == root && n.isParagraph():
			return false
		case n.isBlock() && n.tag != atom.Li:
			n.dropped = n.prose == 0 && n.linked*10 > n.text*7 && !strings.Contains(n.plain(), "://")
		}
		return true
	})
}

func linksToItself(heading *node) bool {
	found := false
	heading.walk(func(n *node) bool {
		found = found || n.tag == atom.A && strings.HasPrefix(n.attr("href"), "#")
		return !found
	})
	return found
}

func holds(n *node, tag atom.Atom) bool {
	found := false
	n.walk(func(m *node) bool {
		found = found || m != n && m.tag == tag
		return !found
	})
	return found
}
