package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pillion/commands/chat"
	"pillion/commands/doctor"
	"pillion/commands/project"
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
		return true, a.printDirs(o.asJSON)
	case o.listSessions:
		o.resume, err = a.listSessions(ctx, o.asJSON)
		o.chat = true
		return o.resume == "", err
	}
	return false, nil
}

// list serves the flags of ask that print part of the settings. It reports
// whether one was given.
func (a *app) list(ctx context.Context, e *project.Env, o *askOptions) (done bool, err error) {
	var rows [][]string
	columns := []string{"name", "description"}
	switch {
	case o.listPrompts:
		var page []string
		for _, p := range agent.Prompts {
			rows, page = append(rows, []string{p.Name, p.Text}), append(page, "## "+p.Name, p.Text)
		}
		columns[1] = "text"
		if !o.asJSON {
			return true, a.printMarkdown(strings.Join(page, "\n\n"))
		}
	case o.listRoles:
		for _, name := range slices.Sorted(maps.Keys(e.Config.Roles)) {
			rows = append(rows, []string{name})
		}
	case o.listTools:
		for _, t := range chat.ListTools(ctx, e) {
			rows = append(rows, []string{t.Name, t.Description})
		}
	case o.listMCPs:
		rows, columns = doctor.ListMCPServers(e), []string{"name", "state", "address"}
	case o.listSkills:
		for _, s := range chat.Skills(e) {
			rows = append(rows, []string{s.Name, s.Description})
		}
	case o.skillsDirs.alone:
		for _, dir := range e.Config.SkillsDirs {
			rows = append(rows, []string{dir})
		}
	default:
		return false, nil
	}
	if !o.asJSON {
		return true, a.printRows(rows)
	}
	objects := make([]map[string]string, len(rows))
	for i, row := range rows {
		objects[i] = map[string]string{}
		for j, cell := range row {
			objects[i][columns[j]] = cell
		}
	}
	return true, a.printJSON(objects)
}

func (a *app) printDirs(asJSON bool) error {
	dirs := a.service.Dirs
	if asJSON {
		return a.printJSON(dirs)
	}
	_, err := fmt.Fprintf(a.stdout, "config  %s\ndata    %s\nstate   %s\ncache   %s\n", dirs.Config, dirs.Data, dirs.State, dirs.Cache)
	return err
}
