package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
)

const (
	modSearchJSON = "{\n\t\"engine\":\"tavily\",\n\t\"cooldown\": \"off\",\n\t\"allowPrivateNetwork\": true,\n\t\"engines\": {\n" +
		"\t\t\"tavily\": {\"apiKey\": \"k1,k2\", \"baseURL\": \"http:\\/\\/t.test\"},\n\t\t\"agy\": {\"enabled\": false, \"colour\": 1}\n\t}\n}"
	modLensJSON = `{"provider": "gemini", "cooldown": "on", "guards": {"denyModels": ["*-vl"]}, "reuse": {"codex": true},
  "providers": {"openai": {"apiKey": "k3", "baseUrl": "http://o.test", "proxy": "", "extraBody": {"topK": 1}}},
  "saved": {"openai": {"work": {"apiKey": "k4"}}}}`
)

func homeWithTools(t *testing.T) string {
	home := privateHome(t)
	testenv.WriteFiles(t, home, map[string]string{
		".config/mods/mods.yml":  read(t, "testdata/mods.yml"),
		".modsearch/config.json": modSearchJSON,
		".modlens/config.json":   modLensJSON,
	})
	return home
}

func TestLinksReadTheirToolsFileUntilPillionHasOne(t *testing.T) {
	homeWithTools(t)
	look := func() (got []any) {
		for _, tool := range append([]Tool{""}, Tools...) {
			c, err := LoadAs(tool, "")
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, fmt.Sprint(c.DefaultModel, c.Search.Engines["tavily"].BaseURL, c.Vision.Providers["openai"].BaseURL))
		}
		return got
	}
	if diff := cmp.Diff([]any{"", "gpt-5.4", "http://t.test", "http://o.test"}, look()); diff != "" {
		t.Error(diff)
	}
	write(t, Dirs().Config, "")
	if diff := cmp.Diff([]any{"", "", "", ""}, look()); diff != "" {
		t.Error(diff)
	}
}

func TestOlderModSearchLayouts(t *testing.T) {
	home := privateHome(t)
	for _, content := range []string{
		`{"provider": "exa", "providers": {"http": {"allowPrivateNetwork": true}}}`,
		`{"search": {"engine": "exa"}, "engines": {"local": {"allowPrivateNetwork": "true"}}}`,
	} {
		write(t, filepath.Join(home, ".modsearch", "config.json"), content)
		if c, err := LoadAs(ModSearch, ""); err != nil || c.Search.Engine != "exa" || !c.Search.AllowPrivateNetwork || c.Warnings != nil {
			t.Errorf("%s: %+v, %v", content, c, err)
		}
	}
}

func importAll(t *testing.T) (c *Config, left string) {
	t.Helper()
	reports, err := Import(Dirs().Config)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range reports {
		for _, p := range r.Left {
			left += p.Message + "\n"
		}
	}
	if c, err = Load(""); err != nil || c.Warnings != nil {
		t.Fatalf("%v\n%s", err, read(t, Dirs().Config))
	}
	return c, left
}

func TestImport(t *testing.T) {
	homeWithTools(t)
	c, left := importAll(t)
	openai := c.Vision.Providers["openai"]
	got := []any{c.DefaultModel, c.Cooldown, c.Search.Engines["tavily"].APIKey, *c.Search.Engines["antigravity-cli"].Enabled,
		*openai.Proxy, fmt.Sprint(openai.ExtraBody), c.Vision.Guards.DenyModels, c.Vision.Saved["openai"]["work"].APIKey}
	if diff := cmp.Diff([]any{"gpt-5.4", false, "k1,k2", false, "", "map[topK:1]", []string{"*-vl"}, "k4"}, got); diff != "" {
		t.Error(diff)
	}
	for _, want := range []string{"theme has no effect", `unknown key "search.engines.antigravity-cli.colour"`, "cooldown is not carried"} {
		if !strings.Contains(left, want) {
			t.Errorf("%q is not in:\n%s", want, left)
		}
	}
	first := read(t, Dirs().Config)
	if !strings.Contains(first, "# api-key-cmd: pass") {
		t.Error("the comments of mods.yml are gone")
	}
	if importAll(t); read(t, Dirs().Config) != first {
		t.Error("a second import changed the file")
	}
}

func TestImportNeverPairsAKeyWithAnotherFilesEndpoint(t *testing.T) {
	homeWithTools(t)
	write(t, Dirs().Config, "default-api: mine\nweb-search-api-key: own\nsearch:\n  engines:\n    tavily: {api-key: own}\n")
	c, left := importAll(t)
	if c.Search.Engines["tavily"].BaseURL != "" || c.DefaultModel != "" || c.WebSearchProvider != "" || c.WordWrap != 100 ||
		c.Prompts["plan"] != "Plan first.\n# Then ask.\n" || !strings.Contains(left, "search.engines.tavily is not carried") {
		t.Errorf("%s\nleft:\n%s", read(t, Dirs().Config), left)
	}
}

func TestImportLeavesOutAnEndpointWhoseAddressIsMistyped(t *testing.T) {
	testenv.WriteFiles(t, homeWithTools(t), map[string]string{
		".config/mods/mods.yml": "apis: {openai: {base_url: http://h, api-key: k}, b: {base-url: h, api-key: k}, c: {user: u}}",
	})
	if c, left := importAll(t); len(c.APIs) != 1 || !strings.Contains(left, "base_url") {
		t.Errorf("%s\nleft:\n%s", read(t, Dirs().Config), left)
	}
}

func TestImportGoesOnPastABrokenFile(t *testing.T) {
	home := homeWithTools(t)
	testenv.WriteFiles(t, home, map[string]string{".modsearch/config.json": `{"engine": `, ".config/mods/mods.yml": "raw: 7\nthink: true\n"})
	if c, left := importAll(t); !c.Think || c.Vision.Provider != "gemini" || !strings.Contains(left, "not valid") || !strings.Contains(left, "raw takes") {
		t.Errorf("%s\nleft:\n%s", read(t, Dirs().Config), left)
	}
}
