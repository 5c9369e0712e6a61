// Package search searches the web and X, and reads pages, through a chain of
// engines. Its results have the JSON form of ModSearch's.
//
// A request becomes a route: the engines that may hear of it, in order
// (route.go). The failover package then asks them until one answers.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	Reader     page.Reader // its guard is opened by Settings and Options
	Found      FoundLog    // which addresses came from a search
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
	// AllowPrivate lets the local reader into the private network, whatever the settings say.
	AllowPrivate bool
}

// ErrUsage is wrapped by the error of a request that no engine was asked about,
// because it makes no sense.
var ErrUsage = errors.New("invalid request")

type usageError string

func (e usageError) Error() string { return string(e) }
func (e usageError) Unwrap() error { return ErrUsage }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// run asks a route's engines until one answers. The entry records how that
// went, also when there is an error.
func (c *Client) run(ctx context.Context, r route, o Options, ask func(context.Context, call) (answer, error)) (Entry, answer, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	chain := make([]failover.Engine[answer], len(r.engines))
	for i, s := range r.engines {
		chain[i] = failover.Engine[answer]{Name: s.name, Keys: s.keys, Timeout: o.Timeout}
		chain[i].Do = func(ctx context.Context, key string) (answer, error) {
			if s.problem != "" {
				return answer{}, fmt.Errorf("%s (%s)", s.problem, s.fix)
			}
			return ask(ctx, call{setup: s, Options: o, client: c, key: key})
		}
		if s.selfHosted() || s.name == Local {
			chain[i].Group = 1 // a cooldown does not move it behind a vendor
		}
		switch {
		case s.name == Local:
			chain[i].Timeout = min(o.Timeout, localTimeout)
		case r.hedge && s.runsProgram():
			chain[i].HedgeAfter = c.HedgeAfter * slowFactor
		case r.hedge:
			chain[i].HedgeAfter = c.HedgeAfter
		}
	}
	// Another engine is quicker than a wait, so retries come after all of them.
	policy := failover.Policy{Cooldowns: c.Cooldowns, Retries: 1, MaxWait: 10 * time.Second}
	outcome, err := failover.Run(ctx, policy, chain)
	entry := Entry{
		Status:      Unavailable,
		Uncertainty: []string{},
		Warnings:    append([]string{}, slices.Concat(r.warnings, outcome.Warnings)...),
		Attempts:    attemptsOf(outcome.Attempts),
	}
	if err != nil {
		return entry, answer{}, err
	}
	entry.accept(len(entry.Attempts)-1, r.engines[outcome.Index], o, outcome.Value)
	return entry, outcome.Value, nil
}

// accept marks the attempt at an index as the one that answered, and warns of the others.
func (e *Entry) accept(index int, s setup, o Options, a answer) {
	winner := &e.Attempts[index]
	winner.OK, winner.Error = true, ""
	winner.Cost, winner.Credits = a.cost, a.credits
	e.Status = OK
	e.Engine = &s.name
	e.DurationSeconds = &winner.DurationSeconds
	e.Uncertainty = append(e.Uncertainty, a.uncertainty...)
	model := cmp.Or(o.Model, s.model)
	if model != "" || s.name == Grok {
		e.Model = &model
	}
	for i, attempt := range e.Attempts {
		if !attempt.OK {
			e.warn(describeFailure(attempt, *winner, i > index))
		}
	}
	if o.Prompt != "" && !s.runsProgram() {
		e.warn(s.name + " runs no model, so the prompt was not applied")
	}
}

// describeFailure says how a failed attempt relates to the one that answered.
func describeFailure(failed, winner Attempt, later bool) string {
	sameEngine := failed.Engine == winner.Engine
	switch {
	case later:
		return fmt.Sprintf("%s was asked too: %s", failed.Engine, failed.Error)
	case sameEngine && failed.KeyIndex != nil && *failed.KeyIndex != *winner.KeyIndex:
		return fmt.Sprintf("%s rotated from key %d to key %d: %s", winner.Engine, *failed.KeyIndex+1, *winner.KeyIndex+1, failed.Error)
	case sameEngine:
		return fmt.Sprintf("%s was retried: %s", winner.Engine, failed.Error)
	case failed.Error == failover.ErrOutrun.Error():
		return fmt.Sprintf("%s answered sooner than %s, which ran beside it", winner.Engine, failed.Engine)
	}
	return fmt.Sprintf("fell back to %s from %s: %s", winner.Engine, failed.Engine, failed.Error)
}

// warn adds a warning, unless the entry has it already.
func (e *Entry) warn(warning string) {
	if !slices.Contains(e.Warnings, warning) {
		e.Warnings = append(slices.Clip(e.Warnings), warning)
	}
}

func (c *Client) progress(format string, args ...any) {
	if c.Progress != nil {
		c.Progress(fmt.Sprintf(format, args...))
	}
}
