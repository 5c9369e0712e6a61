//go:build !unix

package workspace

import (
	"io"
	"os"
)

type rawFile struct{ *os.File }

func openRaw(abs string) (rawFile, error) {
	f, err := os.Open(abs)
	return rawFile{f}, err
}

// read returns 0 at the end of the file.
func (f rawFile) read(p []byte) (int, error) {
	n, err := f.Read(p)
	if err == io.EOF {
		err = nil
	}
	return n, err
}
