package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/page"
	"pillion/engines/prose"
)

const (
	// DefaultMaxChars is how much of a page is returned unless the user says.
	DefaultMaxChars = 50_000
	focusSize       = 16_000 // bytes of passages that a focus picks at most
	maxLinks        = 20
	localTimeout    = time.Minute
)

var errNeedsBrowser = errors.New("the page has next to no text without its scripts or frames, so it needs a browser")

// Request is a page to read.
type Request struct {
	URL      string
	Focus    string // keep only the sections that bear on this
	Offset   int    // in UTF-16 units
	MaxChars int    // zero means all
	// AllowPrivate lets the local reader into the private network, whatever the settings say.
	AllowPrivate bool
	Options
}

// Fetch reads a page. When no engine can, the error is a *Failure.
func (c *Client) Fetch(ctx context.Context, req Request) (*Result, error) {
	start := time.Now()
	target, err := httpx.ParseURL(req.URL)
	switch {
	case err != nil:
		return nil, usageError(err.Error())
	case req.Offset < 0 || req.MaxChars < 0:
		return nil, usagef("the offset and the number of characters cannot be negative")
	}
	r, err := c.fetchRoute(req.Engine)
	if err != nil {
		return nil, err
	}
	client := *c
	client.Reader.Guard.AllowPrivate = req.AllowPrivate || c.Settings.AllowPrivateNetwork
	entry, found, err := client.read(ctx, r, target, req.Options)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, &Failure{Attempts: entry.Attempts, Warnings: entry.Warnings, err: err}
	}

	p := found.page
	entry.Source, entry.RequestedSource = Web, Web
	entry.Summary = cmp.Or(found.summary, prose.Line(cmp.Or(p.Title, p.URL), 300))
	if p.Status != 0 {
		entry.Summary += fmt.Sprintf(" (HTTP %d)", p.Status)
	}
	if withoutFragment(p.URL) != withoutFragment(target.String()) {
		entry.Warnings = append(entry.Warnings, "redirected to "+p.URL)
	}
	if *entry.Engine == Local && client.Reader.Guard.AllowPrivate {
		entry.Warnings = append(entry.Warnings, "the private-network guard was off")
	}
	if len(p.Content) < page.Thin {
		entry.Uncertainty = append(entry.Uncertainty, "The page has very little text; it may need a browser or a sign-in.")
	}
	if err := entry.excerpt(p, req); err != nil {
		return nil, err
	}
	return newResult("fetch", strings.TrimSpace(req.Focus), strings.TrimSpace(req.URL), start, entry), nil
}

func (c *Client) fetchRoute(only string) (route, error) {
	if only == "" {
		r := c.route(RoleFetch)
		if len(r.engines) == 0 {
			return r, errors.New("no page reader is enabled and ready; run pillion doctor")
		}
		return r, nil
	}
	e, err := forced(only)
	if err == nil && !e.can(RoleFetch) {
		err = usagef("%s cannot read pages; these can: %s", e.name, strings.Join(namesFor(RoleFetch), ", "))
	}
	return route{engines: []setup{c.setUp(e)}}, err
}

// read runs the readers. A cloud reader follows the local one only where it
// might do better and may be told the address.
func (c *Client) read(ctx context.Context, r route, target *url.URL, o Options) (Entry, answer, error) {
	var shell answer // what the local reader made of a page that needs a browser
	var withheld error
	entry, found, err := c.run(ctx, r, o, func(ctx context.Context, call call) (answer, error) {
		if call.name != Local {
			if why := c.keepFromCloud(ctx, target, o); why != nil {
				withheld = why
				return answer{}, &failover.Error{Err: why, Final: true}
			}
			c.progress("Reading %s through %s", target.Host, call.name)
			return call.fetch(ctx, call, withoutFragment(target.String()))
		}
		c.progress("Reading %s", target.Host)
		a, err := call.fetch(ctx, call, target.String())
		if err == nil && a.page.NeedsBrowser {
			shell, err = a, errNeedsBrowser
		}
		if err != nil {
			// Of kind Other, so that one site's trouble is not retried and cools nothing.
			return a, &failover.Error{Err: err, Final: hopeless(err)}
		}
		return a, nil
	})
	if withheld != nil && len(entry.Attempts) > 1 {
		entry.Attempts = entry.Attempts[:len(entry.Attempts)-1] // that reader was never asked
	}
	if err != nil && shell.page != nil && shell.page.Content != "" {
		entry.accept(0, r.engines[0], o, shell)
		if withheld != nil {
			entry.Warnings = append(entry.Warnings, withheld.Error())
		}
		return entry, shell, nil
	}
	if blocked, ok := errors.AsType[*httpx.BlockedError](err); ok && !blocked.Always && !c.Reader.Guard.AllowPrivate {
		err = fmt.Errorf("%w\nto read it, use --allow-private-network or set search.allow-private-network", err)
	}
	return entry, found, err
}

// keepFromCloud says why a cloud reader may not have an address, if it may not.
func (c *Client) keepFromCloud(ctx context.Context, target *url.URL, o Options) error {
	switch {
	case o.Engine == "" && target.RawQuery != "":
		return errors.New("a URL with a query string, which may hold a token, goes to a cloud reader only if --engine names it")
	case c.Reader.Guard.Private(ctx, target.String()):
		return fmt.Errorf("%s is on a private network, so no cloud reader is told of it", target.Hostname())
	}
	return nil
}

// hopeless reports whether another reader would fail in the same way. Those
// that turn a script away (403, 429, 503) may let a browser in.
func hopeless(err error) bool {
	if status, ok := errors.AsType[*page.StatusError](err); ok {
		return slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound, http.StatusGone}, status.Status)
	}
	_, blocked := errors.AsType[*httpx.BlockedError](err)
	return blocked || errors.Is(err, page.ErrUnreadable) || errors.Is(err, httpx.ErrTooLarge)
}

func readLocally(ctx context.Context, c call, address string) (answer, error) {
	p, err := c.client.Reader.Read(ctx, address)
	return answer{page: p}, withoutURL(err)
}

func withoutFragment(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return address
}

// excerpt gives the entry the part of a page that the request asks for.
func (e *Entry) excerpt(p *page.Page, req Request) error {
	text := p.Content
	if strings.TrimSpace(req.Focus) != "" {
		focused, ok := page.Focus(text, req.Focus, min(cmp.Or(req.MaxChars, focusSize), focusSize))
		if !ok {
			e.Warnings = append(e.Warnings, "the focus was not applied: none of its words is on the page")
		} else if len(focused) < len(strings.TrimRight(text, "\n")) {
			text = focused
			e.Warnings = append(e.Warnings, "only the sections that match the focus are shown")
		}
	}
	w := page.Cut(text, req.Offset, req.MaxChars)
	if req.Offset > 0 && w.Text == "" {
		return usagef("offset %d is past the end: the content has %d characters", req.Offset, w.Total)
	}
	e.Reading = &Reading{Content: w.Text, Links: []page.Link{}, Title: prose.Line(p.Title, 300), Address: p.URL, Verbatim: p.Verbatim}
	if w.End < w.Total {
		e.NextOffset, e.TotalChars = w.End, w.Total
		e.Warnings = append(e.Warnings, fmt.Sprintf("content truncated at %d of %d characters; continue with offset %d", w.End, w.Total, w.End))
	}

	shown := map[string]bool{}
	partial := len(w.Text) < len(p.Content)
	if partial {
		for _, address := range page.Addresses(w.Text) {
			shown[address] = true
		}
	}
	for _, link := range p.Links {
		if len(e.Links) < maxLinks && (!partial || shown[link.URL]) {
			e.Links = append(e.Links, page.Link{Text: prose.Line(link.Text, 100), URL: link.URL})
		}
	}
	return nil
}
