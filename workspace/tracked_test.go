package workspace

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

func TestAWalkSeesWhatGitSees(t *testing.T) {
	git := testenv.Need(t, "git")
	w := newWorkspace(t, files{
		".gitignore": "build/\n*.log\n/clone\n", "a.log": "", "kept.log": "",
		"src/build/gen.py": "", "src/build/out.o": "", "src/build/deep/gen.py": "", "src/build/cache/x": "", "src/main.py": "",
		"inner/.gitignore": "*.tmp\n", "inner/a.log": "", "inner/build/x": "", "inner/a.tmp": "", "inner/kept.tmp": "", "inner/local": "",
		"clone/a.log": "",
	}, Options{})
	_, env := testenv.Environ(t)
	run := func(dir string, args ...string) []string {
		cmd := exec.Command(git, append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = filepath.Join(w.root, dir), env
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	for _, dir := range []string{".", "inner", "clone"} {
		run(dir, "init", "-q")
	}
	run(".", "add", "-f", ".gitignore", "kept.log", "src/build/gen.py", "src/build/deep/gen.py")
	run(".", "commit", "-qm", "first")
	run("inner", "add", "-f", "kept.tmp")
	run(".", "worktree", "add", "-q", "linked")
	testenv.WriteFiles(t, w.root, files{
		".git/info/exclude": "mine\n", "inner/.git/info/exclude": "local\n", "linked/mine": "", "linked/src/build/out.o": "", "inner/mine": "",
	})

	// Git names a repository in another by its folder alone, so each is asked in turn.
	var gitSees func(dir string) []string
	gitSees = func(dir string) (all []string) {
		for _, name := range run(dir, "ls-files", "--cached", "--others", "--exclude-standard") {
			if !strings.HasSuffix(name, "/") {
				all = append(all, name)
				continue
			}
			for _, inner := range gitSees(filepath.Join(dir, name)) {
				all = append(all, name+inner)
			}
		}
		slices.Sort(all)
		return all
	}
	for _, dir := range []string{".", "src", "inner", "clone", "linked", "linked/src"} {
		within, err := Open(filepath.Join(w.root, dir), Options{})
		must(t, err)
		equal(t, gitSees(dir), walked(t, within))
	}
	ignorer := w.Ignorer()
	for rel, want := range map[string]bool{"src/build/gen.py": false, "src/build/new.py": true, "inner/b.log": false, "clone/b": true} {
		if ignorer.Ignored(rel, false) != want {
			t.Errorf("%s: ignored is %t", rel, !want)
		}
	}

	run(".", "add", "-f", "a.log")
	equal(t, gitSees("."), walked(t, w))
}

func TestListingTrackedFilesRunsNoProgramOfTheRepository(t *testing.T) {
	git := testenv.Need(t, "git")
	w := newWorkspace(t, files{".gitignore": "*.log\n", "a.log": ""}, Options{})
	_, env := testenv.Environ(t)
	for _, args := range [][]string{{"init", "-q"}, {"add", "-f", "a.log"}, {"config", "core.fsmonitor", "touch ran; false"}} {
		cmd := exec.Command(git, args...)
		cmd.Dir, cmd.Env = w.root, env
		must(t, cmd.Run())
	}
	for range 2 {
		equal(t, []string{".gitignore", "a.log"}, walked(t, w))
	}
}
