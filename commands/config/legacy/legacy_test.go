package legacy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/commands/config"
	"pillion/editors/testenv"
)

const (
	modSearchJSON = "{\n\t\"engine\":\"tavily\",\n\t\"cooldown\": \"off\",\n\t\"allowPrivateNetwork\": true,\n\t\"engines\": {\n" +
		"\t\t\"tavily\": {\"apiKey\": \"k1,k2\", \"baseURL\": \"http:\\/\\/t.test\"},\n\t\t\"agy\": {\"enabled\": false, \"colour\": 1}\n\t}\n}"
	modLensJSON = `{"provider": "gemini", "cooldown": "on", "guards": {"denyModels": ["*-vl"]}, "reuse": {"codex": true},
  "providers": {"openai": {"apiKey": "k3", "baseUrl": "http://o.test", "proxy": "", "extraBody": {"topK": 1}}},
  "saved": {"openai": {"work": {"apiKey": "k4"}}}}`
)

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	testenv.WriteFiles(t, filepath.Dir(path), map[string]string{filepath.Base(path): content})
}

// privateHome makes a new folder the home of the code under test.
func privateHome(t *testing.T) string {
	home := testenv.TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("PILLION_CONFIG", "")
	for _, v := range config.Variables {
		t.Setenv("PILLION_"+v.Name, "")
		t.Setenv("MODS_"+v.Name, "")
	}
	return home
}

func set(path, name, value string) error {
	key, err := ParseKey(name, "")
	if err != nil {
		return err
	}
	return config.Set(path, key, value)
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "config.yml")
	write(t, path, content)
	return path
}

func homeWithTools(t *testing.T) string {
	home := privateHome(t)
	testenv.WriteFiles(t, home, map[string]string{
		".config/mods/mods.yml":  read(t, "../testdata/mods.yml"),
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
	write(t, config.Dirs().Config, "")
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

func importAll(t *testing.T) (c *config.Config, left string) {
	t.Helper()
	reports, err := Import(config.Dirs().Config)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range reports {
		for _, p := range r.Left {
			left += p.Message + "\n"
		}
	}
	c, err = config.Load("")
	if err != nil || c.Warnings != nil {
		t.Fatalf("%v\n%s", err, read(t, config.Dirs().Config))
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
	first := read(t, config.Dirs().Config)
	if !strings.Contains(first, "# api-key-cmd: pass") {
		t.Error("the comments of mods.yml are gone")
	}
	importAll(t)
	if read(t, config.Dirs().Config) != first {
		t.Error("a second import changed the file")
	}
}

func TestImportNeverPairsAKeyWithAnotherFilesEndpoint(t *testing.T) {
	homeWithTools(t)
	write(t, config.Dirs().Config, "default-api: mine\nweb-search-api-key: own\nsearch:\n  engines:\n    tavily: {api-key: own}\n")
	c, left := importAll(t)
	if c.Search.Engines["tavily"].BaseURL != "" || c.DefaultModel != "" || c.WebSearchProvider != "" || c.WordWrap != 100 ||
		c.Prompts["plan"] != "Plan first.\n# Then ask.\n" || !strings.Contains(left, "search.engines.tavily is not carried") {
		t.Errorf("%s\nleft:\n%s", read(t, config.Dirs().Config), left)
	}
}

func TestImportLeavesOutAnEndpointWhoseAddressIsMistyped(t *testing.T) {
	testenv.WriteFiles(t, homeWithTools(t), map[string]string{
		".config/mods/mods.yml": "apis: {openai: {base_url: http://h, api-key: k}, b: {base-url: h, api-key: k}, c: {user: u}}",
	})
	if c, left := importAll(t); len(c.APIs) != 1 || !strings.Contains(left, "base_url") {
		t.Errorf("%s\nleft:\n%s", read(t, config.Dirs().Config), left)
	}
}

func TestImportGoesOnPastABrokenFile(t *testing.T) {
	home := homeWithTools(t)
	testenv.WriteFiles(t, home, map[string]string{".modsearch/config.json": `{"engine": `, ".config/mods/mods.yml": "raw: 7\nthink: true\n"})
	if c, left := importAll(t); !c.Think || c.Vision.Provider != "gemini" || !strings.Contains(left, "not valid") ||
		!strings.Contains(left, "raw takes") {
		t.Errorf("%s\nleft:\n%s", read(t, config.Dirs().Config), left)
	}
}

func TestSavedSlots(t *testing.T) {
	path := fileWith(t, "vision:\n  providers:\n    openai:\n      api-key: a\n      base-url: http://a.test\n")
	expect := func(err error, want string) {
		t.Helper()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	expect(UseSlot(path, "openai", "work", false), "nothing is saved")
	expect(SaveSlot(path, "gemini", "work"), "no settings to save")
	expect(SaveSlot(path, "openai-compat", "work"), "")
	expect(errors.Join(set(path, "openai.apiKey", "b"), set(path, "openai.model", "m")), "")
	expect(UseSlot(path, "openai", "home", false), "the labels are work")
	expect(UseSlot(path, "openai", "work", false), "--discard")
	expect(SaveSlot(path, "openai", "home"), "")
	expect(UseSlot(path, "openai", "work", false), "")
	c, err := config.LoadFile(path, "")
	expect(err, "")
	if slot := c.Vision.Providers["openai"]; slot.APIKey != "a" || slot.Model != "" || c.Vision.Saved["openai"]["home"].APIKey != "b" {
		t.Error(read(t, path))
	}
	expect(errors.Join(set(path, "openai.apiKey", "c"), UseSlot(path, "openai", "home", true)), "")
}

func TestAKeyIsReadAsItsToolReadsIt(t *testing.T) {
	for tool, want := range map[Tool]string{ModSearch: "search.engine", ModLens: "vision.provider"} {
		if key, err := ParseKey("provider", tool); err != nil || key.String() != want {
			t.Errorf("%s: %v, %v, want %s", tool, key, err, want)
		}
	}
}
