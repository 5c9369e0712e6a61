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
	cooldowns := c.Cooldowns.List()
	for _, s := range c.candidates(role) {
		status := Status{
			Engine: s.name, Enabled: s.enabled, Ready: s.problem == "", Fix: s.fix, KeySource: s.keySource, Keys: len(s.keys),
			Detail:  cmp.Or(s.problem, s.agent.Program, secret.Scrub(s.endpoint), "built in"),
			Cooling: s.cooling(cooldowns),
		}
		if status.Ready && s.endpoint != "" && len(s.keys) == 0 {
			status.Detail += ", keyless"
		}
		if status.Ready && role == RoleFetch && !c.readsAnyPage(s) {
			status.Detail += ", for search results only"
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

// cooling picks the cooldowns of the engine's keys.
func (s setup) cooling(cooldowns []failover.Cooldown) []Cooling {
	keys := s.keys
	if len(keys) == 0 {
		keys = []string{""}
	}
	var found []Cooling
	for i, key := range keys {
		cooldown, ok := failover.Find(cooldowns, s.name, key)
		if !ok {
			continue
		}
		cooling := Cooling{Cooldown: cooldown}
		if len(keys) > 1 {
			cooling.KeyIndex = &i
		}
		found = append(found, cooling)
	}
	return found
}
