// Package compare measures where a picture differs from a reference, with no
// model. It overlooks what a person would: smoothed edges, compression noise and
// shifts of one pixel.
package compare

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"pillion/engines/vision/picture"
)

const (
	maxRegions = 8
	// maxPixels bounds the work. Larger pictures are compared at a smaller scale.
	maxPixels = 16_000_000
)

// Result says how a picture differs from its reference. Positions and sizes are
// in the picture's pixels.
type Result struct {
	Reference string `json:"reference"` // its name, which the caller fills in
	// Score is the share of the content that matches, from 0 to 1. Background
	// that is empty in both is not counted.
	Score float64 `json:"score"`
	// Height is the picture's, and ReferenceHeight the reference's at the same width.
	Height          int `json:"height"`
	ReferenceHeight int `json:"referenceHeight"`
	// Regions are the largest differences, largest first. MoreRegions counts the rest.
	Regions     []Region `json:"regions"`
	MoreRegions int      `json:"moreRegions,omitempty"`
}

// Region is a rectangle in which the two differ.
type Region struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
	// Expected and Actual are the commonest pair of colours where they differ.
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Element names what is there, if the picture is of a page. The caller fills it in.
	Element string `json:"element,omitempty"`
}

// Bounds returns the region's rectangle.
func (r Region) Bounds() image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

// Pictures compares a picture with a reference, which is first scaled to the
// picture's width. The shorter of the two is continued with its background.
func Pictures(reference, actual *picture.Picture) (*Result, error) {
	result := &Result{
		Height:          actual.Height,
		ReferenceHeight: max(1, int(math.Round(float64(reference.Height)*float64(actual.Width)/float64(reference.Width)))),
		Regions:         []Region{},
	}
	height := max(result.Height, result.ReferenceHeight)
	scale := min(1, math.Sqrt(maxPixels/(float64(actual.Width)*float64(height))))
	scaled := func(n int) int { return max(1, int(float64(n)*scale)) }
	want, err := reference.Pixels(scaled(actual.Width), scaled(result.ReferenceHeight))
	if err != nil {
		return nil, err
	}
	got, err := actual.Pixels(scaled(actual.Width), scaled(result.Height))
	if err != nil {
		return nil, err
	}

	tolerance := exactTolerance
	if reference.Lossy() || actual.Lossy() {
		tolerance = lossyTolerance
	}
	g := newGrid(want, got, tolerance)
	result.Score = g.score()
	patches := g.patches()
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(len(b), len(a)) })
	result.MoreRegions = max(0, len(patches)-maxRegions)
	for _, cells := range patches[:len(patches)-result.MoreRegions] {
		bounds, expected, found := g.describe(cells)
		unscaled := func(n int) int { return int(math.Round(float64(n) / scale)) }
		result.Regions = append(result.Regions, Region{
			X: unscaled(bounds.Min.X), Y: unscaled(bounds.Min.Y), Width: unscaled(bounds.Dx()), Height: unscaled(bounds.Dy()),
			Expected: expected.String(), Actual: found.String(),
		})
	}
	return result, nil
}

// Text is the result as a sentence and a list, for people and models.
func (r *Result) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Compared with %s: %.1f%% of the content matches.", r.Reference, r.Score*100)
	if gap := r.Height - r.ReferenceHeight; gap < -1 || gap > 1 {
		fmt.Fprintf(&b, " This is %d px high, and the reference %d px.", r.Height, r.ReferenceHeight)
	}
	if len(r.Regions) == 0 {
		return b.String() + " No region differs.\n"
	}
	b.WriteString(" They differ at:\n")
	for _, region := range r.Regions {
		fmt.Fprintf(&b, "- x=%d y=%d, %dx%d px", region.X, region.Y, region.Width, region.Height)
		if region.Element != "" {
			fmt.Fprintf(&b, ", at `%s`", region.Element)
		}
		fmt.Fprintf(&b, ": %s where the reference has %s\n", region.Actual, region.Expected)
	}
	if r.MoreRegions > 0 {
		fmt.Fprintf(&b, "- and %d smaller\n", r.MoreRegions)
	}
	return b.String()
}
