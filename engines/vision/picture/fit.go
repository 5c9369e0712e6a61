package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"runtime"
	"slices"
	"strings"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/sync/errgroup"
)

// Limits says what a vendor takes.
type Limits struct {
	Edge    int      // pixels on the longer side
	Bytes   int      // of one image, before base64
	Formats []Format // besides PNG and JPEG
}

// Portable returns limits that every known vendor and local server meets:
// 2000 pixels, and 5 MB once in base64.
func Portable() Limits { return Limits{Edge: 2000, Bytes: 3_700_000} }

const (
	// readEdge is about the most that models look at without scaling down
	// themselves. It is the size of tiles and of scaled photos.
	readEdge = 1568
	// overlap is shared by neighbouring tiles, so that a line of text cut by
	// one is whole in the next.
	overlap = 96
	// A picture is scaled to fit in usualTiles while that leaves it legible, and
	// to fit in maxTiles in any case.
	usualTiles, maxTiles = 16, 40
	// legible is the least scale at which a screen's small print is still read.
	legible = 0.75
	// allTiles keeps the tiles of one picture within a 20 MB request.
	allTiles = 14_000_000
)

// Part is a whole picture or one of its tiles, ready to send.
type Part struct {
	Format Format
	Data   []byte
}

// MediaType returns the part's MIME type.
func (p Part) MediaType() string { return "image/" + strings.ToLower(string(p.Format)) }

// Fit returns the picture within the limits: as it is if it fits, as
// overlapping tiles in reading order if scaling would make the text of a long
// screenshot illegible, and scaled down otherwise. The result is shared with
// later calls and must not be changed.
func (p *Picture) Fit(l Limits) ([]Part, error) {
	taken := p.Format == PNG || p.Format == JPEG || slices.Contains(l.Formats, p.Format)
	switch {
	case p.Format == HEIC && !taken:
		return nil, ErrHEIC
	case p.Format == HEIC && len(p.data) > l.Bytes:
		return nil, fmt.Errorf("a HEIC file cannot be scaled down to %.1f MB; convert it to JPEG", float64(l.Bytes)/1e6)
	case p.Format == HEIC, taken && p.orientation <= 1 && max(p.Width, p.Height) <= l.Edge && len(p.data) <= l.Bytes:
		return []Part{{p.Format, p.data}}, nil
	}

	cut := p.planFor(l)
	p.mu.Lock()
	defer p.mu.Unlock()
	if parts, ok := p.fitted[cut]; ok {
		return parts, nil
	}
	img, err := p.Pixels(cut.width, cut.height)
	if err != nil {
		return nil, err
	}
	parts := make([]Part, cut.tiles)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range parts {
		group.Go(func() (err error) {
			parts[i], err = encode(img.SubImage(cut.tile(i)), p.Lossy(), cut.bytes)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if p.fitted == nil {
		p.fitted = map[plan][]Part{}
	}
	p.fitted[cut] = parts
	return parts, nil
}

// Lossy reports that the file has lost detail to compression, so that PNG would gain nothing.
func (p *Picture) Lossy() bool {
	return p.Format == JPEG || p.Format == WebP && string(p.data[12:16]) != "VP8L"
}

// Long reports that the picture has the shape of a scrolled page or a panorama,
// whose text would not survive scaling to a square.
func (p *Picture) Long() bool {
	return p.Width > 3*p.Height || p.Height > 2*p.Width || !p.Lossy() && 2*p.Height > 3*p.Width
}

// Loss says what Fit costs a picture that is too long even for tiles, or is "".
func (p *Picture) Loss(l Limits) string {
	if cut := p.planFor(l); p.Format != HEIC && cut.tiles == maxTiles {
		if scale := float64(max(cut.width, cut.height)) / float64(max(p.Width, p.Height)); scale < legible-0.01 {
			return fmt.Sprintf("the picture is so long that it was scaled to %.0f%%, and small text may be misread; "+
				"crop it to the part that matters", scale*100)
		}
	}
	return ""
}

// plan is the size that a picture is scaled to, and how it is then cut up.
type plan struct {
	width, height int
	tiles         int
	bytes         int // for each tile
}

func (p *Picture) planFor(l Limits) plan {
	long, short := float64(max(p.Width, p.Height)), float64(min(p.Width, p.Height))
	edge := min(l.Edge, readEdge)
	scale, tiles := 1.0, 1
	switch {
	case long <= float64(l.Edge):
	case p.Long():
		const leastShort = 1000 // a wider picture is from a dense screen, and has pixels to spare
		step := edge - overlap
		within := func(tiles int) float64 { return float64(tiles*step+overlap) / long }
		scale = max(within(usualTiles), min(legible, leastShort/short))
		scale = min(scale, 1, float64(edge)/short, within(maxTiles))
		tiles = (int(long*scale) - overlap + step - 1) / step
	case p.Lossy():
		scale = float64(edge) / long
	default:
		scale = float64(l.Edge) / long
	}
	scaled := func(n int) int { return max(1, int(float64(n)*scale+1e-6)) }
	return plan{scaled(p.Width), scaled(p.Height), tiles, min(l.Bytes, allTiles/tiles)}
}

// tile returns the i-th of the equal, overlapping cuts along the longer side.
func (p plan) tile(i int) image.Rectangle {
	if p.tiles == 1 {
		return image.Rect(0, 0, p.width, p.height)
	}
	span := max(p.width, p.height) - overlap
	from, to := i*span/p.tiles, (i+1)*span/p.tiles+overlap
	if p.width > p.height {
		return image.Rect(from, 0, to, p.height)
	}
	return image.Rect(0, from, p.width, to)
}

// encode keeps text sharp with PNG where that is small enough, and otherwise
// lowers the JPEG quality, then the size, until the file fits.
func encode(img image.Image, photo bool, limit int) (Part, error) {
	var out bytes.Buffer
	if !photo {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, img); err != nil {
			return Part{}, err
		}
		// Text and drawings take well under a byte a pixel. More is a photo.
		if size := img.Bounds().Size(); out.Len() <= min(limit, max(size.X*size.Y, 256<<10)) {
			return Part{PNG, out.Bytes()}, nil
		}
	}
	for {
		for _, quality := range []int{82, 60} {
			out.Reset()
			if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: quality}); err != nil {
				return Part{}, err
			}
			if out.Len() <= limit {
				return Part{JPEG, out.Bytes()}, nil
			}
		}
		size := img.Bounds().Size()
		if max(size.X, size.Y) < 64 {
			return Part{}, fmt.Errorf("the picture cannot be made to fit in %d bytes", limit)
		}
		img = resize(imaging.Clone(img), max(1, size.X*3/4), max(1, size.Y*3/4))
	}
}
