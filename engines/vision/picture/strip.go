package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// Each strip method rebuilds p.data from the parts that a decoder needs for the
// first frame. Everything else goes, known or not: EXIF, XMP, comments, colour
// profiles, thumbnails, and whatever follows the end of the image.

const pngSignature = "\x89PNG\r\n\x1a\n"

func (p *Picture) stripPNG() error {
	out := append(make([]byte, 0, len(p.data)), pngSignature...)
	pixels := false
	for rest := p.data[len(pngSignature):]; len(rest) >= 12; {
		size := uint64(binary.BigEndian.Uint32(rest))
		if size > uint64(len(rest)-12) {
			break
		}
		chunk := rest[:12+size]
		rest = rest[12+size:]
		switch name := string(chunk[4:8]); name {
		case "eXIf":
			p.orientation = exifOrientation(chunk[8 : 8+size])
		case "acTL":
			p.Animated = true
		case "IHDR", "PLTE", "tRNS", "IDAT", "IEND":
			if crc32.ChecksumIEEE(chunk[4:8+size]) != binary.BigEndian.Uint32(chunk[8+size:]) {
				return fmt.Errorf("its %s chunk is damaged", name)
			}
			out = append(out, chunk...)
			pixels = pixels || name == "IDAT"
			if name == "IEND" && pixels {
				p.data = out
				return nil
			}
		}
	}
	return errCut
}

// JPEG markers.
const (
	markerRST0 = 0xd0
	markerRST7 = 0xd7
	markerEOI  = 0xd9
	markerSOS  = 0xda
	markerAPP0 = 0xe0 // this marker and all above it carry no pixels
	markerAPP1 = 0xe1
	markerAPPE = 0xee
)

func (p *Picture) stripJPEG() error {
	out := append(make([]byte, 0, len(p.data)+2), p.data[:2]...)
	pixels := false
	for rest := p.data[2:]; ; {
		at := nextMarker(rest)
		if at < 0 && !pixels {
			return errCut
		}
		if at < 0 || rest[at+1] == markerEOI {
			p.data = append(out, 0xff, markerEOI)
			switch {
			case !pixels:
				return errCut
			case at < 0:
				return errNoEnd
			}
			return nil
		}
		rest = rest[at:]
		if len(rest) < 4 {
			return errCut
		}
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			return errCut
		}
		if marker == markerSOS {
			pixels = true
			end += scanLength(rest[end:])
		}
		out = append(out, p.keptOf(rest[:end])...)
		rest = rest[end:]
	}
}

// scanLength returns how many bytes of coded pixels data starts with.
func scanLength(data []byte) int {
	if length := nextMarker(data); length >= 0 {
		return length
	}
	return len(data)
}

// keptOf returns what is kept of a JPEG segment, and notes the orientation if it has one.
func (p *Picture) keptOf(segment []byte) []byte {
	marker, body := segment[1], segment[4:]
	switch {
	case marker < markerAPP0:
		return segment
	case marker == markerAPP1 && bytes.HasPrefix(body, []byte(exifPrefix)) && p.orientation == 0:
		p.orientation = exifOrientation(body)
	// These two say how the channels are to be read as colours.
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		return []byte("\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00")
	case marker == markerAPPE && bytes.HasPrefix(body, []byte("Adobe")) && len(body) >= 12:
		return append([]byte("\xff\xee\x00\x0e"), body[:12]...)
	}
	return nil
}

// errNoEnd marks a JPEG file without its end marker. Some cameras write whole
// pictures that way, and only decoding tells them from a cut download.
var errNoEnd = errors.New("no end marker")

// nextMarker finds the next marker that starts a segment or ends the file,
// passing over padding, escaped bytes and restart markers. It returns -1 if
// there is none.
func nextMarker(data []byte) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(data[at:], 0xff)
		at += i
		if i < 0 || at+1 == len(data) {
			return -1
		}
		if m := data[at+1]; m != 0 && m != 0xff && (m < markerRST0 || m > markerRST7) {
			return at
		}
	}
}

func (p *Picture) stripGIF() error {
	const (
		headerSize     = 13
		extension      = 0x21
		graphicControl = 0xf9
		frame          = 0x2c
		trailer        = 0x3b
	)
	data := p.data
	palette := func(flags byte) int {
		if flags&0x80 == 0 {
			return 0
		}
		return 3 << (flags&7 + 1)
	}
	if len(data) < headerSize || len(data) < headerSize+palette(data[10]) {
		return errCut
	}
	at := headerSize + palette(data[10])
	out, frames := slices.Clone(data[:at]), 0
	for at+1 < len(data) && data[at] != trailer {
		end := at + 2
		if data[at] == frame && frames > 0 {
			p.Animated = true
			break
		} else if data[at] == frame && at+9 < len(data) {
			end = at + 11 + palette(data[at+9])
		} else if data[at] != extension {
			break
		}
		for end < len(data) && data[end] != 0 {
			end += 1 + int(data[end])
		}
		end++
		if end > len(data) {
			break
		}
		if data[at] == frame {
			out = append(out, data[at:end]...)
			frames++
		} else if frames == 0 && data[at+1] == graphicControl && end-at == 8 {
			out = append(out, data[at:end]...)
		}
		at = end
	}
	if frames == 0 {
		return errCut
	}
	p.data = append(out, trailer)
	return nil
}

func (p *Picture) stripWebP() error {
	var canvas, alpha, pixels []byte // canvas is width-1 and height-1, 24 bits each
	rest := p.data[12:]
	if size := uint64(binary.LittleEndian.Uint32(p.data[4:])); size >= 4 && size-4 < uint64(len(rest)) {
		rest = rest[:size-4]
	}
	for len(rest) >= 8 {
		size := uint64(binary.LittleEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)-8) {
			break
		}
		chunk := rest[:8+size]
		rest = rest[min(8+size+size&1, uint64(len(rest))):]
		switch name, body := string(chunk[:4]), chunk[8:]; {
		case name == "EXIF":
			p.orientation = exifOrientation(body)
		case pixels != nil:
		case name == "VP8X" && len(body) >= 10:
			canvas = body[4:10]
		case name == "ANMF" && len(body) >= 16:
			p.Animated, canvas, rest = true, body[6:12], body[16:]
		case name == "ALPH":
			alpha = chunk
		case name == "VP8 " || name == "VP8L":
			pixels = chunk
		}
	}
	if pixels == nil {
		return errCut
	}
	chunks := [][]byte{pixels}
	if alpha != nil && canvas != nil && string(pixels[:4]) == "VP8 " {
		chunks = [][]byte{append([]byte("VP8X\x0a\x00\x00\x00\x10\x00\x00\x00"), canvas...), alpha, pixels}
	}
	out := []byte("RIFF....WEBP")
	for _, chunk := range chunks {
		out = append(append(out, chunk...), make([]byte, len(chunk)&1)...)
	}
	binary.LittleEndian.PutUint32(out[4:], uint32(len(out)-8))
	p.data = out
	return nil
}
