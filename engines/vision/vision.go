package vision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/engines/vision/local"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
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
}

// Result is a report and how it came about. Its JSON form is ModLens's.
type Result struct {
	Image    string         `json:"image"`
	Provider string         `json:"provider"`
	Report   *report.Report `json:"result"`
	Meta     Meta           `json:"meta"`
}

// Meta is the record of an analysis.
type Meta struct {
	GeneratedAt     string          `json:"generatedAt"`
	Model           *string         `json:"model"`
	ConversationID  *string         `json:"conversationId"`
	DurationSeconds *float64        `json:"durationSeconds"` // of the attempt that answered
	Usage           json.RawMessage `json:"usage"`           // as the vendor gave it
	Attempts        []Attempt       `json:"attempts"`
	Warnings        []string        `json:"warnings"`
}

// Attempt is one try of one provider with one key.
type Attempt struct {
	Provider        string  `json:"provider"`
	KeyIndex        *int    `json:"keyIndex,omitempty"`
	OK              bool    `json:"ok"`
	DurationSeconds float64 `json:"durationSeconds"`
	Error           string  `json:"error,omitempty"`
}

// Analyze asks the providers in turn until one gives a report.
func (e *Engine) Analyze(ctx context.Context, img *Image, o Options) (*Result, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	c, err := e.chain(o, img.Untraced || IsURL(img.Name))
	if err != nil {
		return nil, err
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
	return c.result(img, out), nil
}

// run keeps the local provider, if it is last, out of the models' chain: it
// always answers, so it would use up their turn to be retried.
func run(ctx context.Context, cooldowns *failover.Cooldowns, engines []failover.Engine[reading], endsLocally bool) (failover.Outcome[reading], error) {
	policy := failover.Policy{Cooldowns: cooldowns, Retries: 1, MaxWait: 20 * time.Second}
	last := len(engines) - 1
	if !endsLocally || last == 0 {
		return failover.Run(ctx, policy, engines)
	}
	models, err := failover.Run(ctx, policy, engines[:last])
	if failure, ok := errors.AsType[*failover.Error](err); err == nil || ctx.Err() != nil || ok && failure.Final {
		return models, err
	}
	out, localErr := failover.Run(ctx, failover.Policy{}, engines[last:])
	out.Index, out.Attempts, out.Warnings = last, append(models.Attempts, out.Attempts...), models.Warnings
	if localErr != nil {
		return out, errors.Join(err, localErr)
	}
	return out, nil
}

func (c chain) result(img *Image, out failover.Outcome[reading]) *Result {
	winner, got := c.routes[out.Index], out.Value
	meta := Meta{
		GeneratedAt:     time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		Model:           nullable(got.model),
		ConversationID:  nullable(got.conversation),
		DurationSeconds: got.seconds,
		Usage:           got.usage,
	}
	if got.seconds == nil && !winner.untimed {
		meta.DurationSeconds = new(seconds(out.Winner.Duration))
	}
	warnings := slices.Concat(c.notes, out.Warnings, failures(out.Attempts))
	for _, a := range out.Attempts {
		meta.Attempts = append(meta.Attempts, Attempt{a.Engine, a.KeyIndex, a.Err == nil, seconds(a.Duration), a.Reason()})
	}
	if winner.name == Local {
		warnings = slices.Concat([]string{"no model looked at the picture; this is only what could be measured on this machine"}, warnings, c.unused)
	}
	meta.Warnings = []string{}
	for _, w := range slices.Concat(warnings, winner.notes, img.Notes, got.warnings) {
		if !slices.Contains(meta.Warnings, w) {
			meta.Warnings = append(meta.Warnings, w)
		}
	}
	return &Result{Image: img.Name, Provider: winner.name, Report: got.report, Meta: meta}
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// group orders the chain. A cooling provider stays within its group.
type group int

const (
	apis group = iota
	agents
	measured
)

// route is a provider, set up for one analysis.
type route struct {
	name    string
	group   group
	keys    []string
	keyCmd  func(context.Context) ([]string, error) // in place of keys; nil if there is none
	model   string
	limits  picture.Limits
	grace   time.Duration // added to the timeout
	untimed bool
	notes   []string // warnings, should it answer
	// A route has either a model to ask or, if it is local, a way to measure.
	ask     asker
	measure func(context.Context, *picture.Picture) (*report.Report, []string, error)
}

type asker func(context.Context, question) (reply, error)

// question is one request to a model.
type question struct {
	report.Request
	parts      []picture.Part
	key, model string
}

// reply is a model's answer as it came.
type reply struct {
	text         string
	truncated    bool
	model        string // if it is not the one in the question
	conversation string
	seconds      *float64 // by the provider's own clock
	usage        json.RawMessage
	remedy       string // what would hold the model to the report's form
}

// reading is a reply that holds a report.
type reading struct {
	reply
	report   *report.Report
	warnings []string
}

func failures(attempts []failover.Attempt) (warnings []string) {
	for _, a := range attempts {
		if a.Err != nil {
			warnings = append(warnings, a.Label()+" failed: "+strings.ReplaceAll(a.Err.Error(), "\n", " "))
		}
	}
	return warnings
}

// read makes one attempt. An answer that was cut off is asked for once more.
func (r route) read(ctx context.Context, key string, p *picture.Picture, focus string) (got reading, err error) {
	if r.measure != nil {
		got.report, got.warnings, err = r.measure(ctx, p)
		return got, err
	}
	parts, err := p.Fit(r.limits)
	if err != nil {
		// Another vendor may take HEIC, but none can mend a damaged file.
		return got, &failover.Error{Err: err, Final: p.Format != picture.HEIC}
	}
	q := question{Request: report.Request{Focus: focus, Tiles: len(parts)}, parts: parts, key: key, model: r.model}
	for {
		if got.reply, err = r.ask(ctx, q); err != nil {
			return got, err
		}
		got.model = cmp.Or(got.model, r.model)
		got.report, got.warnings, err = report.Parse(got.text)
		// Text that goes on after a whole report may be cut without harm.
		if got.truncated && (err != nil || !got.report.Complete()) {
			err = report.ErrTruncated
		}
		if errors.Is(err, report.ErrProse) && got.remedy != "" {
			err = fmt.Errorf("%w; %s", err, got.remedy)
		}
		if !errors.Is(err, report.ErrTruncated) || q.Brief {
			break
		}
		q.Brief = true
	}
	if loss := p.Loss(r.limits); loss != "" {
		got.warnings = append(got.warnings, loss)
	}
	if q.Brief {
		got.warnings = append(got.warnings, "the first answer was cut off, so a shorter one was asked for")
	}
	return got, err
}

func (e *Engine) localRoute(o Options) *route {
	r := &route{name: Local, group: measured, measure: func(ctx context.Context, p *picture.Picture) (*report.Report, []string, error) {
		return local.Describe(ctx, p, e.Settings.OCRLanguage)
	}}
	if o.Model != "" {
		r.notes = append(r.notes, "no provider was set up to run "+o.Model)
	}
	if o.Prompt != "" {
		r.notes = append(r.notes, "the prompt was not answered, since that takes a model")
	}
	return r
}

// Markdown is the report, with where it came from and any warnings.
func (r *Result) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n%s", report.Inline(r.Image), r.Report.Markdown())
	if len(r.Meta.Warnings) > 0 {
		b.WriteString("\n## Warnings\n\n")
		for _, w := range r.Meta.Warnings {
			fmt.Fprintf(&b, "- %s\n", report.Inline(w))
		}
	}
	fmt.Fprintf(&b, "\nRead by %s", r.Provider)
	if r.Meta.Model != nil {
		fmt.Fprintf(&b, " (%s)", report.Inline(*r.Meta.Model))
	}
	if r.Meta.DurationSeconds != nil {
		fmt.Fprintf(&b, " in %.1f s", *r.Meta.DurationSeconds)
	}
	return b.String() + ".\n"
}
