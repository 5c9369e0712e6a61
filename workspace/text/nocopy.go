package text

import "unsafe"

// Copying a large file from bytes to a string and back costs more than all the
// work that an edit does on it.

// Adopt returns data as a string. The caller must not change data afterwards.
func Adopt(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// View returns s as bytes that must not be changed.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
