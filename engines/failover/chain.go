// Package failover asks a list of engines until one answers. Chat, search and
// vision share it. Engines classify their own errors; the chain applies policy:
// key rotation, retries, cooldowns, deadlines and hedging. It is the only layer
// that retries.
package failover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/prose"
)

// Engine is one way to get a T.
type Engine[T any] struct {
	Name string // in attempts, messages and cooldowns
	// Keys are tried in order from FirstKey on. Without any, Do is given "".
	Keys     []string
	FirstKey int
	// FetchKeys, if set, supplies Keys once the engine's turn has come, since
	// getting them may ask for a password. Its error is the engine's failure.
	FetchKeys func(ctx context.Context) ([]string, error)
	// Group bounds demotion: a cooling engine moves behind the neighbours that
	// share its Group, and no further. It is never dropped.
	Group int
	// Timeout is the deadline of each attempt, the reading of a body included.
	Timeout time.Duration
	// HedgeAfter starts the next engine beside this one once it has taken this
	// long. The first answer wins. Zero waits for this engine to fail.
	HedgeAfter time.Duration
	// Do makes one attempt, and returns soon after ctx ends. Unless some engine
	// hedges, it runs on the goroutine that called Run.
	Do func(ctx context.Context, key string) (T, error)
}

// Policy says how hard to try. The zero value tries each key of each engine once.
type Policy struct {
	Cooldowns *Cooldowns
	// Retries is how often each engine is asked again after a passing failure.
	Retries int
	// Patience is how long an engine's retries may hold up the next engine.
	// Retries that it rules out take place after the other engines have failed.
	Patience time.Duration
	// MaxWait is the longest wait for a retry. An engine that asks for more is
	// given up. The default is a minute.
	MaxWait time.Duration
	// Backoff is the first wait when the vendor names none. It doubles, up to
	// sixteen times as much. The default is half a second.
	Backoff time.Duration
	// Next, if set, is told of each failure that another attempt follows, with
	// the engine of that attempt and the wait before it.
	Next func(failed Attempt, engine string, wait time.Duration)
}

// Attempt records one call of an engine's Do.
type Attempt struct {
	Engine   string
	KeyIndex *int // from 0; nil unless the engine has several keys
	Duration time.Duration
	Err      error // nil for the answer; its text holds no key
}

// Label names the engine and, if it has several, the key.
func (a Attempt) Label() string {
	if a.KeyIndex == nil {
		return a.Engine
	}
	return fmt.Sprintf("%s (key %d)", a.Engine, *a.KeyIndex+1)
}

// Reason is the first line of the failure, in at most 300 characters.
func (a Attempt) Reason() string {
	if a.Err == nil {
		return ""
	}
	line, _, _ := strings.Cut(a.Err.Error(), "\n")
	return prose.Line(line, 300)
}

// Outcome is what Run did. Attempts and Warnings are set on failure too.
type Outcome[T any] struct {
	Value    T
	Index    int       // of the engine that answered, in the list given to Run
	Winner   Attempt   // the attempt that gave Value
	Attempts []Attempt // in the order that they ended, but Winner last
	Warnings []string  // about cooldowns: in force, new, or impossible to store
}

// ErrOutrun is the error of an attempt that lost to a hedge.
var ErrOutrun = errors.New("stopped, because another engine answered first")

// Exhausted is the error of a chain in which no engine answered.
type Exhausted struct{ Attempts []Attempt }

// Error gives the last failure of each engine and key.
func (e *Exhausted) Error() string {
	var labels, lines []string
	for _, a := range e.Attempts {
		label := a.Label()
		if i := slices.Index(labels, label); i >= 0 {
			lines[i] = label + ": " + a.Err.Error()
		} else {
			labels = append(labels, label)
			lines = append(lines, label+": "+a.Err.Error())
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "no engine is available")
}

// Unwrap lists the failures, latest first.
func (e *Exhausted) Unwrap() []error {
	var errs []error
	for _, a := range slices.Backward(e.Attempts) {
		errs = append(errs, a.Err)
	}
	return errs
}

// chain is the state of one Run.
type chain struct {
	Policy
	cooling []Cooldown

	mu       sync.Mutex // guards the rest
	attempts []Attempt
	warnings []string
	untold   *Attempt // the latest failure, until Next has heard of it
	final    bool     // an engine ended the chain
}

// Run asks the engines in order, cooling ones last, and returns the first
// answer. The error is an *Exhausted, or ctx's own if it was cancelled. No
// attempt is still running when Run returns.
func Run[T any](ctx context.Context, policy Policy, engines []Engine[T]) (Outcome[T], error) {
	policy.MaxWait = cmp.Or(policy.MaxWait, time.Minute)
	policy.Backoff = cmp.Or(policy.Backoff, 500*time.Millisecond)
	c := &chain{Policy: policy, cooling: policy.Cooldowns.List()}
	runners := lineUp(c, engines)

	var winner *runner[T]
	if slices.ContainsFunc(engines, func(e Engine[T]) bool { return e.HedgeAfter > 0 }) {
		winner = race(ctx, c, runners)
	} else {
		winner = inTurn(ctx, c, runners)
	}
	if winner == nil {
		winner = comeBack(ctx, c, runners)
	}

	out := Outcome[T]{Attempts: c.attempts, Warnings: c.warnings}
	switch {
	case winner != nil:
		out.Value, out.Index, out.Winner = winner.value, winner.index, winner.answer
		out.Attempts = append(out.Attempts, winner.answer)
		return out, nil
	case errors.Is(ctx.Err(), context.Canceled), ctx.Err() != nil && len(c.attempts) == 0:
		return out, ctx.Err()
	}
	return out, &Exhausted{c.attempts}
}

// lineUp orders the engines, moving each cooling one to the back of its group.
func lineUp[T any](c *chain, engines []Engine[T]) []*runner[T] {
	var order, demoted []*runner[T]
	for i, engine := range engines {
		if i > 0 && engine.Group != engines[i-1].Group {
			order = append(order, demoted...)
			demoted = nil
		}
		r := newRunner(c, i, engine)
		record, cooling := Find(c.cooling, r.Name, r.Keys[r.order[0]])
		if !cooling {
			order = append(order, r)
			continue
		}
		demoted = append(demoted, r)
		if len(engines) > 1 {
			c.warn("%s is cooling down for another %s, so others go first: %s", r.Name, prose.Duration(time.Until(record.Until)), record.Reason)
		}
	}
	return append(order, demoted...)
}

func inTurn[T any](ctx context.Context, c *chain, runners []*runner[T]) *runner[T] {
	for _, r := range runners {
		if c.over(ctx) {
			break
		}
		if r.run(ctx) {
			return r
		}
	}
	return nil
}

// race is inTurn with hedging: the next engine starts when the newest one has
// failed or is slow.
func race[T any](ctx context.Context, c *chain, runners []*runner[T]) (winner *runner[T]) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		done    = make(chan *runner[T])
		running int
		newest  *runner[T]
		slow    <-chan time.Time
	)
	startNext := func() {
		slow = nil
		if len(runners) == 0 || c.over(ctx) {
			return
		}
		r := runners[0]
		newest, runners = r, runners[1:]
		running++
		go func() {
			r.run(ctx)
			done <- r
		}()
		if r.HedgeAfter > 0 {
			slow = time.After(r.HedgeAfter)
		}
	}
	startNext()
	for running > 0 {
		select {
		case <-slow:
			startNext()
		case r := <-done:
			running--
			if r.answered && winner == nil {
				winner = r
				stop(ErrOutrun)
			} else if r == newest {
				startNext()
			}
		}
	}
	return winner
}

// comeBack spends the retries that patience ruled out, soonest first.
func comeBack[T any](ctx context.Context, c *chain, runners []*runner[T]) *runner[T] {
	for !c.over(ctx) {
		runners = slices.DeleteFunc(runners, func(r *runner[T]) bool { return !r.mayRetry() })
		if len(runners) == 0 {
			break
		}
		r := slices.MinFunc(runners, func(a, b *runner[T]) int { return a.readyAt.Compare(b.readyAt) })
		if r.retry(ctx) {
			return r
		}
	}
	return nil
}

func (c *chain) over(ctx context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.final || ctx.Err() != nil
}

func (c *chain) failed(a Attempt, final bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attempts = append(c.attempts, a)
	c.untold = &a
	c.final = c.final || final
}

// announce tells Next that engine follows the latest failure.
func (c *chain) announce(engine string, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.untold != nil && c.Next != nil {
		c.Next(*c.untold, engine, wait)
	}
	c.untold = nil
}

func (c *chain) warn(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}
