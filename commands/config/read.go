package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"pillion/workspace/text"
)

const (
	maxFileSize  = 1 << 20
	noBreakSpace = "\u00a0"
)

// readFile returns a settings file's bytes; a missing file has none.
func readFile(path string) ([]byte, error) {
	// Stat comes first: opening a pipe would block.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), path == os.DevNull:
		return nil, nil
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, errorAt(Position{File: path}, "is not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxFileSize {
		return nil, errorAt(Position{File: path}, "is larger than the 1 MiB limit for a settings file")
	}
	return data, nil
}

func unreadable(path string, err error) error {
	return errorAt(Position{File: path}, "cannot be read: %v", errors.Unwrap(err))
}

// toText decodes a file by its byte order mark, and ends its lines with \n.
func toText(data []byte) string {
	decoded, _ := text.Decode(data)
	source := text.LF(text.Valid(decoded))
	if !strings.Contains(source, noBreakSpace) {
		return source
	}
	// An example copied from a web page has these where YAML needs spaces.
	layout := regexp.MustCompile(`(?m)^[ \x{a0}-]*([\w.-]+:[ \x{a0}]+)?`)
	return layout.ReplaceAllStringFunc(source, func(s string) string { return strings.ReplaceAll(s, noBreakSpace, " ") })
}
