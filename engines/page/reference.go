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

// isMisnamed reports whether n is a passage about cookies or menus, and not a
// banner or a menu: it has inline code, or reads as several paragraphs and
// stands beside others.
func isMisnamed(n *node) bool {
	if n.has(hintComments) || tagHint(n.tag) == hintChrome || n.linked*4 > n.text {
		return false
	}
	return n.codes > 0 && n.prose > 0 || n.prose > 12*minProse && n.parent.tag != atom.Body && n.parent.prose > n.prose
}

// isIndex reports whether n lists the pages of a chapter that has little else.
func isIndex(n *node) bool {
	return n.has(hintContents) && n.text > n.parent.prose && !linksToItself(n)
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

// trimPreamble drops the trail of links and labels above a page's top heading.
func trimPreamble(root *node) {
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
