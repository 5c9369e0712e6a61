//go:build unix

package shadow

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestMirrorCopiesOnlyWhatDiffers(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"same": "s", "edited": "e"})
	f.run("sleep 0.05") // lets the files' times settle
	f.run("true")
	f.stage("staged", "x")
	const script = "ls -li --full-time same staged 2>/dev/null || ls -liT same staged"
	before := f.run(script).output
	f.sh("echo more >> edited")
	f.wantOutput(script, before)
}

func TestMirrorHasNoHardLinks(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"a": "a"})
	f.wantOutput("find . -type f -links +1", "")
}

func TestRestoredSourceLooksNewToMake(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"main.c": "old", ".gitignore": "target/"})
	f.sh("touch -t 200101010000 main.c")
	f.stage("main.c", "drafted")
	f.run("mkdir target; touch target/CACHEDIR.TAG target/built")
	f.draft = f.draft.Workspace().NewDraft()
	f.wantOutput("find main.c -newer target/built", "main.c\n")
}

func TestWithoutAGuardNothingRealIsLinkedUnasked(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"a": "a", ".gitignore": "node_modules\n", "node_modules/pkg/index.js": "p"})
	f.sh(commitAll)
	f.shadow.guarded = false
	r := f.runCommand(users(Command{Script: "echo x > node_modules/pkg/index.js; git tag t; find . -type l", Harvest: true}))
	f.equal("links", r.output, "")
	f.equal("discarded", r.Discarded, "[.git/ node_modules/]")
	r = f.runCommand(oneOff{Command{Script: "find . -type l | sort"}, Options{User: true, MayExpose: true}})
	f.equal("links", r.output, "./.git\n./node_modules/pkg\n")
}

func TestMirrorKeepsNoSecretFile(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"deploy/.env": "TOKEN=made-up-123\n"})
	for range 2 {
		f.equal("output", f.runCommand(users(Command{Script: "cat deploy/.env", Harvest: true})).output, "TOKEN=made-up-123\n")
		f.sh(`test -z "$(find "` + f.shadow.cache + `" -name .env)"`)
	}
}

func TestMirrorSurvivesDamage(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"a": "a\n"})
	f.run("true")
	ledgers, _ := filepath.Glob(filepath.Join(f.shadow.cache, "mirrors", "*", "ledger*"))
	f.must(os.WriteFile(ledgers[0], []byte("cut sh"), 0o600))
	f.wantOutput("cat a", "a\n")
}

func TestOldViewsArePruned(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"a": ""})
	old, recent := filepath.Join(f.shadow.cache, "mirrors", "old"), filepath.Join(f.shadow.cache, "mirrors", "recent")
	f.must(os.MkdirAll(filepath.Join(old, "tree"), 0o700))
	f.must(os.MkdirAll(recent, 0o700))
	f.must(os.Chtimes(old, time.Time{}, time.Now().Add(-2*unusedAfter)))
	f.run("true")
	if exists(old) || !exists(recent) {
		t.Errorf("old is there: %v; recent is there: %v", exists(old), exists(recent))
	}
}

func TestPythonImportsFromTheMirror(t *testing.T) {
	f := newFixture(t, Mirror, map[string]string{"pyproject.toml": "", "src/m.py": "old\n"})
	f.stage("src/m.py", "drafted\n")
	f.wantOutput(`case $PYTHONPATH in "$PWD/src:"*) cat "$PWD/src/m.py";; esac`, "drafted\n")
}
