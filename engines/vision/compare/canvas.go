package compare

import (
	"fmt"
	"image"
)

// rgb is an opaque colour.
type rgb [3]uint8

func (c rgb) String() string { return fmt.Sprintf("#%02x%02x%02x", c[0], c[1], c[2]) }

// distance is the largest difference in any channel.
func (c rgb) distance(other rgb) (d int) {
	for i := range c {
		d = max(d, int(c[i])-int(other[i]), int(other[i])-int(c[i]))
	}
	return d
}

// canvas is a picture whose background goes on below its end.
type canvas struct {
	*image.RGBA
	background rgb
}

// newCanvas takes a picture's commonest colour for its background.
func newCanvas(img *image.RGBA) *canvas {
	c := &canvas{RGBA: img}
	counts := map[rgb]int{}
	for y := 0; y < img.Rect.Dy(); y += cellSize {
		for x := 0; x < img.Rect.Dx(); x += cellSize {
			colour := c.at(x, y)
			counts[colour]++
			if counts[colour] > counts[c.background] {
				c.background = colour
			}
		}
	}
	return c
}

func (c *canvas) at(x, y int) rgb {
	if y >= c.Rect.Max.Y {
		return c.background
	}
	return rgb(c.Pix[y*c.Stride+4*x:])
}

// hasNear reports whether a colour is within tolerance of the range that a pixel
// and its eight neighbours span. A smoothed or slightly shifted edge is.
func (c *canvas) hasNear(x, y int, colour rgb, tolerance int) bool {
	low, high := c.at(x, y), c.at(x, y)
	for ny := max(0, y-1); ny <= y+1; ny++ {
		for nx := max(0, x-1); nx <= min(c.Rect.Max.X-1, x+1); nx++ {
			for i, value := range c.at(nx, ny) {
				low[i] = min(low[i], value)
				high[i] = max(high[i], value)
			}
		}
	}
	// Smoothing and compression err the more, the sharper the edge.
	tolerance += low.distance(high) / 2
	for i, value := range colour {
		if int(value) < int(low[i])-tolerance || int(value) > int(high[i])+tolerance {
			return false
		}
	}
	return true
}
