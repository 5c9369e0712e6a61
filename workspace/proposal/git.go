package proposal

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/ascii85"
	"fmt"
	"slices"
	"strings"

	"pillion/workspace"
	"pillion/workspace/text"
)

// gitReads reports whether git takes the content for text.
func gitReads(c workspace.Content) bool {
	return c.Encoding == text.Plain || c.Encoding == text.UTF8BOM
}

func gitMode(c workspace.Content) string {
	if c.Mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// quote writes a path as git does.
func quote(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f }) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c == 0x7f:
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

// label ends a name that holds a space with a tab, for a "---" or "+++" line.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// binaryPatch returns the part of a git patch that replaces a file's bytes.
func binaryPatch(before, after workspace.Content) string {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	data := after.Bytes()
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, _ = z.Write(data) // a bytes.Buffer takes everything
	z.Close()

	out := fmt.Appendf(nil, "index %x..%x\nGIT binary patch\nliteral %d\n", blobID(before), blobID(after), len(data))
	for line := range slices.Chunk(packed.Bytes(), len(lengths)) {
		out = append(out, lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var word [4]byte
			copy(word[:], group)
			encoded := []byte("!!!!!") // which Encode would shorten to "z"
			if word != [4]byte{} {
				ascii85.Encode(encoded, word[:])
			}
			for _, c := range encoded {
				out = append(out, digits[c-'!'])
			}
		}
		out = append(out, '\n')
	}
	return string(out) + "\n"
}

func blobID(c workspace.Content) (id [sha1.Size]byte) {
	if !c.Exists {
		return id
	}
	data := c.Bytes()
	return sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(data)), data...))
}
