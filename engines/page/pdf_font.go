package page

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"
)

// pdfFont knows the text and the width of each of a font's codes.
type pdfFont struct {
	letters      map[int]string   // from the font's ToUnicode table
	encoding     pdf.TextEncoding // for the codes that the table lacks; nil if there is none to rely on
	codeSize     int              // in bytes
	widths       map[int]float64
	defaultWidth float64
	unit         float64 // of widths, as a part of the font's size
	glyphs       map[string]glyph
}

type glyph struct {
	text  string
	width float64
}

func newFont(dict pdf.Value) *pdfFont {
	f := &pdfFont{
		letters: toUnicode(dict.Key("ToUnicode")), codeSize: 1, widths: map[int]float64{}, unit: 0.001, glyphs: map[string]glyph{},
	}
	subtype := dict.Key("Subtype").Name()
	if subtype == "Type0" {
		f.codeSize = 2
		f.readCompositeWidths(dict.Key("DescendantFonts").Index(0))
		return f
	}
	font := pdf.Font{V: dict}
	f.readWidths(font.FirstChar(), dict.Key("Widths"))
	if strings.HasPrefix(font.BaseFont(), "Courier") {
		f.defaultWidth = 600 // a standard font need not list its widths
	}
	if subtype == "Type3" {
		f.unit = math.Abs(dict.Key("FontMatrix").Index(0).Float64())
	}
	if len(f.letters) == 0 && !numbersItsGlyphs(dict) {
		f.encoding = font.Encoder()
	}
	return f
}

// numbersItsGlyphs reports whether a font calls its glyphs by numbers such as
// "g4EFC" or "G12", which do not say what letters they are.
func numbersItsGlyphs(dict pdf.Value) bool {
	differences := dict.Key("Encoding").Key("Differences")
	for i := range differences.Len() {
		name := strings.ToLower(differences.Index(i).Name())
		number := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(name, "glyph"), "cid"), "g")
		if number != name && strings.ContainsAny(number, "0123456789") && strings.Trim(number, "0123456789abcdef") == "" {
			return true
		}
	}
	return false
}

func (f *pdfFont) readWidths(firstCode int, widths pdf.Value) {
	for i := range widths.Len() {
		f.widths[firstCode+i] = widths.Index(i).Float64()
	}
}

// readCompositeWidths reads a list that holds "first [widths]" and "first last width", in any order.
func (f *pdfFont) readCompositeWidths(descendant pdf.Value) {
	f.defaultWidth = cmp.Or(descendant.Key("DW").Float64(), 1000)
	list := descendant.Key("W")
	for i := 0; i < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		if next.Kind() == pdf.Array {
			f.readWidths(first, next)
			continue
		}
		for code := max(first, 0); code <= min(int(next.Int64()), math.MaxUint16); code++ {
			f.widths[code] = list.Index(i + 2).Float64()
		}
		i++
	}
}

// glyph looks a code up. One that stands for no known letter is U+FFFD.
func (f *pdfFont) glyph(code string) glyph {
	if g, known := f.glyphs[code]; known {
		return g
	}
	number := codeNumber(code)
	width, listed := f.widths[number]
	if !listed {
		width = f.defaultWidth
	}
	text, mapped := f.letters[number]
	if !mapped && f.encoding != nil {
		text = f.encoding.Decode(code)
	} else if !mapped {
		text = "\uFFFD"
	}
	isPresentationForm := "\uFB00" <= text && text <= "\uFEFC" // a ligature, or a letter shaped for its place in a word
	isRadical := "\u2F00" <= text && text <= "\u2FD5"          // it shares its glyph with the character that is meant
	if isPresentationForm || isRadical {
		text = inReadingOrder(norm.NFKC.String(text)) // as drawn, like the rest of its line
	}
	g := glyph{text, width * f.unit}
	f.glyphs[code] = g
	return g
}

func codeNumber(code string) int {
	number := 0
	for _, b := range []byte(code) {
		number = number<<8 | int(b)
	}
	return number
}

// toUnicode reads a font's table from codes to text. The library passes the
// table over whenever the font also has an encoding.
func toUnicode(table pdf.Value) map[int]string {
	if table.Kind() != pdf.Stream {
		return nil
	}
	source, _ := io.ReadAll(table.Reader()) // a table that is cut short still has its first entries
	return parseCMap(string(source))
}

// parseCMap reads the entries "<code> <text>", "<first> <last> <text>" and "<first> <last> [<text> …]".
func parseCMap(source string) map[int]string {
	const code = `<([\s[:xdigit:]]*)>\s*`
	section := regexp.MustCompile(`(?s)beginbf(char|range)(.*?)endbf`)
	single := regexp.MustCompile(code + code)
	span := regexp.MustCompile(code + code + `(?:` + code + `|\[([^\]]*)\])`)
	letters := map[int]string{}
	for _, s := range section.FindAllStringSubmatch(source, -1) {
		if s[1] == "char" {
			for _, entry := range single.FindAllStringSubmatch(s[2], -1) {
				letters[codeNumber(unhex(entry[1]))] = fromUTF16(unhex(entry[2]), 0)
			}
			continue
		}
		for _, entry := range span.FindAllStringSubmatch(s[2], -1) {
			first, last := codeNumber(unhex(entry[1])), codeNumber(unhex(entry[2]))
			for i, text := range strings.Split(entry[4], "<")[1:] {
				letters[first+i] = fromUTF16(unhex(text), 0)
			}
			for number := max(first, 0); entry[3] != "" && number <= min(last, math.MaxUint16); number++ {
				letters[number] = fromUTF16(unhex(entry[3]), number-first)
			}
		}
	}
	return letters
}

// unhex decodes the hexadecimal digits at the start of a text.
func unhex(digits string) string {
	raw, _ := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	return string(raw)
}

// fromUTF16 decodes big-endian text, after adding an offset to its last unit.
func fromUTF16(raw string, offset int) string {
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16([]byte(raw[2*i:]))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(offset)
	}
	return string(utf16.Decode(units))
}
