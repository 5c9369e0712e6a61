//go:build linux

package shadow

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pillion/editors/testenv"
)

const nobody, otherGroup = 65534, 65533

// TestAsAnOrdinaryUser runs the package's tests again without root's rights.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already do")
	}
	cmd := exec.Command("/proc/self/exe", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody, Groups: []uint32{otherGroup}}}
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		t.Skip("cannot become another user:", err)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%d passed, %d skipped", strings.Count(string(out), "--- PASS"), strings.Count(string(out), "--- SKIP"))
}

func TestFilesOfAnotherGroupCanBeChangedInAnOverlay(t *testing.T) {
	groups, _ := os.Getgroups()
	groups = slices.DeleteFunc(groups, func(g int) bool { return g == os.Getegid() })
	if os.Geteuid() == 0 {
		groups = []int{otherGroup}
	}
	f := newFixture(t, Overlay, map[string]string{"deep/down/a.txt": "a\n", "shared/inner/b.txt": "b\n"})
	if len(groups) == 0 || os.Chown(f.path("deep/down/a.txt"), -1, groups[0]) != nil {
		t.Skip("the user has no second group")
	}
	f.must(os.Chown(f.path("shared"), -1, groups[0]))
	f.run("echo x >> deep/down/a.txt; echo x >> shared/inner/b.txt")
	f.wantDraft(`deep/down/a.txt "a\n" "a\nx\n"`, `shared/inner/b.txt "b\n" "b\nx\n"`)
}

func TestOwnersAreLookedAtAgainWhereAFolderHasChanged(t *testing.T) {
	f := newFixture(t, "", map[string]string{"deep/down/a.txt": "a\n", "deep/.git/HEAD": ""})
	if groups, _ := os.Getgroups(); os.Geteuid() == 0 || !slices.Contains(groups, otherGroup) {
		t.Skip("TestAsAnOrdinaryUser runs this")
	}
	survey := func() findings {
		found, err := New(f.draft.Workspace(), f.shadow.cache, Auto).surveyOwners(t.Context())
		f.must(err)
		return found
	}
	for info, _ := os.Stat(f.path("deep/down")); !stampOf(info).settled(time.Now().Add(-10 * time.Millisecond)); {
		survey()
	}
	survey()
	f.equal("remembered", survey(), "{[] [deep/.git] []}")
	f.sh("touch deep/down/b.txt && chgrp 65533 deep/down/b.txt")
	for range 2 {
		f.equal("foreign", survey().foreign, "[deep/down/b.txt]")
	}
}

func TestTheCommandKeepsItsUserAndGainsNoRights(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"a.txt": ""})
	const script = "id -u; id -g; grep CapAmb /proc/self/status"
	want, err := exec.Command("sh", "-c", script).Output()
	f.must(err)
	f.wantOutput(script, string(want))
	if os.Geteuid() != 0 {
		f.wantOutput("grep CapEff /proc/self/status", "CapEff:\t0000000000000000\n")
	}
}

func TestMirrorStandsInWhereNamespacesAreRefused(t *testing.T) {
	if os.Getenv("PILLION_TEST_NESTED") != "" {
		f := newFixture(t, "", map[string]string{"a.txt": "a\n"})
		if mechanism, why := f.open(Options{}).Mechanism(); mechanism != Mirror || why == nil {
			t.Errorf("got %s, %v", mechanism, why)
		}
		f.run("echo once >> a.txt")
		f.wantDraft(`a.txt "a\n" "a\nonce\n"`)
		return
	}
	if err := overlayRefusal(t); err != nil {
		t.Skip("no overlay on this system:", err)
	}
	// The limit belongs to the new namespace, and ends with it.
	const script = `echo 0 > /proc/sys/user/max_user_namespaces && exec /proc/self/fd/3 -test.run "^$0$"`
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	cmd := exec.Command("unshare", "-Ur", "sh", "-c", script, t.Name())
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), "PILLION_TEST_NESTED=1"), []*os.File{self}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// The test's folders are all temporary, and so writable to a real command. The
// plan here grants only some of them.
func TestLandlockDeniesOtherWrites(t *testing.T) {
	if !canConfine() {
		t.Skip("no Landlock")
	}
	dir := testenv.TempDir(t)
	testenv.WriteFiles(t, dir, map[string]string{"open/f": "", "open/kept/f": "x", "open/free/f": "", "closed/f": "x"})
	if err := os.Symlink("../closed", filepath.Join(dir, "open/link")); err != nil {
		t.Fatal(err)
	}
	p := plan{Dir: dir, Confine: true, Writable: []string{filepath.Join(dir, "open")}, Protected: []string{filepath.Join(dir, "open/kept")}}
	for script, allowed := range map[string]bool{
		"echo x > open/f": true, "mkdir open/free/a && : > open/free/a/g && mv open/free/a/g open/free/g": true, "cat closed/f": true,
		"echo x > closed/f": false, ": > closed/new": false, "rm closed/f": false, "mkdir closed/d": false, "mv closed/f open/free/": false,
		"echo x > open/link/f": false, "ln closed/f open/free/hard": false, "echo x > open/kept/f": false, "mv open/kept open/free/": false,
	} {
		cmd := new(exec.Cmd)
		if err := p.invoke(cmd, []string{"sh", "-c", script}); err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.CombinedOutput(); (err == nil) != allowed {
			t.Errorf("%s: got %v %s, want allowed = %v", script, err, out, allowed)
		}
	}
}
