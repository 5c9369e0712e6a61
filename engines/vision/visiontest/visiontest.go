// Package visiontest draws the pictures and writes the answers that tests of
// image analysis need.
package visiontest

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Answer is a complete report, as a model would send it.
const Answer = `{"summary":"A login form.","ocr":{"full_text":"Sign in\nEmail","lines":[{"text":"Sign in",` +
	`"language":"en"},{"text":"Email"}]},` +
	`"layout":{"regions":[{"type":"title","reading_order":1,"text":"Sign in"}]},` +
	`"semantics":{"scene":"web page","entities":[{"name":"Email","type":"field"}],"relations":[]},` +
	`"visual":{"dominant_colors":["white"],"style":"flat","notes":[]},"uncertainty":[]}`

// Location is the private text in the EXIF block.
const Location = "48.8584N,2.2945E"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Filled returns a picture of one colour.
func Filled(width, height int, c color.Color) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

// Text is a block of lines to draw. Y is the baseline of the first.
type Text struct {
	X, Y, Size int
	Color      color.Color
	Mono       bool
	Lines      []string
}

// Draw writes the text on img.
func (t Text) Draw(img draw.Image) {
	file := goregular.TTF
	if t.Mono {
		file = gomono.TTF
	}
	face := must(opentype.NewFace(must(opentype.Parse(file)), &opentype.FaceOptions{Size: float64(t.Size), DPI: 72}))
	for i, line := range t.Lines {
		pen := font.Drawer{Dst: img, Src: image.NewUniform(t.Color), Face: face, Dot: fixed.P(t.X, t.Y+i*t.Size*3/2)}
		pen.DrawString(line)
	}
}

// Screenshot draws a white page with a title, lines of text and a blue footer.
func Screenshot(width, height int, title string, lines ...string) *image.RGBA {
	img := Filled(width, height, color.White)
	draw.Draw(img, image.Rect(0, height*7/8, width, height), image.NewUniform(color.RGBA{0x1e, 0x64, 0xc8, 0xff}), image.Point{}, draw.Src)
	Text{X: 40, Y: 70, Size: 36, Color: color.Black, Lines: []string{title}}.Draw(img)
	Text{X: 40, Y: 150, Size: 16, Color: color.Black, Lines: lines}.Draw(img)
	return img
}

// Noise returns a picture that does not compress.
func Noise(width, height int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	must(rand.NewChaCha8([32]byte{}).Read(img.Pix))
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 0xff
	}
	return img
}

// Photo returns a JPEG with detail at every scale and a sensor's grain, which
// at 12 megapixels is about as large as a phone's.
func Photo(width, height int) []byte {
	img := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420)
	random := rand.New(rand.NewPCG(1, 2))
	light := make([]float32, width*height)
	for cell := 512; cell >= 2; cell /= 2 {
		across := width/cell + 2
		grid := make([]float32, across*(height/cell+2))
		for i := range grid {
			grid[i] = float32(random.NormFloat64() * 4 * math.Pow(float64(cell), 0.3))
		}
		for y := range height {
			above, below, fy := grid[y/cell*across:], grid[(y/cell+1)*across:], float32(y%cell)/float32(cell)
			for x := range width {
				i, fx := x/cell, float32(x%cell)/float32(cell)
				light[y*width+x] += (above[i]*(1-fx)+above[i+1]*fx)*(1-fy) + (below[i]*(1-fx)+below[i+1]*fx)*fy
			}
		}
	}
	for i, l := range light {
		img.Y[i] = uint8(max(0, min(255, 124+l+float32(random.IntN(9)))))
		c := img.COffset(i%width, i/width)
		img.Cb[c], img.Cr[c] = uint8(128-l/6), uint8(128+light[len(light)-1-i]/6)
	}
	return JPEG(img)
}

// PNG encodes img.
func PNG(img image.Image) []byte {
	var out bytes.Buffer
	must(0, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img))
	return out.Bytes()
}

// JPEG encodes img as cameras do.
func JPEG(img image.Image) []byte {
	var out bytes.Buffer
	must(0, jpeg.Encode(&out, img, &jpeg.Options{Quality: 92}))
	return out.Bytes()
}

// EXIF returns a block with an orientation and a GPS directory that holds Location.
func EXIF(orientation int) []byte {
	return slices.Concat(
		[]byte("MM\x00*\x00\x00\x00\x08\x00\x02"),
		[]byte{0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, byte(orientation), 0, 0},
		[]byte{0x88, 0x25, 0, 4, 0, 0, 0, 1, 0, 0, 0, 38}, make([]byte, 4),
		[]byte{0, 1, 0, 0x12, 0, 2, 0, 0, 0, byte(len(Location) + 1), 0, 0, 0, 56}, make([]byte, 4),
		[]byte(Location+"\x00"))
}

// WithSegment puts a segment at the start of a JPEG file.
func WithSegment(file []byte, marker byte, body []byte) []byte {
	return slices.Concat(file[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2)), body, file[2:])
}

// WithEXIF adds the EXIF block to a JPEG file.
func WithEXIF(file []byte, orientation int) []byte {
	return WithSegment(file, 0xe1, append([]byte("Exif\x00\x00"), EXIF(orientation)...))
}

// Chunk returns a PNG chunk.
func Chunk(name string, body []byte) []byte {
	chunk := append(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), name...), body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

// Claiming returns a small PNG file whose header claims the given size.
func Claiming(width, height uint32) []byte {
	file := PNG(Filled(1, 1, color.White))
	header := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height), file[24:29]...)
	return slices.Concat(file[:8], Chunk("IHDR", header), file[33:])
}
