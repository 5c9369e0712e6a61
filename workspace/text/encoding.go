// Package text decodes, matches, compares and merges file contents. It does no
// I/O. A text is a string as an editor holds it: without a byte-order mark and
// with its own line endings. Bytes that are not UTF-8 stay in it untouched.
package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Encoding says how a text is stored in a file.
type Encoding string

// The encodings. Each gives back exactly the bytes that it was decoded from.
const (
	Plain   Encoding = "" // UTF-8, or any other superset of ASCII
	UTF8BOM Encoding = "utf-8-bom"
	UTF16LE Encoding = "utf-16le"
	UTF16BE Encoding = "utf-16be"
	Binary  Encoding = "binary" // not text: the string holds the file's bytes
)

// BOM is the byte-order mark, as UTF-8.
const BOM = "\uFEFF"

// Decode returns the text of a file's bytes. It copies a string only to convert it.
func Decode[Bytes string | []byte](bytes Bytes) (string, Encoding) {
	data, enc := string(bytes), UTF16LE
	switch {
	case strings.HasPrefix(data, "\xff\xfe"):
	case strings.HasPrefix(data, "\xfe\xff"):
		enc = UTF16BE
	case strings.IndexByte(data, 0) >= 0:
		return data, Binary
	case strings.HasPrefix(data, BOM):
		return data[len(BOM):], UTF8BOM
	default:
		return data, Plain
	}
	s, err := enc.utf16().NewDecoder().String(data[2:])
	if err == nil && !strings.Contains(s, "\x00") && string(enc.Encode(s)) == data {
		return s, enc
	}
	return data, Binary
}

// Encode returns the bytes of a file that holds s.
func (e Encoding) Encode(s string) []byte {
	switch e {
	case UTF8BOM:
		return append([]byte(BOM), s...)
	case UTF16LE, UTF16BE:
		data, _ := e.utf16().NewEncoder().Bytes([]byte(BOM + s)) // UTF-16 can hold every rune
		return data
	}
	return []byte(s)
}

func (e Encoding) utf16() encoding.Encoding {
	if e == UTF16BE {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// AddedNonASCII finds a character beyond ASCII, written in UTF-8, that after has more often than before.
func AddedNonASCII(before, after string) (rune, bool) {
	spare := map[rune]int{}
	for _, r := range before {
		if r >= utf8.RuneSelf {
			spare[r]++
		}
	}
	for _, r := range after {
		if r < utf8.RuneSelf || r == utf8.RuneError {
			continue
		}
		if spare[r] == 0 {
			return r, true
		}
		spare[r]--
	}
	return 0, false
}
