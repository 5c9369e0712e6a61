package page

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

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

func (d *document) isReferenceFurniture(n *node) bool {
	named := n.has(hintChrome) || n.has(hintComments) && n.isBlock() && !d.thread
	return named && !isMisnamed(n) || isSideColumn(n)
}

// isMisnamed reports whether n is a passage about cookies or menus, and not a
// banner or a menu: it has inline code, or reads as several paragraphs and
// stands beside others.
func isMisnamed(n *node) bool {
	if n.has(hintComments) || tagHint(n.tag)&hintChrome != 0 || n.linked*4 > n.text {
		return false
	}
	return n.codes > 0 && n.prose > 0 || n.prose > 12*minProse && n.parent.tag != atom.Body && n.parent.prose > n.prose
}

// isIndex reports whether n lists the pages of a chapter that has little else.
func isIndex(n *node) bool {
	return n.has(hintContents) && n.text*3 > n.parent.prose && n.jumps == 0
}

// isSideColumn tells an <aside> that holds a menu from one that holds a note.
func isSideColumn(n *node) bool {
	return n.has(hintTrimming) && n.tag != atom.Header && (n.tag == atom.Aside || n.tag == atom.Form) && n.linked*2 > n.text
}

// widenReference returns the landmark, or the ancestor of the core inside it
// past which only menus are added.
func (d *document) widenReference(core, landmark *node) *node {
	if !core.within(landmark) {
		return landmark
	}
	worth := func(n *node) int { return 2*n.prose + (n.text - n.prose) - 2*n.linked }
	best := core
	for n := core; n != landmark.parent; n = n.parent {
		if worth(n) > worth(best) || n.pres > best.pres || slices.ContainsFunc(n.kids, isIndex) {
			best = n
		}
		if n.tag == atom.Article && n.prose*10 >= landmark.prose*9 && n.pres == landmark.pres {
			return n
		}
	}
	if landmark.has(hintMain) && (landmark.linked-best.linked)*4 < best.text+2000 {
		return landmark
	}
	if best.prose < 10*minProse {
		return d.widenIndex(best, landmark)
	}
	return best
}

// widenIndex widens a part with so little prose that links may be what the page
// is for: up to the page's title, and on while much follows. Menus come before.
func (d *document) widenIndex(part, landmark *node) *node {
	title := landmark.find(d.isTitle)
	if title == nil && landmark.text > 2*part.text {
		return landmark
	}
	for title != nil && !title.within(part) {
		part = part.parent
	}
	following := 0
	for n := part; n != landmark; n = n.parent {
		for _, sibling := range n.parent.kids[slices.Index(n.parent.kids, n)+1:] {
			following += sibling.text
		}
		if following*2 > part.text {
			part, following = n.parent, 0
		}
	}
	return part
}

// isTitle reports whether n is the heading that names the page.
func (d *document) isTitle(n *node) bool {
	return n.isHeading() && n.text > 0 && n.linked < n.text && (n.tag == atom.H1 || d.titleContains(n))
}

func (d *document) titleContains(n *node) bool {
	return n.text <= len(d.title) && strings.Contains(d.title, n.plain())
}

// trimPreamble drops the trail of links and labels above a page's top heading.
func trimPreamble(root *node) {
	if root.titles == 0 {
		return
	}
	var before []*node
	var all counts
	for n := root.find(isTopHeading); n != nil && n != root; n = n.parent {
		for _, sibling := range n.parent.kids[:slices.Index(n.parent.kids, n)] {
			before = append(before, sibling)
			all.add(sibling.counts)
		}
	}
	if all.text*4 < root.text {
		for _, n := range before {
			n.dropped = n.dropped || n.prose == 0
		}
	}
}

// signposts start the lines that sites put around every page of a manual.
var signposts = []string{
	"Edit this page", "Edit page", "Edit on Git", "Was this page ", "Was this helpful",
	"Is this page ", "Did this page ", "Last updated", "Last modified",
	"Was this article ", "Was this information ", "Did you find this ", "Last edited", "Last reviewed", "This page was last ",
	"Improve this page", "Help improve ", "Suggest an edit", "Suggest edits", "Report an issue", "Send feedback", "View page source",
	"Thanks for your feedback", "Thank you for your feedback", "Built with Sphinx", "Created using Sphinx", "Powered by ",
	"On this page", "Back to top", "Copyright ©", "Copyright 19", "Copyright 20", "©",
}

// trimSignposts drops, from the last quarter of a page, the furniture that only
// its words give away: links to the pages before and after, and the signposts.
func trimSignposts(root *node) {
	left := root.text // from here to the end
	root.walk(func(n *node) bool {
		short := n.text <= 3*minProse && n.pres+n.titles+n.codes == 0
		if n == root || !short && !n.isText && !n.isParagraph() {
			return true
		}
		left -= n.text
		nearEnd := left*4 < root.text
		if short && nearEnd && n.isBlock() && !n.isHeading() && n.tag != atom.Tr {
			n.dropped = isPager(n) || isSignpost(n.plain())
		}
		return false
	})
}

func isSignpost(text string) bool {
	isCopyright := strings.Contains(text, "© 19") || strings.Contains(text, "© 20") || strings.Contains(text, "All rights reserved")
	return isCopyright || slices.ContainsFunc(signposts, func(start string) bool { return strings.HasPrefix(text, start) })
}

// isPager reports whether n is links that are labelled as the way back or on.
func isPager(n *node) bool {
	if n.linked < n.text {
		return false
	}
	label := n.find(func(m *node) bool { return m.isText && strings.ContainsFunc(m.src.Data, isAlphanumeric) })
	if label == nil || label.text*2 > n.text {
		return false
	}
	word := strings.TrimFunc(label.src.Data, func(c rune) bool { return !isAlphanumeric(c) })
	return slices.Contains([]string{"Previous", "Prev", "Next", "Previous page", "Next page"}, word)
}
