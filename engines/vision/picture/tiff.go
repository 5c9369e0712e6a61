package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"

	"github.com/kovidgoyal/imaging"
	"golang.org/x/image/tiff"
)

const exifPrefix = "Exif\x00\x00"

// TIFF tags, which EXIF shares.
const (
	tagCompression = 0x0103
	tagPhotometric = 0x0106
	tagOrientation = 0x0112
)

// exifOrientation reads the orientation from an EXIF block or a TIFF file. It
// returns 0 if there is none or the block is damaged.
func exifOrientation(data []byte) int {
	if tags, _ := firstDirectory(bytes.TrimPrefix(data, []byte(exifPrefix))); tags[tagOrientation] <= 8 {
		return int(tags[tagOrientation])
	}
	return 0
}

// firstDirectory returns the whole numbers among a TIFF structure's first tags,
// and whether another directory follows.
func firstDirectory(data []byte) (tags map[uint16]uint32, more bool) {
	const entrySize, short, long = 12, 3, 4
	if len(data) < 8 {
		return nil, false
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	start := uint64(order.Uint32(data[4:]))
	if start+2 > uint64(len(data)) {
		return nil, false
	}
	tags = map[uint16]uint32{}
	n, rest := order.Uint16(data[start:]), data[start+2:]
	for ; n > 0 && len(rest) >= entrySize; n, rest = n-1, rest[entrySize:] {
		switch tag := order.Uint16(rest); order.Uint16(rest[2:]) {
		case short:
			tags[tag] = uint32(order.Uint16(rest[8:]))
		case long:
			tags[tag] = order.Uint32(rest[8:])
		}
	}
	return tags, n == 0 && len(rest) >= 4 && order.Uint32(rest) != 0
}

// decodeTIFF puts right the fax images in which zero is black, as libtiff can
// write them. The decoder gives their negative.
func (p *Picture) decodeTIFF(r io.Reader) (image.Image, error) {
	const group3, group4, blackIsZero = 3, 4, 1
	img, err := tiff.Decode(r)
	tags, _ := firstDirectory(p.data)
	if c := tags[tagCompression]; err == nil && (c == group3 || c == group4) && tags[tagPhotometric] == blackIsZero {
		img = imaging.Invert(img)
	}
	return img, err
}
