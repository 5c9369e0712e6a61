package local

import (
	"image"
	"slices"
)

func gray(img *image.RGBA) *image.Gray {
	out := image.NewGray(image.Rectangle{Max: img.Rect.Size()})
	for y := range out.Rect.Dy() {
		from, to := img.Pix[y*img.Stride:], out.Pix[y*out.Stride:][:out.Stride]
		for x := range to {
			to[x] = byte((77*int(from[4*x]) + 150*int(from[4*x+1]) + 29*int(from[4*x+2])) >> 8)
		}
	}
	return out
}

// cell is the side, in pixels, of the squares in which a background is found.
const cell = 8

// grid holds a value for each cell.
type grid struct {
	columns, rows int
	values        []byte
}

func newGrid(img *image.Gray) grid {
	columns, rows := (img.Rect.Dx()+cell-1)/cell, (img.Rect.Dy()+cell-1)/cell
	return grid{columns, rows, make([]byte, columns*rows)}
}

// around appends the values of the cells within reach of the i-th.
func (g grid) around(values []byte, i, reach int) []byte {
	x, y := i%g.columns, i/g.columns
	for row := max(0, y-reach); row <= min(g.rows-1, y+reach); row++ {
		values = append(values, g.values[row*g.columns:][max(0, x-reach):min(g.columns, x+reach+1)]...)
	}
	return values
}

// eachRow calls visit with every row of pixels in the i-th cell.
func (g grid) eachRow(img *image.Gray, i int, visit func(pixels []byte)) {
	x, y := i%g.columns*cell, i/g.columns*cell
	for row := y; row < min(y+cell, img.Rect.Dy()); row++ {
		visit(img.Pix[row*img.Stride:][x:min(x+cell, img.Rect.Dx())])
	}
}

// ink redraws a picture as black on white, whatever lies behind its text.
// tesseract takes one threshold for the whole, and so passes over buttons, dark
// panels and pale print.
func ink(img *image.Gray) *image.Gray {
	const (
		paperReach = 4  // in cells: wider than a letter's stroke, lower than a button
		faintest   = 64 // less contrast than this is not raised to black
	)
	out := &image.Gray{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	samples, paper, contrast := newGrid(img), newGrid(img), newGrid(img)
	for i := range samples.values {
		samples.values[i] = img.Pix[i/samples.columns*cell*img.Stride+i%samples.columns*cell]
	}
	var near []byte
	for i := range paper.values {
		near = samples.around(near[:0], i, paperReach)
		slices.Sort(near)
		paper.values[i] = near[len(near)/2]
	}
	for i := range paper.values {
		// At a panel's edge, the shades on both sides are background.
		near = slices.Compact(paper.around(near[:0], i, 2))
		paper.eachRow(out, i, func(pixels []byte) {
			for x, shade := range pixels {
				pixels[x] = 255
				for _, behind := range near {
					pixels[x] = min(pixels[x], max(shade, behind)-min(shade, behind))
				}
				contrast.values[i] = max(contrast.values[i], pixels[x])
			}
		})
	}
	for i := range contrast.values {
		near = contrast.around(near[:0], i, 1)
		darkest := int(max(faintest, slices.Max(near)))
		contrast.eachRow(out, i, func(pixels []byte) {
			for x, amount := range pixels {
				pixels[x] = byte(255 - 255*int(amount)/darkest)
			}
		})
	}
	eraseRules(out)
	return out
}

// eraseRules removes borders and the edges of panels, which would be read as
// letters, or have what they enclose taken for a drawing.
func eraseRules(img *image.Gray) {
	const shortest, pale = 60, 224
	was, width, height := slices.Clone(img.Pix), img.Rect.Dx(), img.Rect.Dy()
	erase := func(start, step, count int) {
		run := 0
		for i := range count + 1 {
			if i < count && was[start+i*step] < pale {
				run++
				continue
			}
			for back := 1; run >= shortest && back <= run; back++ {
				img.Pix[start+(i-back)*step] = 255
			}
			run = 0
		}
	}
	for y := range height {
		erase(y*img.Stride, 1, width)
	}
	for x := range width {
		erase(x, img.Stride, height)
	}
}
