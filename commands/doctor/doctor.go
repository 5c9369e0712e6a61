// Package doctor examines a set-up, and says what is missing and how to mend it.
package doctor

import (
	"slices"

	"pillion/commands/config"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/failover"
)

// Finding is one row of the doctor's report.
type Finding struct {
	Section string `json:"section"`
	Name    string `json:"name"`
	// Ready says that it has what it needs, and Enabled that the settings let
	// it be used.
	Ready   bool `json:"ready"`
	Enabled bool `json:"enabled"`
	// Broken marks a mistake, as against something that is just not set up.
	Broken  bool                `json:"broken,omitempty"`
	Detail  string              `json:"detail,omitempty"`
	Source  string              `json:"source,omitempty"` // where the value came from
	Fix     string              `json:"fix,omitempty"`
	Keys    int                 `json:"keys,omitempty"`
	Cooling []failover.Cooldown `json:"cooling,omitempty"`
}

// Report is the doctor's diagnosis.
type Report struct {
	OK       bool      `json:"ok"` // nothing is Broken
	Findings []Finding `json:"findings"`
}

// examinations are the report's sections, in order. None uses the network.
var examinations = []func(*project.Env) []Finding{
	configFindings,
	modelFindings,
	agentFindings,
	mcpFindings,
	searchFindings,
	visionFindings,
	examineShadow,
	languageFindings,
	editorFindings,
	diskFindings,
}

// Examine examines the set-up for the workspace at root. With settings that do
// not load it says why, and examines the defaults.
func Examine(s *project.Service, root string, load func(root string) (*config.Config, error), host job.Host) (*Report, error) {
	var findings []Finding
	cfg, err := load(root)
	if err != nil {
		cfg = config.Default()
		findings = append(findings, Finding{
			Section: "Config", Name: "settings", Enabled: true, Broken: true, Detail: err.Error(),
			Fix: "correct it with `pillion config edit`; the rest of this report is for the defaults",
		})
	}
	e, err := s.Env(root, cfg, host)
	if err != nil {
		return nil, err
	}
	for _, examine := range examinations {
		findings = append(findings, examine(e)...)
	}
	return &Report{OK: !slices.ContainsFunc(findings, func(f Finding) bool { return f.Broken }), Findings: findings}, nil
}
