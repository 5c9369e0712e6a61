// Package browser renders a page in the user's Chrome or Chromium, and returns
// its DOM, a screenshot and its console errors.
//
// Each Render starts a headless browser with an empty profile, drives it over
// the DevTools pipe, and ends it. The browser has no network of its own: it can
// resolve no name and its own traffic goes nowhere. The page's requests go to a
// proxy in this process, which passes them through an httpx.Guard.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pillion/engines/httpx"
)

// The window's default size and its bounds, in CSS pixels.
const (
	DefaultWidth  = 1280
	DefaultHeight = 800
	MinWidth      = 100
	MaxWidth      = 4000
	// MaxHeight is also where the screenshot of a longer page ends.
	MaxHeight = 10000
)

// DefaultTimeout bounds a Render whose context has no earlier deadline.
const DefaultTimeout = 45 * time.Second

// Browser is an installed Chrome or Chromium. Find returns one.
type Browser struct {
	Program string
}

// Request says which page to render and what it may reach.
type Request struct {
	// URL is an http or https URL or, with Files, a slash-separated path in them.
	URL string
	// Files, if set, are served to the page as a site of their own.
	Files Files
	// Route follows the path of a page in Files: a query, a fragment or both.
	Route string
	// Guard checks every request that is not for Files or Loopback.
	Guard httpx.Guard
	// Loopback, if set, opens the connections to localhost in place of Guard.
	Loopback httpx.DialFunc
	// Offline refuses whatever would go through Guard.
	Offline bool

	Width, Height int // of the window; zero means the default
	Screenshot    bool
}

// Page is a page as the browser showed it.
type Page struct {
	URL    string // after redirects; for Files, the path
	Status int    // of the document's response
	Title  string
	HTML   string // the DOM after scripts have run, without <noscript>
	// Screenshot is a PNG of the whole page at the window's width, if one was asked for.
	Screenshot []byte
	// Elements say what is where in the screenshot.
	Elements Elements
	// Width and Height are those of the content, which may overflow the window.
	Width, Height int
	// Errors are the console's: uncaught exceptions, console.error and failed requests.
	Errors []string
	// Refused lists the hosts that the page asked for and was kept from.
	Refused []string
	// Unsettled reports that the page was still loading or changing when it was read.
	Unsettled bool
}

// slots bounds how many browsers run at once, since each takes hundreds of megabytes.
var slots = make(chan struct{}, 4)

// Render loads a page and waits for it to settle. A page that does not is
// returned as it stands, shortly before ctx's deadline. If the guard refuses the
// page itself, the error wraps an *httpx.BlockedError. No process or file is left.
func (b Browser) Render(ctx context.Context, r Request) (*Page, error) {
	r.Width = cmp.Or(r.Width, DefaultWidth)
	r.Height = cmp.Or(r.Height, DefaultHeight)
	if err := r.check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()

	page, err := b.render(ctx, r)
	switch {
	case err == nil:
		return page, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("the page showed nothing in time: %w", ctx.Err())
	}
	return nil, cmp.Or(ctx.Err(), err)
}

func (r Request) check() error {
	if r.Width < MinWidth || r.Width > MaxWidth {
		return fmt.Errorf("a width of %d is not between %d and %d pixels", r.Width, MinWidth, MaxWidth)
	}
	if r.Height < 1 || r.Height > MaxHeight {
		return fmt.Errorf("a height of %d is not between 1 and %d pixels", r.Height, MaxHeight)
	}
	if r.Files != nil {
		_, err := r.Files(r.URL)
		return err
	}
	_, err := httpx.ParseURL(r.URL)
	return err
}

func (b Browser) render(ctx context.Context, r Request) (*Page, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	proxy, err := startProxy(ctx, r)
	if err != nil {
		return nil, err
	}
	defer proxy.close()
	process, err := b.start(ctx)
	if err != nil {
		return nil, err
	}
	defer process.stop()

	page, err := visit(ctx, process.devtools, proxy, r)
	if errors.Is(err, errDisconnected) {
		return nil, process.whyItEnded()
	}
	return page, err
}
