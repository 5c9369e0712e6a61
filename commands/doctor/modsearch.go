package doctor

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"pillion/commands/config"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/engines/search"
)

type object = map[string]any

// ModSearchReport returns a report with the fields of ModSearch's
// `doctor --json` beside its own. load is the one that Doctor was given.
func ModSearchReport(s *project.Service, report *Report, load func(root string) (*config.Config, error)) any {
	cfg, file := configFile(s, report, load)
	choice := object{"value": nil, "source": cfg.Source("search", "engine").Layer}
	if name, known := search.Canonical(cfg.Search.Engine); name != "" {
		choice["value"] = name
		if !known {
			choice["problem"] = "unknown engine"
		}
	}
	client := &search.Client{Settings: cfg.Search}
	if cfg.Cooldown {
		client.Cooldowns = s.Cooldowns
	}
	roles, cooling := modSearchRoles(client)
	return object{
		"ok": report.OK, "findings": report.Findings,
		"node":                object{"version": nil, "minimum": nil, "ok": true}, // none is needed
		"engineChoice":        choice,
		"configFile":          file,
		"allowPrivateNetwork": object{"enabled": cfg.Search.AllowPrivateNetwork, "source": cfg.Source("search", "allow-private-network").Layer},
		"cooldown":            object{"enabled": cfg.Cooldown, "statePath": s.Cooldowns.Path(), "engines": cooling},
		"roles":               roles,
	}
}

// configFile returns the settings that a report is about, and describes their file.
func configFile(s *project.Service, report *Report, load func(root string) (*config.Config, error)) (*config.Config, object) {
	cfg, err := load(".")
	file := object{"path": s.Dirs.Config, "exists": false, "permissionsOk": true, "readable": err == nil}
	if err != nil {
		cfg, file["problem"] = config.Default(), err.Error()
	}
	path := cmp.Or(cfg.File, s.Dirs.Config)
	if info, err := os.Stat(path); err == nil {
		file["path"], file["exists"], file["mode"] = path, true, fmt.Sprintf("%o", info.Mode().Perm())
		file["permissionsOk"] = !slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Name == "permissions" })
	}
	return cfg, file
}

func modSearchRoles(client *search.Client) (roles, cooling []object) {
	cooling = []object{}
	listed := map[string]bool{}
	for _, job := range searchJobs {
		statuses, first := client.Diagnose(job.role)
		var candidates []object
		for _, s := range statuses {
			candidate := object{"engine": s.Engine, "enabled": s.Enabled, "ready": s.Ready, "reason": s.Detail}
			if s.Fix != "" {
				candidate["fix"] = s.Fix
			}
			if strings.HasPrefix(s.KeySource, "search.") {
				candidate["keySource"] = config.FromFile
			} else if s.KeySource != "" {
				candidate["keySource"] = config.FromEnv
			}
			candidates = append(candidates, candidate)
			for _, c := range s.Cooling {
				record := object{"engine": s.Engine, "until": c.Until, "remaining": prose.Duration(time.Until(c.Until)), "reason": c.Reason}
				if c.KeyIndex != nil {
					record["keyIndex"] = *c.KeyIndex
				}
				if !listed[s.Engine] {
					cooling = append(cooling, record)
				}
			}
			listed[s.Engine] = true
		}
		role := object{"role": job.role, "job": job.section, "resolved": nil, "candidates": candidates}
		if first != "" {
			role["resolved"] = first
		}
		roles = append(roles, role)
	}
	return roles, cooling
}
