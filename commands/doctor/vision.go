package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pillion/commands/project"
	"pillion/engines/browser"
	"pillion/engines/failover"
	"pillion/engines/vision"
	"pillion/engines/vision/harness"
)

func visionFindings(e *project.Env) []Finding {
	const section = "Images"
	engine, settings, cooling := e.Vision(), e.Config.Vision, e.Cooldowns.List()
	chain := Finding{Section: section, Name: "chain", Ready: true, Enabled: true, Detail: strings.Join(engine.Order(false), ", ")}
	if remote := strings.Join(engine.Order(true), ", "); remote != chain.Detail {
		chain.Detail += "\nfor a URL: " + remote
	}
	if settings.Provider != "" {
		chain.Source = e.Config.Source("vision", "provider").String()
	}
	findings := []Finding{chain}
	for _, s := range engine.Statuses() {
		f := Finding{
			Section: section, Name: s.Name, Ready: s.Ready(), Enabled: !s.Off,
			Broken: s.Mistake || !s.Ready() && s.Name == vision.Canonical(settings.Provider),
			Detail: s.Detail, Source: s.Source, Fix: s.Fix, Keys: len(s.Keys),
		}
		for _, key := range keysOf(s) {
			if record, ok := failover.Find(cooling, s.Name, key); ok {
				f.Cooling = append(f.Cooling, record)
			}
		}
		findings = append(findings, f)
	}

	verdict := settings.Guards.Judge(context.Background(), e.Workspace.Root(), "")
	guard := Finding{Section: section, Name: "guard", Ready: true, Enabled: true, Detail: verdict.Guard + ": " + verdict.Reason}
	if rules := settings.Guards; len(rules.DenyModels)+len(rules.AllowModels) > 0 {
		guard.Detail += fmt.Sprintf("\ndeny-models: %v, allow-models: %v", rules.DenyModels, rules.AllowModels)
	}
	caller := Finding{Section: section, Name: "calling agent", Enabled: true, Detail: "none detected"}
	if name, source := harness.Detect(); name != "" {
		caller.Ready, caller.Detail, caller.Source = true, string(name), source
	}
	return append(findings, browserFinding(section, e), guard, caller)
}

// browserFinding says which browser renders pages. Only one that the settings
// name and that cannot be run is a fault.
func browserFinding(section string, e *project.Env) Finding {
	f := Finding{Section: section, Name: "browser", Enabled: e.Config.Browser != browser.Off}
	b, err := browser.Find(e.Config.Browser)
	if err != nil {
		f.Detail = err.Error()
		f.Broken = !errors.Is(err, browser.ErrNone)
		return f
	}
	f.Ready = true
	f.Detail = b.Program + " renders pages"
	return f
}

// keysOf returns what a provider's cooldowns are recorded under.
func keysOf(s vision.Status) []string {
	if s.Keys == nil {
		return []string{""}
	}
	return s.Keys
}
