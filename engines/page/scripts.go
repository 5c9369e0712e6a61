package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxShell is the most prose that stands around an application: a footer, or a few lines of introduction.
const maxShell = 5 * Thin

// needsBrowser reports whether scripts would show more than the content that was extracted.
// A wrong yes costs a second, and a wrong no passes a menu off as the page.
func (d *document) needsBrowser(content *node) bool {
	switch {
	case !d.scripts:
		return false
	case content.text < Thin:
		return true
	case content.prose >= maxShell || content.pres > 0:
		return false
	case isNoscript(content):
		return d.isPlaceholder(content)
	}
	waits := content.text < maxShell && asksToWait(content.plain())
	return waits || d.hasEmptyMount(content)
}

// hasEmptyMount reports whether the element that scripts fill has at most a few words.
func (d *document) hasEmptyMount(content *node) bool {
	for _, mount := range d.emptyMounts {
		// On a page with a title, an empty "main" is only where a skip link leads.
		if isAppMount(mount) || content.titles == 0 {
			return true
		}
	}
	return false
}

// isAppMount reports whether an element has a name that frameworks and API viewers draw into.
func isAppMount(n *html.Node) bool {
	switch attr(n, "id") {
	case "root", "app", "__next", "__nuxt", "___gatsby", "swagger-ui", "redoc", "redoc-container":
		return true
	}
	switch n.Data {
	case "app-root", "redoc", "rapi-doc", "elements-api":
		return true
	}
	return false
}

// isMount reports whether scripts may put a page's content into an element.
func isMount(n *html.Node) bool {
	id := attr(n, "id")
	return n.DataAtom == atom.Main || n.DataAtom == atom.Div && (id == "main" || id == "content") || isAppMount(n)
}

// isPlaceholder reports whether the content only holds the place of what scripts were to show.
func (d *document) isPlaceholder(content *node) bool {
	if !d.scripts {
		return false
	}
	if content.text >= Thin {
		return content.text < maxShell && isNoscript(content) && namesJavaScript(content.plain())
	}
	text := content.plain()
	return textWeight(text) < minProse/4 || asksToWait(text) || namesJavaScript(text)
}

// isNoscript reports whether most of the content stands in a <noscript>. That may be a notice, or a forum's whole thread.
func isNoscript(content *node) bool {
	holdsMost := func(n *node) bool { return n.has(hintNoscript) && n.text*2 > content.text }
	for n := content; n != nil; n = n.parent {
		if holdsMost(n) {
			return true
		}
	}
	return content.find(holdsMost) != nil
}

func namesJavaScript(text string) bool { return strings.Contains(strings.ToLower(text), "javascript") }

func asksToWait(text string) bool {
	text = strings.ToLower(strings.TrimLeft(text, "#* "))
	return strings.HasPrefix(text, "loading") || strings.Contains(text, "loading…") || strings.Contains(text, "loading...") ||
		strings.Contains(text, "please wait")
}
