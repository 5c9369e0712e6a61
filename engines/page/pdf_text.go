package page

import (
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// typesetter follows a PDF's drawing instructions, and finds words and lines by
// position, since many PDFs hold no space characters. The library's own does
// the same a hundred times slower, adds stray glyphs, and skips forms.
type typesetter struct {
	fonts  map[string]*pdfFont // by their dictionaries, for all pages
	lines  []pdfLine
	spaced bool    // a space was drawn after the last glyph
	endX   float64 // where the last glyph ended
	endY   float64
}

// pen is the part of the graphics state that places text.
type pen struct {
	page                       matrix
	font                       *pdfFont
	size, leading              float64
	letterSpacing, wordSpacing float64
}

// matrix is an affine transformation, in the order that PDF writes one.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (a matrix) then(b matrix) matrix {
	return matrix{
		a[0]*b[0] + a[1]*b[2], a[0]*b[1] + a[1]*b[3],
		a[2]*b[0] + a[3]*b[2], a[2]*b[1] + a[3]*b[3],
		a[4]*b[0] + a[5]*b[2] + b[4], a[4]*b[1] + a[5]*b[3] + b[5],
	}
}

const maxFormDepth = 8

// text returns the text of a page.
func (t *typesetter) text(page pdf.Page) string {
	t.lines = nil
	contents := page.V.Key("Contents")
	if !contents.IsNull() {
		t.draw(contents, page.Resources(), pen{page: shift(0, 0)}, 0)
	}
	if len(t.lines) > 0 {
		t.lines[0].newParagraph = true
	}
	return layOut(t.lines)
}

// drawing is the state of one stream of instructions: a page's, or a form's within it.
type drawing struct {
	*typesetter
	pen
	resources  pdf.Value
	depth      int // how many forms it is inside
	saved      []pen
	at, line   matrix              // the place of the next glyph, and the start of its line
	fontByName map[string]*pdfFont // within resources
}

// operands are those of one instruction, counted from the last. A missing one is zero.
type operands [6]pdf.Value

func (o *operands) number(i int) float64 { return o[i].Float64() }

func (o *operands) matrix() matrix {
	return matrix{o.number(5), o.number(4), o.number(3), o.number(2), o.number(1), o.number(0)}
}

func (t *typesetter) draw(stream, resources pdf.Value, p pen, depth int) {
	d := drawing{typesetter: t, pen: p, resources: resources, depth: depth, fontByName: map[string]*pdfFont{}}
	pdf.Interpret(stream, func(stack *pdf.Stack, operator string) {
		var args operands
		for i := 0; stack.Len() > 0; i++ {
			value := stack.Pop()
			if i < len(args) {
				args[i] = value
			}
		}
		d.setState(operator, &args)
		d.placeText(operator, &args)
	})
}

// setState follows the instructions that change the pen or enter a form.
func (d *drawing) setState(operator string, args *operands) {
	switch operator {
	case "q":
		d.saved = append(d.saved, d.pen)
	case "Q":
		if last := len(d.saved) - 1; last >= 0 {
			d.pen, d.saved = d.saved[last], d.saved[:last]
		}
	case "cm":
		d.page = args.matrix().then(d.page)
	case "Do":
		d.drawForm(d.resources.Key("XObject").Key(args[0].Name()))
	case "Tf":
		d.font, d.size = d.fontNamed(args[1].Name()), args.number(0)
	case "Tc":
		d.letterSpacing = args.number(0)
	case "Tw":
		d.wordSpacing = args.number(0)
	case "TL":
		d.leading = args.number(0)
	case "TD":
		d.leading = -args.number(0)
	}
}

// placeText follows the instructions that start a line or show glyphs.
func (d *drawing) placeText(operator string, args *operands) {
	switch operator {
	case "BT":
		d.startLine(shift(0, 0))
	case "Tm":
		d.startLine(args.matrix())
	case "Td", "TD":
		d.startLine(shift(args.number(1), args.number(0)).then(d.line))
	case "T*", "'", `"`:
		d.startLine(shift(0, -d.leading).then(d.line))
		d.show(args[0].RawString())
	case "Tj":
		d.show(args[0].RawString())
	case "TJ":
		for i := range args[0].Len() {
			part := args[0].Index(i) // a string, or a step back
			d.at = shift(-part.Float64()/1000*d.size, 0).then(d.at)
			d.show(part.RawString())
		}
	}
}

func (d *drawing) startLine(at matrix) { d.at, d.line = at, at }

func (d *drawing) drawForm(form pdf.Value) {
	if form.Key("Subtype").Name() != "Form" || d.depth >= maxFormDepth {
		return
	}
	resources := form.Key("Resources")
	if resources.IsNull() {
		resources = d.resources
	}
	d.draw(form, resources, d.pen, d.depth+1)
}

func (d *drawing) fontNamed(name string) *pdfFont {
	if font := d.fontByName[name]; font != nil {
		return font
	}
	dict := d.resources.Key("Font").Key(name)
	key := dict.String()
	if d.fonts[key] == nil {
		d.fonts[key] = newFont(dict)
	}
	d.fontByName[name] = d.fonts[key]
	return d.fonts[key]
}

// show writes a string of glyphs, and moves past it.
func (d *drawing) show(codes string) {
	for d.font != nil && len(codes) >= d.font.codeSize {
		code := codes[:d.font.codeSize]
		codes = codes[len(code):]
		g := d.font.glyph(code)
		if strings.TrimSpace(g.text) == "" {
			d.spaced = true
		} else {
			d.put(g.text, g.width*d.size, d.size, d.at.then(d.page))
		}
		advance := g.width*d.size + d.letterSpacing
		if code == " " {
			advance += d.wordSpacing
		}
		d.at = shift(advance, 0).then(d.at)
	}
}

// put adds a glyph to the last word, or starts a word or a line with it.
func (t *typesetter) put(text string, width, size float64, place matrix) {
	scale := math.Hypot(place[0], place[1])
	em := max(math.Abs(size)*scale, 1)
	// The way from the last glyph, along the line and across it: a page may be turned.
	x, y := place[4]-t.endX, place[5]-t.endY
	along := (x*place[0] + y*place[1]) / scale
	across := math.Abs(y*place[0]-x*place[1]) / scale
	left := (place[4]*place[0] + place[5]*place[1]) / scale

	if len(t.lines) == 0 || across > 0.6*em {
		t.lines = append(t.lines, pdfLine{newParagraph: across > 1.8*em})
	}
	line := &t.lines[len(t.lines)-1]
	if len(line.words) == 0 || t.spaced || along > 0.15*em || along < -2*em {
		line.words = append(line.words, pdfWord{left: left})
	}
	word := &line.words[len(line.words)-1]
	word.text += text
	word.right = left + width*scale
	t.spaced = false
	t.endX, t.endY = place[4]+width*place[0], place[5]+width*place[1]
}
