package sites

import (
	"context"
	"io"
	"mime"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"pillion/engines/httpx"
	"pillion/engines/page"
)

const (
	maxIndex = 1 << 20
	// indexPatience is how long a front page that has arrived waits for llms.txt.
	indexPatience = time.Second
)

// isFrontPage reports whether an address names a site or its documentation as a whole.
func isFrontPage(target *url.URL) bool {
	path := strings.Trim(target.Path, "/")
	return (path == "" || path == "docs") && target.RawQuery == "" && target.Fragment == ""
}

// readFrontPage asks for the page and for the llms.txt below it side by side, and prefers the second.
func readFrontPage(ctx context.Context, r page.Reader, target *url.URL) (*page.Page, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found := make(chan *page.Page, 1)
	go func() {
		index := readIndex(ctx, r, target)
		if index != nil {
			cancel() // the page is no longer needed
		}
		found <- index
	}()
	front, err := r.Read(ctx, target.String())
	patience := time.AfterFunc(indexPatience, cancel)
	defer patience.Stop()
	if index := <-found; index != nil {
		return index, nil
	}
	return front, err
}

// readIndex returns a site's llms.txt, or nil. Many sites answer every path
// with some page, so it must start with a heading and have links, as the format asks.
func readIndex(ctx context.Context, r page.Reader, front *url.URL) *page.Page {
	resp, err := r.Get(ctx, front.JoinPath("llms.txt").String(), "text/markdown,text/plain")
	if err != nil {
		return nil
	}
	defer resp.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if mediaType != "text/plain" && mediaType != "text/markdown" {
		_, _ = io.CopyN(io.Discard, resp.Body, 1<<10) // a short reply, read to its end, keeps the connection
		return nil
	}
	body, err := httpx.ReadBody(resp, maxIndex)
	text := strings.TrimLeft(string(body), "\uFEFF \r\n")
	if err != nil || !utf8.ValidString(text) || !strings.HasPrefix(text, "# ") {
		return nil
	}
	index := page.FromMarkdown(text, resp.Request.URL)
	if len(index.Links) == 0 {
		return nil
	}
	index.URL, index.Status = front.String(), resp.StatusCode
	index.Notes = []string{"this is the site's index, its llms.txt; for the page itself, read " + front.String() + "#page"}
	return index
}
