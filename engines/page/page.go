// Package page reads a web page into Markdown: it fetches behind the
// private-network guard, keeps a bounded cache, extracts the content of HTML,
// PDF and text, and picks the sections that bear on a question.
//
// HTML goes through three steps. parse.go builds a tree and notes what each
// element's names say of its role (hints.go); extract.go picks the subtree that
// is the content; markdown.go writes it. The html-to-markdown library is not used
// for that step: it scores lower on articles, drops code in tables, and is up to
// three times slower.
package page

import "net/url"

// Page is a page that has been read.
type Page struct {
	URL     string // after redirects
	Status  int
	Title   string
	Content string   // Markdown; plain text and JSON stay as they came
	Links   []Link   // those in Content, each once, in order
	Notes   []string // what a reader should know about how the content was got
	// Verbatim is set when Content is not Markdown, and is to be shown as it is.
	Verbatim bool

	// Rendered is set when a browser ran the page's scripts.
	Rendered bool
	// NeedsBrowser is set when the page has scripts or frames that have not been run, and little text of its own.
	NeedsBrowser bool
	// Placeholder is set when that text is no content at all, but a few words such as "Loading".
	Placeholder bool
	// BrowserErr is why Read could not render a page that needs a browser.
	BrowserErr error

	movedTo *url.URL // where a page that is only a redirect leads
}

// Link is a link to another page.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Thin is the length below which a page's text is suspiciously short.
const Thin = 200
