package vision

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pillion/engines/httpx"
	"pillion/engines/secret"
	"pillion/engines/vision/picture"
	"pillion/workspace"
)

// Clipboard is the source that stands for the image on the clipboard.
const Clipboard = "clipboard:"

// Image is a picture and where it came from.
type Image struct {
	*picture.Picture
	// Name is an absolute path, a URL, "clipboard" or "stdin".
	Name string
	// Notes say what of the source is not in the picture.
	Notes []string
	// Untraced marks a picture that may have been downloaded, whatever its Name.
	Untraced bool
	// Page is set if the picture is a screenshot that Render made.
	Page *Page
}

// IsURL reports whether a source is to be downloaded.
func IsURL(source string) bool {
	return hasScheme(source, "http://") || hasScheme(source, "https://")
}

func hasScheme(source, scheme string) bool {
	return len(source) >= len(scheme) && strings.EqualFold(source[:len(scheme)], scheme)
}

// LocalPath returns the absolute path that a source names, with relative ones
// taken from dir. It returns "" for a source that is no file.
func LocalPath(source, dir string) string {
	if source == "" || source == Clipboard || IsURL(source) || hasScheme(source, "data:") {
		return ""
	}
	path := source
	if u, err := url.Parse(source); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") {
		path = u.Path
		if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
			path = strings.TrimPrefix(path, "/")
		}
	} else if strings.HasPrefix(source, "~/") {
		path = workspace.ExpandHome(source)
	}
	path = workspace.PathFrom(dir, path)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Load reads a path (relative to dir), a file, http, https or data URL, or
// Clipboard. A URL is always downloaded here, through guard, and never handed
// to a provider.
func Load(ctx context.Context, source, dir string, guard httpx.Guard) (*Image, error) {
	var name string
	var data []byte
	var err error
	switch {
	case strings.TrimSpace(source) == "":
		return nil, errors.New("no image was named")
	case source == Clipboard:
		name = "clipboard"
		data, err = readClipboard(ctx)
	case hasScheme(source, "data:"):
		name = "attached image"
		data, err = decodeDataURL(source)
	case IsURL(source):
		name = source
		data, err = download(ctx, source, guard)
	default:
		name = LocalPath(source, dir)
		data, err = interruptible(ctx, func() ([]byte, error) { return readFile(name) })
	}
	if err != nil {
		return nil, &sourceError{name, err}
	}
	return parse(ctx, name, data)
}

// Read takes an image from a stream, such as standard input.
func Read(ctx context.Context, name string, r io.Reader) (*Image, error) {
	data, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(r, picture.MaxFileSize+1)) })
	if err != nil {
		return nil, &sourceError{name, err}
	}
	return parse(ctx, name, data)
}

// interruptible stops waiting for a read when ctx ends: a pipe may never close.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// sourceError names the image that could not be read.
type sourceError struct {
	name string
	err  error
}

func (e *sourceError) Unwrap() error { return e.err }

func (e *sourceError) Error() string {
	cause := e.err
	if path, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = path.Err
	} else if request, ok := errors.AsType[*url.Error](cause); ok {
		cause = request.Err
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = errors.New("timed out")
	}
	if IsURL(e.name) {
		return secret.Scrub(e.name + ": " + cause.Error())
	}
	return e.name + ": " + cause.Error()
}

func parse(ctx context.Context, name string, data []byte) (_ *Image, err error) {
	img := &Image{Name: name}
	format := picture.Sniff(data)
	needsConverting := format == picture.SVG || format == picture.PDF || format == picture.AVIF
	if needsConverting && len(data) <= picture.MaxFileSize {
		data, err = convert(ctx, format, data)
		if err != nil {
			return nil, &sourceError{name, err}
		}
		if format == picture.PDF {
			img.Notes = append(img.Notes, "only the first page of the PDF was read")
		}
	}
	img.Picture, err = picture.Parse(data)
	if err != nil {
		return nil, &sourceError{name, err}
	}
	if img.Animated && img.Format == picture.TIFF {
		img.Notes = append(img.Notes, "only the first page of the TIFF file was read")
	} else if img.Animated {
		img.Notes = append(img.Notes, "only the first frame of the animation was read")
	}
	return img, nil
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(workspace.Respell(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("a folder, not an image")
	case info.Size() > picture.MaxFileSize:
		return nil, picture.ErrTooLarge
	case !info.Mode().IsRegular() && isStdin(info): // in a server, the client is speaking there
		return nil, errors.New("standard input cannot be read by name")
	case !info.Mode().IsRegular(): // a pipe, as from <(command)
		return io.ReadAll(io.LimitReader(f, picture.MaxFileSize+1))
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

func isStdin(file fs.FileInfo) bool {
	stdin, err := os.Stdin.Stat()
	return err == nil && os.SameFile(file, stdin)
}

func decodeDataURL(source string) ([]byte, error) {
	header, body, _ := strings.Cut(source, ",")
	if !strings.HasSuffix(header, ";base64") {
		text, err := url.PathUnescape(body)
		return []byte(text), err
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(body, "=\r\n"))
	if err != nil {
		return nil, fmt.Errorf("not a valid data URL: %w", err)
	}
	return data, nil
}

func download(ctx context.Context, address string, guard httpx.Guard) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	u, err := httpx.ParseURL(address)
	if err != nil {
		return nil, err
	}
	client, err := guard.Client()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	// Without this, image services pick AVIF.
	req.Header.Set("Accept", "image/png, image/jpeg, image/webp, image/gif, */*;q=0.5")
	resp, err := client.Do(req)
	if err != nil {
		return nil, explainBlocked(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return httpx.ReadBody(resp, picture.MaxFileSize)
}

// explainBlocked adds the remedy to the guard's refusal. Other errors come back as they are.
func explainBlocked(err error) error {
	if blocked, ok := errors.AsType[*httpx.BlockedError](err); ok && !blocked.Always {
		return fmt.Errorf("%w\nto read it, set search.allow-private-network, or pass --allow-private-network to pillion see", blocked)
	}
	return err
}

// IsImagePath reports whether a path or URL is named like a picture.
func IsImagePath(name string) bool {
	if end := strings.IndexAny(name, "?#"); end >= 0 && IsURL(name) {
		name = name[:end]
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".svg":
		return true
	}
	return false
}
