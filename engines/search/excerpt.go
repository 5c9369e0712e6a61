package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pillion/engines/page"
	"pillion/engines/prose"
)

const (
	focusSize = 16_000 // bytes of passages that a focus picks at most
	maxLinks  = 20
)

// excerpt gives the entry the part of a page that the request asks for.
func (e *Entry) excerpt(p *page.Page, req Request) error {
	text := p.Content
	if strings.TrimSpace(req.Focus) != "" {
		focused, matched := page.Focus(text, req.Focus, min(cmp.Or(req.MaxChars, focusSize), focusSize))
		if !matched {
			e.warn("the focus was not applied: none of its words is on the page")
		} else if len(focused) < len(strings.TrimRight(text, "\n")) {
			text = focused
			e.warn("only the sections that match the focus are shown")
		}
	}
	part := page.Cut(text, req.Offset, req.MaxChars)
	if req.Offset > 0 && part.Text == "" {
		return usagef("offset %d is past the end: the content has %d characters", req.Offset, part.Total)
	}
	e.Reading = &Reading{
		Content: part.Text, Links: linksIn(part.Text, p), Title: prose.Line(p.Title, 300), Address: p.URL, Verbatim: p.Verbatim,
	}
	if part.End < part.Total {
		e.NextOffset, e.TotalChars = part.End, part.Total
		e.warn(fmt.Sprintf("content truncated at %d of %d characters; continue with offset %d", part.End, part.Total, part.End))
	}
	return nil
}

// linksIn returns the first of a page's links that stand in a part of its content.
func linksIn(part string, p *page.Page) []page.Link {
	whole := len(part) >= len(p.Content)
	var shown []string
	if !whole {
		shown = prose.URLs(part)
		slices.Sort(shown)
	}
	links := []page.Link{}
	for _, link := range p.Links {
		_, isShown := slices.BinarySearch(shown, link.URL)
		if whole || isShown {
			links = append(links, page.Link{Text: prose.Line(link.Text, 100), URL: link.URL})
		}
		if len(links) == maxLinks {
			break
		}
	}
	return links
}
