// Package text decodes, matches, compares and merges file contents. It does no
// I/O. A text is a string as an editor holds it: without a byte-order mark and
// with its own line endings. Bytes that are not UTF-8 stay in it untouched.
package text

import (
	"bytes"
	"strings"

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

// Decode returns the text of a file's bytes.
func Decode(data []byte) (string, Encoding) {
	enc := Plain
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		enc = UTF16LE
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		enc = UTF16BE
	case bytes.IndexByte(data, 0) >= 0:
		return string(data), Binary
	case bytes.HasPrefix(data, []byte(BOM)):
		return string(data[len(BOM):]), UTF8BOM
	default:
		return string(data), Plain
	}
	decoded, err := enc.utf16().NewDecoder().Bytes(data[2:])
	if s := string(decoded); err == nil && !strings.Contains(s, "\x00") && bytes.Equal(enc.Encode(s), data) {
		return s, enc
	}
	return string(data), Binary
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
