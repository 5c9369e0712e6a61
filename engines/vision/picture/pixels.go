package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/webp"
)

// ErrHEIC is returned where a HEIC picture would have to be decoded.
var ErrHEIC = errors.New("HEIC is read only by Gemini; convert the picture to JPEG")

// Pixels decodes the picture at the given size, upright and opaque.
func (p *Picture) Pixels(width, height int) (_ *image.RGBA, err error) {
	if p.decode == nil {
		return nil, ErrHEIC
	}
	defer func() {
		// Decoders index by what the file says, and this is somebody else's file.
		if r := recover(); r != nil {
			err = p.unreadable(fmt.Errorf("%v", r))
		}
	}()
	img, err := p.decode(bytes.NewReader(p.data))
	if err != nil {
		return nil, p.unreadable(err)
	}
	if img.Bounds().Empty() {
		return nil, p.unreadable(errors.New("it has no pixels"))
	}
	if !imaging.IsOpaque(img) {
		img = imaging.PasteOntoBackground(img, backdrop(img))
	}
	if p.sideways() {
		width, height = height, width
	}
	// Turning comes last, when there are fewer pixels to move.
	return opaque(upright(resize(imaging.NormalizeOrigin(img), width, height), p.orientation)), nil
}

// decodeGIF puts the first frame, which may be smaller, on the file's canvas.
func (p *Picture) decodeGIF(r io.Reader) (image.Image, error) {
	frame, err := gif.Decode(r)
	if err != nil || frame.Bounds().Size() == image.Pt(p.Width, p.Height) {
		return frame, err
	}
	return imaging.Paste(image.NewNRGBA(image.Rect(0, 0, p.Width, p.Height)), frame, frame.Bounds().Min), nil
}

// decodeWebP stretches a lossy file's samples, which run from 16 to 235 as in
// video, to the full range that image.YCbCr assumes. Otherwise white is grey.
func decodeWebP(r io.Reader) (image.Image, error) {
	img, err := webp.Decode(r)
	planes, lossy := img.(*image.YCbCr)
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		planes, lossy = &withAlpha.YCbCr, true
	}
	if lossy {
		stretch := func(plane []byte, zero, span, offset int) {
			for i, v := range plane {
				plane[i] = byte(max(0, min(255, (int(v)-zero)*255/span+offset)))
			}
		}
		stretch(planes.Y, 16, 219, 0)
		stretch(planes.Cb, 128, 224, 128)
		stretch(planes.Cr, 128, 224, 128)
	}
	return img, err
}

func resize(img image.Image, width, height int) image.Image {
	if img.Bounds().Size() == image.Pt(width, height) {
		return img
	}
	return imaging.Resize(img, width, height, imaging.CatmullRom)
}

// opaque gives an image without transparency the one type for which both
// standard encoders have a fast path.
func opaque(img image.Image) *image.RGBA {
	if rgba, ok := img.(*image.RGBA); ok {
		return rgba
	}
	return (*image.RGBA)(imaging.AsNRGBA(img))
}

func upright(img image.Image, orientation int) image.Image {
	turns := [...]func(image.Image) image.Image{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
		5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}
	if turn := turns[orientation]; turn != nil {
		return turn(img)
	}
	return img
}

// backdrop picks what shows through transparent parts: white, unless what is
// drawn is itself nearly white and would vanish.
func backdrop(img image.Image) color.Color {
	var light, coverage uint64
	b := img.Bounds()
	for y := b.Min.Y; y < b.Max.Y; y += 1 + b.Dy()/256 {
		for x := b.Min.X; x < b.Max.X; x += 1 + b.Dx()/256 {
			red, green, blue, alpha := img.At(x, y).RGBA()
			light += uint64(red+green+blue) / 3
			coverage += uint64(alpha)
		}
	}
	if light*10 > coverage*8 {
		return color.Black
	}
	return color.White
}
