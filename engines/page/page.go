// Package page reads a web page into Markdown: it fetches behind the
// private-network guard, keeps a bounded cache, extracts the content of HTML,
// PDF and text, and picks the sections that bear on a question.
package page

import "net/url"

// Page is a page that has been read.
type Page struct {
	URL     string // after redirects
	Status  int
	Title   string
	Content string // Markdown; plain text and JSON stay as they came
	Links   []Link // those in Content, each once, in order
	// NeedsBrowser is set when the page has scripts or frames, and next to no text.
	NeedsBrowser bool
	// Verbatim is set when Content is not Markdown, and is to be shown as it is.
	Verbatim bool

	movedTo *url.URL // where a page that is only a redirect leads
}

// Link is a link to another page.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

// Thin is the length below which a page's text is suspiciously short.
const Thin = 200
