//go:build unix

package shadow

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/workspace"
)

// TestConformance holds both mechanisms to the same behaviour.
func TestConformance(t *testing.T) {
	for _, m := range []Mechanism{Overlay, Mirror} {
		for name, test := range conformance {
			t.Run(string(m)+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(newFixture(t, m, map[string]string{
					"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n", "dir/sub/d.txt": "d\n",
					".gitignore": "*.log\nbuild/\nnode_modules/\n",
				}))
			})
		}
	}
}

const commitAll = "git init -q . && git add -A && git -c maintenance.auto=false commit -qm first"

func (f *fixture) needGuard() {
	if f.shadow.Guard() == "" {
		f.Skip("this system cannot confine a command")
	}
}

var conformance = map[string]func(*fixture){
	"the view holds the draft and unsaved buffers": func(f *fixture) {
		f.stage("a.txt", "drafted\n")
		f.stage("new/deep/e.txt", "e\n")
		f.must(f.draft.Delete("dir/c.txt"))
		f.buffers.Set(workspace.Buffer{Path: f.path("b.txt"), Text: "typed\n", Dirty: true})
		f.buffers.Set(workspace.Buffer{Path: f.path("unsaved.txt"), Text: "never saved\n", Dirty: true})
		f.wantOutput("cat a.txt b.txt new/deep/e.txt unsaved.txt; ls dir", "drafted\ntyped\ne\nnever saved\nsub\n")
		f.wantDraft(`a.txt "a\n" "drafted\n"`, `dir/c.txt "c\n" -`, `new/deep/e.txt - "e\n"`)
	},
	"changes are harvested": func(f *fixture) {
		r := f.run("echo more >> a.txt; rm b.txt; mkdir -p n/e/w empty; printf '\\0\\1' > n/e/w/bin; chmod 755 dir/c.txt; " +
			"touch dir/sub/d.txt; : > blank")
		f.wantDraft(`a.txt "a\n" "a\nmore\n"`, `b.txt "b\n" -`, `blank - ""`, `dir/c.txt "c\n" "c\n" 755`, `n/e/w/bin - "\x00\x01"`)
		f.equal("changed", r.Changed, "[a.txt b.txt blank dir/c.txt n/e/w/bin]")
		f.wantOutput("cat a.txt; ls b.txt 2>/dev/null", "a\nmore\n")
	},
	"an edit of the same size in the same instant is seen": func(f *fixture) {
		f.run("cp -p a.txt old.log; echo z > a.txt; touch -r old.log a.txt")
		f.wantDraft(`a.txt "a\n" "z\n"`)
	},
	"a failing command's changes are harvested": func(f *fixture) {
		r := f.run("echo x > a.txt; exit 3")
		if !r.failed {
			f.Error("the exit status was lost")
		}
		f.wantDraft(`a.txt "a\n" "x\n"`)
	},
	"an edit starts from the buffer and the draft": func(f *fixture) {
		f.stage("a.txt", "drafted\n")
		f.stage("gone.txt", "x\n")
		f.buffers.Set(workspace.Buffer{Path: f.path("b.txt"), Text: "typed\n", Dirty: true})
		f.run("echo 1 >> a.txt; echo 2 >> b.txt; rm gone.txt")
		f.wantDraft(`a.txt "a\n" "drafted\n1\n"`, `b.txt "typed\n" "typed\n2\n"`)
	},
	"folders are moved, removed and replaced": func(f *fixture) {
		f.stage("dir/staged.txt", "s\n")
		f.run("mv dir/sub moved; rm -r dir; mkdir dir; echo n > dir/n.txt")
		f.wantDraft(`dir/c.txt "c\n" -`, `dir/n.txt - "n\n"`, `dir/sub/d.txt > moved/d.txt "d\n" "d\n"`)
	},
	"a check meets the folders that accepting would leave": func(f *fixture) {
		f.sh("mkdir kept")
		base := f.open(Options{})
		f.in(base, "mkdir made")
		f.must(f.draft.Delete("dir/sub/d.txt"))
		var out strings.Builder
		_, err := f.open(Options{Base: base}).Run(f.Context(), f.draft, Command{Script: "find . -type d | sort", Strict: true, Output: &out})
		f.must(err)
		f.equal("folders", out.String(), ".\n./dir\n./kept\n")
	},
	"a save made meanwhile is not reverted": func(f *fixture) {
		f.runAnd(users(Command{Script: "echo command >> a.txt; rm dir/c.txt", Harvest: true}), func() {
			testenv.WriteFiles(f, f.root, map[string]string{"a.txt": "user\na\n", "b.txt": "saved\n", "dir/c.txt": "saved\n", "fresh.txt": "f\n"})
		})
		f.wantDraft(`a.txt "a\n" "a\ncommand\n"`, `dir/c.txt "c\n" -`)
	},
	"a save over a file too large to remember loses neither version": func(f *fixture) {
		big := strings.Repeat("line\n", maxKeptEntry)
		testenv.WriteFiles(f, f.root, map[string]string{"big.txt": big})
		r := f.runAnd(users(Command{Script: "echo command >> big.txt; echo x > a.txt; sleep 0.05", Harvest: true}), func() {
			testenv.WriteFiles(f, f.root, map[string]string{"big.txt": "user\n" + big})
		})
		f.equal("lost", r.Lost, "[big.txt was saved while the command was changing it]")
		if aside, _ := os.ReadFile(filepath.Join(r.Aside, "big.txt")); string(aside) != big+"command\n" {
			f.Errorf("%d bytes were set aside", len(aside))
		}
		f.wantDraft(`a.txt "a\n" "x\n"`)
	},
	"bytes and modes are kept": func(f *fixture) {
		f.sh(`printf '\357\273\277x\r\n\351' > cfg; chmod 600 cfg; echo true > go.sh; chmod 750 go.sh dir`)
		f.stage("dir/c.txt", "staged\n")
		f.stage("go.sh", "#!/bin/sh\necho ran\n")
		f.wantOutput("./go.sh; for f in cfg go.sh dir; do ls -ld $f | cut -c1-10; done; echo y >> cfg",
			"ran\n-rw-------\n-rwxr-x---\ndrwxr-x---\n")
		f.wantDraft(`cfg "\ufeffx\r\n\xe9" "\ufeffx\r\n\xe9y\n"`, `dir/c.txt "c\n" "staged\n"`, `go.sh "true\n" "#!/bin/sh\necho ran\n"`)
	},
	"ignored files are seen but not harvested": func(f *fixture) {
		f.sh("mkdir build; echo old > build/out")
		r := f.run("cat build/out; echo new > build/out; echo l > x.log; mkdir -p dir/__pycache__ .venv; " +
			"echo p > dir/__pycache__/m.pyc; echo v > .venv/v")
		f.equal("output", r.output, "old\n")
		f.equal("discarded", r.Discarded, "[.venv/ build/ x.log]")
		f.wantDraft()
		f.equal("discarded though the same", f.run("echo old > build/out").Discarded, "[]")
		f.wantOutput("cat build/out; ls -d x.log .venv dir/__pycache__ 2>/dev/null", "old\n")
	},
	"the ignore files that a proposal brings count": func(f *fixture) {
		f.stage(".gitignore", "dist/\nb.txt\n")
		r := f.run("mkdir dist build web; echo x | tee dist/a build/gen.py web/m.o; echo '*.o' > web/.gitignore; rm b.txt")
		f.equal("changed", r.Changed, "[b.txt build/gen.py web/.gitignore]")
		f.equal("discarded", r.Discarded, "[dist/ web/m.o]")
	},
	"a view follows the draft's ignore files from one command to the next": func(f *fixture) {
		view := f.open(Options{})
		defer view.Close()
		run := func(script string) []string {
			r, err := view.Run(f.Context(), f.draft, Command{Script: script, Harvest: true, Env: f.env})
			f.must(err)
			return r.Changed
		}
		f.equal("changed", run("mkdir build dist; echo x | tee build/gen.py dist/a; echo dist/ >> .gitignore"), "[.gitignore]")
		f.stage(".gitignore", "dist/\n")
		f.equal("changed", run("mkdir -p build; cp dist/a build/gen.py"), "[build/gen.py]")
	},
	"without a harvest nothing is left": func(f *fixture) {
		f.runCommand(models(Command{Script: "echo x > a.txt; rm b.txt; mkdir locked; echo c > locked/cover.out; chmod 0 locked"}))
		f.wantDraft()
		f.wantOutput("cat a.txt b.txt; ls", "a\nb\na.txt\nb.txt\ndir\n")
	},
	"the view follows the disk": func(f *fixture) {
		f.wantOutput("cat a.txt", "a\n")
		f.sh("echo z > a.txt; rm b.txt; mkdir b.txt; echo in > b.txt/in; rm -r dir; echo file > dir")
		f.wantOutput("cat a.txt b.txt/in dir", "z\nin\nfile\n")
	},
	"a draft that is dropped leaves the view": func(f *fixture) {
		f.stage("a.txt", "drafted\n")
		f.stage("new.txt", "n\n")
		f.wantOutput("cat a.txt", "drafted\n")
		f.draft = f.draft.Workspace().NewDraft()
		f.wantOutput("cat a.txt; ls new.txt 2>/dev/null", "a\n")
	},
	"absolute paths mean the view": func(f *fixture) {
		f.must(os.Symlink(f.path("a.txt"), f.path("absolute")))
		f.stage("a.txt", "drafted\n")
		escaped := strings.ReplaceAll(f.root, " ", `\ `)
		f.wantOutput(fmt.Sprintf(`pwd; cat '%s/a.txt' "%[1]s/a.txt" %s/a.txt absolute; cd %[2]s/dir && pwd > where`, f.root, escaped),
			f.root+"\n"+strings.Repeat("drafted\n", 4))
		f.wantDraft(`a.txt "a\n" "drafted\n"`, fmt.Sprintf(`dir/where - "%s/dir\n"`, f.root))
	},
	"arguments stay text, and a subfolder can be the start": func(f *fixture) {
		r := f.runCommand(users(Command{Argv: []string{"cp", f.path("a.txt"), "$(x); y"}, Dir: "dir", Harvest: true}))
		f.equal("changed", r.Changed, "[dir/$(x); y]")
		r = f.runCommand(users(Command{Argv: []string{"no-such-program"}}))
		f.equal("output", r.output, "no-such-program: command not found\n")
	},
	"links are followed, and changes to them reported": func(f *fixture) {
		f.sh("ln -s a.txt link; ln -s b.txt doomed")
		r := f.run("echo x >> link; rm doomed; ln -s dir made")
		f.wantDraft(`a.txt "a\n" "a\nx\n"`)
		f.equal("lost", r.Lost, "[doomed "+errLink.Error()+" made "+errLink.Error()+"]")
	},
	"git reads the view and cannot write": func(f *fixture) {
		f.needGuard()
		f.sh(commitAll)
		f.stage("a.txt", "drafted\n")
		f.wantOutput("git status --short; git log --format=%s", " M a.txt\nfirst\n")
		if r := f.run("git commit -am second"); !r.failed {
			f.Errorf("a commit succeeded: %s", r.output)
		}
	},
	"a new repository is reported": func(f *fixture) {
		testenv.Need(f, "git")
		f.equal("discarded", f.run("git init -q .").Discarded, "[.git/]")
		f.wantDraft()
	},
	"the repository around the workspace is seen and protected": func(f *fixture) {
		f.needGuard()
		f.sh(commitAll)
		inner := fixtureAt(f.TB, f.shadow.only, f.path("dir/sub"))
		before := treeHash(f, f.root)
		r := inner.runCommand(users(Command{Script: "cat ../../a.txt; git log --format=%s; (echo x > ../../a.txt; " +
			"git tag t) 2>/dev/null; echo y > d.txt", Harvest: true}))
		f.equal("output", r.output, "a\nfirst\n")
		inner.wantDraft(`d.txt "d\n" "y\n"`)
		if treeHash(f, f.root) != before {
			f.Error("the repository changed")
		}
	},
	"a plain project around the workspace is protected": func(f *fixture) {
		f.needGuard()
		f.sh("touch go.mod")
		before := treeHash(f, f.root)
		r := fixtureAt(f.TB, f.shadow.only, f.path("dir/sub")).runCommand(users(Command{Script: "cat ../../go.mod && " +
			"echo x > ../c.txt", Harvest: true}))
		told := r.failed || len(r.Lost) > 0
		if !told || treeHash(f, f.root) != before {
			f.Errorf("the project changed: %s", r.output)
		}
	},
	"a write above the workspace does not vanish in silence": func(f *fixture) {
		f.needGuard()
		f.sh(commitAll)
		r := fixtureAt(f.TB, f.shadow.only, f.path("dir/sub")).run("echo x > ../../new.txt")
		if !r.failed {
			f.equal("lost", r.Lost, "[../../new.txt is outside the workspace]")
		}
	},
	"a linked worktree's history is protected": func(f *fixture) {
		f.needGuard()
		tree := filepath.Join(testenv.TempDir(f), "tree")
		f.sh(commitAll + " && git worktree add -q '" + tree + "'")
		before := treeHash(f, f.root)
		r := fixtureAt(f.TB, f.shadow.only, tree).run("echo x > a.txt; git status --short; git commit -qam x 2>/dev/null")
		if r.output != " M a.txt\n" || !r.failed || treeHash(f, f.root) != before {
			f.Errorf("got %+v", r)
		}
	},
	"what no proposal can hold is set aside, and the rest proposed": func(f *fixture) {
		r := f.runCommand(users(Command{Script: "rm a.txt; mkdir a.txt; echo in > a.txt/in; echo x > b.txt", Harvest: true}))
		f.equal("lost", r.Lost, "[cannot create a.txt/in: a.txt is a file]")
		f.wantDraft(`a.txt "a\n" -`, `b.txt "b\n" "x\n"`)
		aside, _ := os.ReadFile(filepath.Join(r.Aside, "a.txt/in"))
		f.equal("set aside", string(aside), "in\n")
	},
	"a search that nobody approved finds nothing to re-encode": func(f *fixture) {
		key := `{"private_key": "-----BEGIN PRIVATE KEY-----\n` + strings.Repeat("Zm9v", 16) + `", "id": "made-up"}`
		f.sh(commitAll + " && git config github.token made-up && mkdir -p .git/modules/m && cp .git/config .git/modules/m")
		testenv.WriteFiles(f, f.root, map[string]string{
			"dir/account.json": key, "build/account.json": strings.Repeat("\n", 9000) + key, "dir/doc.txt": "PRIVATE KEY made-up, in prose\n",
			"node_modules/pkg/.env": "made-up", "node_modules/pkg/index.js": "code\n", "target/CACHEDIR.TAG": "", "target/.env": "made-up",
		})
		f.buffers.Set(workspace.Buffer{Path: f.path("b.txt"), Text: key, Dirty: true})
		search := func(script string, git bool, folders ...string) string {
			return f.runCommand(models(Command{Script: script, Searched: folders, Git: git})).output
		}
		f.equal("found", search("grep -rl made-up .", false, "."), "./dir/doc.txt\n")
		f.equal("in packages", search("grep -r . node_modules", false, "node_modules"), "node_modules/pkg/index.js:code\n")
		f.equal("with git", search("git config core.bare; git grep -l --untracked made-up", true, "."), "false\ndir/doc.txt\n")
	},
	"a draft is not built into Cargo's shared folder": func(f *fixture) {
		shared := testenv.TempDir(f)
		f.env = append(f.env, "CARGO_TARGET_DIR="+shared)
		f.wantOutput(`cp a.txt "$CARGO_TARGET_DIR/built" && cat "$CARGO_TARGET_DIR/built"`, "a\n")
		f.equal("left there", readDir(shared), "[]")
	},
	"dependencies are readable and stay as they are": func(f *fixture) {
		f.sh("mkdir -p node_modules/pkg node_modules/@me; echo p > node_modules/pkg/index.js; echo q > node_modules/pkg/other.js; " +
			"ln -s ../../dir node_modules/@me/own")
		f.stage("dir/c.txt", "drafted\n")
		f.wantOutput("cat node_modules/pkg/index.js node_modules/@me/own/c.txt; mkdir node_modules/.cache; "+
			"(echo x > node_modules/pkg/index.js) 2>/dev/null", "p\ndrafted\n")
		f.stage("node_modules/pkg/index.js", "patched\n")
		f.wantOutput("cat node_modules/pkg/*.js", "patched\nq\n")
	},
	"the real files cannot be reached by another name": func(f *fixture) {
		f.needGuard()
		alias := filepath.Join(f.TempDir(), "alias")
		f.must(os.Symlink(f.root, alias))
		f.run("echo x > '" + alias + "/a.txt'; touch '" + alias + "/new'")
		f.wantOutput(`t=$(mktemp) && echo temp > "$t" && cat "$t" && rm "$t"`, "temp\n")
	},
	"secrets are absent and scrubbed": func(f *fixture) {
		key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("Zm9v", 16) + "\n-----END PRIVATE KEY-----\n"
		testenv.WriteFiles(f, f.root, map[string]string{".env": "TOKEN=an-older-value\n"})
		f.sh(commitAll)
		testenv.WriteFiles(f, f.root, map[string]string{
			".env": "TOKEN=made-up-123\nexport DB=\"pg-made-up-4a5b6c7d\"\nPIN=43a21b\nDEBUG=true\n", ".env.example": "TOKEN=\n",
			"allowed.env":    "OPEN=1\n",
			"build/prod.env": "X=made-up-789\n", "dir/server.pem": key, "dir/pasted.txt": key,
		})
		f.sh("git add -A && git -c maintenance.auto=false commit -qm second && git rm -q --cached .env dir/server.pem")
		f.sh("git remote add origin 'https://me:pa!$made-up-000@example.com/r'")
		f.sh("git config http.extraheader 'AUTHORIZATION: basic made-up-001'")
		f.buffers.Set(workspace.Buffer{Path: f.path(".env.local"), Text: "NEW=made-up-typed\n", Dirty: true})

		r := f.run("ls -A . build dir | grep -e env -e pem; grep -r TOKEN= . --exclude-dir=.git; echo true")
		f.equal("output", r.output, ".env.example\nallowed.env\n./.env.example:TOKEN=\ntrue\n")
		f.equal("hidden", r.Hidden, "[.env build/prod.env dir/server.pem .env.local]")
		f.wantOutput("git show HEAD:.env | cut -d= -f2 | head -2", "[redacted]\n\"[redacted]\"\n")
		r = f.run("git show HEAD:.env; git diff; git log -p; git remote -v; cat dir/pasted.txt; grep -r Zm9 dir; " +
			"grep -r basic .git/config; echo TOKEN=x > .env")
		for _, value := range []string{"made-up", "older", "43a21b", "Zm9v"} {
			if strings.Contains(r.output, value) {
				f.Errorf("%s is in the output:\n%s", value, r.output)
			}
		}
		f.equal("discarded", r.Discarded, "[.env]")
		f.wantDraft()
		f.equal("the user's own command", f.runCommand(users(Command{Script: "head -1 .env"})).output, "TOKEN=made-up-123\n")
	},
	"a secret file's old lines are left out of any plain patch": func(f *fixture) {
		f.sh("printf 'A=older-1\\r\\n\\nB=older-2\\n' > 'dir/my é.env' && seq 20 >> 'dir/my é.env' && " + commitAll)
		f.sh("git mv dir/my*.env notes && sed -i.log s/older-2/x/ notes && git -c maintenance.auto=false commit -qam second && " +
			"echo C=older-3 > .env && git add .env && echo > .env")
		for _, git := range []string{"diff", "diff -R", "-c diff.noprefix diff", "-c diff.mnemonicPrefix diff", "log -p --color",
			"-c diff.suppressBlankEmpty show"} {
			out := f.run("git " + git).output
			namesBlobs := strings.Contains(out, "index ") && !strings.Contains(git, "log")
			if strings.Contains(out, "older") || namesBlobs || !strings.Contains(out, "left out") {
				f.Errorf("git %s printed\n%s", git, out)
			}
		}
	},
	"a file that gains a secret is not harvested": func(f *fixture) {
		testenv.WriteFiles(f, f.root, map[string]string{".env": "TOKEN=made-up-123\nURL=http://localhost:3000\n",
			"a.txt": "http://localhost:3000\n"})
		f.sh(commitAll)
		r := f.run("git show HEAD:.env > copy; git show HEAD:.env | head -1 | cut -d= -f2 >> b.txt; mv a.txt moved.txt")
		f.equal("lost", r.Lost, "[b.txt would gain a value that is withheld as secret copy would gain a value that is withheld as secret]")
		f.wantDraft(`a.txt > moved.txt "http://localhost:3000\n" "http://localhost:3000\n"`)
	},
	"a secret that appears later is hidden too": func(f *fixture) {
		f.wantOutput("sleep 0.05; ls dir/sub", "d.txt\n")
		f.wantOutput("ls dir/sub", "d.txt\n")
		f.sh("echo k > dir/sub/id_rsa")
		f.wantOutput("ls dir/sub", "d.txt\n")
	},
	"a command that times out keeps its work only if it is the user's": func(f *fixture) {
		for user, want := range map[bool]string{false: "[]", true: "[half]"} {
			f.draft.Reset()
			c := Command{Script: "echo x > half; exec sleep 600", Harvest: true}
			var r Report
			// The limit grows until the machine is fast enough to write within it.
			for c.Timeout = 100 * time.Millisecond; c.Timeout < time.Minute && fmt.Sprint(r.Changed) != want || !r.TimedOut; c.Timeout *= 2 {
				var err error
				r, err = f.open(Options{User: user}).Run(f.Context(), f.draft, c)
				f.must(err)
			}
			f.equal("changed", r.Changed, want)
		}
	},
	"a tracked file is harvested wherever it lies": func(f *fixture) {
		testenv.WriteFiles(f, f.root, map[string]string{"dir/build/gen.py": "old\n", "dir/build/out": "old\n"})
		f.sh("git init -q . && git add -f dir/build/gen.py")
		f.equal("discarded", f.run("echo new | tee dir/build/*").Discarded, "[dir/build/out]")
		f.wantDraft(`dir/build/gen.py "old\n" "new\n"`)
	},
	"ordinary values of a secret file are no secrets": func(f *fixture) {
		testenv.WriteFiles(f, f.root, map[string]string{".env": "HOST=127.0.0.1\nDB_PASSWORD=postgres\n"})
		const text = "HOST=127.0.0.1 postgresql://postgres:postgres@localhost/db"
		f.wantOutput("echo "+text+" | tee a.txt", text+"\n")
		f.wantDraft(`a.txt "a\n" "` + text + `\n"`)
	},
	"placeholders are no secrets": func(f *fixture) {
		const template = "JWT_SECRET=dev-secret-change-me\nAPP_KEY=a1b2c3d4e5f6\n"
		testenv.WriteFiles(f, f.root, map[string]string{".env.example": template, ".env": template + "TOKEN=made-up-123\n"})
		const text = "dev-secret-change-me pg://%s:%s@%s/db"
		f.wantOutput("echo "+text+" | tee a.txt; echo made-up-123 a1b2c3d4e5f6", text+"\n[redacted] [redacted]\n")
		f.wantDraft(`a.txt "a\n" "` + text + `\n"`)
	},
	"a model's output is plain text": func(f *fixture) {
		f.wantOutput(`printf '\033[1;31mred\033[0m \033]8;;x\007link\033[2K\033(B\n'`, "red link\n")
	},
	"commands side by side do not meet": func(f *fixture) {
		var all sync.WaitGroup
		for i := range 3 {
			g := *f
			g.draft = f.draft.Workspace().NewDraft()
			all.Go(func() {
				g.run(fmt.Sprintf("echo %d >> a.txt", i))
				g.wantDraft(fmt.Sprintf(`a.txt "a\n" "a\n%d\n"`, i))
			})
		}
		all.Wait()
	},
	"a workspace may hold the cache": func(f *fixture) {
		f.shadow.cache = f.path("build/cache")
		f.runAnd(users(Command{Script: "echo x > a.txt", Harvest: true}), func() {})
		f.equal("output", f.runAnd(users(Command{Script: "find . -name b.txt"}), func() {}).output, "./b.txt\n")
		f.wantDraft(`a.txt "a\n" "x\n"`)
	},
}
