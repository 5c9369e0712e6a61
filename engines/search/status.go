package search

import (
	"cmp"

	"pillion/engines/failover"
	"pillion/engines/secret"
)

// Status says whether an engine could do a job now.
type Status struct {
	Engine         string
	Enabled, Ready bool
	Detail         string // what it would use, or why it is not ready
	Fix            string
	KeySource      string // a variable or a setting
	Keys           int
	Cooling        []Cooling
}

// Cooling is a key that is tried last for a while.
type Cooling struct {
	KeyIndex *int // nil unless the engine has several keys
	failover.Cooldown
}

// Diagnose lists the engines for a role, and names the one that would be asked
// first were none cooling. It makes no request.
func (c *Client) Diagnose(role Role) (statuses []Status, first string) {
	cooling := c.Cooldowns.List()
	for _, e := range catalogue() {
		if !e.can(role) {
			continue
		}
		s := c.setUpFor(e, role)
		status := Status{
			Engine: s.name, Enabled: s.enabled, Ready: s.problem == "", Fix: s.fix, KeySource: s.keySource, Keys: len(s.keys),
			Detail: cmp.Or(s.problem, s.path, secret.Scrub(s.endpoint), "built in"),
		}
		keys := s.keys
		if len(keys) == 0 {
			keys = []string{""}
			if status.Ready && s.endpoint != "" {
				status.Detail += ", keyless"
			}
		}
		for i, key := range keys {
			if record, ok := failover.Find(cooling, s.name, key); ok {
				status.Cooling = append(status.Cooling, Cooling{Cooldown: record})
				if len(keys) > 1 {
					status.Cooling[len(status.Cooling)-1].KeyIndex = &i
				}
			}
		}
		statuses = append(statuses, status)
	}
	for _, s := range c.route(role).engines {
		if s.problem == "" {
			return statuses, s.name
		}
	}
	return statuses, ""
}
