// Package markup finds the images in Markdown and HTML text, and sets their
// alt text without touching a byte around it.
package markup

import (
	"html"
	"regexp"
	"strings"
	"sync"
)

// Image is a Markdown image or an img tag.
type Image struct {
	Source string // as a browser would request it, so possibly percent-encoded
	Alt    string // as written

	start, end       int // of the whole
	altStart, altEnd int // of what a new alt text replaces
	format           func(alt string) string
}

// WithAlt returns text, in which the image was found, with alt as the image's
// alt text. Whatever alt holds, it stays text.
func (img Image) WithAlt(text, alt string) string {
	return text[:img.altStart] + img.format(strings.Join(strings.Fields(alt), " ")) + text[img.altEnd:]
}

var syntax = sync.OnceValue(func() (s struct{ markdown, tag, attribute, escape *regexp.Regexp }) {
	const (
		label       = `((?:\\.|[^\[\]\\]|\[[^\[\]]*\])*)`
		destination = `(?:<([^<>\n]*)>|((?:\\.|[^\s()\\]|\([^\s()]*\))+))`
		value       = `"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\}`
	)
	s.markdown = regexp.MustCompile(`!\[` + label + `\](?:\(\s*` + destination +
		`(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?\s*\)|(\[[^\[\]]*\]))?`)
	s.tag = regexp.MustCompile(`(?i)<(?:img|image)\s((?:` + value + `|[^<>"'{])*)>`)
	s.attribute = regexp.MustCompile(`([^\s=/"'{}]+)(?:\s*=\s*(` + value + `|[^\s"'{]+))?|` + value)
	s.escape = regexp.MustCompile(`\\([[:punct:]])`)
	return s
})

// ImageAt returns the image that holds the byte offset, or else the first on
// the offset's line. It looks at a few kilobytes around the offset, and at the
// whole text only to resolve a reference.
func ImageAt(text string, offset int) (Image, bool) {
	const reach = 4096
	offset = max(0, min(offset, len(text)))
	from, to := max(0, offset-reach), min(len(text), offset+reach)
	near := text[from:to]
	lineStart := from + strings.LastIndexByte(text[from:offset], '\n') + 1
	lineEnd := to
	if i := strings.IndexByte(text[offset:to], '\n'); i >= 0 {
		lineEnd = offset + i
	}

	var best Image
	holds := func(img Image) bool { return img.start <= offset && offset < img.end }
	scan := func(sign string, pattern func() *regexp.Regexp, read func(text string, match []int) Image) {
		if !strings.Contains(strings.ToLower(near), sign) {
			return
		}
		for _, match := range pattern().FindAllStringSubmatchIndex(near, -1) {
			for i := range match {
				if match[i] >= 0 {
					match[i] += from
				}
			}
			if match[0] > lineEnd || match[1] <= lineStart {
				continue
			}
			img := read(text, match)
			if img.Source != "" && (best.Source == "" || holds(img) || !holds(best) && img.start < best.start) {
				best = img
			}
		}
	}
	scan("![", func() *regexp.Regexp { return syntax().markdown }, markdownImage)
	scan("<im", func() *regexp.Regexp { return syntax().tag }, htmlImage)
	return best, best.Source != ""
}

func group(text string, match []int, n int) string {
	if match[2*n] < 0 {
		return ""
	}
	return text[match[2*n]:match[2*n+1]]
}

func markdownImage(text string, match []int) Image {
	img := Image{start: match[0], end: match[1], altStart: match[2], altEnd: match[3], Alt: group(text, match, 1), format: escapeMarkdown}
	source := group(text, match, 2) + group(text, match, 3)
	if reference := strings.Trim(group(text, match, 4), "[]"); reference != "" {
		source = definition(text, reference)
	} else if source == "" {
		// In ![logo] and ![logo][] the alt text is also the reference, which
		// has to be spelled out once they differ.
		source, img.altEnd = definition(text, img.Alt), img.end
		img.format = func(alt string) string { return escapeMarkdown(alt) + "][" + img.Alt + "]" }
	}
	img.Source = html.UnescapeString(syntax().escape.ReplaceAllString(source, "$1"))
	return img
}

// definition returns the destination of a line like "[label]: destination".
func definition(text, label string) string {
	for line := range strings.Lines(text) {
		rest, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "[")
		if !ok {
			continue
		}
		name, rest, ok := strings.Cut(rest, "]:")
		if words := strings.Fields(rest); ok && len(words) > 0 && strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(label)) {
			if inner, ok := strings.CutPrefix(strings.TrimSpace(rest), "<"); ok {
				inner, _, _ = strings.Cut(inner, ">")
				return inner
			}
			return words[0]
		}
	}
	return ""
}

// escapeMarkdown also covers a table's bars, and the braces of MDX and of
// templates.
func escapeMarkdown(alt string) string {
	var b strings.Builder
	for _, r := range alt {
		if strings.ContainsRune("\\[]<>`*_|&{}", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

func htmlImage(text string, match []int) Image {
	img := Image{start: match[0], end: match[1]}
	attributes, hasAlt := group(text, match, 1), false
	for _, a := range syntax().attribute.FindAllStringSubmatchIndex(attributes, -1) {
		start, end, value := match[2]+a[0], match[2]+a[1], group(attributes, a, 2)
		computed := strings.HasPrefix(value, "{")
		if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
			value = value[1 : len(value)-1]
		}
		switch name := strings.ToLower(group(attributes, a, 1)); {
		case name == "alt" && !hasAlt:
			hasAlt, img.Alt, img.altStart, img.altEnd, img.format = true, value, start, end, altAttribute
		case name == "src" && !computed:
			img.Source = html.UnescapeString(value)
			if !hasAlt {
				img.altStart, img.altEnd = end, end
				img.format = func(alt string) string { return " " + altAttribute(alt) }
			}
		}
	}
	return img
}

// altAttribute also escapes what would end or escape a string around the tag,
// or start an expression in a template.
func altAttribute(alt string) string {
	code := strings.NewReplacer("{", "&#123;", "}", "&#125;", "`", "&#96;", `\`, "&#92;", "&#34;", "&quot;")
	return `alt="` + code.Replace(html.EscapeString(alt)) + `"`
}
