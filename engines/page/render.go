package page

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pillion/engines/browser"
	"pillion/engines/httpx"
)

// render reads a page again in the browser. If that shows nothing, it returns
// the page as it was, with BrowserErr set. An error means that the page led
// somewhere that must not or cannot be read.
func (r Reader) render(ctx context.Context, unrendered *Page) (*Page, error) {
	p, err := r.runScripts(ctx, unrendered.URL)
	_, blocked := errors.AsType[*httpx.BlockedError](err)
	_, refused := errors.AsType[*StatusError](err)
	switch {
	case err == nil:
		return p, nil
	case blocked, refused && unrendered.Placeholder, errors.Is(err, context.Canceled):
		return nil, err
	}
	unrendered.BrowserErr = err
	return unrendered, nil
}

func (r Reader) runScripts(ctx context.Context, address string) (*Page, error) {
	if r.FindBrowser == nil {
		return nil, browser.ErrNone
	}
	chrome, err := r.FindBrowser()
	if err != nil {
		return nil, err
	}
	shown, err := chrome.Render(ctx, browser.Request{URL: address, Guard: r.Guard})
	switch {
	case err != nil:
		return nil, err
	case shown.Status >= 400:
		return nil, &StatusError{URL: shown.URL, Status: shown.Status}
	case len(shown.HTML) > MaxText:
		return nil, fmt.Errorf("%w: the limit is %d MiB", httpx.ErrTooLarge, MaxText>>20)
	}
	final, err := url.Parse(shown.URL)
	if err != nil {
		return nil, err
	}
	// A page that never settles is handed over just before the deadline, and is still worth converting.
	p, err := FromHTML(context.WithoutCancel(ctx), []byte(shown.HTML), final)
	if err != nil {
		return nil, err
	}
	notes := renderingNotes(shown)
	if p.Content == "" || len(p.Content) < minProse && asksToWait(p.Content) {
		if len(shown.Errors) > 0 {
			notes = append(notes, "its console says: "+shown.Errors[0])
		}
		return nil, errors.New(strings.Join(append([]string{"the browser showed no content either"}, notes...), "; "))
	}
	p.Status, p.Notes = shown.Status, notes
	p.Rendered, p.NeedsBrowser, p.Placeholder = true, false, false
	return p, nil
}

// renderingNotes says why a rendered page may be incomplete.
func renderingNotes(shown *browser.Page) []string {
	var notes []string
	if shown.Unsettled {
		notes = append(notes, "the page was still loading or changing when it was read")
	}
	if len(shown.Refused) > 0 {
		notes = append(notes, "the private-network guard kept the page from "+strings.Join(shown.Refused, ", "))
	}
	return notes
}
