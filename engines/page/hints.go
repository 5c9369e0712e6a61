package page

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// hint is what an element's tag and attributes say about its role. The words
// below are the common vocabulary of HTML authors; none belongs to one site.
type hint uint16

const (
	hintHidden   hint = 1 << iota // not shown until something happens
	hintControl                   // a button, a line number, an anchor mark: never content
	hintChrome                    // the site around the page: menus, adverts, sharing
	hintTrimming                  // around an article, but often content in a manual: bylines, captions, asides
	hintComments                  // readers' comments
	hintMain                      // the main landmark
	hintBody                      // named as the body of the text
	hintContents                  // a table of contents
	hintNoscript                  // shown only without scripts
	hintNotice                    // small print: a footer, a copyright, a request for consent

	hintFurniture = hintChrome | hintComments | hintTrimming
)

func (n *node) has(h hint) bool { return n.hint&h != 0 }

// hintOf reads an element's role from its tag and attributes.
func hintOf(n *node, inCode bool) hint {
	if n.tag == atom.Html || n.tag == atom.Body {
		return 0
	}
	h := tagHint(n.tag)
	for _, a := range n.src.Attr {
		h |= attributeHint(n, a, inCode)
	}
	if h&hintHidden != 0 && isFolded(n) {
		h &^= hintHidden
	}
	// A heading that can be linked to is the text's own, whatever its classes style.
	if n.isHeading() && n.attr("id") != "" {
		h &^= hintChrome | hintTrimming
	}
	if n.tag == atom.Pre || n.tag == atom.Code {
		return h & hintHidden
	}
	return h
}

func attributeHint(n *node, a html.Attribute, inCode bool) hint {
	switch {
	case hides(a):
		return hintHidden
	case a.Key == "rel" && (a.Val == "prev" || a.Val == "next") && n.parent.tag != atom.P:
		return hintChrome
	case a.Key == "role":
		return roleHint(a.Val)
	case a.Key == "itemprop":
		return propertyHint(a.Val)
	case a.Key == "id" && !inCode && isLayout(n): // a section's id repeats its heading, which may be about anything
		return nameHint(a.Val)
	case a.Key == "class":
		var h hint
		for name := range strings.FieldsSeq(a.Val) {
			h |= classHint(name, inCode)
		}
		return h
	}
	return 0
}

func hides(a html.Attribute) bool {
	if a.Key == "style" {
		style := strings.ReplaceAll(strings.ToLower(a.Val), " ", "")
		return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
	}
	return a.Key == "hidden" || a.Key == "aria-hidden" && a.Val == "true"
}

// isFolded reports whether a hidden element is a tab or a folded section, which is one click away.
func isFolded(n *node) bool {
	role := n.attr("role")
	return role == "tabpanel" || role == "region" && n.attr("aria-labelledby") != "" || n.attr("hidden") == "until-found"
}

// isLayout reports whether an element's id is likely to name its role.
func isLayout(n *node) bool {
	switch n.tag {
	case atom.Div, atom.Section, atom.Ul, atom.Ol, atom.Table, atom.Td, atom.Form, atom.P:
	default:
		return false
	}
	id := strings.ToLower(n.attr("id"))
	seen := 0
	for child := n.src.FirstChild; child != nil && seen < 6; child, seen = child.NextSibling, seen+1 {
		if headingLevel(child.DataAtom) > 0 {
			class := n.attr("class")
			readersComments := id == "comments" && class != ""
			return !strings.Contains(class, "sect") && (n.tag != atom.Section || readersComments)
		}
	}
	return true
}

func tagHint(tag atom.Atom) hint {
	switch tag {
	case atom.Button:
		return hintControl
	case atom.Nav, atom.Dialog, atom.Search:
		return hintChrome
	case atom.Footer:
		return hintChrome | hintNotice
	case atom.Aside, atom.Header, atom.Figcaption, atom.Form, atom.Label:
		return hintTrimming
	case atom.Main:
		return hintMain
	case atom.Noscript:
		return hintNoscript
	}
	return 0
}

func roleHint(role string) hint {
	switch role {
	case "main":
		return hintMain
	case "navigation", "search", "banner", "dialog", "alertdialog", "menu", "menubar", "toolbar", "tooltip":
		return hintChrome
	case "contentinfo":
		return hintChrome | hintNotice
	case "complementary":
		return hintTrimming
	}
	return 0
}

// propertyHint reads a schema.org property.
func propertyHint(property string) hint {
	switch property {
	case "articleBody", "reviewBody":
		return hintBody
	case "author", "datePublished", "dateModified", "headline", "caption", "image", "keywords", "publisher":
		return hintTrimming
	case "comment":
		return hintComments
	}
	return 0
}

func classHint(name string, inCode bool) hint {
	switch strings.ToLower(name) {
	case "lineno", "linenos", "linenumber", "line-number", "linenodiv", "line-numbers-rows", "gutter", "ln", "lnt",
		"headerlink", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "skip-link":
		return hintControl
	}
	// A highlighter's classes ("comment", "tag", "meta") describe code. So do
	// utility classes with variants describe looks, and taxonomy classes topics.
	if inCode || strings.ContainsAny(name, ":[") {
		return 0
	}
	for _, prefix := range [...]string{"tag-", "category-", "hide-", "is-", "language-"} {
		if strings.HasPrefix(name, prefix) {
			return 0
		}
	}
	return nameHint(name)
}

// nameHint reads the words of one class name or id.
func nameHint(name string) hint {
	var h hint
	previous := ""
	for word := range nameWords(name) {
		// "page-with-sidebar" and "row-no-header" name what is beside them, or absent.
		if word == "with" || word == "without" || word == "has" || word == "no" {
			break
		}
		h |= wordHint(word)
		switch previous {
		case "article", "post", "entry", "story", "markdown", "blog", "news":
			if word == "body" || word == "content" || word == "text" {
				h |= hintBody
			}
		case "read", "see", "load":
			if word == "more" {
				h |= hintTrimming
			}
		}
		previous = word
	}
	if h&^hintBody != 0 {
		h &^= hintBody // "article-body-share" is a share bar
	}
	return h
}

func wordHint(word string) hint {
	switch word {
	case "nav", "navbar", "navigation", "menu", "breadcrumb", "breadcrumbs", "sidebar", "sidenav", "masthead",
		"topbar", "toolbar", "pagination", "pager", "skip", "dropdown", "tooltip", "modal", "popup",
		"ad", "ads", "advert", "adverts", "advertisement", "advertising", "adsense",
		"sponsor", "sponsored", "promo", "promotion", "newsletter", "subscribe", "subscription", "signup", "paywall",
		"share", "shares", "sharing", "social", "feedback", "editsection", "noprint", "nocontent",
		"jump", "prev", "previous", "lastmod", "catlinks", "navheader", "navfooter", "popover", "rollover", "hovercard":
		return hintChrome
	case "footer", "printfooter", "copyright", "cookie", "cookies", "consent", "gdpr":
		return hintChrome | hintNotice
	case "toc":
		return hintChrome | hintContents
	case "related", "relatedposts", "recommended", "recommendations", "recirc", "popular", "trending", "teaser", "widget",
		"byline", "author", "authors", "bio", "meta", "metadata", "date", "dateline", "timestamp", "published", "tags",
		"categories", "caption", "credit", "credits", "gallery", "slideshow", "carousel", "banner", "cta",
		"aside", "rail", "header", "headline", "login", "rating", "print", "readmore", "player", "disclaimer", "hidden":
		return hintTrimming
	case "comment", "comments", "commentlist", "disqus", "respond", "replies":
		return hintComments
	case "articlebody", "storybody", "postbody", "entrycontent":
		return hintBody
	}
	return 0
}

// nameWords splits kebab-case, snake_case and camelCase, in lower case. A short
// run of mixed letters and digits is left whole: it is a generated name, and
// "adKqa" is no advert.
func nameWords(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return c == '-' || c == '_' || c == '.' }) {
			part = strings.TrimRight(part, "0123456789")
			start := 0
			for i := 1; i < len(part) && len(part) > 7; i++ {
				if 'A' <= part[i] && part[i] <= 'Z' && part[i-1] >= 'a' {
					if !yield(strings.ToLower(part[start:i])) {
						return
					}
					start = i
				}
			}
			if !yield(strings.ToLower(part[start:])) {
				return
			}
		}
	}
}
