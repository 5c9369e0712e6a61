package proposal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
)

func (r *rig) gitApply(patch string) {
	r.t.Helper()
	cmd := exec.Command(testenv.Need(r.t, "git"), "apply", "--whitespace=nowarn")
	_, cmd.Env = testenv.Environ(r.t)
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.dir))
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(patch)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("git apply: %v\n%s", err, out)
	}
}

func TestGitAppliesEveryKindOfChange(t *testing.T) {
	before, changes := everyKind()
	if runtime.GOOS != "windows" {
		before["odd\t\"name\""], changes["odd\t\"name\""] = "1\n", "2\n"
	}
	r := newRig(t, before)
	d := r.draft(changes)
	r.must(d.SetExecutable("crlf", true))
	r.must(d.Move("latin1", "moved and edited"))
	r.gitApply(r.create(d, Meta{}).Patch())
	r.wantTree(changed(changed(before, changes), files{"latin1": gone, "moved and edited": changes["latin1"]}))
	if info, _ := os.Stat(filepath.Join(r.dir, "crlf")); runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		t.Error("the mode was not set")
	}
}

func TestGitApplyOfAnySubsetEqualsItsAccept(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	before, changes := files{}, files{}
	for i := range 500 {
		s, edit := randomFile(rng)
		before[fmt.Sprint(i)], changes[fmt.Sprint(i)] = s, edit(s)
	}
	r, other := newRig(t, before), newRig(t, before)
	p := r.propose(changes)
	var subset []int
	for n := range p.Hunks() {
		if rng.IntN(4) > 0 {
			subset = append(subset, n+1)
		}
	}
	r.must(r.accept(p, subset...))
	other.gitApply(p.Patch(subset...))
	other.wantTree(r.tree())
}

func TestDiffForPeople(t *testing.T) {
	r := newRig(t, files{"a": "\xef\xbb\xbf1\r\n2\r\n3\r\n4\r\n5\r\n", "b": "same\n", "u": "\xff\xfea\x00"})
	d := r.propose(files{"a": "\xef\xbb\xbfone\r\n2\r\n3\r\n4\r\nfive\r\n", "b": gone, "c": "same\n", "img": "\x00",
		"u": "\xff\xfeb\x00"}).Diff()
	const want = `diff --git a/a b/a
--- a/a
+++ b/a
@@ -1,3 +1,3 @@ hunk 1
-1
+one
 2
 3
@@ -4,2 +4,2 @@ hunk 2
 4
-5
+five
# hunk 3: move b to c
diff --git a/b b/c
rename from b
rename to c
# hunk 4: create img (1-byte binary)
diff --git a/img b/img
new file mode 100644
diff --git a/u b/u
--- a/u
+++ b/u
@@ -1,1 +1,1 @@ hunk 5
-a
\ No newline at end of file
+b
\ No newline at end of file
`
	if diff := cmp.Diff(want, d.Text); diff != "" {
		t.Fatal(diff)
	}
	var got []string
	for _, h := range d.Hunks {
		got = append(got, fmt.Sprint(h.FileLine, h.Line, h.End, h.Old, h.New))
	}
	wantHunks := []string{"0 3 8 [1] [one]", "0 8 12 [5] [five]", "12 12 16 [] []", "16 16 19 [] []", "19 22 27 [a] [b]"}
	if diff := cmp.Diff(wantHunks, got); diff != "" {
		t.Error(diff)
	}
}
