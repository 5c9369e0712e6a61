package proposal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestHardLinksAttributesAndOwnersSurvive(t *testing.T) {
	before := files{"linked": "1\n2\n", "tagged": "1\n", "owned": "1\n"}
	r := newRig(t, before)
	abs := func(name string) string { return filepath.Join(r.dir, name) }
	r.must(os.Link(abs("linked"), abs("twin")))
	tagged := unix.Setxattr(abs("tagged"), "user.tag", []byte("red"), 0) == nil // not on every file system
	owned := os.Chown(abs("owned"), 1234, 5678) == nil                          // only as root
	check := func(want files) {
		t.Helper()
		r.wantTree(changed(want, files{"twin": want["linked"]}))
		value := make([]byte, 3)
		_, err := unix.Getxattr(abs("tagged"), "user.tag", value)
		if tagged && string(value) != "red" {
			t.Errorf("the attribute is %q: %v", value, err)
		}
		var st unix.Stat_t
		err = unix.Stat(abs("owned"), &st)
		if owned && (st.Uid != 1234 || st.Gid != 5678) {
			t.Errorf("the owner is %d:%d: %v", st.Uid, st.Gid, err)
		}
	}
	after := files{"linked": "1\n", "tagged": "1\n2\n", "owned": "2\n"}
	p := r.propose(after)
	r.must(r.accept(p))
	check(after)
	r.must(r.undo(p))
	check(before)
}

func TestTwoNamesOfOneFileAreNotEditedApart(t *testing.T) {
	r := newRig(t, files{"a": lines("abcdef")})
	r.must(os.Link(filepath.Join(r.dir, "a"), filepath.Join(r.dir, "b")))
	p := r.propose(files{"a": lines("Abcdef"), "b": lines("abcdeF")})
	if err := r.accept(p); err == nil || !strings.Contains(err.Error(), "a and b are one file") {
		t.Fatalf("got %v", err)
	}
	r.must(r.accept(p, 1))
	r.must(r.accept(p, 2))
	r.wantTree(files{"a": lines("AbcdeF"), "b": lines("AbcdeF")})
}

func TestRecoveryTellsAHalfWrittenFileFromAnEditedOne(t *testing.T) {
	for found, want := range map[string]string{"old\n": "new\n", "ned\n": "new\n", "new\n": "new\n", "mine": "mine", "old": "old"} {
		r := interrupted(t)
		r.write(".pillion-T-1.tmp.old", "old\n")
		r.write("edited", found)
		if err := r.store.Recover(); (err == nil) != (want == "new\n") {
			t.Errorf("%q: %v", found, err)
		}
		r.wantTree(files{"done": "new\n", "edited": want, "sub/moved": "m\n"})
	}
}
