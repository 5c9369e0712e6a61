package page

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"pillion/engines/prose"
)

// FromText makes a page of a text that is not Markdown.
func FromText(text string) *Page {
	p := &Page{Content: text, Verbatim: true}
	for _, address := range prose.URLs(text) {
		p.Links = append(p.Links, Link{Text: address, URL: address})
	}
	return p
}

// codeOrLink matches a code span, or else a link or picture with its label and its address.
var codeOrLink = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[^`]*`|" + `\[([^\[\]]*)\]\(([^()\s]+)`)
})

// FromMarkdown makes a page of Markdown. It changes nothing but relative links,
// which it resolves against address.
func FromMarkdown(markdown string, address *url.URL) *Page {
	p := &Page{URL: address.String()}
	links := newLinker(address)
	var out strings.Builder
	var code fenceTracker
	for line := range strings.Lines(markdown) {
		if code.inCode(line) {
			out.WriteString(line)
			continue
		}
		if title, isTitle := strings.CutPrefix(line, "# "); isTitle && p.Title == "" {
			p.Title = strings.TrimSpace(title)
		}
		out.WriteString(resolveLinks(line, links))
	}
	p.Content, p.Links = out.String(), links.links
	return p
}

func resolveLinks(line string, links *linker) string {
	if !strings.Contains(line, "](") {
		return line
	}
	return codeOrLink().ReplaceAllStringFunc(line, func(match string) string {
		label, href, _ := strings.Cut(match[1:], "](")
		if match[0] == '`' || strings.HasPrefix(href, "#") {
			return match
		}
		target := links.follow(href, func() string { return label })
		if target == "" {
			return match
		}
		return "[" + label + "](" + target
	})
}

// fenceTracker follows the fenced code blocks of Markdown, line by line.
type fenceTracker struct {
	fence string // the marks that opened the current block
}

// inCode takes the next line, and reports whether it belongs to a code block or its fences.
func (f *fenceTracker) inCode(line string) bool {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return f.fence != ""
	}
	rest := strings.TrimLeft(line, line[:1])
	marks := line[:len(line)-len(rest)]
	switch {
	case f.fence == "" && strings.Contains(rest, "`"):
		return false // a code span
	case f.fence == "":
		f.fence = marks
	case rest == "" && strings.HasPrefix(marks, f.fence):
		f.fence = ""
	}
	return true
}
