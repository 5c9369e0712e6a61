package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/cmd/pillion/terminal"
	"pillion/commands"
	"pillion/engines/agent"
)

// manage serves the flags of ask that work even when the settings are broken.
// It reports whether the run is over.
func (a *app) manage(ctx context.Context, o *askOptions, words []string) (done bool, err error) {
	switch {
	case o.wizard:
		return true, a.runWizard(ctx)
	case o.given("settings"):
		if o.settings == bare { // the YAML, if any, is the next argument
			o.settings = strings.Join(words, " ")
		}
		return true, a.editSettings(o.settings)
	case o.resetSettings:
		return true, a.resetSettings()
	case o.dirs:
		return true, a.printDirs()
	case o.listSessions:
		o.resume, err = a.listSessions(ctx, o.asJSON)
		o.chat = true
		return o.resume == "", err
	}
	return false, nil
}

// list serves the flags of ask that print part of the settings. It reports
// whether one was given.
func (a *app) list(ctx context.Context, e *commands.Env, o *askOptions, words []string) (done bool, err error) {
	var rows [][]string
	switch {
	case o.listPrompts:
		var b strings.Builder
		for _, p := range agent.Prompts {
			fmt.Fprintf(&b, "## %s\n\n%s\n\n", p.Name, p.Text)
		}
		return true, a.printMarkdown(strings.TrimSpace(b.String()))
	case o.listRoles:
		for _, name := range slices.Sorted(maps.Keys(e.Config.Roles)) {
			rows = append(rows, []string{name})
		}
	case o.listTools:
		for _, t := range commands.ListTools(ctx, e) {
			rows = append(rows, []string{t.Name, t.Description})
		}
	case o.listMCPs:
		rows = commands.ListMCPServers(e)
	case o.listSkills:
		for _, s := range e.Skills() {
			rows = append(rows, []string{s.Name, s.Description})
		}
	case o.given("skills-dirs") && len(words) == 0 && o.flags.NFlag() == 1 && terminal.IsTerminal(a.stdin):
		for _, dir := range e.Config.SkillsDirs {
			rows = append(rows, []string{commands.ExpandHome(dir)})
		}
	default:
		return false, nil
	}
	return true, a.printRows(rows)
}
