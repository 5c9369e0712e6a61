package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"pillion/commands/config/yamledit"
	"pillion/workspace/text"
)

func set(path, name, value string) error {
	key, err := ParseKey(name, "")
	if err != nil {
		return err
	}
	return Set(path, key, value)
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "config.yml")
	write(t, path, content)
	return path
}

func TestSetChangesOnlyItsOwnLines(t *testing.T) {
	for _, c := range []struct{ name, before, key, value, after string }{
		{"comments", "# top\n\nraw:   false   # why\n\n# next\nthink: 'true'\n", "raw", "on",
			"# top\n\nraw: true   # why\n\n# next\nthink: 'true'\n"},
		{"four-space indent", "apis:\n    a:\n        user: u\n\n# roles\nraw: true\n", "apis.a.version", "1.10",
			"apis:\n    a:\n        user: u\n        version: \"1.10\"\n\n# roles\nraw: true\n"},
		{"new sections", "raw: true", "tavily.apiKey", " k1,k2\n", "raw: true\nsearch:\n  engines:\n    tavily:\n      api-key: k1,k2\n"},
		{"empty section", "search: # web\n  # engine: exa\nraw: true\n", "engine", "exa",
			"search: # web\n  engine: exa\n  # engine: exa\nraw: true\n"},
		{"braces", "apis:\n  a: {user: u} # mine\n", "apis.a.base-url", "http://h/v1",
			"apis:\n  a: {user: u, base-url: \"http://h/v1\"} # mine\n"},
		{"JSON", "{\n  \"raw\": true\n}\n", "think", "yes", "raw: true\nthink: true\n"},
		{"list at the key's indent", "ignore:\n- a\n# b\n- c\nraw: true\n", "ignore", "*.log, d",
			"ignore:\n# b\n  - \"*.log\"\n  - d\nraw: true\n"},
		{"after a block of text", "prompts:\n  plan: |\n    a\n\n    # b\n# c\n", "prompts.identity", "x\ny",
			"prompts:\n  plan: |\n    a\n\n    # b\n  identity: |-\n    x\n    y\n# c\n"},
		{"text stays text", "", "check", "test -f a # b: c", "check: \"test -f a # b: c\"\n"},
		{"a role keeps its commas", "", "roles.r", "brief, kind", "roles:\n  r:\n    - brief, kind\n"},
		{"dots in a name", "", "apis.a.models.gpt-5.4.max-tokens", "9", "apis:\n  a:\n    models:\n      gpt-5.4:\n        max-tokens: 9\n"},
		{"below its example", "# raw: false\n\n# think: false\n", "raw", "true", "# raw: false\nraw: true\n\n# think: false\n"},
		{"not into another section", "search:\n# raw: false\n  engine: exa\n", "raw", "true",
			"search:\n# raw: false\n  engine: exa\nraw: true\n"},
		{"the user's alias", "vision:\n  providers:\n    gemini: {api-key: k}\n", "gemini-api.model", "m",
			"vision:\n  providers:\n    gemini: {api-key: k, model: m}\n"},
		{"over a merged value", "x-a: &a {user: u}\napis:\n  b:\n    <<: *a\n", "apis.b.user", "v",
			"x-a: &a {user: u}\napis:\n  b:\n    <<: *a\n    user: v\n"},
		{"empty unsets", "search:\n  engine: exa\nraw: true\n", "engine", "", "raw: true\n"},
		{"an empty proxy is direct", "", "openai.proxy", "", "vision:\n  providers:\n    openai:\n      proxy: \"\"\n"},
		{"JSON value", "", "openai.extraBody", `{"thinking":{"type":"disabled"}}`,
			"vision:\n  providers:\n    openai:\n      extra-body: {thinking: {type: disabled}}\n"},
		{"repairs a mistake", "raw: 7\nthink: 8\n", "raw", "no", "raw: false\nthink: 8\n"},
		{"BOM and CRLF", text.BOM + "# é\r\nraw: true\r\n", "think", "1", text.BOM + "# é\r\nraw: true\r\nthink: true\r\n"},
		{"Latin-1", "# caf\xe9\n", "raw", "1", "# caf\xe9\nraw: true\n"},
		{"UTF-16", string(text.UTF16LE.Encode("raw: true\r\n")), "raw", "0", string(text.UTF16LE.Encode("raw: false\r\n"))},
	} {
		path := fileWith(t, c.before)
		if err := set(path, c.key, c.value); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := read(t, path); got != c.after {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.after)
		}
	}
}

func TestRefusedEditsChangeNothing(t *testing.T) {
	for _, c := range []struct{ before, key, value, want string }{
		{"", "review-mod", "auto", `did you mean "review-mode"?`},
		{"", "tavily.apiKye", "k", `did you mean "api-key"?`},
		{"", "apis.a.api-kye", "k", `did you mean "api-key"?`},
		{"", "review-mode", "some", "takes auto, always or never"},
		{"", "cooldown", "maybe", "takes true or false"},
		{"", "engine", "tavly", `did you mean "tavily"?`},
		{"", "provider", "gemni-api", `did you mean "gemini-api"?`},
		{"", "exa.baseURL", "ftp://h", "must start with http"},
		{"", "openai.extraBody", "[1]", "takes key: value lines"},
		{"", "agy.model", "m", "could mean search.engines.antigravity-cli.model or vision.providers.antigravity-cli.model"},
		{"", "theme", "dracula", "has no effect"},
		{"", "raw.x", "1", "raw has no keys below it"},
		{"", "a..b", "1", "is not a key"},
		{"raw: [", "think", "true", "config.yml:1:1: not valid YAML"},
		{"check: &c make\nrole: *c\n", "check", "x", "without disturbing the rest"},
	} {
		path := fileWith(t, c.before)
		if err := set(path, c.key, c.value); err == nil || !strings.Contains(err.Error(), c.want) || read(t, path) != c.before {
			t.Errorf("%s=%s: %v, want %q; the file is %q", c.key, c.value, err, c.want, read(t, path))
		}
	}
}

func TestKeySpellings(t *testing.T) {
	for _, c := range []struct {
		area       Area
		name, want string
	}{
		{"", "allowPrivateNetwork", "search.allow-private-network"},
		{"", "engines.firecrawl.keylessFetch", "search.engines.firecrawl.keyless-fetch"},
		{"", "grok.bin", "search.engines.grok-cli.bin"},
		{"", "agy.bin", "search.engines.antigravity-cli.bin"},
		{"", "proxy", "vision.proxy"},
		{"", "reuse.opencode", "vision.reuse.opencode"},
		{"", "guards.denyModels", "vision.guards.deny-models"},
		{"", "claude.baseUrl", "vision.providers.anthropic.base-url"},
		{"", "apis.a.models.gpt-5.4", "apis.a.models.gpt-5.4"},
		{SearchArea, "agy.model", "search.engines.antigravity-cli.model"},
		{VisionArea, "agy.model", "vision.providers.antigravity-cli.model"},
		{VisionArea, "cooldown", "cooldown"},
	} {
		if key, err := ParseKey(c.name, c.area); err != nil || key.String() != c.want {
			t.Errorf("%s %s: %v, %v, want %s", c.area, c.name, key, err, c.want)
		}
	}
}

func TestEveryValueOfARealFileCanBeRewritten(t *testing.T) {
	source := read(t, "testdata/mods.yml")
	original, _ := yamledit.Open("", source)
	var visit func(path []string)
	visit = func(path []string) {
		for _, e := range original.Root.EntriesAt(path...) {
			visit(append(path, e.Key))
		}
		for _, value := range []*yamledit.Node{nil, yamledit.ScalarOf("a: b\n c"), commaList("x, y")} {
			doc, _ := yamledit.Open("", source)
			if len(path) > 0 && (doc.Set(path, value) != nil || !strings.Contains(doc.String(), "# api-key-cmd: pass") ||
				!strings.Contains(doc.String(), "# An example.")) {
				t.Errorf("%v:\n%s", path, doc)
			}
		}
	}
	visit(nil)
}

func FuzzSetKeepsText(f *testing.F) {
	for _, s := range []string{"true", "~", "- a", "a: b", " a ", "a\n\nb\n", "é\u2028", `"\`, "*a", "{a", "1e3", "a\tb", "? a", "|",
		"@a", "\x1b", "a #b", "0x1F", "%a", "---"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		s = text.Valid(s)
		doc, _ := yamledit.Open("", "a: 1\nb: {c: 2}\n")
		if err := errors.Join(doc.Set([]string{"a"}, yamledit.ScalarOf(s)), doc.Set([]string{"b", "c"}, yamledit.ScalarOf(s))); err != nil ||
			doc.Root.Get("a").Text != s {
			t.Errorf("%q: %v\n%s", s, err, doc)
		}
	})
}

func TestMerge(t *testing.T) {
	path := fileWith(t, "default-api: a # mine\napis:\n  a:\n    user: u\nignore: [x]\n")
	if err := Merge(path, "default-api: b\nignore: [y]\napis:\n  a: {version: v}\n  b:\n    models:\n      m-3.0: {}"); err != nil {
		t.Fatal(err)
	}
	want := "default-api: b # mine\napis:\n  a:\n    user: u\n    version: v\n  b:\n    models:\n      m-3.0: {}\nignore: [y]\n"
	for _, bad := range []string{"raw: true\nthink: 7", "rwa: true", "just words", "a: [", ""} {
		if err := Merge(path, bad); err == nil {
			t.Errorf("%q was merged", bad)
		}
	}
	if got := read(t, path); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestConcurrentEditsAllLand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.yml")
	var wg sync.WaitGroup
	for i := range 12 {
		wg.Go(func() {
			if err := set(path, fmt.Sprint("format-text.p", i), "x"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if c, err := readFiles(path, "").load(noEnv); err != nil || len(c.FormatText) != 12 {
		t.Errorf("%v\n%s", err, read(t, path))
	}
}

func TestEditKeepsALinkAndMakesTheFilePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes, and links need a privilege")
	}
	target, link := fileWith(t, "raw: true\n"), filepath.Join(t.TempDir(), "config.yml")
	if err := errors.Join(os.Symlink(target, link), set(link, "exa.apiKey", "k")); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(target)
	if _, err := os.Readlink(link); err != nil || !strings.Contains(read(t, target), "api-key: k") || info.Mode().Perm() != 0o600 {
		t.Errorf("link: %v, mode %v, text %q", err, info.Mode(), read(t, target))
	}
}

func TestInitAndResetLoseNothing(t *testing.T) {
	path := fileWith(t, "first: [")
	if err := Init(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Init over a file: %v", err)
	}
	first, err1 := Reset(path)
	write(t, path, "second")
	second, err2 := Reset(path)
	if errors.Join(err1, err2) != nil || read(t, first) != "first: [" || read(t, second) != "second" || read(t, path) != Starter {
		t.Errorf("backups %s and %s: %v", first, second, errors.Join(err1, err2))
	}
}
