// Package helix sets Helix up for pillion. Helix has no plugins, so the whole
// integration is a marked block in languages.toml and another in config.toml.
package helix

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"pillion/editors/install"
)

// Plan returns the changes that set Helix up, or that take pillion out of it.
func Plan(ctx context.Context, r install.Request) (*install.Plan, error) {
	languages, err := open("languages.toml")
	if err != nil {
		return nil, err
	}
	config, err := open("config.toml")
	if err != nil {
		return nil, err
	}
	plan := new(install.Plan)
	if r.Remove {
		plan.Edit(languages.path, languages.text, languages.own)
		plan.Edit(config.path, config.text, config.own)
		return plan, errors.Join(planPages(plan, pagesFolder(config), false), planChat(plan, config, false))
	}

	var user languagesFile
	if err := languages.decode(&user); err != nil {
		return nil, err
	}
	var keys string
	if !r.NoKeys {
		keys, plan.Notes, err = keysBlock(config)
		if err != nil {
			return nil, err
		}
	}
	program, version, err := find(ctx)
	if err != nil {
		return nil, err
	}
	builtin, err := builtinLanguages(ctx, program)
	if err != nil {
		return nil, err
	}
	block, err := languagesBlock(user, builtin, version, r.Binary)
	if err != nil {
		return nil, err
	}
	if !languages.takes(block) {
		return nil, fmt.Errorf("%s sets language or language-server inline, so nothing can be added to it: "+
			"write them as [[language]] and [language-server.NAME] tables", languages.path)
	}
	plan.Edit(languages.path, languages.text, languages.with(block))
	plan.Edit(config.path, config.text, config.with(keys))
	if err := errors.Join(planPages(plan, pagesFolder(config), keys != ""), planChat(plan, config, true)); err != nil {
		return nil, err
	}

	plan.Next = "Restart Helix. Write a comment such as `// pillion: add retries` and press Space a on it."
	if strings.Contains(keys, "keys.normal") {
		plan.Next = "Restart Helix, then press Space i i to ask, or Space i t to chat. Space i lists the other keys."
	}
	return plan, nil
}

// Inspect says whether Helix is set up, and whether the block is outdated.
func Inspect(ctx context.Context, _ string) (install.State, error) {
	var state install.State
	_, state.Version, _ = find(ctx)
	languages, err := open("languages.toml")
	if err != nil || state.Version == "" {
		return state, err
	}
	var user, all languagesFile
	if err := languages.decode(&user); err != nil {
		return state, err
	}
	if err := parse(languages.text, &all); err != nil {
		return state, fmt.Errorf("%s: %w", languages.path, err)
	}
	ours, ok := all.Servers[serverName]
	state.SetUp = ok
	if !ok {
		return state, nil
	}
	_, missing := exec.LookPath(ours.Command)
	switch {
	case missing != nil:
		state.Problem = "it starts " + ours.Command + ", which is not there"
	case languages.block == "": // set up by hand
	case !strings.Contains(languages.block, versionLine(state.Version)):
		state.Problem = "its server lists were written for another version of Helix"
	case !strings.Contains(languages.block, promptLanguage):
		state.Problem = "it was set up by an older pillion, whose prompts need escaping"
	case !strings.Contains(languages.block, chatLanguage):
		state.Problem = "it was set up by an older pillion, which had no chat"
	case !strings.Contains(languages.block, serversLine(user)):
		state.Problem = "your languages have changed since, and the old server lists override them"
	}
	return state, nil
}

// open reads a file of Helix's config folder, which follows XDG on macOS too.
func open(name string) (file, error) {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if runtime.GOOS == "windows" {
		dir = os.Getenv("APPDATA")
	}
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return file{}, err
		}
		dir = filepath.Join(home, ".config")
	}
	return readFile(filepath.Join(dir, "helix", name))
}
