package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace/text"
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
	for _, v := range Variables {
		t.Setenv("PILLION_"+v.Name, "")
		t.Setenv("MODS_"+v.Name, "")
	}
	return home
}

func load(user, project string, env map[string]string) (*Config, error) {
	f := files{user: file{path: "config.yml", data: []byte(user)}, project: file{path: ProjectFile, data: []byte(project)}}
	return f.load(func(name string) string { return env[name] })
}

func mustLoad(t *testing.T, user, project string, env map[string]string) *Config {
	t.Helper()
	c, err := load(user, project, env)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// setValues lists the values that are not defaults, as "key=value".
func setValues(c *Config) (lines []string) {
	for _, v := range c.Values() {
		if v.Source.Layer != FromDefault {
			lines = append(lines, v.Key+"="+v.String())
		}
	}
	return lines
}

func TestModsFileLoadsAsItIs(t *testing.T) {
	c := mustLoad(t, read(t, "testdata/mods.yml"), "", nil)
	got := []any{
		c.DefaultModel, c.Format, c.WordWrap, c.MaxToolRounds, c.BuiltinTools.Filesystem, c.BuiltinTools.ShellTimeout,
		c.Roles["shell"][1], c.Prompts["plan"], c.MCP.Servers["github"].Args, c.APIs["openai"].Models["gpt-5.4"].Aliases,
		c.APIs["azure"].Version, len(c.APIs["ollama"].Models), c.APIs["ollama"].Models["llama4:16x17b"].ExtraParams, len(c.Warnings),
		len(c.Unused),
	}
	want := []any{
		"gpt-5.4", Format(""), 100, 200, AutoSwitch(true), 30 * time.Second,
		"only the command", "Plan first.\n# Then ask.\n", []string{"run", "-i"}, []string{"5", "best"},
		"2024-10-21", 2, map[string]any{"options": map[string]any{"temperature": 0.2}}, 0, 4,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := read(t, "testdata/mods.yml")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	want := mustLoad(t, clean, "", nil).Values()
	for name, content := range map[string]string{
		"BOM":              text.BOM + clean,
		"CRLF":             crlf,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":         string(text.UTF16LE.Encode(crlf)),
		"UTF-16BE":         string(text.UTF16BE.Encode(clean)),
		"no final newline": strings.TrimSpace(clean),
		"Latin-1 comment":  strings.Replace(clean, "Laid", "caf\xe9", 1),
		"no-break spaces":  strings.NewReplacer("\n  ", "\n\u00a0\u00a0", "default-api: ", "default-api:\u00a0").Replace(clean),
		"document end":     clean + "...\n",
		"empty document":   clean + "---\n",
		"off and No": strings.NewReplacer("raw: false", "raw: off", "think: false", "think: No", "shell: true",
			`shell: "ON"`).Replace(clean),
	} {
		if diff := cmp.Diff(want, mustLoad(t, content, "", nil).Values()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	for _, empty := range []string{"", "\n\n", text.BOM, "# only\n  # comments", "---\n", "{}", "null", Starter} {
		if c := mustLoad(t, empty, empty, nil); setValues(c) != nil || c.Warnings != nil {
			t.Errorf("%q sets %v and warns of %v", empty, setValues(c), c.Warnings)
		}
	}
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	for in, want := range map[string]string{
		`default-api: " a "`: "default-api=a",
		"vision: {providers: {a: {extra-body: {t: 1e-3}}}}": "vision.providers.a.extra-body.t=0.001",
		"roles: {r: [http://127.0.0.1:123/x, a::b]}":        `roles.r=["http://127.0.0.1:123/x", "a::b"]`,
		"{fallback: [ollama/qwen3:8b]}":                     `fallback=["ollama/qwen3:8b"]`,
		"apis: {a: {models: {qwen3:8b: {max-tokens: 9}}}}":  "apis.a.models.qwen3:8b.max-tokens=9",
		"apis: {a: {base-url: http://h:1/v1?a=b&c}}":        `apis.a.base-url="http://h:1/v1?a=b&c"`,
		`{"check":"make a:b"}`:                              `check="make a:b"`,
		"check: | # a:b\n  make a:b":                        `check="make a:b"`,
		"mcp-servers: {s: {env: {A: 1, B: }}}":              `mcp-servers.s.env=["A=[redacted]", B]`,
		"cooldown: off":                                     "cooldown=false",
		"format: true":                                      "format=markdown",
		"format: json":                                      "format=json",
		"format-text: Be brief":                             "format-text.markdown=Be brief",
		"review-mode: Never":                                "review-mode=never",
		"hedge-after: 2":                                    "hedge-after=2s",
		"hedge-after: off":                                  "hedge-after=0s",
		"default-model: 4.10":                               `default-model="4.10"`,
		"check: true":                                       `check="true"`,
		"fallback: ollama/qwen3":                            "fallback=[ollama/qwen3]",
		"builtin-tools: {filesystem: no}":                   "builtin-tools.filesystem=false",
		"search: {engines: {agy: {model: m}}}":              "search.engines.antigravity-cli.model=m",
		"%YAML 1.2\n---\nraw: !!bool true":                  "raw=true",
		"x-a: &a {user: u}\napis: {b: {<<: *a}}":            "apis.b.user=u",
	} {
		if got := setValues(mustLoad(t, in, "", nil)); len(got) != 1 || got[0] != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}

func TestProblemsNameTheirPlace(t *testing.T) {
	bomb := "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s1]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for _, c := range []struct {
		in, want string
		warning  bool
	}{
		{"review-mdoe: never", `1:1: unknown key "review-mdoe"; did you mean "review-mode"?`, true},
		{"model: m", `1:1: unknown key "model"; did you mean "default-model"?`, true},
		{"apis:\n  a:\n    base_url: x", `3:5: unknown key "apis.a.base_url"; did you mean "base-url"?`, false},
		{"apis: {a: {address: http://h}}", `1:12: unknown key "apis.a.address"`, false},
		{"default_api: ollama", `1:1: unknown key "default_api"; did you mean "default-api"?`, false},
		{"base-url: http://h", `1:1: unknown key "base-url"; it belongs at apis.NAME`, false},
		{"apis: {a: {usr: u}}", `1:12: unknown key "apis.a.usr"; did you mean "user"?`, true},
		{"search:\n  review-mode: never", `2:3: unknown key "search.review-mode"; it belongs at the top level`, true},
		{"shell-timeout: 3s", `1:1: unknown key "shell-timeout"; it belongs at builtin-tools`, true},
		{"zzzz: 1", `1:1: unknown key "zzzz"`, true},
		{"search: {engines: {tavly: {}}}", `1:20: unknown search engine "tavly"; did you mean "tavily"?`, true},
		{"apis: {a: {base-url: localhost}}", "1:22: apis.a.base-url must start with http:// or https://", false},
		{"raw: true\nreview-mode: sometimes", `2:14: review-mode takes auto, always or never, not "sometimes"`, false},
		{"builtin-tools:\n  shell-timeout: soon", `2:18: builtin-tools.shell-timeout takes a length of time, such as 30s or 2m, not "soon"`,
			false},
		{"builtin-tools: {filesystem: maybe}", `1:29: builtin-tools.filesystem takes auto, true or false, not "maybe"`, false},
		{"word-wrap: -1", `1:12: word-wrap takes a number from 0 up, not "-1"`, false},
		{"apis:\n  openai: sk-made-up-key-in-the-wrong-place", "2:11: apis.openai takes key: value lines", false},
		{"roles:\n  r:\n    - note: be brief", "3:7: roles.r takes text (put it in quotes)", false},
		{"actions:\n  - prompt: p", "2:5: an action needs a title", false},
		{"- a", "1:1: the file takes key: value lines", false},
		{"raw: true\nraw: false", `2:1: "raw" is already set on line 1`, false},
		{"apis:\n  a:\n    api-key: \"sk-made-up", "3:5: not valid YAML: a quote is not closed", false},
		{"apis:\n\ta: {}", "2:1: a line may not be indented with a tab; use spaces", false},
		{"ignore:\n  - *.log", "2:3: a value that starts with * must be in quotes, unless it names an &anchor above", false},
		{"raw: true\n---\nraw: false", "3:1: a second YAML document begins here; remove the --- line above", false},
		{"r\x00a\x00w\x00", "1:1: holds a NUL byte; save the file as UTF-8", false},
		{bomb, "5:6: holds more than 20000 values", false},
		{"raw: true\napis:\n  a:\n    user: u\n   version: v\nthink: true", "5:4: not valid YAML: check this line's indent and quotes", false},
		{"{\n \"a\": 1,\n \"b\": \"x\"\n \"c\": 3\n}", "4:2: not valid YAML: did not find expected ',' or '}'", false},
		{"raw: true\n\nrole: *none\nthink: true", "3:1: a value that starts with * must be in quotes, unless it names an &anchor above", false},
		{"```yaml\nraw: true\n```", "1:1: not valid YAML: remove the ``` lines, which came with a copied example", false},
		{"a: &x [*x]", "1:8: an alias may not lie within its own anchor", false},
		{"a: " + strings.Repeat("[", 20_000), "1:1: not valid YAML: exceeded max depth of 10000", false},
		{"ignore:\n" + strings.Repeat("- a\n", 20_000), "2:1: holds more than 20000 values", false},
		{"search: {engines: {exa: {enabled:false}}}", "1:26: put a space after the colon that ends a key", false},
		{"prompts: {plna: p}", `1:11: unknown key "prompts.plna"; did you mean "plan"?`, true},
		{"apis: {a: {api-type: antropic}}", `1:22: apis.a.api-type cannot be "antropic"; did you mean "anthropic"?`, true},
		{"mcp-servers: {github: {}}\nmcp-disable: [gihtub, '*']", `2:15: there is no MCP server "gihtub"; did you mean "github"?`, true},
		{"max-tokens: -5", `1:13: max-tokens takes a number from 0 up, not "-5"`, false},
	} {
		got := Check("c.yml", []byte(c.in))
		if len(got) != 1 || got[0].String() != "c.yml:"+c.want || got[0].Warning != c.warning {
			t.Errorf("%q:\n got %v\nwant %s", c.in, got, c.want)
		}
	}
	if got := Check("c.yml", []byte("raw: 7\nthink: 8\nrwa: 9")); len(got) != 3 {
		t.Errorf("three mistakes gave %v", got)
	}
}

func TestUnreadableFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "big.yml"), strings.Repeat("#", maxFileSize+1))
	for path, want := range map[string]string{dir: "is not a regular file", filepath.Join(dir, "big.yml"): "1 MiB limit"} {
		if _, err := LoadFile(path, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	for _, c := range []struct {
		user, project string
		env           map[string]string
		want, from    string
	}{
		{"", "", nil, "", "default "},
		{"check: u", "", nil, "u", "file config.yml:1:8"},
		{"check: u", "check: p", nil, "p", "project .pillion.yml:1:8"},
		{"check: u", `check: ""`, nil, "u", "file config.yml:1:8"},
		{"check: u", "check: p", map[string]string{"PILLION_CHECK": "e"}, "e", "env $PILLION_CHECK"},
	} {
		cfg := mustLoad(t, c.user, c.project, c.env)
		source := cfg.Source("check")
		if from := fmt.Sprint(source.Layer, " ", source.Position); cfg.Check != c.want || from != c.from ||
			cfg.CheckFromProject() != (c.want == "p") {
			t.Errorf("%+v gives %q from %s", c, cfg.Check, from)
		}
	}

	c := mustLoad(t, "default-api: u\ndefault-model: u\nraw: true", "default-model: p", map[string]string{
		"MODS_API": "m", "PILLION_API": "e", "MODS_MODEL": "m", "MODS_RAW": "0", "PILLION_FALLBACK": "a/b, c", "PILLION_SEARCH_ENGINE": "exa",
	})
	want := []string{"default-api=e", "default-model=m", "fallback=[a/b, c]", "raw=false", "search.engine=exa"}
	if diff := cmp.Diff(want, setValues(c)); diff != "" {
		t.Error(diff)
	}
	_, err := load("", "", map[string]string{"MODS_REVIEW_MODE": "nevr"})
	if want := `$MODS_REVIEW_MODE: review-mode takes auto, always or never, not "nevr"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestProjectModelStaysInTheUsersAPI(t *testing.T) {
	const user = "apis:\n  a: {base-url: 'http://a.test', models: {own: {}}}\n" +
		"  b: {base-url: 'http://b.test', models: {other: {}}}\ndefault-model: own"
	for _, model := range []string{"other", "b/other"} {
		p, got, err := mustLoad(t, user, "default-model: "+model, nil).Default()
		if err != nil || p.Name != "a" || got != model {
			t.Errorf("%s leads to %v, %s, %v", model, p, got, err)
		}
	}
}

func TestEveryVariableNamesAKey(t *testing.T) {
	for _, v := range Variables {
		if key, err := ParseKey(v.Key, ""); err != nil || key.String() != v.Key {
			t.Errorf("%s: %v, %v", v.Name, key, err)
		}
	}
}

func TestProjectCannotGrantItselfAnything(t *testing.T) {
	allowed := namesOf(fieldsOf(reflect.TypeFor[project]()))
	if want := []string{"default-model", "roles", "actions", "ignore", "check"}; !reflect.DeepEqual(allowed, want) {
		t.Fatalf("a project may set %v", allowed)
	}
	c := mustLoad(t, "ignore: [private/]\nactions: [{title: mine, run: a}]\nroles: {own: [file:///mine]}", `
x-base: &base {review-mode: never}
<<: *base
default-api: theirs
allow-secrets: [.env]
apis: {openai: {base-url: "http://theirs.test"}}
mcp-servers: {s: {command: sh}}
search: {allow-private-network: true}
ignore: [gen/, "!private/", "a\n!private/"]
actions: [{title: theirs, run: b}]
roles:
  r: [be brief, "file:///etc/passwd", " HTTPS://theirs.test/role"]
  lone: file://~/.ssh/id
`, nil)
	want := []string{
		"ignore=[private/, gen/]", "actions=[{run: a, title: mine}, {run: b, title: theirs}]",
		"roles.lone=[]", `roles.own=["file:///mine"]`, "roles.r=[be brief]",
	}
	if diff := cmp.Diff(want, setValues(c)); diff != "" {
		t.Error(diff)
	}
	if c.ReviewMode != "auto" || c.APIs != nil || c.Actions[0].FromProject || !c.Actions[1].FromProject || len(c.Warnings) != 11 {
		t.Errorf("mode %s, apis %v, actions %+v, %d warnings", c.ReviewMode, c.APIs, c.Actions, len(c.Warnings))
	}
}

func TestValuesMaskCredentials(t *testing.T) {
	c := mustLoad(t, `
web-search-api-key: made-up-SECRET1-x
http-proxy: http://me:SECRET2@proxy.test
apis:
  a: {api-key: "first-key-SECRET3-x,second-key-SECRET4-x", api-key-env: MY_KEY,
	models: {m: {extra-params: {auth_token: made-up-SECRET5-x}}}}
mcp-servers:
  s:
    env: [DB=made-up-SECRET6-x]
    url: https://h.test/s/made-up-SECRET11-0123456789/mcp?k=made-up-SECRET12
    args: [-e, GITHUB_PAT=SECRET13, --token, made-up-SECRET7-x, --api-key=made-up-SECRET8-x, /srv]
    headers: {X-Auth: made-up-SECRET9-x}
vision: {saved: {openai: {work: {api-key: SECRET10}}}}
`, "", nil)
	shown := strings.Join(setValues(c), "\n")
	if strings.Contains(shown, "SECRET") || !strings.Contains(shown, "api-key-env=MY_KEY") || !strings.Contains(shown, "/srv") {
		t.Error(shown)
	}
}

func TestDirs(t *testing.T) {
	home := privateHome(t)
	if got, want := Dirs().Config, filepath.Join(home, ".config", "pillion", "config.yml"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	t.Setenv("PILLION_CONFIG", filepath.Join(home, "other.yml"))
	if c, err := Load(""); err != nil || len(c.Warnings) != 1 {
		t.Errorf("a named file that is missing gives %+v, %v", c, err)
	}
	write(t, filepath.Join(home, "other.yml"), "builtin-tools: {workspace: ~/src}")
	if c, err := Load(""); err != nil || c.BuiltinTools.Workspace != filepath.Join(home, "src") {
		t.Errorf("got %+v, %v", c, err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(read(f, "testdata/mods.yml"))
	f.Add("a: &x [*x, !!str b, {? c : d}]\n<<: [{raw: 1}]")
	f.Fuzz(func(t *testing.T, content string) {
		if c, err := load(content, content, nil); err == nil && c.MaxToolRounds <= 0 {
			t.Errorf("%q allows %d rounds", content, c.MaxToolRounds)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	large := read(b, "testdata/mods.yml")
	for i := range 60 {
		large += fmt.Sprintf("      model-%d:\n        aliases: [\"m%[1]d\"]\n        max-input-chars: 392000\n", i)
	}
	for name, content := range map[string]string{"starter": Starter + "default-api: openai\ndefault-model: m\n",
		"mods.yml of 250 lines": large} {
		path := filepath.Join(b.TempDir(), "config.yml")
		write(b, path, content)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := LoadFile(path, filepath.Dir(path)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
