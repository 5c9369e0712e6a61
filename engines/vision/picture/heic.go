package picture

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// stripHEIC blanks the metadata and thumbnails of a HEIF file, and reads its
// size. It works in place, since the file's parts point at each other by offset.
// Rotation is a property of the container, which decoders apply, so it survives.
func (p *Picture) stripHEIC() error {
	file := slices.Clone(p.data)
	var meta []byte
	end := 0
	for b := range boxes(file) {
		end += len(b.whole)
		switch {
		case b.name == "meta" && meta == nil && len(b.body) >= 4:
			meta = b.body[4:]
		case b.name != "ftyp" && b.name != "mdat": // a motion photo's video, a vendor's trailer
			copy(b.whole[4:], "free")
			clear(b.body)
		}
	}
	p.data = file[:end]

	private, err := metadataItems(meta)
	if err != nil {
		return err
	}
	for _, id := range thumbnailItems(meta) {
		private[id] = ""
	}
	if err := blankItems(p.data, meta, private); err != nil {
		return err
	}
	p.readProperties(child(child(meta, "iprp"), "ipco"))
	return nil
}

// metadataItems maps the id of each EXIF and XMP item to how its blank starts.
func metadataItems(meta []byte) (map[uint64]string, error) {
	items := map[uint64]string{}
	for entry := range boxes(itemEntries(child(meta, "iinf"))) {
		f := fields{rest: entry.body}
		version := f.next(4) >> 24
		id := f.next(2 + 2*int(version/3))
		f.next(2)
		if f.cut || version < 2 || len(f.rest) < 4 {
			return nil, errors.New("its list of contents is damaged")
		}
		switch string(f.rest[:4]) {
		case "Exif": // readers that meet plain zeros here give up on the file
			items[id] = "\x00\x00\x00\x00MM\x00*\x00\x00\x00\x08"
		case "mime", "uri ":
			items[id] = ""
		}
	}
	return items, nil
}

// thumbnailItems returns the ids of the items that hold thumbnails' pixels. A
// thumbnail may show the picture as it was before it was cropped or painted over.
func thumbnailItems(meta []byte) (ids []uint64) {
	references := fields{rest: child(meta, "iref")}
	idSize := 2
	if version := references.next(4) >> 24; version > 0 {
		idSize = 4
	}
	tiles := map[uint64][]uint64{} // by the item that is put together from them
	var thumbnails, pictures []uint64
	for reference := range boxes(references.rest) {
		f := fields{rest: reference.body}
		from := f.next(idSize)
		var to []uint64
		for count := f.next(2); count > 0 && !f.cut; count-- {
			to = append(to, f.next(idSize))
		}
		switch reference.name {
		case "dimg":
			tiles[from] = to
		case "thmb":
			thumbnails = append(thumbnails, from)
			pictures = append(pictures, to...)
		}
	}
	needed := map[uint64]bool{} // a thumbnail may be derived from the picture itself
	for _, id := range slices.Compact(slices.Sorted(slices.Values(pictures))) {
		needed[id] = true
		for _, tile := range tiles[id] {
			needed[tile] = true
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(thumbnails))) {
		if tiles[id] == nil {
			ids = append(ids, id)
		}
		ids = append(ids, tiles[id]...)
	}
	return slices.DeleteFunc(ids, func(id uint64) bool { return needed[id] })
}

// readProperties takes the upright size from a file's properties, and blanks its description.
func (p *Picture) readProperties(properties []byte) {
	turned := false
	for property := range boxes(properties) {
		f := fields{rest: property.body}
		switch property.name {
		case "ispe": // there is one for the picture, and smaller ones for tiles and thumbnails
			f.next(4)
			width, height := int(f.next(4)), int(f.next(4))
			if width >= p.Width && height >= p.Height {
				p.Width, p.Height = width, height
			}
		case "irot":
			turned = f.next(1)&1 == 1
		case "udes":
			clear(property.body)
		}
	}
	if turned {
		p.Width, p.Height = p.Height, p.Width
	}
}

// itemEntries skips the header of an item information box.
func itemEntries(iinf []byte) []byte {
	f := fields{rest: iinf}
	if version := f.next(4) >> 24; version == 0 {
		f.next(2)
	} else {
		f.next(4)
	}
	return f.rest
}

// blankItems overwrites each private item, wherever the location box puts it,
// with the given start and then zeros. It checks that all items are in the file.
func blankItems(file, meta []byte, private map[uint64]string) error {
	f := fields{rest: child(meta, "iloc")}
	version, sizes := f.next(4)>>24, int(f.next(2))
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15
	idSize := 2 + 2*int(min(version/2, 1))
	if version == 0 {
		indexSize = 0
	}
	inline := child(meta, "idat")
	budget := uint64(len(file)) // honest items do not overlap
	for items := f.next(idSize); items > 0 && !f.cut; items-- {
		id, store := f.next(idSize), file
		if version > 0 && f.next(2)&15 == 1 {
			store = inline
		}
		f.next(2)
		base := f.next(baseSize)
		blank, hide := private[id]
		for extents := f.next(2); extents > 0 && !f.cut; extents-- {
			f.next(indexSize)
			start, length := base+f.next(offsetSize), f.next(lengthSize)
			if size := uint64(len(store)); start > size || length > size-start {
				return errCut
			}
			if length == 0 || hide && length > budget {
				return errors.New("its metadata cannot be located")
			}
			if hide {
				budget -= length
				clear(store[start : start+length])
				blank = blank[copy(store[start:start+length], blank):]
			}
		}
	}
	if f.cut {
		return errCut
	}
	return nil
}

// box is a unit of the ISO base media file format.
type box struct {
	name        string
	whole, body []byte
}

// boxes yields the boxes in data, up to the first that is not whole.
func boxes(data []byte) iter.Seq[box] {
	return func(yield func(box) bool) {
		for len(data) >= 8 {
			size, header := uint64(binary.BigEndian.Uint32(data)), uint64(8)
			if size == 0 {
				size = uint64(len(data))
			} else if size == 1 && len(data) >= 16 {
				size, header = binary.BigEndian.Uint64(data[8:]), 16
			}
			if size < header || size > uint64(len(data)) || !yield(box{string(data[4:8]), data[:size], data[header:size]}) {
				return
			}
			data = data[size:]
		}
	}
}

// child returns the body of the first box of that name in data.
func child(data []byte, name string) []byte {
	for b := range boxes(data) {
		if b.name == name {
			return b.body
		}
	}
	return nil
}

// fields reads big-endian numbers, and remembers running out of bytes.
type fields struct {
	rest []byte
	cut  bool
}

func (f *fields) next(size int) (value uint64) {
	if size > len(f.rest) {
		f.rest, f.cut = nil, true
		return 0
	}
	for _, b := range f.rest[:size] {
		value = value<<8 | uint64(b)
	}
	f.rest = f.rest[size:]
	return value
}
