package page

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"pillion/engines/browser"
	"pillion/engines/httpx"
)

// maxRefreshes is how many redirects by <meta refresh> are followed.
const maxRefreshes = 5

// acceptPage asks for Markdown first: a site that has it spares us the extraction.
const acceptPage = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,text/*;q=0.8,*/*;q=0.7"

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

// Reader reads pages from this machine. It keeps no cookies.
type Reader struct {
	Guard httpx.Guard
	// CacheDir holds pages for as long as their servers allow. Empty keeps none.
	CacheDir string
	// FindBrowser returns the browser for a page that needs its scripts run. Nil means none.
	FindBrowser func() (browser.Browser, error)
}

// Read fetches a page and extracts its content. ctx bounds all of that.
func (r Reader) Read(ctx context.Context, address string) (*Page, error) {
	target, err := httpx.ParseURL(address)
	if err != nil {
		return nil, err
	}
	// Static hosts cannot redirect, so their moved pages say so in HTML.
	for range maxRefreshes + 1 {
		p, err := r.readOnce(ctx, target)
		switch {
		case err != nil:
			return nil, err
		case p.movedTo != nil && p.movedTo.String() != p.URL:
			target = p.movedTo
		case p.NeedsBrowser:
			return r.render(ctx, p)
		case strings.TrimSpace(p.Content) == "":
			return nil, fmt.Errorf("%w: it has no text", ErrUnreadable)
		default:
			return p, nil
		}
	}
	return nil, fmt.Errorf("%w: stopped after %d redirects by <meta refresh>", ErrUnreadable, maxRefreshes)
}

func (r Reader) readOnce(ctx context.Context, target *url.URL) (*Page, error) {
	resp, err := r.Get(ctx, target.String(), acceptPage)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	p, err := decode(ctx, resp)
	if err != nil {
		return nil, err
	}
	p.URL, p.Status = resp.Request.URL.String(), resp.StatusCode
	return p, nil
}

// Get makes a request through the guard and the cache. A response that is not
// a success is a *StatusError. The caller closes the body.
func (r Reader) Get(ctx context.Context, address, accept string) (*http.Response, error) {
	client, err := r.client()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; "+httpx.UserAgent+")")
	req.Header.Set("Accept", accept)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		resp.Body.Close()
		return nil, &StatusError{URL: resp.Request.URL.String(), Status: resp.StatusCode}
	}
	return resp, nil
}

func (r Reader) client() (*http.Client, error) {
	guarded, err := r.Guard.Client()
	if err != nil {
		return nil, err
	}
	client := *guarded
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		req.Header.Del("Referer") // the last address may hold a token
		if req.URL.Fragment == "" {
			// As in a browser, since it may name an application's page.
			last := via[len(via)-1].URL
			req.URL.Fragment, req.URL.RawFragment = last.Fragment, last.RawFragment
		}
		if err := guarded.CheckRedirect(req, via); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadable, err)
		}
		return nil
	}
	if r.CacheDir != "" {
		client.Transport = &cache{dir: r.CacheDir, private: r.Guard.AllowPrivate, next: guarded.Transport}
	}
	return &client, nil
}
