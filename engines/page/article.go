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
	root.walk(func(n *node) bool {
		if n == root || n.isText() {
			return true
		}
		switch {
		case n.tag == atom.Table:
			return false
		case n.isHeading():
			n.dropped = n.linked*10 > n.text*9 && n.jumps == 0 || n.text > 0 && n.text <= len(d.title) && n.text*2 > textWeight(d.title) && strings.Contains(d.title, n.plain())
		case n.tag == atom.Figure:
			n.dropped = !n.holds(atom.Table) && !n.holds(atom.Blockquote)
		case n.tag == atom.Blockquote, linkLists > 2 && n.parent == root && n.isParagraph():
			return false
		case n.isBlock() && n.tag != atom.Li:
			n.dropped = n.prose == 0 && n.linked*10 > n.text*7 && !strings.Contains(n.plain(), "://")
		}
		return true
	})
}
