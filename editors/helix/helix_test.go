package helix

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/install"
	"pillion/editors/testenv"
)

func fileWith(t *testing.T, text string) file {
	t.Helper()
	path := filepath.Join(t.TempDir(), "helix.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	f, err := readFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestBlockComesOutAsItWentIn(t *testing.T) {
	for name, own := range map[string]string{
		"empty":            "",
		"comments":         "# mine\ntheme = 'x' # dark\n",
		"no final newline": "theme = 'x'",
		"blank last lines": "theme = 'x'\n\n\n",
		"CRLF":             "a = 1\r\nb = 2\r\n",
		"BOM":              "\ufeffa = 1\n",
	} {
		t.Run(name, func(t *testing.T) {
			const block = "[t]\nk = 1\n"
			if !fileWith(t, own).takes(block) {
				t.Fatal("the file does not take the block")
			}
			text := fileWith(t, own).with(block)
			if name == "CRLF" && strings.Count(text, "\n") != strings.Count(text, "\r\n") {
				t.Errorf("mixed line endings: %q", text)
			}
			again := fileWith(t, text)
			if again.own != own || again.block != block || again.with(block) != text {
				t.Errorf("own %q, block %q; want %q, %q", again.own, again.block, own, block)
			}
		})
	}
}

func TestTextAfterTheBlockIsKept(t *testing.T) {
	for _, before := range []string{"a = 1", "a = 1\n"} {
		f := fileWith(t, fileWith(t, before).with("[t]\n")+"[mine]\nb = 2\n")
		if want := "a = 1\n[mine]\nb = 2\n"; f.own != want {
			t.Errorf("own = %q, want %q", f.own, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb = = 2\n": "helix.toml:2:",
		"a = 1\n\n# >>> pillion\n[t]\n# <<< pillion\nb = = 2\n": "helix.toml:6:",
	} {
		if err := fileWith(t, text).decode(new(map[string]any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q in it", text, err, want)
		}
	}
	f := fileWith(t, "")
	testenv.WriteFiles(t, filepath.Dir(f.path), map[string]string{"helix.toml": beginMark + "\n[mine]\n"})
	if _, err := readFile(f.path); err == nil || !strings.Contains(err.Error(), endMark) {
		t.Errorf("a block with no end: error %v", err)
	}
}

func TestLanguagesBlock(t *testing.T) {
	builtin := []language{{Name: "diff"}, {Name: "go", Servers: []any{"gopls", "lint"}}}
	first := map[string]any{"name": "pillion", "except-features": []any{"rename-symbol"}}
	stock := map[string][]any{"diff": {"pillion"}, "go": {first, "gopls", "lint"}, "text": {"pillion"}}
	stock[promptLanguage], stock[chatLanguage] = []any{"pillion"}, []any{"pillion"}
	for name, c := range map[string]struct {
		user    string
		differs map[string][]any // from stock; nil means no entry
	}{
		"no config":               {},
		"an entry with no list":   {user: "[[language]]\nname = 'go'\nauto-format = false\n"},
		"a bare table of servers": {user: "[language-server]\ngopls = {command = 'x'}\n"},
		"the user's list": {
			"[[language]]\nname = 'go'\nlanguage-servers = [{name = 'a', only-features = ['format']}, 'b']\n",
			map[string][]any{"go": {first, map[string]any{"name": "a", "only-features": []any{"format"}}, "b"}},
		},
		"an emptied list": {"[[language]]\nname = 'go'\nlanguage-servers = []\n", map[string][]any{"go": {"pillion"}}},
		"the user's language": {
			"[[language]]\nname = 'notes'\nscope = 's'\nfile-types = ['txt', {glob = 'N'}]\n",
			map[string][]any{"notes": {"pillion"}, "text": nil},
		},
		"set up by hand": {
			"[language-server.pillion]\ncommand = 'p'\n[[language]]\nname = 'go'\nlanguage-servers = ['pillion', 'gopls']\n",
			map[string][]any{"go": nil},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fileWith(t, c.user)
			var user, ours languagesFile
			if err := f.decode(&user); err != nil {
				t.Fatal(err)
			}
			const binary = `C:\it's "here"\pillion`
			block, err := languagesBlock(user, builtin, "25.07", binary)
			if err != nil || !f.takes(block) || parse(block, &ours) != nil {
				t.Fatalf("error %v, or the file does not take:\n%s", err, block)
			}
			if _, own := user.Servers[serverName]; !own && ours.Servers[serverName].Command != binary {
				t.Errorf("servers = %v", ours.Servers)
			}
			got, want := map[string][]any{}, map[string][]any{}
			for _, l := range ours.Languages {
				got[l.Name] = l.Servers
			}
			for _, lists := range []map[string][]any{stock, c.differs} {
				for name, list := range lists {
					want[name] = list
					if list == nil {
						delete(want, name)
					}
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestKeysYieldToTheUsers(t *testing.T) {
	for user, wantNormal := range map[string]bool{
		"":                                       true,
		"[keys.normal.space]\nw = ':w'\n":        true,
		"[keys.normal]\nspace.w = ':w'\n":        true,
		"[keys.normal.space]\ni = ':w'\n":        false,
		"[keys.normal.space.i]\nq = ':q'\n":      false,
		"[keys.normal]\nspace = { w = ':w' }\n":  false,
		"[keys.normal]\nspace = 'file_picker'\n": false,
	} {
		f := fileWith(t, user)
		block, notes, err := keysBlock(f)
		if err != nil || !f.takes(block) || !strings.Contains(block, "[keys.select.space.i]") {
			t.Fatalf("%q: error %v, block:\n%s", user, err, block)
		}
		if strings.Contains(block, "[keys.normal.space.i]") != wantNormal || (len(notes) == 0) != wantNormal {
			t.Errorf("%q: notes %q, block:\n%s", user, notes, block)
		}
	}
}

func TestAnUnknownHealthPageIsRefused(t *testing.T) {
	// Older versions show a server's command and not its name.
	if servers, err := pageServers("go", "Configured language servers:\n  ✘ 'gopls' not found in $PATH\n"); err == nil {
		t.Errorf("read %v", servers)
	}
}

// realHelix is the installed Helix, with a config folder of the test's own.
type realHelix struct {
	t       *testing.T
	program string
	dir     string
}

// health returns a page of `hx --health`, without its colours.
func (h realHelix) health(topic string) string {
	cmd := exec.Command(h.program, "--health", topic)
	cmd.Dir = h.dir
	out, err := install.Output(cmd)
	if err != nil {
		h.t.Fatal(err)
	}
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(out, "")
}

// setUp runs a set-up, and returns how many steps it took.
func (h realHelix) setUp(r install.Request) int {
	plan, err := Plan(h.t.Context(), r)
	if err != nil {
		h.t.Fatal(err)
	}
	for _, step := range plan.Steps {
		if err := step.Run(h.t.Context()); err != nil {
			h.t.Fatal(err)
		}
	}
	return len(plan.Steps)
}

// problem returns what doctor would say of the set-up.
func (h realHelix) problem() string {
	state, err := Inspect(h.t.Context(), h.program)
	if err != nil || !state.SetUp {
		h.t.Fatalf("state %+v, error %v", state, err)
	}
	return state.Problem
}

func TestRealHelixKeepsEveryServer(t *testing.T) {
	hx := testenv.Need(t, "hx")
	if runtime.GOOS == "windows" {
		t.Skip("the config folder is set through XDG")
	}
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	const own = "# mine\n[[language]]\nname = \"python\"\nlanguage-servers = [\"pyright\"]\nformatter = { command = \"black\" }\n"
	testenv.WriteFiles(t, dir, map[string]string{"helix/languages.toml": own})
	path := filepath.Join(dir, "helix", "languages.toml")
	h := realHelix{t, hx, dir}

	before := map[string][]any{}
	for _, name := range []string{"go", "python", "diff", "markdown", "gts", "c-sharp", "dockerfile", "git-commit"} {
		before[name], _ = pageServers(name, h.health(name))
	}
	rowsBefore := strings.Count(h.health("languages"), "\n")
	request := install.Request{Binary: hx} // any program that exists
	h.setUp(request)
	for name, servers := range before {
		after, err := pageServers(name, h.health(name))
		if diff := cmp.Diff(append([]any{"pillion"}, servers...), after); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
	}
	table := h.health("languages")
	if left := serverlessLanguages(table); len(left) > 0 || strings.Count(table, "\n") <= rowsBefore {
		t.Errorf("languages with no server: %v", left)
	}
	if !strings.Contains(h.health("python"), "black") {
		t.Error("the user's formatter is gone")
	}
	if backup, _ := install.Read(path + install.BackupSuffix); backup != own {
		t.Errorf("backup = %q", backup)
	}
	if steps := h.setUp(request); steps != 0 || h.problem() != "" {
		t.Errorf("a second set-up took %d steps; problem %q", steps, h.problem())
	}

	text, _ := install.Read(path)
	for _, c := range []struct{ old, new, want string }{
		{"# helix: ", "# helix: 0", "another version"},
		{`["pyright"]`, `["ruff"]`, "your languages"},
		{"command = '", "command = '/gone", "not there"},
	} {
		testenv.WriteFiles(t, dir, map[string]string{"helix/languages.toml": strings.Replace(text, c.old, c.new, 1)})
		if got := h.problem(); !strings.Contains(got, c.want) {
			t.Errorf("problem = %q, want %q in it", got, c.want)
		}
	}

	h.setUp(install.Request{Remove: true})
	if text, _ := install.Read(path); text != own {
		t.Errorf("after removal: %q", text)
	}
	if _, err := os.Stat(filepath.Join(dir, "helix", "config.toml")); err == nil {
		t.Error("the config.toml that set-up made is still there")
	}
}
