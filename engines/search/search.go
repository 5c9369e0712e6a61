package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/prose"
)

var errNoResults = errors.New("no results")

// Search runs a query against each of its sources, side by side. When none
// answers the error is a *Failure; with two sources the result comes with it,
// and its entries say what went wrong with each.
func (c *Client) Search(ctx context.Context, q Query) (*Result, error) {
	start := time.Now()
	if err := q.normalize(start); err != nil {
		return nil, err
	}
	sources, err := q.sources()
	if err != nil {
		return nil, err
	}
	webRoute, xRoute, err := c.searchRoutes(q, sources)
	if err != nil {
		return nil, err
	}

	// The web is searched once, though it may also stand in for X.
	searchWeb := sync.OnceValues(func() (Entry, error) {
		entry, err := c.searchSource(ctx, webRoute, q, Web)
		c.readTop(ctx, entry.Items, q)
		return entry, err
	})
	entries := make([]Entry, len(sources))
	errs := make([]error, len(sources))
	var searches sync.WaitGroup
	for i, source := range sources {
		searches.Go(func() {
			if source == Web {
				entries[i], errs[i] = searchWeb()
			} else {
				entries[i], errs[i] = c.searchX(ctx, xRoute, q, searchWeb, len(sources) > 1)
			}
		})
	}
	searches.Wait()
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}

	failure := &Failure{Attempts: []Attempt{}, err: errors.Join(errs...)}
	for i := range entries {
		entry := &entries[i]
		failure.Attempts = append(failure.Attempts, entry.Attempts...)
		failure.Warnings = append(failure.Warnings, entry.Warnings...)
		if errs[i] != nil {
			entry.warn(strings.ReplaceAll(errs[i].Error(), "\n", "; "))
		}
	}
	result := newResult("search", q.Text, "", start, entries...)
	switch {
	case slices.Contains(errs, nil):
		return result, nil
	case len(sources) > 1:
		return result, failure
	}
	return nil, failure
}

func (c *Client) searchRoutes(q Query, sources []string) (web, x route, err error) {
	wantsX := slices.Contains(sources, X)
	if q.Engine == "" {
		if wantsX && !c.keepsFromX(q) {
			x = c.route(RoleSocial)
		}
		return c.route(RoleSearch), x, nil
	}
	e, err := engineNamed(q.Engine)
	switch {
	case err != nil:
	case e.can(RoleSearch):
		web.engines = []setup{c.setUp(e)}
	case e.can(RoleSocial) && wantsX:
		x.engines = []setup{c.setUp(e)}
	default:
		err = usagef("%s cannot search the web; these can: %s", e.name, namesFor(RoleSearch))
	}
	return web, x, err
}

// searchSource searches the web or X. An engine that finds nothing gives way to
// the next, but if none does better, nothing is the answer.
func (c *Client) searchSource(ctx context.Context, r route, q Query, source string) (Entry, error) {
	var mu sync.Mutex // hedged engines run side by side
	empty := map[string]answer{}
	entry, found, err := c.run(ctx, r, q.Options, func(ctx context.Context, call call) (answer, error) {
		c.progress("Searching with %s", call.name)
		a, err := call.search(ctx, call, q)
		if err != nil {
			return a, err
		}
		a.items = q.sift(a.items)
		if len(a.items) == 0 {
			mu.Lock()
			defer mu.Unlock()
			empty[call.name] = a
			return a, errNoResults
		}
		if !call.selfHosted() { // the user's own server may index an intranet
			c.Found.add(a.items)
		}
		return a, nil
	})
	entry.Source, entry.RequestedSource = source, source
	entry.Items = []Item{}
	switch {
	case len(r.engines) == 0 && q.Engine != "":
		return entry, fmt.Errorf("%s does not search this source, and no other engine may be used", q.Engine)
	case len(r.engines) == 0:
		return entry, errors.New("no search engine is enabled and ready; run pillion doctor")
	case err != nil:
		index := nothingFound(entry.Attempts)
		if index < 0 {
			return entry, err
		}
		name := entry.Attempts[index].Engine
		found = empty[name]
		answered := r.engines[slices.IndexFunc(r.engines, func(s setup) bool { return s.name == name })]
		entry.accept(index, answered, q.Options, found)
		entry.Uncertainty = append(entry.Uncertainty, "No results were found for this query.")
	}
	entry.list(found, q)
	return entry, nil
}

// list gives the entry an engine's results and their summary.
func (e *Entry) list(found answer, q Query) {
	e.Items = found.items
	e.Summary = strings.TrimSpace(found.summary)
	e.answered = e.Summary != ""
	if !e.answered {
		e.Summary = summarize(found.items)
	}
	if !e.answered && len(found.items) > 0 {
		e.warn(*e.Engine + " " + mechanical)
	}
	if *e.Engine == StackExchange && q.Engine == "" {
		e.warn("stackexchange covers programming questions only, not the whole web")
	}
	if *e.Engine == Custom && q.Since != "" {
		e.warn("custom cannot filter by date, so older results may appear")
	}
}

// nothingFound returns the last attempt whose empty answer can stand for the
// search, or -1. Stack Exchange has nothing on most subjects, so its answer
// cannot cover for an engine that failed.
func nothingFound(attempts []Attempt) int {
	onlyStackExchange := !slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Engine != StackExchange })
	for i, a := range slices.Backward(attempts) {
		if a.Error == errNoResults.Error() && (onlyStackExchange || a.Engine != StackExchange) {
			return i
		}
	}
	return -1
}

// mechanical is the warning that only a reader of Summary needs.
const mechanical = "writes no summary, so this one is mechanical: the first snippets, joined"

func summarize(items []Item) string {
	if len(items) == 0 {
		return "No results."
	}
	var lines []string
	for _, item := range items[:min(len(items), 3)] {
		lines = append(lines, prose.Line(strings.Trim(item.Title+": "+item.Snippet, ": "), 300))
	}
	return strings.Join(lines, "\n")
}

// searchX searches X. Where that cannot be done the web stands in, and the
// entry says so; but a web search that was asked for anyway stands in only for
// an engine that failed.
func (c *Client) searchX(ctx context.Context, r route, q Query, searchWeb func() (Entry, error), webAsked bool) (Entry, error) {
	entry, err := c.searchSource(ctx, r, q, X)
	onlyNamedEngine := q.Engine != "" && (len(r.engines) > 0 || webAsked)
	if err == nil || onlyNamedEngine {
		return entry, err
	}
	if len(r.engines) == 0 {
		err = errors.New(c.whyNoX(q))
		if webAsked {
			return entry, fmt.Errorf("cannot search X: %w", err)
		}
	}
	standIn, webErr := searchWeb()
	if webErr != nil {
		if !webAsked {
			entry.Attempts = append(entry.Attempts, standIn.Attempts...)
			entry.Warnings = standIn.Warnings
			err = errors.Join(err, webErr)
		}
		return entry, err
	}
	warning := "X was not searched, so these results are from the web and may miss posts: " + prose.Line(err.Error(), 300)
	standIn.RequestedSource, standIn.Status = X, Degraded
	standIn.Attempts = append(entry.Attempts, standIn.Attempts...)
	standIn.Warnings = append([]string{warning}, standIn.Warnings...)
	return standIn, nil
}

func (c *Client) whyNoX(q Query) string {
	if q.Engine != "" {
		return q.Engine + " searches only the web"
	}
	grok := c.candidates(RoleSocial)[0]
	if !grok.enabled {
		return Grok + " is disabled"
	}
	if grok.problem == "" {
		return "you run a search engine yourself, so a query goes to grok only with --source x"
	}
	return fmt.Sprintf("%s: %s (%s)", Grok, grok.problem, grok.fix)
}

// keepsFromX reports whether a query that only seems to be about X stays with the user's own engine.
func (c *Client) keepsFromX(q Query) bool {
	grok := c.candidates(RoleSocial)[0]
	return q.Sources == "" && !grok.named && c.ownEngine(grok) != ""
}
