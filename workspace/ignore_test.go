package workspace

import (
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
)

func walked(t *testing.T, w *Workspace) (names []string) {
	var mu sync.Mutex
	must(t, w.Walk(t.Context(), ".", func(rel string, e fs.DirEntry) error {
		mu.Lock()
		defer mu.Unlock()
		if !e.IsDir() {
			names = append(names, rel)
		}
		return nil
	}))
	slices.Sort(names)
	return names
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	git := testenv.Need(t, "git")
	names := []string{
		"a.log", "keep.log", "A.LOG", "a1", "ab", "a]", "a-", "#h", "!b", "{a,b}", "a b", ".hidden", "é", "x/build", "x/a.log", "x/y/a.log",
		"x/y/z/deep", "x/deep", "build/out", "build/keep.log", "doc/x/y/a1", "foo/bar",
	}
	patterns := []string{
		"*.log", "!keep.log", "/a.log", "build", "build/", "/build/", "!build/", "build/*", "!build/keep.log", "x/**", "x/**/", "**/y",
		"x/**/deep", "**/x/y", "x/*",
		"!x/y", "x/*/a.log", "*", "!*/", "**", "/*", "*/", "a?", "a[0-9]", "a[!0-9]", "a[^b]", "a[]]", "a[b-]", "a[[:digit:]]",
		"a[[:alpha:][:punct:]]", "a[", `\#h`, "#h", `\!b`, "{a,b}", "{a,*}", "a b  ", `a\ b`,
		"ab\r", ".*", "x/***/deep", "a**", "**.log", "x/y/", "y/z", "foo/bar/", "/", "!", `ab\`, "é", "x//y", "./ab", "doc/**/y/**",
		"!/x", "**/**/deep", "x?y",
		"x[/]y", "/x[!a]y", "/a[/b]", "a[!-]", "a[-b]", "a[!]]",
	}
	content := files{}
	rng := rand.New(rand.NewPCG(6, 6))
	some := func() (s string) {
		for range 1 + rng.IntN(4) {
			s += patterns[rng.IntN(len(patterns))] + "\n"
		}
		return s
	}
	// Each case is a folder: every pattern alone, and then mixtures on two levels.
	for i := range len(patterns) + 60 {
		dir := string(rune('a'+i/26)) + string(rune('a'+i%26)) + "_/"
		if i < len(patterns) {
			content[dir+".gitignore"] = patterns[i] + "\n"
		} else {
			content[dir+".gitignore"], content[dir+"x/.gitignore"] = "\xef\xbb\xbf"+some(), some()
		}
		for _, name := range names {
			content[dir+name] = ""
		}
	}
	w := newWorkspace(t, content, Options{})
	_, env := testenv.Environ(t)
	run := func(input string, args ...string) []string {
		cmd := exec.Command(git, args...)
		cmd.Dir, cmd.Env, cmd.Stdin = w.root, env, strings.NewReader(input)
		out, err := cmd.Output()
		must(t, err)
		return strings.Split(string(out), "\x00")
	}
	run("", "init", "-q")
	testenv.WriteFiles(t, w.root, files{".git/info/exclude": ".hidden\n"})
	var all, kept []string
	for name := range content {
		all = append(all, name)
	}
	slices.Sort(all)
	ignored, ignorer := run(strings.Join(all, "\x00"), "check-ignore", "-z", "--stdin"), w.Ignorer()
	for _, name := range all {
		want := slices.Contains(ignored, name)
		if got := ignorer.Ignored(name, false); got != want {
			t.Errorf("%s: ignored is %t under %q and %q", name, got, content[name[:4]+".gitignore"], content[name[:4]+"x/.gitignore"])
		}
		if !want {
			kept = append(kept, name)
		}
	}
	if !t.Failed() {
		equal(t, kept, walked(t, w))
	}
}

func TestRulesFromOutsideTheRoot(t *testing.T) {
	repo := newWorkspace(t, files{
		".git/HEAD": "", ".gitignore": "*.log\n/app/gen\nvendor\n", "app/a.log": "", "app/gen/a": "", "app/a.snap": "", "app/main": "",
		"vendor/lib/a.log": "",
	}, Options{})
	for root, want := range map[string][]string{"app": {"main"}, "vendor/lib": {"a.log"}} {
		w, err := Open(repo.onDisk(root), Options{Ignore: []string{"*.snap"}})
		must(t, err)
		equal(t, want, walked(t, w))
	}
}

func TestTheGlobalIgnoreFileIsTheOneThatGitUses(t *testing.T) {
	home, w := t.TempDir(), newWorkspace(t, files{"a": "", "b": ""}, Options{})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	testenv.WriteFiles(t, home, files{".config/git/ignore": "a\n", "my ignore": "b\n"})
	equal(t, []string{"b"}, walked(t, w))
	testenv.WriteFiles(t, home, files{".gitconfig": "[core]\r\n\texcludesfile = \"~/my ignore\"\r\n"})
	equal(t, []string{"a"}, walked(t, w))
}
