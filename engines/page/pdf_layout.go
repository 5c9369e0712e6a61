package page

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// A PDF holds glyphs and their places, and no lines or indentation. Both
// readers find its words and lines; this file turns those into text.

// pdfWord is a word, and where it starts and ends along its line.
type pdfWord struct {
	text        string
	left, right float64
}

// pdfLine is a line of at least one word, from left to right.
type pdfLine struct {
	words        []pdfWord
	newParagraph bool
}

// pitch returns the width of each character of a line in a monospaced font, and otherwise 0.
func (l pdfLine) pitch() float64 {
	pitch := 0.0
	for _, word := range l.words {
		width := (word.right - word.left) / float64(utf8.RuneCountInString(word.text))
		if pitch == 0 {
			pitch = width
		}
		if width < 1 || !samePitch(width, pitch) {
			return 0
		}
	}
	return pitch
}

func samePitch(a, b float64) bool { return math.Abs(a-b) < 0.005*b }

// maxIndent bounds the spaces that stand for one gap.
const maxIndent = 120

// layOut writes a page's lines. Consecutive lines of one pitch are a listing,
// whose words keep their columns.
func layOut(lines []pdfLine) string {
	var out strings.Builder
	for len(lines) > 0 {
		pitch := lines[0].pitch()
		margin := lines[0].words[0].left
		count := 1
		for ; count < len(lines) && samePitch(lines[count].pitch(), pitch); count++ {
			margin = min(margin, lines[count].words[0].left)
		}
		if count == 1 {
			pitch = 0
		}
		for _, line := range lines[:count] {
			if line.newParagraph {
				out.WriteByte('\n')
			}
			out.WriteString(inReadingOrder(line.text(margin, pitch)) + "\n")
		}
		lines = lines[count:]
	}
	return out.String()
}

// text joins the words with a space, or with as many as fill each gap if the line has a pitch.
func (l pdfLine) text(margin, pitch float64) string {
	var out strings.Builder
	end := margin
	for i, word := range l.words {
		spaces := min(i, 1)
		if pitch > 0 {
			spaces = max(spaces, int(min(math.Round((word.left-end)/pitch), maxIndent)))
		}
		out.WriteString(strings.Repeat(" ", spaces) + word.text)
		end = word.right
	}
	return out.String()
}

func isRightToLeft(c rune) bool {
	return c >= 0x590 && !unicode.IsDigit(c) && unicode.In(c, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana)
}

// inReadingOrder reverses Hebrew and Arabic, which a PDF draws from the left.
// Numbers and Latin words within them keep their direction.
func inReadingOrder(line string) string {
	first := strings.IndexFunc(line, isRightToLeft)
	if first < 0 {
		return line
	}
	runes := []rune(line[first:])
	last := len(runes) - 1
	for !isRightToLeft(runes[last]) {
		last--
	}
	reversed := runes[:last+1]
	slices.Reverse(reversed)
	start, end := -1, -1 // of the current run of left-to-right text
	for i, c := range reversed {
		switch {
		case isRightToLeft(c) && start >= 0:
			slices.Reverse(reversed[start:end])
			start = -1
		case isRightToLeft(c), !isAlphanumeric(c):
		case start < 0:
			start, end = i, i+1
		default:
			end = i + 1
		}
	}
	return line[:first] + string(runes)
}

// fromBoxes turns the output of pdftotext -bbox-layout, which has a tag on each line, into text.
func fromBoxes(boxes string) string {
	var out strings.Builder
	var lines []pdfLine
	var newBlock, newLine bool
	var previousTop float64
	for tag := range strings.Lines(boxes) {
		name, rest, _ := strings.Cut(strings.TrimSpace(tag), " ")
		switch name {
		case "</page>":
			out.WriteString(layOut(lines))
			lines = nil
		case "<block":
			newBlock = true
		case "<line":
			// A wide gap within a table's row does not end the line.
			top := coordinate(rest, "yMin")
			newLine = top != previousTop
			previousTop = top
		case "<word":
			_, text, _ := strings.Cut(strings.TrimSuffix(rest, "</word>"), ">")
			if newLine || len(lines) == 0 {
				lines = append(lines, pdfLine{newParagraph: newBlock})
			}
			newBlock, newLine = false, false
			line := &lines[len(lines)-1]
			line.words = append(line.words, pdfWord{html.UnescapeString(text), coordinate(rest, "xMin"), coordinate(rest, "xMax")})
		}
	}
	return out.String()
}

// coordinate reads a number among a tag's attributes. A missing one is 0.
func coordinate(attributes, name string) float64 {
	_, rest, _ := strings.Cut(attributes, name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	number, _ := strconv.ParseFloat(value, 64)
	return number
}
