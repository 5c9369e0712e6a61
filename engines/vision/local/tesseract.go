package local

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

type word struct {
	text        string
	left, width int
	confidence  float64 // of 100
}

type line struct {
	paragraph string // equal for the lines of one
	box       image.Rectangle
	words     []word
}

// confidence is the mean over the line's characters.
func (l line) confidence() float64 {
	var sum, size float64
	for _, w := range l.words {
		sum, size = sum+w.confidence*float64(len(w.text)), size+float64(len(w.text))
	}
	return sum / size
}

// recognise returns the lines of text in reading order.
func recognise(ctx context.Context, img *image.RGBA, language string) ([]line, error) {
	cuts := bands(img)
	found := make([][]line, len(cuts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, band := range cuts {
		group.Go(func() (err error) {
			found[i], err = recogniseBand(ctx, img.SubImage(band).(*image.RGBA), language)
			for j := range found[i] {
				found[i][j].paragraph += "." + strconv.Itoa(i)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// bands divides a tall picture, which tesseract is slow on or refuses. Each cut
// is at the row with the least contrast nearby, and so between lines of text.
func bands(img *image.RGBA) (cuts []image.Rectangle) {
	const height, reach = 6000, 300
	rest := img.Rect
	for rest.Dy() > height*3/2 {
		at, least := 0, math.MaxInt
		for y := rest.Min.Y + height; y < rest.Min.Y+height+reach; y++ {
			row, contrast := img.Pix[img.PixOffset(rest.Min.X, y):][:4*rest.Dx()], 0
			for i := 4; i < len(row); i++ {
				contrast += int(max(row[i], row[i-4]) - min(row[i], row[i-4]))
			}
			if contrast < least {
				at, least = y, contrast
			}
		}
		cuts = append(cuts, image.Rect(rest.Min.X, rest.Min.Y, rest.Max.X, at))
		rest.Min.Y = at
	}
	return append(cuts, rest)
}

// recogniseBand reads the picture as it is and as ink, which finds more on
// a screen but spoils large letters.
func recogniseBand(ctx context.Context, img *image.RGBA, language string) ([]line, error) {
	shades := gray(img)
	var plain, inked []line
	var group errgroup.Group
	group.Go(func() (err error) {
		plain, err = tesseract(ctx, shades, language)
		return err
	})
	group.Go(func() (err error) {
		inked, err = tesseract(ctx, ink(shades), language)
		return err
	})
	err := group.Wait()
	return supplement(plain, inked), err
}

// supplement adds to lines those of a second reading that they lack, and takes
// its version where that is clearly fuller.
func supplement(lines, second []line) []line {
	next := 0 // where the second reading has got to
	for _, l := range second {
		overlaps := func(other line) bool { return 2*l.box.Intersect(other.box).Dy() > min(l.box.Dy(), other.box.Dy()) }
		rivals := slices.DeleteFunc(slices.Clone(lines), func(other line) bool { return !overlaps(other) })
		l.paragraph += "+"
		if len(rivals) > 0 {
			next, l.paragraph = slices.IndexFunc(lines, overlaps), rivals[0].paragraph
		}
		if legible(l) >= legible(rivals...)*5/4+3 {
			lines = slices.Insert(slices.DeleteFunc(lines, overlaps), next, l)
		} else if len(rivals) == 0 {
			continue
		}
		next++
	}
	return lines
}

// legible counts the letters and digits that were read with confidence.
func legible(lines ...line) (count int) {
	for _, l := range lines {
		for _, w := range l.words {
			for _, c := range w.text {
				if w.confidence >= 80 && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
					count++
				}
			}
		}
	}
	return count
}

func tesseract(ctx context.Context, img *image.Gray, language string) ([]line, error) {
	// The TSV switch is a variable, since not every install has the config file for it.
	cmd := exec.Command(Program, "stdin", "stdout", "--dpi", "200", "-c", "tessedit_create_tsv=1")
	if language != "" {
		cmd.Args = slices.Insert(cmd.Args, 3, "-l", language)
	}
	// Its threads spend more time waiting for each other than they save.
	cmd.Env = append(secret.Environ(), "OMP_THREAD_LIMIT=1")
	// As PGM, which costs nothing to write or read.
	cmd.Stdin = io.MultiReader(strings.NewReader(fmt.Sprintf("P5\n%d %d\n255\n", img.Rect.Dx(), img.Rect.Dy())), bytes.NewReader(img.Pix))
	result, err := proc.Run(ctx, cmd, proc.Options{})
	if err != nil {
		return nil, err
	}
	return parseTSV(string(result.Stdout)), nil
}

func parseTSV(tsv string) []line {
	const level, block, paragraph, left, top, width, height, confidence, text = 0, 2, 3, 6, 7, 8, 9, 10, 11
	var lines []line
	for row := range strings.Lines(tsv) {
		cells := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		if len(cells) <= text {
			continue
		}
		number := func(column int) float64 {
			n, _ := strconv.ParseFloat(cells[column], 64)
			return n
		}
		if cells[level] == "4" {
			box := image.Rect(0, 0, int(number(width)), int(number(height))).Add(image.Pt(int(number(left)), int(number(top))))
			lines = append(lines, line{paragraph: cells[block] + "." + cells[paragraph], box: box})
		} else if cells[level] == "5" && len(lines) > 0 && strings.TrimSpace(cells[text]) != "" {
			last := &lines[len(lines)-1]
			last.words = append(last.words, word{strings.TrimSpace(cells[text]), int(number(left)), int(number(width)), number(confidence)})
		}
	}
	return slices.DeleteFunc(lines, func(l line) bool { return len(l.words) == 0 })
}

// lineTexts joins each line's words. In a fixed-width font, as in a picture of
// code, it also restores the indentation, which tesseract drops.
func lineTexts(lines []line) []string {
	pitch, margin := fixedPitch(lines), math.MaxInt
	for _, l := range lines {
		margin = min(margin, l.words[0].left)
	}
	texts := make([]string, len(lines))
	for i, l := range lines {
		words := make([]string, len(l.words))
		for j, w := range l.words {
			words[j] = w.text
		}
		texts[i] = strings.Join(words, " ")
		if pitch > 0 {
			texts[i] = strings.Repeat(" ", int(math.Round(float64(l.words[0].left-margin)/pitch))) + texts[i]
		}
	}
	return texts
}

// fixedPitch returns the width of a character if nearly all words agree on it,
// and otherwise 0.
func fixedPitch(lines []line) float64 {
	var pitches []float64
	for _, l := range lines {
		for i, w := range l.words[:len(l.words)-1] {
			if n := utf8.RuneCountInString(w.text); n >= 3 {
				pitches = append(pitches, float64(l.words[i+1].left-w.left)/float64(n+1))
			}
		}
	}
	if len(pitches) < 4 {
		return 0
	}
	slices.Sort(pitches)
	median := pitches[len(pitches)/2]
	if low, high := pitches[len(pitches)/5], pitches[len(pitches)-1-len(pitches)/5]; median < 4 || high-low > median*0.08 {
		return 0
	}
	return median
}
