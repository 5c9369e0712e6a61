// Package search searches the web and X, and reads pages, through a chain of
// engines. Its results have the JSON form of ModSearch's.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/page"
)

// DefaultTimeout bounds each attempt, unless Options say otherwise.
const DefaultTimeout = 3 * time.Minute

// slowFactor is how much longer an engine that runs a model may take before it
// counts as slow.
const slowFactor = 6

// Client runs searches and fetches. It is safe for concurrent use.
type Client struct {
	Settings  Settings
	Cooldowns *failover.Cooldowns
	// HedgeAfter starts the next engine beside a slow one, when the user has no
	// preference. Zero never does.
	HedgeAfter time.Duration
	Proxy      string      // for the engines' APIs, as httpx.Client takes it
	Reader     page.Reader // its guard is opened by Settings and Request
	// Progress, if set, hears of each attempt as it starts, from any goroutine.
	Progress func(line string)
}

// Options apply to searches and fetches alike.
type Options struct {
	Engine  string // use this engine and no other
	Model   string // for an engine that runs one
	Prompt  string // further instructions for an engine that runs a model
	Workdir string // for an engine that runs a program; empty means a new, empty folder
	Timeout time.Duration
}

// ErrUsage is wrapped by the error of a request that no engine was asked about,
// because it makes no sense.
var ErrUsage = errors.New("invalid request")

type usageError string

func (e usageError) Error() string { return string(e) }
func (e usageError) Unwrap() error { return ErrUsage }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// call is what an engine needs for one attempt.
type call struct {
	setup
	Options
	client *Client
	key    string
}

// route is the engines to ask for one job, in order.
type route struct {
	engines  []setup
	warnings []string
	hedge    bool
}

// forced returns the engine that Options name.
func forced(name string) (engine, error) {
	canonical, _ := Canonical(name)
	for _, e := range catalogue() {
		if e.name == canonical {
			return e, nil
		}
	}
	return engine{}, usagef("unknown engine %q; the engines are %s", name, strings.Join(Names(), ", "))
}

// route lines up the engines that are enabled and ready for a role. The
// preferred one goes first even if it is not ready, so that its failure is
// reported; but no cloud reader goes before the local one.
func (c *Client) route(role Role) route {
	var r route
	preferred, known := Canonical(c.Settings.Engine)
	if preferred != "" && !known {
		r.warnings = append(r.warnings, fmt.Sprintf("the preferred engine %q is unknown, so routing is automatic", c.Settings.Engine))
	}
	r.hedge = role == RoleSearch
	for _, e := range catalogue() {
		if !e.can(role) {
			continue
		}
		switch s := c.setUpFor(e, role); {
		case s.name == preferred && !s.enabled:
			r.warnings = append(r.warnings, fmt.Sprintf("the preferred engine %s is disabled, so routing is automatic", s.name))
		case s.name == preferred:
			first := 0
			if len(r.engines) > 0 && r.engines[0].name == Local {
				first = 1
			}
			r.engines, r.hedge = slices.Insert(r.engines, first, s), false
		case s.enabled && s.problem == "":
			r.engines = append(r.engines, s)
		}
	}
	return r
}

// setUpFor is setUp for automatic routing.
func (c *Client) setUpFor(e engine, role Role) setup {
	s := c.setUp(e)
	keyless := c.Settings.of(e.name).KeylessFetch
	if preferred, _ := Canonical(c.Settings.Engine); role == RoleFetch && e.name == Firecrawl && e.name != preferred &&
		len(s.keys) == 0 && keyless != nil && !*keyless {
		s.problem, s.fix = "no API key, and keyless-fetch is off", "pillion config set search.engines.firecrawl.api-key"
	}
	return s
}

// run asks a route's engines until one answers. The entry records how that
// went, also when there is an error.
func (c *Client) run(ctx context.Context, r route, o Options, do func(context.Context, call) (answer, error)) (Entry, answer, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	chain := make([]failover.Engine[answer], len(r.engines))
	for i, s := range r.engines {
		chain[i] = failover.Engine[answer]{Name: s.name, Keys: s.keys, Timeout: o.Timeout}
		chain[i].Do = func(ctx context.Context, key string) (answer, error) {
			if s.problem != "" {
				return answer{}, fmt.Errorf("%s (%s)", s.problem, s.fix)
			}
			return do(ctx, call{s, o, c, key})
		}
		switch {
		case s.name == Local:
			chain[i].Timeout = min(o.Timeout, localTimeout)
		case r.hedge && s.program != "":
			chain[i].HedgeAfter = c.HedgeAfter * slowFactor
		case r.hedge:
			chain[i].HedgeAfter = c.HedgeAfter
		}
	}
	// Another engine is quicker than a wait, so retries come after all of them.
	out, err := failover.Run(ctx, failover.Policy{Cooldowns: c.Cooldowns, Retries: 1, MaxWait: 10 * time.Second}, chain)
	entry := Entry{
		Status:      Unavailable,
		Uncertainty: []string{},
		Warnings:    append(append([]string{}, r.warnings...), out.Warnings...),
		Attempts:    attemptsOf(out.Attempts),
	}
	if err != nil {
		return entry, answer{}, err
	}
	entry.accept(len(entry.Attempts)-1, r.engines[out.Index], o, out.Value)
	return entry, out.Value, nil
}

// accept makes attempt i, which an engine answered, the entry's own.
func (e *Entry) accept(i int, s setup, o Options, a answer) {
	won := &e.Attempts[i]
	won.OK, won.Error, won.Cost, won.Credits = true, "", a.cost, a.credits
	e.Status, e.Engine, e.DurationSeconds = OK, &s.name, &won.DurationSeconds
	e.Uncertainty = append(e.Uncertainty, a.uncertainty...)
	if model := cmp.Or(o.Model, s.model); model != "" || s.name == Grok {
		e.Model = &model
	}
	for j, lost := range e.Attempts {
		warning := ""
		switch {
		case lost.OK:
			continue
		case j > i:
			warning = fmt.Sprintf("%s was asked too: %s", lost.Engine, lost.Error)
		case lost.Engine == s.name && lost.KeyIndex != nil && *lost.KeyIndex != *won.KeyIndex:
			warning = fmt.Sprintf("%s rotated from key %d to key %d: %s", s.name, *lost.KeyIndex+1, *won.KeyIndex+1, lost.Error)
		case lost.Engine == s.name:
			warning = fmt.Sprintf("%s was retried: %s", s.name, lost.Error)
		case lost.Error == failover.ErrOutrun.Error():
			warning = fmt.Sprintf("%s answered sooner than %s, which ran beside it", s.name, lost.Engine)
		default:
			warning = fmt.Sprintf("fell back to %s from %s: %s", s.name, lost.Engine, lost.Error)
		}
		if !slices.Contains(e.Warnings, warning) {
			e.Warnings = append(e.Warnings, warning)
		}
	}
	if o.Prompt != "" && s.program == "" {
		e.Warnings = append(e.Warnings, s.name+" runs no model, so the prompt was not applied")
	}
}

func (c *Client) progress(format string, args ...any) {
	if c.Progress != nil {
		c.Progress(fmt.Sprintf(format, args...))
	}
}
