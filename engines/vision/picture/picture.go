// Package picture checks image files and makes them ready to send: upright,
// without metadata and within a vendor's limits. It does no I/O.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/png"
	"io"
	"sync"

	"github.com/jsummers/gobmp"
	"github.com/kovidgoyal/imaging/jpeg"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// What is refused outright, before any decoding.
const (
	MaxFileSize = 64 << 20
	MaxPixels   = 120_000_000
)

// ErrTooLarge reports a file of more than MaxFileSize bytes.
var ErrTooLarge = errors.New("larger than the limit of 64 MiB")

// ErrNotImage is wrapped by the error of a file that is in no format of pictures.
var ErrNotImage = errors.New("not an image")

// Format is a file format, as people write it.
type Format string

// The formats that Sniff knows. Parse takes the first seven.
const (
	PNG  Format = "PNG"
	JPEG Format = "JPEG"
	GIF  Format = "GIF"
	WebP Format = "WebP"
	BMP  Format = "BMP"
	TIFF Format = "TIFF"
	HEIC Format = "HEIC"
	AVIF Format = "AVIF"
	SVG  Format = "SVG"
	PDF  Format = "PDF"
)

// Sniff names the format of a file from its first bytes, or returns "".
func Sniff(data []byte) Format {
	at := func(offset int, magic ...string) bool {
		for _, m := range magic {
			if len(data) >= offset+len(m) && string(data[offset:offset+len(m)]) == m {
				return true
			}
		}
		return false
	}
	switch {
	case at(0, pngSignature):
		return PNG
	case at(0, "\xff\xd8\xff"):
		return JPEG
	case at(0, "GIF87a", "GIF89a"):
		return GIF
	case at(0, "RIFF") && at(8, "WEBP"):
		return WebP
	case at(0, "BM") && at(15, "\x00\x00\x00"): // text can start with "BM"; the header's size cannot be text
		return BMP
	case at(0, "II*\x00", "MM\x00*"):
		return TIFF
	case at(4, "ftypavif", "ftypavis"):
		return AVIF
	case at(4, "ftyp") && at(8, "heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1", "heif"):
		return HEIC
	case at(0, "%PDF-"):
		return PDF
	}
	head := bytes.ToLower(bytes.TrimLeft(data[:min(len(data), 4096)], "\ufeff \t\r\n"))
	if bytes.HasPrefix(head, []byte("<")) && bytes.Contains(head, []byte("<svg")) && !bytes.Contains(head, []byte("<html")) {
		return SVG
	}
	return ""
}

// Picture is an image file whose structure and size have been checked. Its
// methods are safe for concurrent use.
type Picture struct {
	Format Format
	// Width and Height are those of the picture once it is upright.
	Width, Height int
	// Animated reports that the file had more frames or pages. Only the first is kept.
	Animated bool

	data        []byte // the file without its metadata
	orientation int    // as in EXIF: 0 and 1 are upright
	decode      func(io.Reader) (image.Image, error)

	mu     sync.Mutex
	fitted map[plan][]Part
}

// Parse checks an image file and removes its metadata without decoding its
// pixels. It does not change data, but may keep it.
func Parse(data []byte) (p *Picture, err error) {
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	p = &Picture{Format: Sniff(data), data: data}
	var header func(io.Reader) (image.Config, error)
	switch p.Format {
	case PNG:
		header, p.decode = png.DecodeConfig, png.Decode
		err = p.stripPNG()
	case JPEG:
		header, p.decode = jpeg.DecodeConfig, jpeg.Decode
		err = p.stripJPEG()
	case GIF:
		header, p.decode = gif.DecodeConfig, p.decodeGIF
		err = p.stripGIF()
	case WebP:
		header, p.decode = webp.DecodeConfig, decodeWebP
		err = p.stripWebP()
	case BMP: // like TIFF it is always encoded anew, which leaves metadata behind
		header, p.decode = gobmp.DecodeConfig, gobmp.Decode
	case TIFF:
		header, p.decode = tiff.DecodeConfig, p.decodeTIFF
		p.orientation = exifOrientation(data)
		_, p.Animated = firstDirectory(data)
	case HEIC:
		err = p.stripHEIC()
	default:
		return nil, notAPicture(p.Format, data)
	}
	unfinished := errors.Is(err, errNoEnd)
	if (err == nil || unfinished) && header != nil {
		var c image.Config
		c, err = header(bytes.NewReader(p.data))
		p.Width, p.Height = c.Width, c.Height
	}
	if err != nil {
		return nil, p.unreadable(err)
	}
	if p.sideways() {
		p.Width, p.Height = p.Height, p.Width
	}
	switch {
	case p.Width <= 0 || p.Height <= 0:
		return nil, p.unreadable(errors.New("it has no pixels"))
	case p.Width > MaxPixels/p.Height:
		return nil, fmt.Errorf("%dx%d pixels is past the limit of %d megapixels", p.Width, p.Height, MaxPixels/1_000_000)
	case unfinished:
		if _, err := p.Pixels(1, 1); err != nil {
			return nil, p.unreadable(errCut)
		}
	}
	return p, nil
}

func (p *Picture) sideways() bool { return p.orientation >= 5 }

var errCut = errors.New("it ends early")

func (p *Picture) unreadable(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errCut
	}
	_, rareTIFF := errors.AsType[tiff.UnsupportedError](cause)
	_, rareBMP := errors.AsType[gobmp.UnsupportedError](cause)
	if rareTIFF || rareBMP {
		return fmt.Errorf("this kind of %s file is not supported; convert it to PNG (%w)", p.Format, cause)
	}
	return fmt.Errorf("not a readable %s file: %w", p.Format, cause)
}

func notAPicture(f Format, data []byte) error {
	const known = "PNG, JPEG, GIF, WebP, BMP, TIFF or HEIC"
	head := bytes.ToLower(data[:min(len(data), 512)])
	switch {
	case f != "":
		return fmt.Errorf("%s is not supported; convert it to %s", f, known)
	case len(data) == 0:
		return fmt.Errorf("%w: it is empty", ErrNotImage)
	case bytes.Contains(head, []byte("<html")) || bytes.Contains(head, []byte("<!doctype html")):
		return fmt.Errorf("%w but a web page; look at it as a page (--page), or give the address of the image itself", ErrNotImage)
	case bytes.HasPrefix(head, []byte("version https://git-lfs")):
		return fmt.Errorf("%w but a Git LFS pointer; run git lfs pull", ErrNotImage)
	}
	return fmt.Errorf("%w: its first bytes are not those of %s", ErrNotImage, known)
}
