package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/engines/prose"
)

// changeSettings runs change on the settings file and reports what was done.
func (a *app) changeSettings(done string, change func(file string) error) error {
	file, err := a.settingsFile()
	if err == nil {
		err = change(file)
	}
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "%s in %s\n", done, file)
	}
	return err
}

// settingsFile returns the file to change. Once it exists the links no longer
// read their tools' files, so a change made through a link imports those first.
func (a *app) settingsFile() (string, error) {
	file, found := config.Dirs().Config, legacy.Unimported()
	switch {
	case len(found) == 0:
	case a.tool != "":
		_, err := a.importSettings(a.stderr)
		return file, err
	default:
		a.warnOfHiding(found)
	}
	return file, nil
}

// warnOfHiding warns that making pillion's own settings file stops the older tools' files from being read.
func (a *app) warnOfHiding(toolFiles []string) {
	if len(toolFiles) > 0 {
		const warning = "once pillion has a settings file, the links no longer read %s; `pillion config import` copies what is set there"
		a.host.Warn(fmt.Sprintf(warning, strings.Join(toolFiles, ", ")))
	}
}

// editSettings merges yaml into the settings file or, if it is empty, opens the
// file in the user's editor.
func (a *app) editSettings(yaml string) error {
	if yaml != "" {
		return a.changeSettings("Changed the settings", func(file string) error { return config.Merge(file, yaml) })
	}
	file, err := a.settingsFile()
	if err != nil {
		return err
	}
	if err := config.Init(file); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := a.openEditor(file); err != nil {
		return err
	}
	cfg, err := config.Load("")
	if err != nil {
		return err
	}
	a.warnOf(cfg)
	return nil
}

func (a *app) resetSettings() error {
	file := config.Dirs().Config
	a.warnOfHiding(legacy.Unimported())
	backup, err := config.Reset(file)
	if err != nil {
		return err
	}
	if backup != "" {
		fmt.Fprintln(a.stdout, "Backed up the old settings to", backup)
	}
	_, err = fmt.Fprintln(a.stdout, "Wrote", file)
	return err
}

// importSettings returns the files that were too broken to give anything.
func (a *app) importSettings(out io.Writer) (unread []string, err error) {
	file := config.Dirs().Config
	reports, err := legacy.Import(file)
	if err != nil {
		return nil, err
	}
	if len(reports) == 0 {
		return nil, errors.New("found no mods/mods.yml in the config folder, ~/.modsearch/config.json or ~/.modlens/config.json")
	}
	for _, r := range reports {
		fmt.Fprintf(out, "Imported %s from %s\n", prose.Count(len(r.Carried), "setting"), r.File)
		for _, problem := range r.Left {
			fmt.Fprintf(out, "  line %d: %s\n", max(problem.Line, 1), terminal.OneLine(problem.Message))
		}
		if len(r.Carried) == 0 && slices.ContainsFunc(r.Left, func(p config.Problem) bool { return !p.Warning }) {
			unread = append(unread, r.File)
		}
	}
	_, err = fmt.Fprintln(out, "Wrote", file)
	return unread, err
}
