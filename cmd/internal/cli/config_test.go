//go:build unix

package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/commands/config"
	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

func TestConfigSetAndShow(t *testing.T) {
	u := newShellUser(t)
	u.sh("pillion config show", 0, "no settings file yet", "review-mode: auto")
	u.sh("pillion config init", 0, "Wrote")
	u.sh("pillion config init", 1, "--force")
	u.sh(`printf 'made-up-key-0123456789\r\nnotes\n' | pillion config set tavily.apiKey`, 0, "Set search.engines.tavily.api-key")
	u.sh("pillion config set tavily.apiKey </dev/null", 1, "was not changed")
	u.sh("pillion config set review-mode", 2, "needs a value")
	u.sh("pillion config set reviewmod always", 1, `did you mean "review-mode"?`)
	u.sh("MODS_RAW=0 pillion config set raw true", 0, "$MODS_RAW, which wins")
	u.sh("pillion config set fallback ''", 0, "Unset fallback")
	u.sh("pillion config set check '-x y' && pillion config unset raw", 0)
	if cfg := u.settings(); cfg.Search.Engines["tavily"].APIKey != "made-up-key-0123456789" || cfg.Check != "-x y" || cfg.Raw {
		t.Error(u.readHome(settingsFile))
	}

	testenv.WriteFiles(u.t, u.dir, map[string]string{".pillion.yml": "\ncheck: make\nreview-mode: never\n"})
	shown := u.sh("PILLION_THINK=on EXA_API_KEY=other-key-0123456789 pillion config show --changed", 0,
		"made-u…89", "# project, line 2", "# env $PILLION_THINK", "$EXA_API_KEY: other-…89", ".pillion.yml:3:1: review-mode is ignored")
	if strings.Contains(shown, "0123456789") || strings.Contains(shown, "# default") {
		t.Error(shown)
	}
	var report struct{ Values []config.Value }
	err := json.Unmarshal([]byte(u.sh("pillion config show check --json 2>/dev/null", 0)), &report)
	if err != nil || len(report.Values) != 1 || report.Values[0].Value != "make" || report.Values[0].Source.Layer != config.FromProject {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestSettingsFlags(t *testing.T) {
	u := newShellUser(t)
	u.sh(`mods --settings 'default-api: openai'
mods --settings 'apis:
  gateway:
    api-type: google
    base-url: https://gateway.test
    api-key-env: GATEWAY_KEY
    models:
      gemini-3.0-pro: {}'
mods --settings='word-wrap: 100'`, 0)
	if cfg := u.settings(); cfg.DefaultAPI != "openai" || len(cfg.APIs["gateway"].Models) != 1 || cfg.WordWrap != 100 {
		t.Error(u.readHome(settingsFile))
	}
	u.sh(`EDITOR='echo "raw: maybe" >>' mods --settings`, 1, "config.yml:", "raw takes true or false")
	u.sh("pillion doctor", 0, "raw takes true or false")
	u.sh("pillion config edit", 1, "no terminal and no $EDITOR")
	broken := u.readHome(settingsFile)
	u.sh("mods --reset-settings", 0, "config.yml.bak")
	if u.readHome(settingsFile+".bak") != broken || u.settings().DefaultAPI != "" {
		t.Error("the reset lost the old file, or kept its values")
	}
	u.sh("mods --dirs", 0, filepath.Join(u.home, ".local/share/pillion"))
}

func TestPortableMode(t *testing.T) {
	u := newShellUser(t)
	u.writeHome("stick/config.yml", llmtest.New(t, llmtest.Text("pong")).Config())
	u.sh(`cp -L ~/bin/pillion ~/stick/; ~/stick/pillion ask --no-stdin ping; ~/stick/pillion session list; ls ~/stick/data`, 0, "pong",
		"\tping\t", "sessions")
	if _, err := os.Stat(filepath.Join(u.home, ".local")); err == nil {
		t.Error("portable mode wrote in the home folder")
	}
}

func TestDoctorReportsOnSettings(t *testing.T) {
	u := newShellUser(t)
	u.writeHome(".config/mods/mods.yml", "raw: true")
	u.sh("pillion doctor", 0, "pillion config import")
	u.configure("theme: charm\nrwa: true\nweb-search-api-key: made-up-key\n")
	u.sh("chmod 644 ~/"+settingsFile+"; pillion doctor", 0, "theme has no effect", `did you mean "raw"?`, "chmod 600")
}

func TestCompletions(t *testing.T) {
	u := newShellUser(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		u.sh("pillion completion "+shell, 0, "__pillion")
		u.sh("mods completion "+shell, 0, "__mods")
	}
	u.configure("roles: {shell: [x]}\napis: {mine: {models: {big: {aliases: [b1]}}}}")
	testenv.WriteFiles(u.t, u.dir, map[string]string{".pillion.yml": `roles: {"$(touch ran)": [x]}`})
	u.sh(`pillion __complete ask --api ""`, 0, "mine\n", "anthropic\n")
	u.sh(`mods __complete -m ""`, 0, "b1\nbig\n")
	u.sh(`pillion __complete config set ""`, 0, "review-mode\t", "apis.mine.base-url\t", "search.engines.exa.api-key\t")
	u.sh(`pillion __complete config set review-mode ""`, 0, "auto\nalways\nnever\n")
	if roles := u.sh(`pillion __complete ask --role ""`, 0, "shell\n"); strings.Contains(roles, "touch") {
		t.Error(roles)
	}
}

func TestSettingsThatEndInYAMLAreNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{".pillion.yaml": "check: make test\n"})
	testenv.WriteFiles(t, u.home, map[string]string{".config/pillion/config.yaml": "default-model: m\n"})
	u.run("ask", "hi").exits(1, "config.yaml: is not read; rename it to config.yml", "rename it to .pillion.yml")
}
