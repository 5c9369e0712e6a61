package doctor

import (
	"cmp"
	"context"
	"time"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/failover"
	"pillion/engines/prose"
	"pillion/engines/vision"
	"pillion/engines/vision/harness"
)

// ModLensReport returns a report with the fields of ModLens's `doctor --json`
// beside its own. load is the one that Doctor was given.
func ModLensReport(ctx context.Context, s *project.Service, report *Report, load func(root string) (*config.Config, error)) any {
	cfg, file := configFile(s, report, load)
	engine := &vision.Engine{Settings: cfg.Vision, Models: cfg.Settings, CacheDir: s.Dirs.Cache}
	order := engine.Order(false)
	chosen := cmp.Or(cfg.Vision.Provider, order[0])

	providers, cooling, records := []object{}, []object{}, s.Cooldowns.List()
	for _, status := range engine.Statuses() {
		p := object{"name": status.Name, "ready": status.Ready(), "status": "missing", "detail": status.Detail}
		if status.Ready() {
			p["status"] = "ready"
		}
		if status.Fix != "" {
			p["fix"] = status.Fix
		}
		providers = append(providers, p)
		for i, key := range keysOf(status) {
			if c, ok := failover.Find(records, status.Name, key); ok && cfg.Cooldown {
				record := object{"provider": status.Name, "until": c.Until, "remaining": prose.Duration(time.Until(c.Until)), "reason": c.Reason}
				if len(status.Keys) > 1 {
					record["keyIndex"] = i
				}
				cooling = append(cooling, record)
			}
		}
	}

	rules, reuse := cfg.Vision.Guards, cfg.Vision.Reuse
	verdict := rules.Judge(ctx, ".", "")
	caller := object{"detected": nil, "source": "none"}
	if name, source := harness.Detect(); name != "" {
		caller = object{"detected": name, "source": source}
	}
	decision := func(grant *bool) string {
		if grant == nil {
			return "not asked"
		} else if *grant {
			return "granted"
		}
		return "refused"
	}
	return object{
		"ok": report.OK, "findings": report.Findings,
		"node":      object{"version": nil, "minimum": nil, "ok": true}, // none is needed
		"providers": providers,
		"selection": object{"provider": chosen, "canonical": vision.Canonical(chosen), "source": cfg.Source("vision", "provider").Layer},
		"chains":    object{"local": order, "remote": engine.Order(true)},
		"harness":   caller,
		"guard": object{
			"rules": len(rules.DenyModels), "allowRules": len(rules.AllowModels), "denyWhenUnknown": rules.DenyWhenUnknown,
			"model": verdict.Model, "source": verdict.Source, "verdict": verdict.Guard, "reason": verdict.Reason,
		},
		"config":   file,
		"cooldown": object{"enabled": cfg.Cooldown, "statePath": s.Cooldowns.Path(), "providers": cooling},
		"reuse": object{"decisions": object{
			"claude": decision(cmp.Or(reuse.Claude, new(true))), "codex": decision(reuse.Codex), "opencode": decision(reuse.OpenCode),
			"pi": decision(reuse.Pi), "grok": decision(reuse.Grok),
		}},
	}
}
