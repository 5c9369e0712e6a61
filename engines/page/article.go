package page

import (
	"strings"

	"golang.org/x/net/html/atom"
)

func isArticleFurniture(n *node) bool { return n.has(hintFurniture) }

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
	isOwnList := func(n *node) bool { return linkLists > 2 && n.parent == root && n.isParagraph() }
	enter := func(n *node) bool {
		return n == root || n.tag != atom.Table && n.tag != atom.Blockquote && !isOwnList(n)
	}
	root.drop(func(n *node) bool { return n != root && enter(n) && d.isTrimming(n) }, enter)
}

// isTrimming reports whether an element in an article is its headline, a picture or a link to another story.
func (d *document) isTrimming(n *node) bool {
	switch {
	case n.isHeading():
		isTeaser := n.linked*10 > n.text*9 && n.jumps == 0
		return isTeaser || n.text*2 > textWeight(d.title) && d.titleContains(n)
	case n.tag == atom.Figure:
		return !n.holds(atom.Table) && !n.holds(atom.Blockquote)
	case n.isBlock() && n.tag != atom.Li:
		return n.prose == 0 && n.linked*10 > n.text*7 && !strings.Contains(n.plain(), "://")
	}
	return false
}
