//go:build unix

package editors_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
)

// patience is how long anything may take. A starved machine needs it, and a
// passing test never waits it out.
const patience = 2 * time.Minute

// A world is a new user's machine: an empty home, one project, and a PATH with
// only the programs that the test asks for beside the system's own.
type world struct {
	t       testing.TB
	home    string
	project string
	bin     string
	env     []string
	// screen returns what the editor shows, for the report of a failure.
	screen func() string
}

func newWorld(t testing.TB, files map[string]string, programs ...string) *world {
	t.Helper()
	w := &world{t: t, screen: func() string { return "" }}
	w.home, w.env = testenv.Environ(t)
	w.project, w.bin = filepath.Join(w.home, "project"), filepath.Join(w.home, "bin")
	w.env = append(w.env, "PATH="+w.bin+":/usr/bin:/bin")
	for _, program := range programs {
		w.provide(program)
	}
	testenv.WriteFiles(t, w.project, files)
	w.run(testenv.Need(t, "git"), "init", "--quiet")
	return w
}

// provide puts a program on the world's PATH.
func (w *world) provide(program string) {
	w.t.Helper()
	w.provideAs(program, testenv.Need(w.t, program))
}

// provideAs makes a script and not a link, since some programs find their files
// by the path that they ran from.
func (w *world) provideAs(name, path string) {
	w.t.Helper()
	w.writeProgram(name, fmt.Sprintf(`exec '%s' "$@"`, path))
}

func (w *world) writeProgram(name, script string) {
	w.t.Helper()
	testenv.WriteFiles(w.t, w.bin, map[string]string{name: "#!/bin/sh\n" + script + "\n"})
	if err := os.Chmod(filepath.Join(w.bin, name), 0o755); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.project, w.env
	return cmd
}

func (w *world) run(program string, args ...string) string {
	w.t.Helper()
	out, err := w.command(program, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", filepath.Base(program), args, err, out)
	}
	return string(out)
}

func (w *world) pillion(args ...string) string {
	w.t.Helper()
	return w.run(testenv.Binary(w.t), args...)
}

func (w *world) writeHome(name, text string) {
	w.t.Helper()
	testenv.WriteFiles(w.t, w.home, map[string]string{name: text})
}

// within reports whether done became true in that time.
func within(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for tick := time.Tick(50 * time.Millisecond); !done(); <-tick {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	if !within(patience, done) {
		w.t.Fatalf("never saw %s. The editor shows:\n%s", what, w.screen())
	}
}

// insist repeats an action that is safe to repeat until it has had its effect.
// An editor ignores what it is told before its servers are ready.
func (w *world) insist(what string, act func(), done func() bool) {
	w.t.Helper()
	wait := time.Second
	w.await(what, func() bool {
		act()
		wait = min(2*wait, patience/8)
		return within(wait, done)
	})
}

// files returns the project's files as they are on disk.
func (w *world) files() map[string]string {
	files := map[string]string{}
	// A file may go while the editor saves; the caller looks again.
	_ = fs.WalkDir(os.DirFS(w.project), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if data, readErr := os.ReadFile(filepath.Join(w.project, name)); err == nil && readErr == nil {
			files[name] = string(data)
		}
		return nil
	})
	return files
}

// saved calls save until the project on disk is exactly want.
func (w *world) saved(save func(), want map[string]string) {
	w.t.Helper()
	screen := w.screen
	defer func() { w.screen = screen }()
	w.screen = func() string { return fmt.Sprintf("%s\n(-want +saved)\n%s", screen(), cmp.Diff(want, w.files())) }
	w.insist("the right files on disk", save, func() bool { return cmp.Equal(want, w.files()) })
}

func wantIn(t testing.TB, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Fatalf("no %q in:\n%s", phrase, text)
	}
}

// snippet returns the first code block of that language under a heading of a
// docs page, so that what the docs tell users to write is what is tested.
func snippet(t testing.TB, page, heading, language string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "docs", page))
	_, text, _ := strings.Cut(string(data), "## "+heading+"\n")
	_, text, _ = strings.Cut(text, "```"+language+"\n")
	text, _, found := strings.Cut(text, "```")
	if !found {
		t.Fatalf("%s has no %s block under %q (%v)", page, language, heading, err)
	}
	return text
}
