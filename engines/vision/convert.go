package vision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"pillion/engines/proc"
	"pillion/engines/secret"
	"pillion/engines/vision/picture"
)

// convert makes a PNG of an SVG, an AVIF or the first page of a PDF, with the
// format's usual tool. An SVG or PDF goes in on a pipe, so it has no folder from
// which to pull in other files.
func convert(ctx context.Context, format picture.Format, data []byte) (png []byte, err error) {
	var program, packageName string
	switch format {
	case picture.PDF:
		program, packageName = "pdftoppm", "poppler"
		png, err = filter(ctx, data, program, "-png", "-singlefile", "-scale-to", "2000", "-")
	case picture.AVIF:
		program, packageName = "avifdec", "libavif (libavif-bin on Debian)"
		png, err = decodeAVIF(ctx, program, data)
	default:
		program, packageName = "rsvg-convert", "librsvg"
		png, err = filter(ctx, data, program, "--width=1568", "--height=1568", "--keep-aspect-ratio")
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("reading %s needs %s on PATH; install %s, or convert the file to PNG", format, program, packageName)
	}
	return png, err
}

// decodeAVIF runs avifdec, which takes files and not pipes.
func decodeAVIF(ctx context.Context, program string, data []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "pillion-avif-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "image.avif"), filepath.Join(dir, "image.png")
	if err := os.WriteFile(in, data, 0o600); err != nil {
		return nil, err
	}
	if _, err := filter(ctx, nil, program, "--depth", "8", "--no-strict", in, out); err != nil {
		return nil, err
	}
	return readFile(out)
}

// filter runs a helper program that writes an image.
func filter(ctx context.Context, input []byte, argv ...string) ([]byte, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = secret.Environ()
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	result, err := proc.Run(ctx, cmd, proc.Options{Timeout: 30 * time.Second, MaxOutput: picture.MaxFileSize})
	if result.Truncated {
		return nil, picture.ErrTooLarge
	}
	return result.Stdout, err
}
