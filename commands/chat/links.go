package chat

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/engines/prose"
	"pillion/engines/vision"
)

// A Link is a URL or an image's path, written in a line of text.
type Link struct {
	Target     string
	Start, End int // its bytes in the line
	Image      bool
}

var linkPatterns = sync.OnceValue(func() (p struct{ quoted, word, clipboard *regexp.Regexp }) {
	p.quoted = regexp.MustCompile(`"([^"]+)"|'([^']+)'`)
	p.word = regexp.MustCompile("[^\\s\"'`<>()\\[\\]=,]+\\.\\w+")
	p.clipboard = regexp.MustCompile(`(?i)\bclipboard(:(\s|$)|('s)? (image|picture|screenshot))|` +
		`\b(image|picture|screenshot|photo|mock-?up) (in|on|from) (the |my )?clipboard\b`)
	return p
})

// MaxLinkLine keeps the menu quick on the one line of a minified file.
const MaxLinkLine = 4096

// LinksIn returns the links of a line. None overlap.
func LinksIn(line string) (links []Link) {
	if len(line) > MaxLinkLine || !strings.Contains(line, ".") && !strings.Contains(line, "://") {
		return nil
	}
	for start, address := range prose.FindURLs(line) {
		links = append(links, Link{Target: address, Start: start, End: start + len(address), Image: vision.IsImagePath(address)})
	}
	p := linkPatterns()
	for _, pattern := range []*regexp.Regexp{p.quoted, p.word} {
		for _, at := range pattern.FindAllStringIndex(line, -1) {
			l := Link{Target: strings.Trim(line[at[0]:at[1]], `"'`), Start: at[0], End: at[1]}
			l.Image = vision.IsImagePath(l.Target)
			if l.Image && !slices.ContainsFunc(links, func(o Link) bool { return o.Start < l.End && l.Start < o.End }) {
				links = append(links, l)
			}
		}
	}
	return links
}

// ImagesIn returns the images that a prompt names. The clipboard is among them
// only when the prompt speaks of a picture there: "copy the id to the
// clipboard" must not send what the user last copied.
func ImagesIn(prompt string) (images []string) {
	for line := range strings.Lines(prompt) {
		for _, l := range LinksIn(line) {
			if l.Image && !slices.Contains(images, l.Target) {
				images = append(images, l.Target)
			}
		}
	}
	if linkPatterns().clipboard.MatchString(prompt) {
		images = append(images, vision.Clipboard)
	}
	return images
}
