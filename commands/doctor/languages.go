package doctor

import (
	"pillion/commands/project"
)

// languageFindings says what compiles a proposal in each language.
func languageFindings(e *project.Env) []Finding {
	const section = "Languages"
	settings := e.Config.Languages
	if !settings.Diagnostics {
		return []Finding{{Section: section, Name: "diagnostics", Ready: true, Detail: "off: proposals are shown without being compiled"}}
	}
	var findings []Finding
	for _, support := range settings.Survey(e.Workspace.Root()) {
		f := Finding{Section: section, Name: support.Language, Enabled: true, Ready: support.Program != ""}
		f.Detail = support.Program + " (" + support.Path + ")"
		if !f.Ready {
			f.Detail, f.Broken = "nothing compiles it", support.Configured
		}
		if !f.Ready || support.Partial {
			f.Fix = support.Install
		}
		findings = append(findings, f)
	}
	return findings
}
