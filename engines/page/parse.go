package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxTags bounds the memory that a page's tree takes.
const maxTags = 1_000_000

// document is a parsed page.
type document struct {
	root    *node
	title   string
	base    string // the href of <base>
	refresh string // the content of <meta http-equiv=refresh>
	scripts bool   // or frames: a browser may show more
	story   bool   // the page declares itself an article
	thread  bool   // the page declares itself a question or a discussion
	// mounts are the elements that scripts may fill, and emptyMounts those of them that have next to no text.
	mounts      []*node
	emptyMounts []*html.Node
	// streamed holds, by id, the parts that a server sent after the page for a
	// script to move into their placeholders, as React's do.
	streamed  map[string]*html.Node
	splices   int    // how many of them build is inside
	spare     []node // allocated, and not yet used
	spareKids []*node
}

func parse(ctx context.Context, text []byte) (*document, error) {
	tags, reopened := survey(text)
	if tags > maxTags {
		return nil, fmt.Errorf("%w: it has more than %d tags", ErrUnreadable, maxTags)
	}
	tree := func(text []byte) (*html.Node, error) {
		// With scripting off, <noscript> holds elements and not raw text.
		return html.ParseWithOptions(untilDone{ctx, bytes.NewReader(text)}, html.ParseOptionEnableScripting(false))
	}
	var top *html.Node
	var err error
	if reopened <= maxTags {
		top, err = tree(text)
	}
	if top == nil || err != nil {
		top, err = tree(flatten(text))
	}
	if err != nil {
		return nil, err
	}
	d := &document{streamed: map[string]*html.Node{}}
	d.root = d.build(top, nil, false)
	d.root.measure(false)
	for _, mount := range d.mounts {
		if mount.text < minProse {
			d.emptyMounts = append(d.emptyMounts, mount.src)
		}
	}
	return d, nil
}

// untilDone stops the parser when a context ends.
type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// survey estimates a page's start tags, and how many elements the parser might
// add to them: HTML reopens every unclosed <b> or <font> in every paragraph
// that follows, so a small page can ask for a vast tree.
func survey(text []byte) (tags, reopened int) {
	open, unclosed := map[atom.Atom]int{}, 0
	for {
		_, rest, found := bytes.Cut(text, []byte("<"))
		if !found {
			return tags, reopened
		}
		var ends bool
		text, ends = bytes.CutPrefix(rest, []byte("/"))
		var name [8]byte
		size := 0
		for ; size < min(len(name), len(text)) && 'a' <= text[size]|0x20 && text[size]|0x20 <= 'z'; size++ {
			name[size] = text[size] | 0x20
		}
		if !ends && size > 0 {
			tags, reopened = tags+1, reopened+max(unclosed-3, 0)
		}
		switch tag := atom.Lookup(name[:size]); tag {
		case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike,
			atom.Strong, atom.Tt, atom.U:
			if !ends && size < len(text) && (text[size] == '>' || text[size] <= ' ') {
				open[tag], unclosed = open[tag]+1, unclosed+1
			} else if ends && open[tag] > 0 {
				open[tag], unclosed = open[tag]-1, unclosed-1
			}
		}
	}
}

// build copies the part of the parser's tree that can hold content.
func (d *document) build(src *html.Node, parent *node, inCode bool) *node {
	switch {
	case src.Type == html.TextNode:
		return d.newNode(src, parent)
	case src.Type == html.CommentNode, src.Type == html.DoctypeNode, d.readMetadata(src), isMediaOrInput(src.DataAtom):
		return nil
	}
	id := attr(src, "id")
	if part, streamed := d.streamed[id]; streamed && part == nil {
		return nil // it is in its place already
	}
	n := d.newNode(src, parent)
	if isMount(src) {
		d.mounts = append(d.mounts, n)
	}
	expandComponent(src)
	switch {
	case n.tag == atom.Template:
		return d.splice(n, inCode)
	case n.tag == atom.Body:
		d.scripts = d.scripts || n.attr("onload") != ""
		d.findStreamed(src)
	case isListing(src, inCode):
		n.tag = atom.Pre
	}
	d.declare(n.attr("itemtype"))
	n.hint = hintOf(n, inCode)
	d.adopt(n, src, inCode || n.tag == atom.Pre || n.tag == atom.Code)
	return n
}

// newNode takes a node from a block of them, which costs less than allocating each.
func (d *document) newNode(src *html.Node, parent *node) *node {
	if len(d.spare) == 0 {
		d.spare = make([]node, 256)
	}
	n := &d.spare[0]
	d.spare = d.spare[1:]
	n.src, n.tag, n.parent = src, src.DataAtom, parent
	if src.Type == html.TextNode {
		n.isText, n.text = true, textWeight(src.Data)
	}
	return n
}

// readMetadata notes what an element says about the page, and reports whether it is such an element.
func (d *document) readMetadata(src *html.Node) bool {
	switch src.DataAtom {
	case atom.Title:
		if d.title == "" && src.FirstChild != nil {
			d.title = oneLine(src.FirstChild.Data)
		}
	case atom.Base:
		d.base = cmp.Or(d.base, attr(src, "href"))
	case atom.Script:
		if attr(src, "type") != "application/ld+json" {
			d.scripts = true
		} else if src.FirstChild != nil {
			d.declare(src.FirstChild.Data)
		}
	case atom.Meta:
		d.story = d.story || attr(src, "property") == "og:type" && attr(src, "content") == "article"
		if strings.EqualFold(attr(src, "http-equiv"), "refresh") && src.Parent.DataAtom != atom.Noscript {
			d.refresh = attr(src, "content")
		}
	case atom.Frame, atom.Iframe:
		d.scripts = true
	default:
		return false
	}
	return true
}

// isMediaOrInput reports whether an element has no text for a reader.
func isMediaOrInput(tag atom.Atom) bool {
	switch tag {
	case atom.Style, atom.Svg, atom.Object, atom.Embed, atom.Canvas, atom.Video, atom.Audio, atom.Select, atom.Textarea,
		atom.Input, atom.Datalist, atom.Link, atom.Map, atom.Noframes, atom.Noembed, atom.Img, atom.Rp, atom.Rt:
		return true
	}
	return false
}

func (d *document) findStreamed(body *html.Node) {
	for child := range body.ChildNodes() {
		if id := attr(child, "id"); strings.HasPrefix(id, "S:") {
			d.streamed[id] = child
		}
	}
}

// adopt builds the children of an element of the parser's, and gives them to n.
func (d *document) adopt(n *node, from *html.Node, inCode bool) {
	count := 0
	for range from.ChildNodes() {
		count++
	}
	if len(d.spareKids) < count {
		d.spareKids = make([]*node, max(count, 256))
	}
	n.kids, d.spareKids = d.spareKids[:0:count], d.spareKids[count:]
	for child := range from.ChildNodes() {
		if kid := d.build(child, n, inCode); kid != nil {
			n.kids = append(n.kids, kid)
		}
	}
}

// splice fills a <template> with the streamed part that it stands for, if any.
func (d *document) splice(template *node, inCode bool) *node {
	_, number, _ := strings.Cut(template.attr("id"), ":")
	part := d.streamed["S:"+number]
	if part == nil || d.splices > 8 {
		return nil
	}
	d.streamed["S:"+number] = nil
	d.splices++
	d.adopt(template, part, inCode)
	d.splices--
	return template
}

// declare notes the schema.org types that a text names.
func (d *document) declare(schema string) {
	d.thread = d.thread || strings.Contains(schema, "QAPage") || strings.Contains(schema, "DiscussionForumPosting")
	d.story = d.story || strings.Contains(schema, "NewsArticle") || strings.Contains(schema, "BlogPosting")
}

// flatten rewrites a page that nests deeper than the parser accepts, or leaves
// too much open. It keeps the text, and only those tags that cannot pile up.
func flatten(text []byte) []byte {
	var out bytes.Buffer
	var open atom.Atom // the one container that is open
	tokens := html.NewTokenizer(bytes.NewReader(text))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			out.Write(tokens.Raw())
			continue
		}
		raw := string(tokens.Raw()) // TagName changes these bytes
		name, _ := tokens.TagName()
		n := node{tag: atom.Lookup(name)}
		switch n.tag {
		case atom.A, atom.Br, atom.Base, atom.Title, atom.Script, atom.Style, atom.Textarea, atom.Iframe, atom.Xmp,
			atom.Noembed, atom.Noframes, atom.Plaintext:
			out.WriteString(raw)
			continue
		case atom.Noscript:
			tokens.NextIsNotRawText()
		}
		switch ends := kind == html.EndTagToken; {
		case open == 0 && !ends && (n.tag == atom.Pre || n.isHeading()):
			open = n.tag
			out.WriteString(raw)
		case open != 0 && ends && n.tag == open:
			open = 0
			out.WriteString(raw)
		case open == 0 && n.isBlock():
			out.WriteString("<p>")
		}
	}
	return out.Bytes()
}
