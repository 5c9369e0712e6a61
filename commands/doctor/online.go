package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pillion/commands/config"
	"pillion/engines/llm"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

const (
	onlineSection = "Models, online"
	// onlineTimeout leaves a local server time to load its model.
	onlineTimeout = 3 * time.Minute
	onlineAtOnce  = 4
)

// CheckModels has each configured model make one small tool call, and adds the outcomes to the report.
// It returns how many of them failed.
func (r *Report) CheckModels(ctx context.Context, cfg *config.Config) (failed int) {
	var findings []Finding
	models := cfg.Configured()
	if first, _, err := cfg.Default(); first == nil || err != nil {
		found, err := cfg.FindDefault(ctx)
		if err != nil {
			findings = append(findings, onlineFailure("default", err))
		} else {
			models = append([]llm.Named{found}, models...)
		}
	}

	outcomes := make([]Finding, len(models))
	var checks errgroup.Group
	checks.SetLimit(onlineAtOnce)
	for i, model := range models {
		checks.Go(func() error {
			outcomes[i] = checkModel(ctx, model)
			return nil
		})
	}
	_ = checks.Wait() // each outcome is a finding

	for _, f := range append(findings, outcomes...) {
		r.Findings = append(r.Findings, f)
		if f.Broken {
			r.OK = false
			failed++
		}
	}
	return failed
}

func checkModel(ctx context.Context, model llm.Named) Finding {
	ctx, cancel := context.WithTimeoutCause(ctx, onlineTimeout, fmt.Errorf("no answer within %s", onlineTimeout))
	defer cancel()
	result, err := model.Check(ctx)
	name := result.Model.String()
	if err != nil {
		return onlineFailure(name, err)
	}

	outcome := "called a tool"
	if !result.CalledTool {
		outcome = "takes no tools, but answered"
	}
	parts := []string{
		outcome + " in " + prose.Duration(result.Duration.Round(time.Millisecond)),
		fmt.Sprintf("a window of %d tokens", result.Model.WindowTokens),
	}
	if cost := result.Usage.Cost; cost != nil {
		parts = append(parts, fmt.Sprintf("this cost $%.4f", *cost))
	}
	lines := append([]string{strings.Join(parts, "; ")}, result.Warnings...)
	return Finding{Section: onlineSection, Name: name, Enabled: true, Ready: true, Detail: strings.Join(lines, "\n")}
}

// onlineFailure reads an error whose first line is the problem, and whose other lines are the remedy.
func onlineFailure(name string, err error) Finding {
	problem, fix, _ := strings.Cut(secret.Scrub(err.Error()), "\n")
	return Finding{Section: onlineSection, Name: name, Enabled: true, Broken: true, Detail: strings.TrimPrefix(problem, name+": "), Fix: fix}
}
