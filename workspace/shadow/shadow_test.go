//go:build unix

package shadow

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/workspace"
)

// fixture is a workspace in a folder with awkward characters in its name.
type fixture struct {
	testing.TB
	root    string
	env     []string
	buffers *workspace.Buffers
	draft   *workspace.Draft
	shadow  *Shadow
}

func newFixture(t testing.TB, only Mechanism, files map[string]string) *fixture {
	root := filepath.Join(testenv.TempDir(t), "my work,v1:é")
	testenv.WriteFiles(t, root, files)
	return fixtureAt(t, only, root)
}

func fixtureAt(t testing.TB, only Mechanism, root string) *fixture {
	f := &fixture{TB: t, root: root, buffers: workspace.NewBuffers()}
	home, env := testenv.Environ(t)
	f.env = append(env, "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	ws, err := workspace.Open(root, workspace.Options{Buffers: f.buffers, AllowSecrets: []string{"allowed.env"}})
	f.must(err)
	f.draft, f.shadow = ws.NewDraft(), New(ws, filepath.Join(home, ".cache", "pillion's shadows"), only)
	if only == Overlay {
		if err := overlayRefusal(t); err != nil {
			t.Skip("no overlay on this system:", err)
		}
	}
	return f
}

// overlayRefusal asks the system's own tools, so that a fault of ours fails
// the tests instead of skipping them.
func overlayRefusal(t testing.TB) error {
	cmd := exec.Command("unshare", "-Urm", "sh", "-c", "mkdir l u w && "+
		"mount -t overlay o -o lowerdir=l,upperdir=u,workdir=w,userxattr,volatile l")
	cmd.Dir = t.TempDir()
	defer removeAll(cmd.Dir) //nolint:errcheck // TempDir reports what is left
	return cmd.Run()
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(rel string) string { return filepath.Join(f.root, rel) }

// sh runs a script on the real files.
func (f *fixture) sh(script string) {
	f.Helper()
	if strings.Contains(script, "git ") {
		testenv.Need(f, "git")
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.root, f.env
	if out, err := cmd.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// stage puts text in the draft.
func (f *fixture) stage(rel, text string) {
	f.Helper()
	was, err := f.draft.Lookup(rel)
	f.must(err)
	mode := workspace.DefaultMode
	if was.Exists {
		mode = was.Mode
	}
	f.must(f.draft.Absorb([]workspace.Change{{Path: rel, Before: was.Content, After: workspace.NewContent([]byte(text), mode)}}))
}

type result struct {
	Report
	output string
	failed bool
}

// run runs a model's script, and fails the test if the real files change.
func (f *fixture) run(script string) result {
	f.Helper()
	return f.runCommand(models(Command{Script: script, Harvest: true}))
}

func (f *fixture) runCommand(c oneOff) result {
	f.Helper()
	before := treeHash(f, f.root)
	r := f.runAnd(c, func() {})
	if treeHash(f, f.root) != before {
		f.Errorf("%s changed the real files", c.Script)
	}
	return r
}

// runAnd calls meanwhile once the command has done its work, before the harvest.
func (f *fixture) runAnd(c oneOff, meanwhile func()) result {
	f.Helper()
	var r result
	var out bytes.Buffer
	c.Output = &out
	s := f.open(c.Options)
	defer s.Close()
	_, err := s.syncFor(f.Context(), f.draft, c.Command)
	f.must(err)
	p, err := s.Start(c.Command)
	f.must(err)
	exit, err := p.Wait()
	f.must(err)
	meanwhile()
	if c.Harvest {
		r.Report, err = s.Harvest(f.draft)
		f.must(err)
	}
	r.Mechanism, _ = s.Mechanism()
	r.Hidden, r.failed, r.output = s.Hidden(), exit.ExitCode != 0, out.String()
	return r
}

// open returns a view that ends with the test.
func (f *fixture) open(o Options) *View {
	f.Helper()
	o.Env = f.env
	s, err := f.shadow.Open(f.Context(), o)
	f.must(err)
	f.Cleanup(s.Close)
	return s
}

// oneOff is a command with the options of its view.
type oneOff struct {
	Command
	Options
}

func users(c Command) oneOff  { return oneOff{c, Options{User: true}} }
func models(c Command) oneOff { return oneOff{Command: c} }

func (f *fixture) wantOutput(script, want string) {
	f.Helper()
	if got := f.run(script).output; got != want {
		f.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// wantDraft compares the draft with lines such as `a.txt "old" "new"`.
func (f *fixture) wantDraft(want ...string) {
	f.Helper()
	show := func(c workspace.Content) string {
		if !c.Exists {
			return "-"
		}
		return fmt.Sprintf("%q", c.Bytes())
	}
	var got []string
	for _, c := range f.draft.Changes() {
		line := c.Path + " " + show(c.Before) + " " + show(c.After)
		if c.From != "" {
			line = c.From + " > " + line
		}
		if c.Before.Exists && c.After.Exists && c.Before.Mode != c.After.Mode {
			line += fmt.Sprintf(" %o", c.After.Mode)
		}
		got = append(got, line)
	}
	f.equal("draft", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (f *fixture) equal(what string, got any, want string) {
	f.Helper()
	if fmt.Sprint(got) != want {
		f.Errorf("%s:\n%v\nwant:\n%s", what, got, want)
	}
}

// treeHash covers names, modes, times and contents.
func treeHash(t testing.TB, root string) string {
	h := sha256.New()
	err := filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		fmt.Fprintln(h, path, info.Mode(), info.ModTime())
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			h.Write(data)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(h.Sum(nil))
}
