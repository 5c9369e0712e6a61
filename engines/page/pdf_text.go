package page

import (
	"cmp"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

// typesetter follows a PDF's drawing instructions, and finds words and lines by
// position, since many PDFs hold no space characters. The library's own does
// the same a hundred times slower, adds stray glyphs, and skips forms.
type typesetter struct {
	fonts map[string]*pdfFont // by their dictionaries, for all pages
	out   strings.Builder
	endX  float64 // where the last glyph ended
	endY  float64
}

// pen is the part of the graphics state that places text.
type pen struct {
	page                       matrix
	font                       *pdfFont
	size, leading, gap, spaces float64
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

func (t *typesetter) text(page pdf.Page) string {
	t.out.Reset()
	if contents := page.V.Key("Contents"); !contents.IsNull() {
		t.draw(contents, page.Resources(), pen{page: shift(0, 0)}, 0)
	}
	return t.out.String()
}

func (t *typesetter) draw(stream, resources pdf.Value, p pen, depth int) {
	var saved []pen
	var at, line matrix
	fonts := map[string]*pdfFont{}
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		// Operands are counted from the last, and a missing one is zero.
		var args [6]pdf.Value
		for i := 0; stack.Len() > 0; i++ {
			if v := stack.Pop(); i < len(args) {
				args[i] = v
			}
		}
		number := func(i int) float64 { return args[i].Float64() }
		given := matrix{number(5), number(4), number(3), number(2), number(1), number(0)}
		move := func(to matrix) { at, line = to, to }
		switch op {
		case "q":
			saved = append(saved, p)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				p, saved = saved[last], saved[:last]
			}
		case "cm":
			p.page = given.then(p.page)
		case "Do":
			if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" && depth < maxFormDepth {
				own := form.Key("Resources")
				if own.IsNull() {
					own = resources
				}
				t.draw(form, own, p, depth+1)
			}
		case "Tf":
			name := args[1].Name()
			if fonts[name] == nil {
				fonts[name] = t.font(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], number(0)
		case "Tc":
			p.gap = number(0)
		case "Tw":
			p.spaces = number(0)
		case "TL":
			p.leading = number(0)
		case "BT":
			move(shift(0, 0))
		case "Tm":
			move(given)
		case "TD":
			p.leading = -number(0)
			fallthrough
		case "Td":
			move(shift(number(1), number(0)).then(line))
		case "T*", "'", `"`:
			move(shift(0, -p.leading).then(line))
			fallthrough
		case "Tj":
			at = t.show(args[0].RawString(), p, at)
		case "TJ":
			for i := range args[0].Len() {
				part := args[0].Index(i) // a string, or a step back
				at = t.show(part.RawString(), p, shift(-part.Float64()/1000*p.size, 0).then(at))
			}
		}
	})
}

// show writes a string of glyphs, and returns the place after it.
func (t *typesetter) show(codes string, p pen, at matrix) matrix {
	for p.font != nil && len(codes) >= p.font.codeSize {
		code := codes[:p.font.codeSize]
		codes = codes[len(code):]
		g := p.font.glyph(code)
		t.put(g.text, g.width*p.size, p.size, at.then(p.page))
		advance := g.width*p.size + p.gap
		if code == " " {
			advance += p.spaces
		}
		at = shift(advance, 0).then(at)
	}
	return at
}

func (t *typesetter) put(text string, width, size float64, place matrix) {
	scale := math.Hypot(place[0], place[1])
	em := max(math.Abs(size)*scale, 1)
	// The way from the last glyph, along the line and across it: a page may be turned.
	x, y := place[4]-t.endX, place[5]-t.endY
	along, across := (x*place[0]+y*place[1])/scale, math.Abs(y*place[0]-x*place[1])/scale
	switch {
	case t.out.Len() == 0:
	case across > 1.8*em:
		t.out.WriteString("\n\n")
	case across > 0.6*em:
		t.out.WriteByte('\n')
	case (along > 0.15*em || along < -2*em) && text != " " && !strings.HasSuffix(t.out.String(), " "):
		t.out.WriteByte(' ')
	}
	t.out.WriteString(text)
	t.endX, t.endY = place[4]+width*place[0], place[5]+width*place[1]
}

type pdfFont struct {
	encoding pdf.TextEncoding
	codeSize int
	widths   map[int]float64 // in thousandths of the font's size
	usual    float64         // the width of any other code
	glyphs   map[string]glyph
}

type glyph struct {
	text  string
	width float64
}

func (f *pdfFont) glyph(code string) glyph {
	g, known := f.glyphs[code]
	if known {
		return g
	}
	number := 0
	for _, b := range []byte(code) {
		number = number<<8 | int(b)
	}
	width, listed := f.widths[number]
	if !listed {
		width = f.usual
	}
	g = glyph{f.encoding.Decode(code), width / 1000}
	if "\uFB00" <= g.text && g.text <= "\uFB06" {
		g.text = norm.NFKC.String(g.text) // a ligature, as its letters
	}
	f.glyphs[code] = g
	return g
}

func (t *typesetter) font(dict pdf.Value) *pdfFont {
	key := dict.String()
	if f := t.fonts[key]; f != nil {
		return f
	}
	font := pdf.Font{V: dict}
	f := &pdfFont{encoding: font.Encoder(), codeSize: 1, widths: map[int]float64{}, glyphs: map[string]glyph{}}
	t.fonts[key] = f
	list := func(first int, widths pdf.Value) {
		for i := range widths.Len() {
			f.widths[first+i] = widths.Index(i).Float64()
		}
	}
	if dict.Key("Subtype").Name() != "Type0" {
		if list(font.FirstChar(), dict.Key("Widths")); strings.HasPrefix(font.BaseFont(), "Courier") {
			f.usual = 600 // a standard font need not list its widths
		}
		return f
	}
	inner := dict.Key("DescendantFonts").Index(0)
	f.codeSize, f.usual = 2, cmp.Or(inner.Key("DW").Float64(), 1000)
	// W holds "first [widths]" and "first last width", in any order.
	for w, i := inner.Key("W"), 0; i < w.Len(); i += 2 {
		first, next := int(w.Index(i).Int64()), w.Index(i+1)
		if next.Kind() == pdf.Array {
			list(first, next)
			continue
		}
		for code := max(first, 0); code <= min(int(next.Int64()), math.MaxUint16); code++ {
			f.widths[code] = w.Index(i + 2).Float64()
		}
		i++
	}
	return f
}
