package doctor

import (
	"cmp"
	"strings"

	"pillion/commands/project"
	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/llm"
	"pillion/engines/secret"
)

const modelSection = "Models"

func modelFindings(e *project.Env) []Finding {
	s := e.Config.Settings
	first, model, err := s.Default()
	chosen := modelFinding("default", first, model, err)
	chosen.Source = "the first API that is set up"
	if s.ProjectModel != "" || s.DefaultModel != "" {
		chosen.Source = e.Config.Source("default-model").String()
	} else if s.DefaultAPI != "" {
		chosen.Source = e.Config.Source("default-api").String()
	}
	if first == nil && err == nil {
		chosen.Source, chosen.Detail = "", "no key or API is set up"
		chosen.Fix = "set a key such as OPENAI_API_KEY, or run: pillion setup"
		if problem := s.Unplaced(); problem != nil {
			chosen.Detail, chosen.Fix = problem.Problem, problem.Fix
		}
		if servers := llm.LocalServers(); servers != nil {
			chosen.Detail += "; a job will look for a server at " + secret.Scrub(strings.Join(servers, " and "))
		}
	}
	findings := []Finding{chosen}
	for _, entry := range s.Fallback {
		p, model, err := s.Resolve(entry, first)
		findings = append(findings, modelFinding("fallback", p, model, err))
	}
	cooling := e.Cooldowns.List()
	for _, name := range s.Names() {
		p, _ := s.Provider(name) // every listed name resolves
		findings = append(findings, providerFinding(p, cooling))
	}
	return findings
}

// modelFinding describes a model that the settings ask for, so that whatever
// keeps it from working is a mistake.
func modelFinding(role string, p *llm.Provider, model string, err error) Finding {
	f := Finding{Section: modelSection, Name: role, Enabled: true}
	if err != nil {
		f.Broken, f.Detail, f.Fix = true, err.Error(), "correct it with `pillion config edit`"
	}
	if p == nil {
		return f
	}
	endpoint := p.Endpoint(cmp.Or(model, p.DefaultModel()))
	f.Detail = p.Name + "/" + cmp.Or(endpoint.Model, "(asked of the server)") + " over " + string(endpoint.Protocol)
	if date := endpoint.Info().Retires; date != "" {
		f.Detail += "; its vendor's retirement date is " + date
	}
	if problem := p.Problem(); problem != nil {
		f.Broken, f.Detail, f.Fix = true, f.Detail+": "+problem.Problem, problem.Fix
	} else if _, err := httpx.Client(p.Proxy); err != nil {
		f.Broken, f.Detail, f.Fix = true, f.Detail+": "+err.Error(), "correct http-proxy or apis."+p.Name+".proxy"
	}
	f.Ready = !f.Broken
	return f
}

func providerFinding(p *llm.Provider, cooling []failover.Cooldown) Finding {
	f := Finding{Section: modelSection, Name: p.Name, Enabled: true, Ready: true, Source: p.KeySource, Keys: len(p.KnownKeys())}
	f.Detail = secret.Scrub(p.BaseURL)
	if p.URLSource != "default" {
		f.Detail += ", set by " + p.URLSource
	}
	if problem := p.Problem(); problem != nil {
		f.Ready, f.Detail, f.Fix = false, problem.Problem, problem.Fix
	} else if p.KeySource == "" {
		f.Detail += "; no key is sent, and whether it runs was not checked"
	}
	for _, c := range cooling {
		if model, ours := strings.CutPrefix(c.Engine, p.Name+"/"); ours && p.MayHaveKey(c.Key) {
			c.Reason = model + ": " + c.Reason
			f.Cooling = append(f.Cooling, c)
		}
	}
	return f
}
