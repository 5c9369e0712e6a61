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

	web := sync.OnceValues(func() (Entry, error) { return c.searchOne(ctx, webRoute, q, Web) })
	entries, errs := make([]Entry, len(sources)), make([]error, len(sources))
	var wg sync.WaitGroup
	for i, source := range sources {
		wg.Go(func() {
			if source == Web {
				entries[i], errs[i] = web()
			} else {
				entries[i], errs[i] = c.searchX(ctx, xRoute, q, web, len(sources) > 1)
			}
		})
	}
	wg.Wait()
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}

	failure := &Failure{Attempts: []Attempt{}, err: errors.Join(errs...)}
	for i := range entries {
		e := &entries[i]
		failure.Attempts, failure.Warnings = append(failure.Attempts, e.Attempts...), append(failure.Warnings, e.Warnings...)
		if errs[i] != nil {
			e.Warnings = append(slices.Clip(e.Warnings), strings.ReplaceAll(errs[i].Error(), "\n", "; "))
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
	if q.Engine == "" {
		if slices.Contains(sources, X) {
			x = c.route(RoleSocial)
		}
		return c.route(RoleSearch), x, nil
	}
	e, err := forced(q.Engine)
	switch {
	case err != nil:
	case e.can(RoleSearch):
		web.engines = []setup{c.setUp(e)}
	case e.can(RoleSocial) && slices.Contains(sources, X):
		x.engines = []setup{c.setUp(e)}
	default:
		err = usagef("%s cannot search the web; these can: %s", e.name, strings.Join(namesFor(RoleSearch), ", "))
	}
	return web, x, err
}

func namesFor(role Role) []string {
	var names []string
	for _, e := range catalogue() {
		if e.can(role) {
			names = append(names, e.name)
		}
	}
	return names
}

// searchOne searches one source. An engine that finds nothing gives way to the
// next, but if none does better, nothing is the answer.
func (c *Client) searchOne(ctx context.Context, r route, q Query, source string) (Entry, error) {
	var empty sync.Map // engine name to its answer
	entry, found, err := c.run(ctx, r, q.Options, func(ctx context.Context, call call) (answer, error) {
		c.progress("Searching with %s", call.name)
		a, err := call.search(ctx, call, q)
		if a.items = q.sift(a.items); err == nil && len(a.items) == 0 {
			empty.Store(call.name, a)
			err = errNoResults
		}
		return a, err
	})
	entry.Source, entry.RequestedSource, entry.Items = source, source, []Item{}
	switch {
	case len(r.engines) == 0 && q.Engine != "":
		return entry, fmt.Errorf("%s does not search this source, and no other engine may be used", q.Engine)
	case len(r.engines) == 0:
		return entry, errors.New("no search engine is enabled and ready; run pillion doctor")
	case err != nil:
		i := nothingFound(entry.Attempts)
		if i < 0 {
			return entry, err
		}
		name := entry.Attempts[i].Engine
		stored, _ := empty.Load(name)
		found, _ = stored.(answer)
		entry.accept(i, r.engines[slices.IndexFunc(r.engines, func(s setup) bool { return s.name == name })], q.Options, found)
		entry.Uncertainty = append(entry.Uncertainty, "No results were found for this query.")
	}

	entry.Items, entry.Summary, entry.answered = found.items, strings.TrimSpace(found.summary), true
	if entry.Summary == "" {
		entry.Summary, entry.answered = summarize(found.items), false
		if len(found.items) > 0 {
			entry.Warnings = append(entry.Warnings, *entry.Engine+" "+mechanical)
		}
	}
	if *entry.Engine == StackExchange && q.Engine == "" {
		entry.Warnings = append(entry.Warnings, "stackexchange covers programming questions only, not the whole web")
	}
	if q.Since != "" && *entry.Engine == Custom {
		entry.Warnings = append(entry.Warnings, "custom cannot filter by date, so older results may appear")
	}
	return entry, nil
}

// nothingFound returns the last attempt whose empty answer can stand for the
// search, or -1. Stack Exchange has nothing on most subjects, so its answer
// cannot cover for an engine that failed.
func nothingFound(attempts []Attempt) int {
	alone := !slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Engine != StackExchange })
	for i, a := range slices.Backward(attempts) {
		if a.Error == errNoResults.Error() && (alone || a.Engine != StackExchange) {
			return i
		}
	}
	return -1
}

// mechanical is the warning that only a reader of Summary needs.
const mechanical = "writes no summary, so this one is mechanical: the first snippets, joined"

func summarize(items []Item) string {
	var parts []string
	for _, item := range items[:min(len(items), 3)] {
		parts = append(parts, prose.Line(strings.Trim(item.Title+": "+item.Snippet, ": "), 300))
	}
	if len(parts) == 0 {
		return "No results."
	}
	return strings.Join(parts, "\n")
}

// searchX searches X. Where that cannot be done the web stands in, and the
// entry says so; but a web search that was asked for anyway stands in only for
// an engine that failed, and is not run twice.
func (c *Client) searchX(ctx context.Context, r route, q Query, web func() (Entry, error), webAsked bool) (Entry, error) {
	entry, err := c.searchOne(ctx, r, q, X)
	switch {
	case err == nil, q.Engine != "" && (len(r.engines) > 0 || webAsked):
		return entry, err
	case len(r.engines) == 0:
		err = errors.New(c.whyNoX(q))
		if webAsked {
			return entry, fmt.Errorf("cannot search X: %w", err)
		}
	}
	standIn, webErr := web()
	if webErr != nil {
		if !webAsked {
			entry.Attempts, entry.Warnings = append(entry.Attempts, standIn.Attempts...), standIn.Warnings
			err = errors.Join(err, webErr)
		}
		return entry, err
	}
	standIn.RequestedSource, standIn.Status = X, Degraded
	standIn.Attempts = append(entry.Attempts, standIn.Attempts...)
	standIn.Warnings = append([]string{"X was not searched, so these results are from the web and may miss posts: " + prose.Line(err.Error(), 300)}, standIn.Warnings...)
	return standIn, nil
}

func (c *Client) whyNoX(q Query) string {
	if q.Engine != "" {
		return q.Engine + " searches only the web"
	}
	grok, _ := forced(Grok)
	if s := c.setUp(grok); s.enabled {
		return fmt.Sprintf("%s: %s (%s)", Grok, s.problem, s.fix)
	}
	return Grok + " is disabled"
}
