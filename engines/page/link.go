package page

import (
	"net/url"
	"strings"
)

const (
	maxAddress = 2048
	// addressBudget bounds the addresses written for one page. Each is resolved
	// against the base, so they could otherwise outgrow the page many times over.
	addressBudget = 16 << 20
)

// linker resolves a page's links, and collects those that lead to other pages.
type linker struct {
	base, self *url.URL
	links      []Link
	resolved   map[string]string // by href; pages repeat their links
	listed     map[string]bool
	spent      int // of addressBudget
}

func newLinker(address *url.URL) *linker {
	return &linker{base: address, self: address, resolved: map[string]string{}, listed: map[string]bool{}}
}

// follow returns an href as an absolute address that is safe in a Markdown
// link, or "" if a reader could not follow it.
func (l *linker) follow(href string, label func() string) string {
	if l.spent > addressBudget {
		return ""
	}
	address, known := l.resolved[href]
	if !known {
		address = l.add(href, label)
		l.resolved[href] = address
	}
	l.spent += len(address)
	return address
}

func (l *linker) add(href string, label func() string) string {
	target := l.resolve(href)
	if target == nil {
		return ""
	}
	address := destination(target.String())
	samePage := target.Host == l.self.Host && target.Path == l.self.Path && target.RawQuery == l.self.RawQuery
	if target.Scheme != "mailto" && !samePage && !l.listed[address] {
		l.listed[address] = true
		l.links = append(l.links, Link{Text: label(), URL: address})
	}
	return address
}

// resolve returns nil for an address that a reader could not follow.
func (l *linker) resolve(href string) *url.URL {
	if href == "" || len(href) > maxAddress {
		return nil
	}
	target, err := l.base.Parse(href)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" && target.Scheme != "mailto" {
		return nil
	}
	return target
}

var destinationEscaper = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "|", "%7C", "<", "%3C", `\`, "%5C")

// destination makes an address safe between a Markdown link's parentheses.
func destination(address string) string { return destinationEscaper.Replace(address) }

// LinkTo writes a Markdown link.
func LinkTo(label, address string) string {
	return "[" + Escape(label) + "](" + destination(address) + ")"
}
