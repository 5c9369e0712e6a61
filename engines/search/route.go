package search

import (
	"cmp"
	"fmt"
	"slices"
)

// route is the engines to ask for one job, in order.
type route struct {
	engines  []setup
	warnings []string
	hedge    bool // start the next engine beside a slow one
}

// route lines up the engines that are enabled and ready for a role. The
// preferred one is kept even if it is not ready, so that its failure is reported.
func (c *Client) route(role Role) route {
	var r route
	preferred, known := Canonical(c.Settings.Engine)
	if preferred != "" && !known {
		r.warnings = append(r.warnings, fmt.Sprintf("the preferred engine %q is unknown, so routing is automatic", c.Settings.Engine))
	}
	for _, s := range c.candidates(role) {
		switch {
		case s.name == preferred && !s.enabled:
			r.warnings = append(r.warnings, fmt.Sprintf("the preferred engine %s is disabled, so routing is automatic", s.name))
		case s.name == preferred, s.enabled && s.problem == "":
			r.engines = append(r.engines, s)
		}
	}
	slices.SortStableFunc(r.engines, func(a, b setup) int { return cmp.Compare(a.rank(preferred), b.rank(preferred)) })
	// An engine that the user put first is waited for, so that the query reaches no other needlessly.
	r.hedge = role == RoleSearch && len(r.engines) > 0 && r.engines[0].rank(preferred) >= rankHosted
	return r
}

// The places in a route, first to last.
const (
	rankLocal = iota
	rankPreferred
	rankSelfHosted
	rankHosted
	rankLastResort
)

func (s setup) rank(preferred string) int {
	switch {
	case s.name == Local:
		return rankLocal
	case s.name == preferred:
		return rankPreferred
	case s.selfHosted():
		return rankSelfHosted
	case s.name == StackExchange, s.name == Tavily && len(s.keys) == 0:
		return rankLastResort
	}
	return rankHosted
}

// candidates sets up every engine that can do a job. One that automatic routing
// must pass over has a problem that says why.
func (c *Client) candidates(role Role) []setup {
	var all []setup
	for _, e := range catalogue() {
		if e.can(role) {
			all = append(all, c.setUp(e))
		}
	}
	for i := range all {
		s := &all[i]
		if s.problem != "" {
			continue
		}
		s.problem = c.whyUnwanted(*s, role)
		if s.problem != "" {
			s.fix = c.howToWant(*s, role)
		}
	}
	return all
}

// whyUnwanted says why an engine that is ready is not used unless it is named.
// It returns "" for one that the user would expect to be used.
func (c *Client) whyUnwanted(s setup, role Role) string {
	keylessFetch := c.keylessFetch(s, role)
	switch {
	case isFalse(keylessFetch):
		return "no API key, and keyless-fetch is off"
	case s.chosen(), isTrue(keylessFetch):
		return ""
	case s.runsProgram() && !s.agent.Confined:
		return "it can change your files without asking, so it runs only when you name it"
	case role == RoleSocial:
		return ""
	}
	if own := c.ownEngine(s); own != "" {
		return "you run " + own + " yourself, so no keyless engine follows it"
	}
	return ""
}

// howToWant is the command that admits an unwanted engine.
func (c *Client) howToWant(s setup, role Role) string {
	if isFalse(c.keylessFetch(s, role)) {
		return "pillion config set " + s.setting("api-key")
	}
	return "pillion config set " + s.setting("enabled") + " true"
}

// keylessFetch returns that setting where it applies, and otherwise nil.
func (c *Client) keylessFetch(s setup, role Role) *bool {
	preferred, _ := Canonical(c.Settings.Engine)
	if role != RoleFetch || s.name != Firecrawl || s.name == preferred || len(s.keys) > 0 {
		return nil
	}
	return c.Settings.of(s.name).KeylessFetch
}

// ownEngine names a server of the user's own that a keyless engine must not follow, or returns "".
func (c *Client) ownEngine(keyless setup) string {
	for _, e := range catalogue() {
		if !e.selfHosted() && e.name != Firecrawl {
			continue
		}
		s := c.setUp(e)
		// Firecrawl can be self-hosted too. Then no vendor follows it, but another address that the user gave may.
		atVendor := keyless.vendor != "" && keyless.endpoint == keyless.vendor
		ownFirecrawl := e.name == Firecrawl && s.endpoint != "" && s.endpoint != s.vendor && len(s.keys) == 0 && atVendor
		ownServer := e.selfHosted() && (s.endpoint != "" || s.named)
		if s.enabled && (ownServer || ownFirecrawl) {
			return e.name
		}
	}
	return ""
}
