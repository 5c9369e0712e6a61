package page

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"pillion/engines/httpx"
)

// The largest bodies that are read, after decompression.
const (
	MaxText = 10 << 20
	MaxPDF  = 32 << 20
)

const maxMoves = 5

// ErrUnreadable is wrapped by the error for an address that leads to no text.
var ErrUnreadable = errors.New("not a readable page")

// StatusError reports a response that is not a success.
type StatusError struct {
	URL    string
	Status int
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s returned HTTP %d %s", e.URL, e.Status, http.StatusText(e.Status)))
}

// Reader reads pages from this machine. It runs no scripts and keeps no cookies.
type Reader struct {
	Guard httpx.Guard
	// CacheDir holds pages for as long as their servers allow. Empty keeps none.
	CacheDir string
}

// Read fetches a page and extracts its content. ctx bounds all of that.
func (r Reader) Read(ctx context.Context, address string) (*Page, error) {
	target, err := httpx.ParseURL(address)
	if err != nil {
		return nil, err
	}
	guarded, err := r.Guard.Client()
	if err != nil {
		return nil, err
	}
	client := *guarded
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		req.Header.Del("Referer") // the last address may hold a token
		if err := guarded.CheckRedirect(req, via); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		return nil
	}
	if r.CacheDir != "" {
		client.Transport = &cache{dir: r.CacheDir, private: r.Guard.AllowPrivate, next: guarded.Transport}
	}
	// Static hosts cannot redirect, so their moved pages say so in HTML.
	for range maxMoves + 1 {
		p, err := get(ctx, &client, target)
		switch {
		case err != nil:
			return nil, err
		case p.movedTo != nil && p.movedTo.String() != p.URL:
			target = p.movedTo
		case p.Content == "" && !p.Verbatim && !p.NeedsBrowser:
			return nil, fmt.Errorf("%w: it has no text", ErrUnreadable)
		default:
			return p, nil
		}
	}
	return nil, fmt.Errorf("%w: stopped after %d redirects by <meta refresh>", ErrUnreadable, maxMoves)
}

func get(ctx context.Context, client *http.Client, target *url.URL) (*Page, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; "+httpx.UserAgent+")")
	req.Header.Set("Accept", "text/html,application/xhtml+xml,text/*;q=0.9,*/*;q=0.8")
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()

	final := resp.Request.URL
	if resp.StatusCode/100 != 2 {
		return nil, &StatusError{URL: final.String(), Status: resp.StatusCode}
	}
	p, err := decode(ctx, resp)
	if err != nil {
		return nil, err
	}
	p.URL, p.Status = final.String(), resp.StatusCode
	return p, nil
}

// decode reads a body by its kind. The first bytes decide between PDF, text and
// binary, since servers often label source files and downloads wrongly.
func decode(ctx context.Context, resp *http.Response) (*Page, error) {
	if coding := resp.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") && !strings.EqualFold(coding, "utf-8") {
		return nil, fmt.Errorf("%w: the server sent the content encoding %q, which was not asked for", ErrUnreadable, coding)
	}
	start, err := io.ReadAll(io.LimitReader(resp.Body, 512))
	if err != nil {
		return nil, err
	}
	label := resp.Header.Get("Content-Type")
	declared, params, _ := mime.ParseMediaType(label)
	sniffed, _, _ := strings.Cut(http.DetectContentType(start), ";")
	limit := int64(MaxText)
	switch {
	case sniffed == "application/pdf" || declared == "application/pdf" && bytes.Contains(start, []byte("%PDF-")):
		declared, limit = "application/pdf", MaxPDF
	case isBinary(start, declared, sniffed) && !strings.HasPrefix(strings.ToLower(params["charset"]), "utf-16"):
		if strings.HasPrefix(declared, "text/") {
			declared = ""
		}
		return nil, fmt.Errorf("%w: it is binary (%s)", ErrUnreadable, cmp.Or(declared, sniffed))
	case declared == "" || declared == "application/pdf" || declared == "application/octet-stream":
		declared = sniffed
	}

	whole := *resp
	whole.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), resp.Body))
	body, err := httpx.ReadBody(&whole, limit)
	if err != nil {
		return nil, err
	}
	if declared == "application/pdf" {
		return fromPDF(ctx, body)
	}
	if body, err = toUTF8(body, label); err != nil {
		return nil, err
	}
	if declared == "text/html" || declared == "application/xhtml+xml" {
		return FromHTML(ctx, body, resp.Request.URL)
	}
	return fromText(string(body), declared), nil
}

func isBinary(start []byte, declared, sniffed string) bool {
	if strings.HasPrefix(declared, "text/") {
		// A log with control characters, or one that starts "BM", is still text.
		return !strings.HasPrefix(sniffed, "text/") && bytes.IndexByte(start, 0) >= 0
	}
	kind, _, _ := strings.Cut(declared, "/")
	return !strings.HasPrefix(sniffed, "text/") || (kind == "image" || kind == "audio" || kind == "font") && !strings.HasSuffix(declared, "+xml")
}

func toUTF8(body []byte, contentType string) ([]byte, error) {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// The library sees only the first kilobyte, and guesses windows-1252 if that is ASCII.
	if name != "utf-8" && (certain || name != "windows-1252") || !utf8.Valid(body) {
		var err error
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return nil, fmt.Errorf("%w: decoding %s: %w", ErrUnreadable, name, err)
		}
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

func fromText(text, mediaType string) *Page {
	p := &Page{Content: text, Verbatim: mediaType != "text/markdown"}
	for _, address := range Addresses(text) {
		p.Links = append(p.Links, Link{Text: address, URL: address})
	}
	return p
}

// Addresses returns the http and https URLs that are written in a text, each
// once, without the brackets and punctuation around them.
func Addresses(text string) []string {
	var found []string
	seen := map[string]bool{}
	for {
		start := strings.Index(text, "http")
		if start < 0 {
			return found
		}
		if text = text[start:]; !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
			text = text[len("http"):]
			continue
		}
		end, depth := len(text), 0
		for i, c := range text {
			switch c {
			case '(', '[':
				depth++
			case ')', ']':
				depth--
			}
			if depth < 0 || c <= ' ' || strings.ContainsRune("<>\"`\\\u00a0\u3000，。；、）“”", c) {
				end = i
				break
			}
		}
		address := strings.TrimRight(text[:end], ".,;:!?'*")
		if u, err := url.Parse(address); err == nil && u.Host != "" && len(address) <= maxAddress && !seen[address] {
			seen[address] = true
			found = append(found, address)
		}
		text = text[end:]
	}
}
