package vision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"pillion/engines/failover"
	"pillion/engines/vision/local"
	"pillion/engines/vision/picture"
	"pillion/engines/vision/report"
)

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
	untimed bool          // its result has no duration
	// unconfined marks an agent that can run commands and change files.
	unconfined bool
	// selfHosted marks a model that runs on the user's machine or network.
	selfHosted bool
	notes      []string // warnings, should it answer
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
		got.reply, err = r.ask(ctx, q)
		if err != nil {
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
