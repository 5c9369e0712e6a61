package page

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"pillion/engines/httpx"
)

// The largest bodies that are read, after decompression.
const (
	MaxText = 10 << 20
	MaxPDF  = 32 << 20
)

const (
	typePDF   = "application/pdf"
	sniffSize = 512 // the bytes that http.DetectContentType looks at
)

// decode reads a response's body and converts it by its media type.
func decode(ctx context.Context, resp *http.Response) (*Page, error) {
	coding := strings.ToLower(resp.Header.Get("Content-Encoding"))
	if coding != "" && coding != "identity" && coding != "utf-8" {
		return nil, fmt.Errorf("%w: the server sent the content encoding %q, which was not asked for", ErrUnreadable, coding)
	}
	buffered := bufio.NewReader(resp.Body)
	start, err := buffered.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	contentType := resp.Header.Get("Content-Type")
	mediaType, err := mediaTypeOf(start, contentType)
	if err != nil {
		return nil, err
	}
	limit := int64(MaxText)
	if mediaType == typePDF {
		limit = MaxPDF
	}
	body, err := httpx.ReadBody(&http.Response{Body: io.NopCloser(buffered), ContentLength: resp.ContentLength}, limit)
	if err != nil {
		return nil, err
	}
	if mediaType == typePDF {
		return fromPDF(ctx, body)
	}
	body, err = toUTF8(body, contentType)
	if err != nil {
		return nil, err
	}
	switch mediaType {
	case "text/html", "application/xhtml+xml":
		return FromHTML(ctx, body, resp.Request.URL)
	case "text/markdown", "text/x-markdown":
		return FromMarkdown(string(body), resp.Request.URL), nil
	}
	return FromText(string(body)), nil
}

// mediaTypeOf returns the type of a PDF or a text, and an error for anything
// else. The first bytes decide, since servers often label downloads wrongly.
func mediaTypeOf(start []byte, contentType string) (string, error) {
	declared, params, _ := mime.ParseMediaType(contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(start), ";")
	utf16 := strings.HasPrefix(strings.ToLower(params["charset"]), "utf-16")
	switch {
	case sniffed == typePDF, declared == typePDF && bytes.Contains(start, []byte("%PDF-")):
		return typePDF, nil
	case isBinary(start, declared, sniffed) && !utf16:
		if strings.HasPrefix(declared, "text/") {
			declared = ""
		}
		return "", fmt.Errorf("%w: it is binary (%s)", ErrUnreadable, cmp.Or(declared, sniffed))
	case declared == "", declared == typePDF, declared == "application/octet-stream":
		return sniffed, nil
	}
	return declared, nil
}

func isBinary(start []byte, declared, sniffed string) bool {
	looksLikeText := strings.HasPrefix(sniffed, "text/")
	kind, _, _ := strings.Cut(declared, "/")
	if kind == "text" {
		// A log with control characters, or one that starts "BM", is still text.
		return !looksLikeText && bytes.IndexByte(start, 0) >= 0
	}
	isMedia := (kind == "image" || kind == "audio" || kind == "font") && !strings.HasSuffix(declared, "+xml")
	return !looksLikeText || isMedia
}

// toUTF8 decodes a text by its byte-order mark, its header or its own declaration, in that order.
func toUTF8(body []byte, contentType string) ([]byte, error) {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	valid := utf8.Valid(body)
	if !certain {
		// The library looks at the first kilobyte only, so it is given the declaration alone.
		if declaration := declarationIn(body, valid); declaration != nil {
			encoding, name, _ = charset.DetermineEncoding(declaration, "")
		}
		if name == "windows-1252" && valid {
			name = "utf-8" // the library's guess for a text that starts with ASCII
		}
	}
	if name != "utf-8" || !valid {
		var err error
		body, err = encoding.NewDecoder().Bytes(body)
		if err != nil {
			return nil, fmt.Errorf("%w: decoding %s: %w", ErrUnreadable, name, err)
		}
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

// declarationIn returns the first tag that names a document's charset, as a <meta> tag, or nil.
// With headOnly it gives up where the body starts.
func declarationIn(document []byte, headOnly bool) []byte {
	tokens := html.NewTokenizer(bytes.NewReader(document))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind == html.TextToken {
			continue
		}
		tag := bytes.ToLower(tokens.Raw())
		if headOnly && (bytes.HasPrefix(tag, []byte("<body")) || bytes.HasPrefix(tag, []byte("<p>"))) {
			break
		}
		if bytes.HasPrefix(tag, []byte("<?xml ")) && bytes.Contains(tag, []byte("encoding")) {
			return append([]byte("<meta "), bytes.Replace(tag[len("<?xml "):], []byte("encoding"), []byte("charset"), 1)...)
		}
		describesPage := bytes.Contains(tag, []byte("content=")) && !bytes.Contains(tag, []byte("http-equiv"))
		if bytes.HasPrefix(tag, []byte("<meta")) && bytes.Contains(tag, []byte("charset")) && !describesPage {
			return tag
		}
	}
	return nil
}
