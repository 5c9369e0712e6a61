package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/page"
	"pillion/engines/page/sites"
	"pillion/engines/prose"
)

const (
	// DefaultMaxChars is how much of a page is returned unless the user says.
	DefaultMaxChars = 50_000
	localTimeout    = time.Minute
)

// Request is a page to read.
type Request struct {
	URL      string
	Focus    string // keep only the sections that bear on this
	Offset   int    // in UTF-16 units
	MaxChars int    // zero means all
	Options
}

// Fetch reads a page. When no engine can, the error is a *Failure.
func (c *Client) Fetch(ctx context.Context, req Request) (*Result, error) {
	start := time.Now()
	target, err := httpx.ParseURL(req.URL)
	if err != nil {
		return nil, usageError(err.Error())
	}
	if req.Offset < 0 || req.MaxChars < 0 {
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

	entry.describe(found, target)
	if *entry.Engine == Local && client.Reader.Guard.AllowPrivate {
		entry.warn("the private-network guard was off")
	}
	if err := entry.excerpt(found.page, req); err != nil {
		return nil, err
	}
	return newResult("fetch", strings.TrimSpace(req.Focus), strings.TrimSpace(req.URL), start, entry), nil
}

// describe gives the entry the summary of a page, and what its reader should know about it.
func (e *Entry) describe(found answer, asked *url.URL) {
	p := found.page
	e.Source, e.RequestedSource = Web, Web
	e.Summary = cmp.Or(found.summary, prose.Line(cmp.Or(p.Title, p.URL), 300))
	if p.Status != 0 {
		e.Summary += fmt.Sprintf(" (HTTP %d)", p.Status)
	}
	if withoutFragment(p.URL) != withoutFragment(asked.String()) {
		e.warn("redirected to " + p.URL)
	}
	for _, note := range p.Notes {
		e.warn(note)
	}
	switch {
	case len(p.Content) >= page.Thin || p.Verbatim:
	case p.Rendered:
		e.Uncertainty = append(e.Uncertainty, "The page has very little text, even with its scripts run; it may need a sign-in.")
	default:
		e.Uncertainty = append(e.Uncertainty, "The page has very little text; it may need a browser or a sign-in.")
	}
}

// fetchRoute returns the readers to ask: the one that is named, or else the automatic route.
func (c *Client) fetchRoute(named string) (route, error) {
	if named == "" {
		r := c.route(RoleFetch)
		if len(r.engines) == 0 {
			return route{}, errors.New("no page reader is enabled and ready; run pillion doctor")
		}
		return r, nil
	}
	e, err := engineNamed(named)
	if err != nil {
		return route{}, err
	}
	if !e.can(RoleFetch) {
		return route{}, usagef("%s cannot read pages; these can: %s", e.name, namesFor(RoleFetch))
	}
	return route{engines: []setup{c.setUp(e)}}, nil
}

// read runs the readers. A cloud reader follows the local one only where it
// might do better and may be told the address.
func (c *Client) read(ctx context.Context, r route, target *url.URL, o Options) (Entry, answer, error) {
	var unrendered *page.Page // what the local reader made of a page whose scripts could not be run
	var localErr error
	entry, found, err := c.run(ctx, r, o, func(ctx context.Context, call call) (answer, error) {
		if call.name != Local {
			if reason := c.whyNotCloud(ctx, call, target, localErr); reason != "" {
				return answer{}, errors.New(notAsked + reason)
			}
			c.progress("Reading %s through %s", target.Host, call.name)
			return call.fetch(ctx, call, withoutFragment(target.String()))
		}
		c.progress("Reading %s", target.Host)
		a, err := call.fetch(ctx, call, target.String())
		if err == nil && a.page.NeedsBrowser {
			unrendered = a.page
			err = fmt.Errorf("the page has little text without its scripts or frames, so it needs a browser: %w", a.page.BrowserErr)
		}
		if err == nil {
			return a, nil
		}
		localErr = err
		// Of kind Other, so that one site's trouble is not retried and cools nothing.
		return a, &failover.Error{Err: err, Final: hopeless(err)}
	})
	if err == nil && *entry.Engine == Local {
		entry.Warnings = append([]string{}, r.warnings...) // a cloud reader's cooldown has no bearing on this page
	}
	if err != nil && unrendered != nil && !unrendered.Placeholder {
		// The page may simply be short.
		found, err = answer{page: unrendered}, nil
		entry.accept(0, r.engines[0], o, found)
		entry.warn("the page's scripts were not run, so it may have more to show: " + unrendered.BrowserErr.Error())
	}
	if len(entry.Attempts) > 1 {
		entry.Attempts = slices.DeleteFunc(entry.Attempts, func(a Attempt) bool { return strings.HasPrefix(a.Error, notAsked) })
		entry.Warnings = slices.DeleteFunc(entry.Warnings, func(warning string) bool { return strings.Contains(warning, notAsked) })
	}
	blocked, isBlocked := errors.AsType[*httpx.BlockedError](err)
	if isBlocked && !blocked.Always && !c.Reader.Guard.AllowPrivate {
		err = fmt.Errorf("%w\nto read it, use --allow-private-network or set search.allow-private-network", err)
	}
	return entry, found, err
}

// notAsked starts the error of a cloud reader from which an address was kept.
const notAsked = "not asked: "

// whyNotCloud says why a cloud reader may not be told an address, or returns "".
// localErr is how the local reader failed, if it ran.
func (c *Client) whyNotCloud(ctx context.Context, reader call, target *url.URL, localErr error) string {
	if c.Reader.Guard.Private(ctx, target.String()) {
		return target.Hostname() + " is on a private network, so no cloud reader is told of it"
	}
	if reader.Engine != "" || c.Found.has(target.String()) {
		return ""
	}
	remedy := "; to send it there, use --engine " + reader.name
	_, unresolved := errors.AsType[*net.DNSError](localErr)
	switch {
	case !c.readsAnyPage(reader.setup):
		return "you have not set this cloud reader up, and the URL is not from a search result" + remedy
	case unresolved:
		return "a name that does not resolve may belong to a private network" + remedy
	case target.RawQuery != "":
		return "the URL has a query string, which may hold a token" + remedy
	}
	return ""
}

// readsAnyPage reports whether the user has set a reader up. Any other gets search results only.
func (c *Client) readsAnyPage(reader setup) bool {
	return reader.chosen() || isTrue(c.keylessFetch(reader, RoleFetch))
}

// hopeless reports whether another reader would fail in the same way. Sites
// that turn a script away (403, 429, 503) may let a browser in.
func hopeless(err error) bool {
	if refusal, ok := errors.AsType[*page.StatusError](err); ok {
		final := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusNotFound, http.StatusGone}
		return slices.Contains(final, refusal.Status)
	}
	_, blocked := errors.AsType[*httpx.BlockedError](err)
	return blocked || errors.Is(err, page.ErrUnreadable) || errors.Is(err, httpx.ErrTooLarge)
}

func readLocally(ctx context.Context, c call, address string) (answer, error) {
	p, err := sites.Read(ctx, c.client.Reader, address)
	return answer{page: p}, withoutURL(err)
}

func withoutFragment(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return address
}
