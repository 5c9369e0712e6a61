//go:build unix

package shadow

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/workspace"
)

// in runs a model's script in an open view.
func (f *fixture) in(s *View, script string) result {
	f.Helper()
	var out strings.Builder
	report, err := s.Run(f.Context(), f.draft, Command{Script: script, Output: &out, Harvest: true})
	f.must(err)
	return result{report, out.String(), report.ExitCode != 0}
}

func (f *fixture) sync(s *View) []FileEvent {
	f.Helper()
	events, err := s.Sync(f.Context(), f.draft)
	f.must(err)
	return events
}

func TestAnOpenView(t *testing.T) {
	for _, m := range []Mechanism{Overlay, Mirror} {
		for name, test := range openView {
			t.Run(string(m)+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, m, map[string]string{
					"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n", ".gitignore": "*.log\narchive/\nnode_modules/\n",
				})
				test(f, f.open(Options{}))
			})
		}
	}
}

var openView = map[string]func(*fixture, *View){
	"follows the draft and every kind of save": func(f *fixture, s *View) {
		const show = "cat a.txt b.txt new.txt dir/c.txt 2>/dev/null"
		f.equal("at first", f.in(s, show).output, "a\nb\nc\n")
		f.sh("echo renamed > a.tmp; mv a.tmp a.txt; echo new > new.txt; rm dir/c.txt")
		f.stage("b.txt", "drafted\n")
		f.equal("after saves", f.in(s, show).output, "renamed\ndrafted\nnew\n")
		f.draft.Reset()
		f.sh("echo saved > b.txt")
		f.equal("without the draft", f.in(s, show).output, "renamed\nsaved\nnew\n")
		f.wantDraft()
	},
	"harvests each change once": func(f *fixture, s *View) {
		f.equal("changed", f.in(s, "echo 1 >> a.txt; echo n > n.txt").Changed, "[a.txt n.txt]")
		f.equal("changed by nothing", f.in(s, "true").Changed, "[]")
		f.equal("changed again", f.in(s, "echo 2 >> a.txt; rm n.txt").Changed, "[a.txt n.txt]")
		f.wantDraft(`a.txt "a\n" "a\n1\n2\n"`)
	},
	"shows the user's new file in a folder that a command removed": func(f *fixture, s *View) {
		f.in(s, "rm -r dir")
		f.sh("echo later > dir/later.txt")
		f.equal("output", f.in(s, "ls dir").output, "later.txt\n")
		f.wantDraft(`dir/c.txt "c\n" -`)
		f.draft.Reset()
		f.equal("without the draft", f.in(s, "ls dir").output, "c.txt\nlater.txt\n")
		f.wantDraft()
	},
	"keeps what was installed, and undoes what was not kept": func(f *fixture, s *View) {
		r := f.in(s, "mkdir -p node_modules/p; echo p > node_modules/p/i.js; echo l > x.log; ln -s a.txt link")
		f.equal("discarded", r.Discarded, "[node_modules/ x.log]")
		_, err := s.Run(f.Context(), f.draft, Command{Script: "echo x > a.txt; rm b.txt; echo n > n.txt"})
		f.must(err)
		r = f.in(s, "cat node_modules/p/i.js x.log a.txt b.txt; ls link n.txt 2>/dev/null")
		f.equal("later", fmt.Sprint(r.output, r.Discarded, r.Lost), "p\nl\na\nb\n[] []")
		f.wantDraft()
	},
	"keeps a Python environment that is not ignored out of the draft": func(f *fixture, s *View) {
		f.equal("lost", f.in(s, "mkdir -p env/bin; echo x > env/pyvenv.cfg; ln -s /bin/sh env/bin/python").Lost, "[]")
		f.equal("later", f.in(s, "ls env/bin").output, "python\n")
		f.wantDraft()
	},
	"gives a process its own three pipes": func(f *fixture, s *View) {
		f.sync(s)
		p, err := s.Start(Command{Script: `while read -r name; do cat "$name"; done; printf '\033[1m%s' "$PWD" >&2; exit 3`})
		f.must(err)
		f.stage("a.txt", "drafted\n")
		f.sync(s)
		fmt.Fprintln(p.Stdin, "a.txt")
		line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
		f.equal("stdout", line, "drafted\n")
		f.must(p.Stdin.Close())
		stderr, _ := io.ReadAll(p.Stderr)
		f.equal("stderr", string(stderr), "\x1b[1m"+s.Root())
		exit, err := p.Wait()
		f.must(err)
		f.equal("status", exit.ExitCode, "3")
	},
	"ends its processes": func(f *fixture, s *View) {
		f.sync(s)
		for _, end := range []func(*Process){(*Process).Stop, func(*Process) { s.Close() }} {
			p, err := s.Start(Command{Script: "sleep 600 & echo started; wait"})
			f.must(err)
			stdout := bufio.NewReader(p.Stdout)
			_, _ = stdout.ReadString('\n')
			end(p)
			_, err = io.ReadAll(stdout) // it ends when the last process that holds it does
			f.must(err)
		}
	},
	"tells a watcher what has changed": func(f *fixture, s *View) {
		f.sync(s)
		f.must(s.Watch(f.Context()))
		f.sh("echo more >> a.txt; rm b.txt; echo x > x.log")
		f.buffers.Set(workspace.Buffer{Path: f.path("new.txt"), Text: "typed\n", Dirty: true})
		f.equal("events", f.sync(s), "[{a.txt false false} {b.txt false true} {new.txt true false}]")
		f.equal("further events", f.sync(s), "[]")
		f.equal("changed", f.in(s, "true").Changed, "[]")
	},
	"proposes both halves of a move into or out of an ignored folder": func(f *fixture, s *View) {
		testenv.WriteFiles(f, f.root, map[string]string{"archive/old.txt": "old\n"})
		f.in(s, "echo x > archive/junk")
		r := f.in(s, "mv a.txt archive/; mv b.txt b.log")
		f.equal("left out", fmt.Sprint(r.Discarded, r.Lost), "[] []")
		f.wantDraft(`a.txt > archive/a.txt "a\n" "a\n"`, `b.txt > b.log "b\n" "b\n"`)
		f.draft.Reset()
		f.sh("echo l > l.log")
		f.in(s, "mv l.log l.txt")
		f.wantDraft(`l.log > l.txt "l\n" "l\n"`)
	},
	"proposes neither half of a move that cannot be proposed": func(f *fixture, s *View) {
		for _, script := range []string{
			"mv a.txt .env", "mkdir -p node_modules; mv a.txt node_modules/", "mkdir c; touch c/CACHEDIR.TAG; mv a.txt c/",
			"mv a.txt \"$(printf '\\377')\"", "mkdir -p archive; mv a.txt archive/; echo more >> archive/a.txt", `mv a.txt "${TMPDIR:-/tmp}/"`,
		} {
			f.draft.Reset()
			r := f.in(s, script)
			if missing := fmt.Sprint(f.draft.Missing()); !strings.Contains(missing, "a.txt stays where it is") {
				f.Errorf("%s: missing %s, with %+v", script, missing, r)
			}
			f.wantDraft()
		}
	},
}

func TestAViewStartsFromItsBaseAndLeavesItAlone(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"a.txt": "a\n", ".env": "TOKEN=made-up-123\n", ".gitignore": "*.log\nnode_modules/\n"})
	base := f.open(Options{})
	f.in(base, "mkdir node_modules ~/.local; echo p > node_modules/p; echo u > ~/.local/u; echo l > loose.log; echo edited > a.txt")
	const show = "cat node_modules/p ~/.local/u a.txt loose.log .env 2>/dev/null"
	second := f.open(Options{Base: base})
	f.equal("with the draft", f.in(second, show+"; echo changed > node_modules/p").output, "p\nu\nedited\n")
	f.equal("in the base", f.in(base, show).output, "p\nu\nedited\nl\n")
	f.draft.Reset()
	f.equal("without it", f.in(f.open(Options{Base: base}), show).output, "p\nu\na\n")
	if _, err := os.Stat(f.path("node_modules")); err == nil {
		t.Error("the real folder was made")
	}
}
