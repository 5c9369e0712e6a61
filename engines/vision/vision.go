package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/vision/compare"
)

// DefaultTimeout bounds each attempt.
const DefaultTimeout = 3 * time.Minute

// Engine reads pictures. It is safe for concurrent use.
type Engine struct {
	Settings  Settings
	Models    llm.Settings // for the apis entries
	Cooldowns *failover.Cooldowns
	CacheDir  string
	Progress  func(line string) // may be nil
}

// Options are the choices of one analysis.
type Options struct {
	Provider    string // the only one to ask
	Model       string // for the first provider
	Prompt      string // what to pay attention to
	Timeout     time.Duration
	ProviderBin string // an agent's program; alone, it picks Antigravity
	Workdir     string // where an agent runs
	// ExtraBody, unless nil, replaces every provider's own.
	ExtraBody map[string]any
	// NamedOnly leaves out providers that were merely found on this machine.
	// It is for pictures in the agent's run, which go only where the config says.
	// Agents then get no Prompt: a model may have written it, and they have tools.
	NamedOnly bool
	// Reference, unless nil, is compared with the image on this machine.
	Reference *Image
}

// Analyze asks the providers in turn until one gives a report.
func (e *Engine) Analyze(ctx context.Context, img *Image, o Options) (*Result, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	if o.Provider == "" {
		e = e.withChatAPI(ctx)
	}
	c, err := e.chain(o, img.Untraced || IsURL(img.Name))
	if err != nil {
		return nil, err
	}
	var comparison *compare.Result
	if o.Reference != nil {
		comparison, err = img.Compare(o.Reference)
		if err != nil {
			return nil, err
		}
	}
	engines := make([]failover.Engine[reading], len(c.routes))
	for i, r := range c.routes {
		engines[i] = failover.Engine[reading]{
			Name: r.name, Keys: r.keys, FetchKeys: r.keyCmd, Group: int(r.group), Timeout: o.Timeout + r.grace,
			Do: func(ctx context.Context, key string) (reading, error) {
				if e.Progress != nil {
					e.Progress("Reading the image with " + r.name)
				}
				return r.read(ctx, key, img.Picture, o.Prompt)
			},
		}
	}
	out, err := run(ctx, e.Cooldowns, engines, c.endsLocally())
	if err != nil {
		if ctx.Err() == nil && len(c.unused) > 0 {
			err = fmt.Errorf("%w\n%s", err, strings.Join(c.unused, "\n"))
		}
		return nil, err
	}
	result := c.result(img, out)
	result.Comparison = comparison
	if result.Provider == Local && o.Provider == "" {
		result.Failure = c.whyNoModel(o, out.Attempts)
	}
	return result, nil
}

// whyNoModel explains a local report. It returns nil if no model was to be asked.
func (c chain) whyNoModel(o Options, attempts []failover.Attempt) error {
	failed := attempts[:len(attempts)-1]
	switch {
	case len(failed) > 0:
		return &failover.Exhausted{Attempts: failed}
	case o.Model != "":
		return errors.New("no provider is set up to run " + o.Model)
	}
	return nil
}

// run asks the models, and then the local provider if it is last. That one is
// kept out of their chain: it always answers, so they would never be retried.
func run(
	ctx context.Context, cooldowns *failover.Cooldowns, engines []failover.Engine[reading], endsLocally bool,
) (failover.Outcome[reading], error) {
	policy := failover.Policy{Cooldowns: cooldowns, Retries: 1, MaxWait: 20 * time.Second}
	last := len(engines) - 1
	if !endsLocally || last == 0 {
		return failover.Run(ctx, policy, engines)
	}
	models, err := failover.Run(ctx, policy, engines[:last])
	failure, classified := errors.AsType[*failover.Error](err)
	pictureIsBad := classified && failure.Final
	if err == nil || ctx.Err() != nil || pictureIsBad {
		return models, err
	}
	out, localErr := failover.Run(ctx, failover.Policy{}, engines[last:])
	out.Index = last
	out.Attempts = append(models.Attempts, out.Attempts...)
	out.Warnings = models.Warnings
	if localErr != nil {
		return out, errors.Join(err, localErr)
	}
	return out, nil
}
