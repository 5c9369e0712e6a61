package vision

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"pillion/engines/llm"
	"pillion/engines/vision/harness"
)

// setUp makes a provider's Status. It is called when the provider's place in the
// chain has come, since Options.Model is only for the first.
type setUp func(Options) Status

func spent(owner string) string {
	return "this was read with your " + owner + " sign-in, and spent its quota"
}

// applyClaudeGrant applies the one grant that holds unless it is refused.
func (e *Engine) applyClaudeGrant(s Status) Status {
	if Canonical(e.Settings.Provider) == ClaudeCLI {
		return s
	}
	if grant := e.Settings.Reuse.Claude; grant != nil && !*grant {
		return s.off("vision.reuse.claude is false", "")
	}
	if s.Ready() {
		s.route.notes = append(s.route.notes, spent("Claude Code"))
	}
	return s
}

// reused sets up another agent, which is used only with the user's grant.
// models reads its files, and is called only if it is installed.
func reused(a agent, owner string, grant *bool, models func() []harness.Model) setUp {
	return func(o Options) Status {
		s := a.status(o, Slot{}, "")
		if s.Ready() {
			if found := models(); len(found) > 0 {
				s = a.status(o, Slot{Model: found[0].ID}, found[0].Provider)
			} else {
				s = s.unready("it is signed out, or has no model that is known to see", "")
			}
		}
		if s.Ready() {
			s.route.notes = append(s.route.notes, spent(owner))
		}
		switch {
		case grant == nil:
			s = s.off("it could read images with your "+owner+" sign-in, but has not been allowed to", "Set vision.reuse."+a.Program+" to true.")
			s.absent = !s.Ready()
		case !*grant:
			s = s.off("vision.reuse."+a.Program+" is false", "")
			s.absent = true
		}
		return s
	}
}

func (e *Engine) reusedAgents() []setUp {
	grants := e.Settings.Reuse
	anyModel := func() []harness.Model { return []harness.Model{{}} }
	return []setUp{
		reused(codex(), "Codex", grants.Codex, harness.CodexModels),
		func(o Options) Status {
			s := reused(openCode(), "OpenCode", grants.OpenCode, anyModel)(o)
			if s.Ready() {
				s.route.ask = e.withOpenCodeModel(s.route.ask)
			}
			return s
		},
		reused(grok(), "Grok", grants.Grok, func() []harness.Model { return harness.GrokModels(namedLikeVision) }),
	}
}

// withOpenCodeModel picks the model when OpenCode's turn has come, since that
// means running it.
func (e *Engine) withOpenCodeModel(ask asker) asker {
	return func(ctx context.Context, q question) (reply, error) {
		if q.model == "" {
			models, err := harness.OpenCodeModels(ctx, e.CacheDir, namedLikeVision)
			if len(models) == 0 {
				return reply{}, cmp.Or(err, errors.New("none of its models is known to see"))
			}
			q.model = models[0].ID
		}
		r, err := ask(ctx, q)
		r.model = q.model
		return r, err
	}
}

// piRoutes borrows Pi's API keys where this package speaks the protocol, and
// runs Pi itself for up to two other models.
func (e *Engine) piRoutes() (keys, clis []setUp) {
	grant := e.Settings.Reuse.Pi
	var models []harness.Model
	if grant != nil && *grant && onPath("pi") {
		models = harness.PiModels()
	}
	if len(models) == 0 {
		return nil, []setUp{reused(pi(), "Pi", grant, harness.PiModels)}
	}
	var borrowed []llm.Protocol
	for _, m := range models {
		protocol := map[string]llm.Protocol{"openai-completions": llm.Chat, "anthropic-messages": llm.Anthropic}[m.API]
		switch {
		case !m.Keyed || protocol == "" || m.BaseURL == "":
			if len(clis) < 2 {
				clis = append(clis, reused(pi(), "Pi", grant, func() []harness.Model { return []harness.Model{m} }))
			}
		case !slices.Contains(borrowed, protocol):
			borrowed = append(borrowed, protocol)
			keys = append(keys, func(o Options) Status { return e.piKey(m, protocol, o) })
		}
	}
	return keys, clis
}

func (e *Engine) piKey(m harness.Model, protocol llm.Protocol, o Options) Status {
	name := "pi:openai"
	if protocol == llm.Anthropic {
		name = "pi:anthropic"
	}
	proxy := cmp.Or(e.Settings.Proxy, e.Models.HTTPProxy)
	endpoint := llm.Endpoint{Protocol: protocol, BaseURL: m.BaseURL, Model: cmp.Or(o.Model, m.ID), Proxy: proxy}
	r := &route{name: name, model: endpoint.Model, limits: limitsOf(&endpoint), notes: []string{spent("Pi (" + m.Provider + ")")}}
	r.ask = func(ctx context.Context, q question) (_ reply, err error) {
		q.key, err = harness.PiKey(ctx, m)
		if err != nil {
			return reply{}, err
		}
		return askAPI(ctx, &endpoint, Slot{ExtraBody: o.ExtraBody}, q)
	}
	return Status{Name: name, Detail: endpoint.Model + " with Pi's key for " + m.Provider, route: r}
}
