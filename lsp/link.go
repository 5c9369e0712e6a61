package lsp

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/commands/project"
	"pillion/engines/lspwire"
	"pillion/engines/vision"
)

// A link is a URL or an image's path, written in a line of text.
type link struct {
	target     string
	start, end int // its bytes in the line
	image      bool
}

var linkPatterns = sync.OnceValue(func() (p struct{ url, quoted, word, clipboard *regexp.Regexp }) {
	p.url = regexp.MustCompile("https?://(?:[^\\s<>\"'`()]|\\([^\\s()]*\\))*(?:[^\\s<>\"'`().,;:!?*\\]}]|\\([^\\s()]*\\))")
	p.quoted = regexp.MustCompile(`"([^"]+)"|'([^']+)'`)
	p.word = regexp.MustCompile("[^\\s\"'`<>()\\[\\]=,]+\\.\\w+")
	p.clipboard = regexp.MustCompile(`(?i)\bclipboard(:(\s|$)|('s)? (image|picture|screenshot))|\b(image|picture|screenshot|photo|mock-?up) (in|on|from) (the |my )?clipboard\b`)
	return p
})

// maxLinkLine keeps the menu quick on the one line of a minified file.
const maxLinkLine = 4096

// linksIn returns the links of a line. None overlap.
func linksIn(line string) (links []link) {
	if len(line) > maxLinkLine || !strings.Contains(line, ".") && !strings.Contains(line, "://") {
		return nil
	}
	p := linkPatterns()
	for _, pattern := range []*regexp.Regexp{p.url, p.quoted, p.word} {
		for _, at := range pattern.FindAllStringIndex(line, -1) {
			l := link{target: strings.Trim(line[at[0]:at[1]], `"'`), start: at[0], end: at[1]}
			l.image = vision.IsImagePath(l.target)
			if (l.image || pattern == p.url) && !slices.ContainsFunc(links, func(o link) bool { return o.start < l.end && l.start < o.end }) {
				links = append(links, l)
			}
		}
	}
	return links
}

// imagesIn returns the images that a prompt names. The clipboard is among them
// only when the prompt speaks of a picture there: "copy the id to the
// clipboard" must not send what the user last copied.
func imagesIn(prompt string) (images []string) {
	for line := range strings.Lines(prompt) {
		for _, l := range linksIn(line) {
			if l.image && !slices.Contains(images, l.target) {
				images = append(images, l.target)
			}
		}
	}
	if linkPatterns().clipboard.MatchString(prompt) {
		images = append(images, vision.Clipboard)
	}
	return images
}

// findImage returns the source of an image that is named in the file at path,
// and whether there is such an image, as far as the disk can tell.
func findImage(e *project.Env, path, name string) (source string, found bool) {
	if file, ok := lspwire.PathOf(name); ok {
		name = file
	}
	source = e.ImageNear(path, name)
	return source, vision.LocalPath(source, e.Workspace.Root()) == "" || filepath.IsAbs(source) && exists(source)
}
