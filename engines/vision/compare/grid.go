package compare

import (
	"image"
	"math"
)

const (
	// cellSize is the side of the squares in which differences are counted.
	cellSize = 8
	// The difference in a flat colour that is overlooked, out of 255. Lossy
	// compression tints the surroundings of an edge.
	exactTolerance = 6
	lossyTolerance = 16
	// minPixels is how many pixels must differ for their cell to.
	minPixels = 4
	// reach is how many cells apart two differences may be and still be one region.
	reach = 2
)

// grid is two pictures of one width, compared cell by cell.
type grid struct {
	want, got *canvas
	bounds    image.Rectangle // of the taller one
	tolerance int
	// differing lists the cells that differ, by column and row, in reading order.
	differing []image.Point
	// content counts the cells that differ or hold more than background.
	content int
}

// patch is a group of differing cells that lie together.
type patch []image.Point

func newGrid(want, got *image.RGBA, tolerance int) *grid {
	g := &grid{want: newCanvas(want), got: newCanvas(got), bounds: want.Rect.Union(got.Rect), tolerance: tolerance}
	for row := 0; row*cellSize < g.bounds.Dy(); row++ {
		for column := 0; column*cellSize < g.bounds.Dx(); column++ {
			cell := image.Pt(column, row)
			differs, hasContent := g.inspect(g.pixelsOf(cell))
			if differs {
				g.differing = append(g.differing, cell)
			}
			if differs || hasContent {
				g.content++
			}
		}
	}
	return g
}

func (g *grid) pixelsOf(cell image.Point) image.Rectangle {
	return image.Rect(0, 0, cellSize, cellSize).Add(cell.Mul(cellSize)).Intersect(g.bounds)
}

// inspect reports whether the two differ in an area, and whether the reference
// has more than background there.
func (g *grid) inspect(area image.Rectangle) (differs, hasContent bool) {
	count := 0
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			hasContent = hasContent || g.want.at(x, y).distance(g.want.background) > g.tolerance
			if g.differsAt(x, y) {
				count++
			}
		}
		if count >= min(minPixels, area.Dx()*area.Dy()) {
			return true, hasContent
		}
	}
	return false, hasContent
}

func (g *grid) differsAt(x, y int) bool {
	want, got := g.want.at(x, y), g.got.at(x, y)
	if want.distance(got) <= g.tolerance {
		return false
	}
	return !g.want.hasNear(x, y, got, g.tolerance) || !g.got.hasNear(x, y, want, g.tolerance)
}

// score is rounded down, so that it is 1 only if no cell differs.
func (g *grid) score() float64 {
	if len(g.differing) == 0 {
		return 1
	}
	return math.Floor(1000*float64(g.content-len(g.differing))/float64(g.content)) / 1000
}

// patches groups the differing cells.
func (g *grid) patches() (patches []patch) {
	ungrouped := make(map[image.Point]bool, len(g.differing))
	for _, cell := range g.differing {
		ungrouped[cell] = true
	}
	for _, first := range g.differing {
		if !ungrouped[first] {
			continue
		}
		delete(ungrouped, first)
		cells := patch{first}
		for i := 0; i < len(cells); i++ {
			for dy := -reach; dy <= reach; dy++ {
				for dx := -reach; dx <= reach; dx++ {
					if neighbour := cells[i].Add(image.Pt(dx, dy)); ungrouped[neighbour] {
						delete(ungrouped, neighbour)
						cells = append(cells, neighbour)
					}
				}
			}
		}
		patches = append(patches, cells)
	}
	return patches
}

// describe returns the bounds of a patch's differing pixels, and the commonest
// pair of colours among them.
func (g *grid) describe(cells patch) (bounds image.Rectangle, expected, actual rgb) {
	counts := map[[2]rgb]int{}
	var commonest [2]rgb
	for _, cell := range cells {
		area := g.pixelsOf(cell)
		for y := area.Min.Y; y < area.Max.Y; y++ {
			for x := area.Min.X; x < area.Max.X; x++ {
				pair := [2]rgb{g.want.at(x, y), g.got.at(x, y)}
				if pair[0].distance(pair[1]) <= g.tolerance {
					continue
				}
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
				counts[pair]++
				if counts[pair] > counts[commonest] {
					commonest = pair
				}
			}
		}
	}
	return bounds, commonest[0], commonest[1]
}
