package doctor

import (
	"slices"

	"pillion/commands/project"
	"pillion/engines/search"
)

var searchJobs = []struct {
	role    search.Role
	section string
}{{search.RoleSearch, "Search"}, {search.RoleFetch, "Pages"}, {search.RoleSocial, "Search on X"}}

func searchFindings(e *project.Env) []Finding {
	client := e.Searcher()
	var findings []Finding
	for _, job := range searchJobs {
		statuses, first := client.Diagnose(job.role)
		if job.role == search.RoleSearch {
			findings = append(findings, engineFinding(e, statuses, first))
		}
		for _, s := range statuses {
			f := Finding{
				Section: job.section, Name: s.Engine, Ready: s.Ready, Enabled: s.Enabled,
				Detail: s.Detail, Source: s.KeySource, Fix: s.Fix, Keys: s.Keys,
			}
			for _, c := range s.Cooling {
				f.Cooling = append(f.Cooling, c.Cooldown)
			}
			findings = append(findings, f)
		}
		if job.role == search.RoleFetch {
			guard := Finding{Section: job.section, Name: "private network", Ready: true, Enabled: true, Detail: "refused"}
			if e.Config.Search.AllowPrivateNetwork {
				guard.Detail, guard.Source = "allowed", string(e.Config.Source("search", "allow-private-network").Layer)
			}
			findings = append(findings, guard)
		}
	}
	return findings
}

// engineFinding says which engine a search would ask first, and why.
func engineFinding(e *project.Env, statuses []search.Status, first string) Finding {
	f := Finding{Section: "Search", Name: "engine", Enabled: true, Ready: first != "", Detail: "automatic, starting with " + first}
	if first == "" {
		f.Detail = "none is enabled and ready"
	}
	if preferred, known := search.Canonical(e.Config.Search.Engine); preferred != "" {
		f.Source = string(e.Config.Source("search", "engine").Layer)
		searches := slices.ContainsFunc(statuses, func(s search.Status) bool { return s.Engine == preferred })
		switch {
		case preferred == first:
			f.Detail = first + " is preferred"
		case searches || !known:
			f.Broken, f.Detail = true, preferred+" is preferred but cannot be used; "+f.Detail
			f.Fix = `set it up, or run: pillion config set search.engine ""`
		}
	}
	return f
}
