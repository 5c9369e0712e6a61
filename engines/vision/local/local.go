// Package local reports what can be measured of a picture on this machine, with
// no model: its size, its colours and, through tesseract, its text.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os/exec"
	"slices"
	"strings"

	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
)

// NoModel is the first doubt in each of this package's reports.
const NoModel = "No model looked at this picture: its size and colours were measured and its text read by OCR where possible. " +
	"What it shows or means is not known."

// Program reads the text, if it is on PATH.
const Program = "tesseract"

// Describe measures a picture. language is tesseract's, or "" for English.
// Warnings say why no text was read.
func Describe(ctx context.Context, p *picture.Picture, language string) (r *report.Report, warnings []string, err error) {
	r = report.Empty()
	r.Summary = fmt.Sprintf("A %dx%d %s image", p.Width, p.Height, p.Format)
	r.Semantics.Scene = "unknown"
	r.Uncertainty = append(r.Uncertainty, NoModel)
	unread := func(why string) (*report.Report, []string, error) {
		r.Summary += ". Its text was not read."
		r.Uncertainty = append(r.Uncertainty, "Any text in the picture was not read: "+why+".")
		return r, []string{"no text was read: " + why}, nil
	}

	_, missing := exec.LookPath(Program)
	scale := ocrScale(p)
	if missing != nil {
		scale = min(scale, 1)
	}
	img, err := p.Pixels(max(1, int(float64(p.Width)*scale)), max(1, int(float64(p.Height)*scale)))
	if errors.Is(err, picture.ErrHEIC) {
		return unread(err.Error())
	} else if err != nil {
		return nil, nil, err
	}
	r.Visual.DominantColors = dominantColors(img)
	if missing != nil {
		return unread(Program + " is not on PATH")
	}
	lines, err := recognise(ctx, img, language)
	if err != nil {
		return nil, nil, err
	}
	// Icons and scroll bars come out as words that nobody wrote.
	read := len(lines)
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.confidence() < 25 })
	if len(lines) < read {
		r.Uncertainty = append(r.Uncertainty, fmt.Sprintf("Marks that may be text but could not be read were left out (%d).", read-len(lines)))
	}
	layOut(r, lines)
	switch n := len(lines); n {
	case 0:
		r.Summary += " in which OCR found no text."
	case 1:
		r.Summary += " with 1 line of text."
	default:
		r.Summary += fmt.Sprintf(" with %d lines of text.", n)
	}
	return r, nil, nil
}

// ocrScale doubles screen-sized pictures, whose letters are smaller than
// tesseract was trained on, and shrinks those that it is slow on or refuses.
// A long one is large for its length and not for its letters, so it never shrinks
// for speed.
func ocrScale(p *picture.Picture) float64 {
	const mostPixels, widest = 24e6, 32000
	scale, affordable := 1.0, math.Sqrt(mostPixels/float64(p.Width*p.Height))
	if min(p.Width, p.Height) <= 1440 {
		scale = 2
	}
	if p.Long() {
		affordable = max(affordable, 1)
	}
	return min(scale, affordable, widest/float64(p.Width))
}

// dominantColors returns up to five distinct colours, most used first.
func dominantColors(img *image.RGBA) []string {
	type bin struct{ count, r, g, b int }
	bins := make([]bin, 1<<12)
	total := 0
	// Odd steps keep the samples from following a grid in the picture.
	for y := 0; y < img.Rect.Dy(); y += img.Rect.Dy()/400 | 1 {
		for x := 0; x < img.Rect.Dx(); x += img.Rect.Dx()/400 | 1 {
			c := img.RGBAAt(x, y)
			b := &bins[int(c.R>>4)<<8|int(c.G>>4)<<4|int(c.B>>4)]
			*b = bin{b.count + 1, b.r + int(c.R), b.g + int(c.G), b.b + int(c.B)}
			total++
		}
	}
	byCount := func(a, b bin) int { return cmp.Compare(b.count, a.count) }
	slices.SortStableFunc(bins, byCount)
	var found []bin // with r, g and b those of the commonest shade
	for _, b := range bins {
		if b.count == 0 {
			break
		}
		mean := func(sum int) int { return (sum + b.count/2) / b.count }
		b = bin{b.count, mean(b.r), mean(b.g), mean(b.b)}
		if i := slices.IndexFunc(found, func(f bin) bool {
			return max(f.r-b.r, b.r-f.r, f.g-b.g, b.g-f.g, f.b-b.b, b.b-f.b) < 32
		}); i >= 0 {
			found[i].count += b.count
		} else {
			found = append(found, b)
		}
	}
	slices.SortStableFunc(found, byCount)
	colors := []string{}
	for i, f := range found[:min(len(found), 5)] {
		if i == 0 || f.count*100 >= total {
			colors = append(colors, fmt.Sprintf("#%02x%02x%02x", f.r, f.g, f.b))
		}
	}
	return colors
}

// layOut fills in the report's text, regions and doubts.
func layOut(r *report.Report, lines []line) {
	if len(lines) == 0 {
		return
	}
	heights := make([]int, len(lines))
	for i, l := range lines {
		heights[i] = l.box.Dy()
	}
	slices.Sort(heights)
	usual := heights[(len(heights)-1)/2]

	texts := lineTexts(lines)
	var doubtful, blocks []string
	for i, l := range lines {
		r.OCR.Lines = append(r.OCR.Lines, report.Line{Text: texts[i]})
		n := len(r.Layout.Regions)
		if i > 0 && l.paragraph == lines[i-1].paragraph {
			r.Layout.Regions[n-1].Type = "paragraph"
			r.Layout.Regions[n-1].Text += "\n" + texts[i]
		} else {
			kind := "paragraph"
			if l.box.Dy()*10 >= usual*14 {
				kind = "heading"
			}
			r.Layout.Regions = append(r.Layout.Regions, report.Region{Type: kind, ReadingOrder: float64(n + 1), Text: texts[i]})
		}
		for _, w := range l.words {
			if w.confidence < 60 {
				doubtful = append(doubtful, w.text)
			}
		}
	}
	for _, region := range r.Layout.Regions {
		blocks = append(blocks, region.Text)
	}
	r.OCR.FullText = strings.Join(blocks, "\n\n")
	if len(doubtful) > 0 {
		r.Uncertainty = append(r.Uncertainty, fmt.Sprintf("OCR is unsure of %d of the words, among them: %s",
			len(doubtful), strings.Join(doubtful[:min(len(doubtful), 12)], "  ")))
	}
}
