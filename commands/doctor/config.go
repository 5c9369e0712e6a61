package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"pillion/commands/config"
	"pillion/commands/config/legacy"
	"pillion/commands/project"
)

// configFindings reports which settings files are read, and what is amiss in them.
func configFindings(e *project.Env) []Finding {
	const section = "Config"
	cfg, dirs := e.Config, config.Dirs()
	var findings []Finding
	add := func(f Finding) {
		f.Section, f.Enabled = section, true
		findings = append(findings, f)
	}

	switch _, err := os.Stat(dirs.Config); {
	case cfg.File != "":
		add(Finding{Name: "file", Ready: true, Detail: cfg.File})
	case err != nil: // else it did not load, which has been said
		add(Finding{Name: "file", Ready: true, Detail: "none; it would be " + dirs.Config})
	}
	if dirs.Portable {
		add(Finding{Name: "portable mode", Ready: true, Detail: "all is kept in " + filepath.Dir(dirs.Data)})
	}
	if project := filepath.Join(e.Workspace.Root(), config.ProjectFile); isFile(project) {
		add(Finding{Name: "project file", Ready: true, Detail: project})
	}
	add(Finding{Name: "review-mode", Ready: true, Detail: string(cfg.ReviewMode), Source: string(cfg.Source("review-mode").Layer)})

	if info, err := os.Stat(cfg.File); err == nil && info.Mode()&0o044 != 0 && runtime.GOOS != "windows" && cfg.HoldsKeys() {
		add(Finding{Name: "permissions", Detail: "the file holds an API key, and other users may read it", Fix: "chmod 600 " + cfg.File})
	}
	for _, problem := range cfg.Warnings {
		add(Finding{Name: "mistake", Broken: true, Detail: problem.String()})
	}
	for _, problem := range cfg.Unused {
		add(Finding{Name: "unused", Ready: true, Detail: problem.Message})
	}
	if found := legacy.Unimported(); len(found) > 0 {
		add(Finding{Name: "other tools", Detail: "only the links read " + strings.Join(found, ", "), Fix: "pillion config import"})
	}
	return findings
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
