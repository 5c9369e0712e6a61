package failover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"pillion/engines/prose"
	"pillion/engines/secret"
)

// runner is one engine's progress through a Run.
type runner[T any] struct {
	Engine[T]
	chain *chain
	index int

	order   []int     // the keys still worth trying, as indexes into Keys
	readyAt time.Time // of the next retry; zero if there is no point in one
	retries int
	stalls  int

	answered bool
	value    T
	answer   Attempt
}

func newRunner[T any](c *chain, index int, engine Engine[T]) *runner[T] {
	r := &runner[T]{Engine: engine, chain: c, index: index}
	r.useKeys(engine.Keys)
	return r
}

// useKeys lines keys up, cooling ones last.
func (r *runner[T]) useKeys(keys []string) {
	r.Keys = keys
	if len(keys) == 0 {
		r.Keys = []string{""}
	}
	var fresh, cooling []int
	for n := range r.Keys {
		i := (r.FirstKey + n) % len(r.Keys)
		if _, ok := Find(r.chain.cooling, r.Name, r.Keys[i]); ok {
			cooling = append(cooling, i)
		} else {
			fresh = append(fresh, i)
		}
	}
	r.order = append(fresh, cooling...)
}

// run tries the engine, and retries it for as long as patience lasts.
func (r *runner[T]) run(ctx context.Context) bool {
	r.chain.announce(r.Name, 0)
	if r.FetchKeys != nil {
		keys, err := r.FetchKeys(ctx)
		if err != nil {
			r.chain.failed(Attempt{Engine: r.Name, Err: scrubbed{secret.Scrub(err.Error()), err}}, false)
			return false
		}
		r.useKeys(keys)
	}
	if r.tryKeys(ctx) {
		return true
	}
	limit := time.Now().Add(r.chain.Patience)
	for r.mayRetry() && r.stalls == 0 && r.readyAt.Before(limit) && !r.chain.over(ctx) {
		if r.retry(ctx) {
			return true
		}
	}
	return false
}

func (r *runner[T]) mayRetry() bool {
	return !r.readyAt.IsZero() && r.retries < r.chain.Retries && r.stalls < 2 && time.Until(r.readyAt) <= r.chain.MaxWait
}

func (r *runner[T]) retry(ctx context.Context) bool {
	r.retries++
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(r.readyAt) {
		r.readyAt = time.Time{}
		return false
	}
	wait := max(time.Until(r.readyAt), 0)
	r.chain.announce(r.Name, wait)
	select {
	case <-time.After(wait):
		return r.tryKeys(ctx)
	case <-ctx.Done():
		return false
	}
}

// tryKeys makes one pass over the keys, for as long as the key is to blame,
// and notes when another pass is worth making.
func (r *runner[T]) tryKeys(ctx context.Context) bool {
	r.readyAt = time.Time{}
	for _, i := range slices.Clone(r.order) {
		r.chain.announce(r.Name, 0)
		failure := r.attempt(ctx, i)
		if failure == nil {
			return true
		}
		switch failure.Kind {
		case Auth, Quota:
			r.order = slices.DeleteFunc(r.order, func(j int) bool { return j == i })
		case Rate:
			r.retryAfter(failure.RetryAfter)
		case Stalled:
			r.stalls++
			fallthrough
		case Overloaded, Network:
			r.retryAfter(failure.RetryAfter)
			return false
		default:
			return false
		}
		if r.chain.over(ctx) {
			break
		}
	}
	return false
}

func (r *runner[T]) retryAfter(wait time.Duration) {
	if wait == 0 {
		wait = r.chain.Backoff << min(r.retries, 4)
		wait -= rand.N(wait/4 + 1)
	}
	if at := time.Now().Add(wait); r.readyAt.IsZero() || at.Before(r.readyAt) {
		r.readyAt = at
	}
}

// attempt calls Do with key i and records the result. It returns nil on success.
func (r *runner[T]) attempt(ctx context.Context, i int) *Error {
	a, key, start := Attempt{Engine: r.Name}, r.Keys[i], time.Now()
	if len(r.Keys) > 1 {
		a.KeyIndex = &i
	}
	value, err := r.do(ctx, key)
	a.Duration = time.Since(start)
	if err == nil {
		r.answered = true
		r.value = value
		r.answer = a
		if _, cooling := Find(r.chain.cooling, r.Name, key); cooling || r.retries > 0 {
			r.setCooldown(key, 0, "")
		}
		return nil
	}

	failure := details(err)
	a.Err = scrubbed{secret.Scrub(err.Error(), r.Keys...), err}
	r.chain.failed(a, failure.Final)
	cooldown := failure.RetryAfter
	if failure.Kind == Quota {
		cooldown = cmp.Or(cooldown, quotaCooldown)
	}
	if cooldown > 0 && r.setCooldown(key, cooldown, a.Reason()) && cooldown > r.chain.MaxWait {
		r.chain.warn("%s goes last for the next %s: %s", a.Label(), prose.Duration(cooldown), failure.Kind)
	}
	return failure
}

func (r *runner[T]) do(parent context.Context, key string) (value T, err error) {
	ctx := parent
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(parent, r.Timeout)
		defer cancel()
	}
	defer func() {
		// A hedged attempt has no caller that could confine its panic.
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	value, err = r.Do(ctx, key)
	switch {
	case err == nil:
	case errors.Is(context.Cause(parent), ErrOutrun):
		err = ErrOutrun
	case ctx.Err() != nil && parent.Err() == nil:
		err = &Error{Kind: Timeout, Message: "timed out after " + r.Timeout.String(), Err: context.DeadlineExceeded}
	}
	return value, err
}

// setCooldown reports whether the record was stored.
func (r *runner[T]) setCooldown(key string, d time.Duration, reason string) bool {
	store := r.chain.Cooldowns
	if d == 0 {
		if _, ok := Find(store.List(), r.Name, key); !ok {
			return false
		}
	}
	err := store.Set(r.Name, key, d, reason)
	if err != nil {
		r.chain.warn("cooldowns could not be saved: %v", err)
	}
	return store != nil && err == nil
}

// scrubbed is an error whose text has had keys removed.
type scrubbed struct {
	text string
	err  error
}

func (s scrubbed) Error() string { return s.text }
func (s scrubbed) Unwrap() error { return s.err }
