package proposal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pillion/editors/testenv"
)

// withOwnMounts runs a test in a private mount namespace, on a disk of 1 MiB.
func withOwnMounts(t *testing.T, test func(disk string)) {
	if args := childArgs(); len(args) > 0 {
		if err := syscall.Mount("tmpfs", args[0], "tmpfs", 0, "size=1m"); err != nil {
			t.Skip(err)
		}
		test(args[0])
		return
	}
	cmd := again(t, testenv.TempDir(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || strings.Contains(string(out), "--- SKIP") {
		t.Skipf("no mount namespace here: %v\n%s", err, out)
	}
	t.Logf("%s", out)
	if err != nil {
		t.Fail()
	}
}

func TestFullDiskChangesNothing(t *testing.T) {
	withOwnMounts(t, func(disk string) {
		before, changes := manyFiles(5000)
		dir, ballast := filepath.Join(disk, "project"), filepath.Join(disk, "ballast")
		testenv.WriteFiles(t, dir, before)
		linkAway(openRig(t, dir, t.TempDir()), disk)
		failures := 0
		for _, store := range []string{filepath.Join(disk, "store"), t.TempDir()} {
			r := openRig(t, dir, store)
			p := r.propose(changes)
			from, to := before, changed(before, changes)
			for _, step := range []func(*Proposal, ...int) error{r.accept, r.undo} {
				if err := os.WriteFile(ballast, make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
					t.Fatalf("filling the disk: %v", err)
				}
				// Free one page at a time, so that each write gets its turn to fail.
				for err := step(p); err != nil; err = step(p) {
					failures++
					if !errors.Is(err, syscall.ENOSPC) {
						t.Fatal(err)
					}
					r.wantTree(from)
					info, err := os.Stat(ballast)
					r.must(err)
					r.must(os.Truncate(ballast, info.Size()-int64(os.Getpagesize())))
				}
				r.wantTree(to)
				from, to = to, from
			}
			r.must(os.Remove(ballast))
		}
		t.Logf("%d steps failed for want of space", failures)
		if failures < 4 {
			t.Fail()
		}
	})
}

func TestStepThatFailsTakesBackThoseBeforeIt(t *testing.T) {
	withOwnMounts(t, func(disk string) {
		before, changes := manyFiles(100)
		testenv.WriteFiles(t, disk, before)
		r := openRig(t, disk, t.TempDir())
		p := r.propose(changes)
		for _, name := range []string{"src/edited2", "src/deleted2", "src/moved3"} {
			busy := filepath.Join(disk, name) // a mount point can be neither replaced nor removed
			r.must(syscall.Mount(busy, busy, "", syscall.MS_BIND, ""))
			if err := r.accept(p); !errors.Is(err, syscall.EBUSY) || !strings.Contains(err.Error(), "nothing was changed") {
				t.Fatalf("%s: got %v", name, err)
			}
			r.wantTree(before)
			r.must(syscall.Unmount(busy, 0))
		}
	})
}

// A power cut is a copy of a disk image, taken while it is mounted: it lacks
// whatever the system has not yet written to the device.
func TestPowerCutsAreAllOrNothing(t *testing.T) {
	if args := childArgs(); len(args) > 0 {
		toggleUntilKilled(t, args)
	}
	if os.Getenv("PILLION_TEST_POWER_CUT") == "" {
		t.Skip("set PILLION_TEST_POWER_CUT, as root, to mount a disk image")
	}
	dir := testenv.TempDir(t)
	shell := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	// Without this option ext4 guesses what a program forgot to flush.
	const mount = "mount -o loop,noauto_da_alloc image disk"
	shell("mkdir disk; truncate -s 16M image; mkfs.ext4 -q image; " + mount)
	defer shell("umount disk")
	cuts := 0
	survivesKills(t, filepath.Join(dir, "disk"), 100, func() {
		cuts++
		if cuts == 1 {
			shell("sync -f disk") // the test's own files
		} else if cuts%2 == 0 {
			shell("date >disk/other; sync disk/other") // takes every new name to the device, but no other data
		}
		shell("cp image cut; umount disk; mv cut image; " + mount)
	})
}
