package picture

import (
	"bytes"
	"os"
	"testing"
)

func TestAHEICThumbnailIsBlanked(t *testing.T) {
	data, err := os.ReadFile("testdata/thumbnail.heic")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	const thumbnailAt = 784 // its one tile ends the file
	want := append(bytes.Clone(data[:thumbnailAt]), make([]byte, len(data)-thumbnailAt)...)
	if !bytes.Equal(p.data, want) || bytes.Equal(data, want) || p.Width != 128 {
		t.Errorf("the picture is %d px wide, and its thumbnail is %x", p.Width, p.data[thumbnailAt:])
	}
}
