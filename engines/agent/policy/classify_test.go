package policy

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func testScope(t testing.TB) Scope {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"ws/main.go", "ws/src/a.go", "ws/src/b.go", "ws/docs/read me.md", "ws/.env", "ws/links/x",
		"ws/.git/HEAD", "ws/bare/HEAD", "other/file",
	} {
		file := filepath.Join(base, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{
		"inside": "../main.go", "secret": "../.env", "outside": "../../other/file", "folder": "../../other", "dangling": "../../none",
	} {
		if err := os.Symlink(target, filepath.Join(base, "ws/links", name)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	return Scope{
		Root:     filepath.Join(base, "ws"),
		Staged:   []string{"staged/new.go", "options/--pre=sh", "bin/paste"},
		Secret:   func(rel string) bool { return path.Base(rel) == ".env" },
		ReadOnly: []string{"tokei", "kubectl get"},
	}
}

func TestEverydayCommands(t *testing.T) {
	scope := testScope(t)
	table, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	var want string
	for line := range strings.Lines(string(table)) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case line == "" || line[0] == '#':
			continue
		case line[0] == '[' && line[1] != ' ' && line[1] != '[':
			want = strings.Trim(line, "[]")
			continue
		}
		spell := strings.NewReplacer("ROOT/", scope.Root+"/", "ROOT-", scope.Root+"-", " ROOT", " "+scope.Root, "⏎", "\n")
		v := Classify(spell.Replace(line), scope)
		got := strings.Join(v.Prefixes, ", ")
		if v.ReadOnly {
			got += "read"
		}
		if v.Opaque {
			got += "exact"
		}
		if got != want {
			t.Errorf("%s: got [%s], want [%s]", line, got, want)
		}
	}
}

func TestGitIsNoReadWhereItCanReachFurther(t *testing.T) {
	inner, drafted := testScope(t), testScope(t)
	inner.Root = filepath.Join(inner.Root, "src")
	drafted.Staged = []string{"src/HEAD"}
	if v := Classify("git show HEAD:main.go", inner); v.ReadOnly {
		t.Errorf("in a folder of a repository: %+v", v)
	}
	if v := Classify("cd src && git status", drafted); !v.Opaque {
		t.Errorf("in a drafted repository: %+v", v)
	}
}

func TestSearchedFoldersAreNamed(t *testing.T) {
	scope := testScope(t)
	for command, want := range map[string]string{
		"grep -r x . | base64": ".", "grep -r x": ".", "rg x -g '*.go'": ".", "cd src && rg -o .": "src", "git grep x -- '*.go'": ".",
		"egrep --recursive x src main.go docs": "src docs", "grep x src": "", "rg --files": "", "rg x main.go": "", "ls -R": "",
	} {
		if v := Classify(command, scope); !v.ReadOnly || strings.Join(v.Searched, " ") != want {
			t.Errorf("%s: got %+v, want %q searched", command, v, want)
		}
	}
}

// Whatever precedes it, a command that ends by removing a file is not a read.
func FuzzClassify(f *testing.F) {
	for _, seed := range []string{"ls", "cd src && cat *.go", "echo 'a' \"$?\" {a,b}", "sed -n 1p x", "git log -n"} {
		f.Add(seed)
	}
	scope := testScope(f)
	f.Fuzz(func(t *testing.T, text string) {
		if Classify(text+"\n\nrm main.go", scope).ReadOnly {
			t.Errorf("%q hid the command after it", text)
		}
	})
}
