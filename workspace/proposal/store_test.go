package proposal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
	"pillion/workspace/proposal/txn"
)

func TestFindingProposals(t *testing.T) {
	ctx := t.Context()
	r := newRig(t, files{"a": "1\n", "b": lines("abcdef")})
	if _, err := r.store.Only(r.ws); !errors.Is(err, ErrNotFound) {
		t.Errorf("in an empty store: %v", err)
	}
	if p := r.propose(files{"a": "1\n"}); p != nil {
		t.Error("a draft without changes became a proposal")
	}
	first, second := r.propose(files{"a": "2\n"}), r.propose(files{"b": lines("AbcdeF")})
	_, err := r.store.Accept(ctx, r.ws, "", Choice{}, Disk{})
	if e := wantError[*SeveralError](t, err); !strings.Contains(e.Error(), first.ID) || !strings.Contains(e.Error(), second.ID) {
		t.Error(e)
	}
	if p, err := r.store.Get(first.ID[:7]); err != nil || p.ID != first.ID {
		t.Errorf("by prefix: %v", err)
	}
	if err := r.accept(second, 3); err == nil || !strings.Contains(err.Error(), "it has 2 hunks") {
		t.Errorf("a hunk that is not there: %v", err)
	}
	if err := openRig(t, t.TempDir(), r.store.dir).accept(first); err == nil || !strings.Contains(err.Error(), r.dir) {
		t.Errorf("from another workspace: %v", err)
	}

	r.must(errors.Join(r.accept(second, 2), r.accept(first)))
	_, err = r.store.Accept(ctx, r.ws, "", Choice{}, Disk{})
	r.must(err)
	if err := r.accept(first); !errors.Is(err, ErrNothing) {
		t.Errorf("a second accept: %v", err)
	}
	for _, want := range []files{{"a": "2\n", "b": lines("abcdeF")}, {"a": "1\n", "b": lines("abcdeF")}, {"a": "1\n", "b": lines("abcdef")}} {
		_, err := r.store.Undo(ctx, r.ws, "", Choice{}, Disk{})
		r.must(err)
		r.wantTree(want)
	}
	if _, err := r.store.Undo(ctx, r.ws, "", Choice{}, Disk{}); !errors.Is(err, ErrNothing) {
		t.Errorf("an undo too many: %v", err)
	}
	if info, _ := os.Stat(r.store.recordPath(first.ID, first.Root)); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the record's mode is %v", info.Mode())
	}
}

func TestRevise(t *testing.T) {
	ctx := t.Context()
	r := newRig(t, files{"f": lines("abcdefghijklm")})
	p := r.propose(files{"f": lines("AbcdEfghIjklM")})
	r.must(errors.Join(r.accept(p, 1), r.reject(p, 2)))
	r.write("f", lines("Abcdefghijkl!"))
	p, _ = r.store.Get(p.ID)
	d, conflicts, err := p.Draft(r.ws)
	r.must(err)
	if f, _ := d.Read("f"); f.Text != lines("AbcdefghIjkl!") || !slices.Equal(conflicts, []int{4}) {
		t.Fatalf("the draft holds %q, with conflicts %v", f.Text, conflicts)
	}
	r.must(d.Write("g", "more\n"))
	next, err := r.store.Revise(ctx, p.ID, d, Meta{Summary: "again"})
	r.must(err)
	if _, err := r.store.Accept(ctx, r.ws, p.ID, Choice{Revision: 1}, Disk{}); !errors.Is(err, ErrStale) || next.ID != p.ID ||
		next.Revision != 2 {
		t.Fatalf("revision %d of %s; accepting the old one: %v", next.Revision, next.ID, err)
	}
	r.must(r.accept(next))
	r.wantTree(files{"f": lines("AbcdefghIjkl!"), "g": "more\n"})
	for range 2 {
		_, err := r.store.Undo(ctx, r.ws, "", Choice{}, Disk{})
		r.must(err)
	}
	r.wantTree(files{"f": lines("abcdefghijkl!")})

	if last, err := r.store.Revise(ctx, p.ID, r.ws.NewDraft(), Meta{}); last != nil || err != nil {
		t.Fatalf("an empty revision: %v, %v", last, err)
	}
	r.wantStates(next, "r r")
}

func TestCheckGoesStale(t *testing.T) {
	const comment = "# pillion: go\n"
	r := newRig(t, files{"f": comment + lines("abcdef"), "old": "x\n"})
	p := r.create(r.draft(files{"f": comment + lines("AbcdeF"), "old": gone, "new": "x\n"}),
		Meta{Check: &Check{Outcome: Passed}, Comment: &Comment{"f", 1, comment}})
	want := func(stale bool, when string) {
		t.Helper()
		if r.status(p).CheckStale != stale {
			t.Fatalf("%s: stale is %t", when, !stale)
		}
	}
	want(false, "at first")
	r.must(r.accept(p, 1, 3))
	want(false, "after an accept")
	r.write("f", lines("Abcxdef"))
	want(true, "after typing")
	r.write("f", lines("Abcdef"))
	want(false, "after the typing is taken back")
	r.must(r.reject(p, 2))
	want(true, "after a reject")
	p, _ = r.store.Get(p.ID)
	d, _, err := p.Draft(r.ws)
	r.must(err)
	_, err = r.store.SetCheck(t.Context(), d, p.ID, p.Revision, &Check{Outcome: Failed})
	r.must(err)
	want(false, "after another check")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick := time.Tick(time.Millisecond)
	for deadline := time.Now().Add(time.Minute); !holds(); <-tick {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestUnsavedAcceptSeenFromAnotherProcess(t *testing.T) {
	before := files{"f": lines("abcdef"), "g": "1\n"}
	sidecar := newRig(t, before)
	sidecar.applier = editor{sidecar}
	cli := openRig(t, sidecar.dir, sidecar.store.dir)
	ctx, quit := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { sidecar.store.PublishDirty(ctx, sidecar.buffers, func(err error) { t.Error(err) }) })
	defer running.Wait()
	defer quit()

	p := cli.create(cli.draft(files{"f": lines("AbcdeF"), "g": "2\n"}), Meta{Check: &Check{Outcome: Passed}})
	sidecar.typeIn("other", "")
	eventually(t, "the sidecar publishes", func() bool { return len(cli.store.dirtyElsewhere()) > 0 })
	sidecar.must(sidecar.accept(p, 1))
	if !cli.status(p).Hunks[0].Unsaved {
		t.Fatal("the accept returned before its buffer was published")
	}
	cli.wantStates(p, "a p p")
	if !cli.status(p).CheckStale {
		t.Error("the check is fresh, on a text that this process cannot see")
	}
	for _, err := range []error{cli.accept(p), cli.undo(p)} {
		if e := wantError[*DirtyError](t, err); e.Path != "f" {
			t.Error(e)
		}
	}
	cli.wantTree(before)
	cli.must(cli.accept(p, 3))
	sidecar.wantStates(p, "a p a")

	quit() // without saving
	running.Wait()
	cli.wantStates(p, "p p a")
	cli.must(cli.accept(p))
	cli.wantTree(files{"f": lines("AbcdeF"), "g": "2\n"})
}

func TestDirtyPathsOfADeadSidecarAreVoid(t *testing.T) {
	r := newRig(t, files{"f": "1\n"})
	list := filepath.Join(r.store.dir, dirtyDir, "dead.json")
	r.must(atomicfile.Write(list, []byte(fmt.Sprintf(`{"format":1,"paths":[%q]}`, filepath.Join(r.dir, "f")))))
	r.must(r.accept(r.propose(files{"f": "2\n"})))
	if left, _ := os.ReadDir(filepath.Dir(list)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDiskRefusesItsOwnEditorsUnsavedBuffer(t *testing.T) {
	r := newRig(t, files{"f": "1\n"})
	p := r.propose(files{"f": gone})
	r.typeIn("f", "1\n")
	_ = wantError[*DirtyError](t, r.accept(p))
}

func TestWatchNoticesAnotherProcess(t *testing.T) {
	r := newRig(t, nil)
	ids := make(chan string, 16)
	r.must(r.store.Watch(t.Context(), func(id string) { ids <- id }))
	p := openRig(t, r.dir, r.store.dir).propose(files{"f": "x\n"})
	if id := <-ids; id != p.ID {
		t.Errorf("got %q, want %q", id, p.ID)
	}
}

func TestConcurrentAcceptsOnOneFileAllLand(t *testing.T) {
	const workers = 20
	spell := func(done func(int) bool) (s string) {
		for i := range workers {
			s += fmt.Sprintf("%d is %t\n", i, done(i))
		}
		return s
	}
	r := newRig(t, files{"f": spell(func(int) bool { return false })})
	var steps []func()
	for i := range workers {
		own := openRig(t, r.dir, r.store.dir)
		p := own.propose(files{"f": spell(func(k int) bool { return k == i })})
		steps = append(steps, func() {
			if err := errors.Join(own.accept(p), own.store.Recover(), own.undo(p), own.accept(p)); err != nil {
				t.Error(err)
			}
		})
	}
	var all sync.WaitGroup
	for _, step := range steps {
		all.Go(step)
	}
	all.Wait()
	r.wantTree(files{"f": spell(func(int) bool { return true })})
}

// slowDisk tells when it is reached, and then waits to be let go.
type slowDisk struct{ reached, resume chan struct{} }

func (d slowDisk) Apply(ctx context.Context, changes []FileOp) error {
	close(d.reached)
	<-d.resume
	return Disk{}.Apply(ctx, changes)
}

// waiter is a context that tells when somebody first waits on it.
type waiter struct {
	context.Context
	waits func()
}

func (w waiter) Done() <-chan struct{} {
	w.waits()
	return w.Context.Done()
}

func TestUndoMeansTheAcceptThatIsStillRunning(t *testing.T) {
	r := newRig(t, files{"a": "1\n", "b": "1\n"})
	r.must(r.accept(r.propose(files{"a": "2\n"})))
	slow, p := slowDisk{make(chan struct{}), make(chan struct{})}, r.propose(files{"b": "2\n"})
	r.applier = slow
	accepted := make(chan error)
	go func() { accepted <- r.accept(p) }()
	<-slow.reached
	_, err := r.store.Undo(waiter{t.Context(), sync.OnceFunc(func() { close(slow.resume) })}, r.ws, "", Choice{}, Disk{})
	r.must(errors.Join(err, <-accepted))
	r.wantTree(files{"a": "2\n", "b": "1\n"})
}

func TestPrune(t *testing.T) {
	r := newRig(t, nil)
	made := map[string]*Proposal{}
	for _, name := range []string{"pending", "accepted", "rejected", "taken back"} {
		made[name] = r.propose(files{name: "x\n"})
	}
	r.must(errors.Join(r.accept(made["accepted"]), r.reject(made["rejected"]), r.accept(made["taken back"]),
		os.Remove(filepath.Join(r.dir, "taken back"))))
	left := func(after time.Duration) (names []string) {
		r.must(r.store.Prune(time.Now().Add(after)))
		all, err := r.store.List(r.dir)
		r.must(err)
		for _, p := range all {
			names = append(names, p.Files[0].Path)
		}
		slices.Sort(names)
		return names
	}
	if got := left(KeepFor - day); len(got) != 4 {
		t.Errorf("too early, only %q are left", got)
	}
	if got := left(KeepFor + day); !slices.Equal(got, []string{"pending", "taken back"}) {
		t.Errorf("%q are left", got)
	}
}

func TestUnreadableRecordsAreNamedAndKept(t *testing.T) {
	r := newRig(t, nil)
	good, bad := r.propose(files{"a": "x\n"}), r.propose(files{"b": "y\n"})
	file := r.store.recordPath(bad.ID, bad.Root)
	data, err := os.ReadFile(file)
	r.must(err)
	for want, content := range map[error][]byte{
		errDamaged:   append(slices.Clone(data[:len(data)-2]), "z\n"...),
		txn.ErrNewer: bytes.Replace(data, []byte("proposal 1"), []byte("proposal 2"), 1),
	} {
		r.must(os.WriteFile(file, content, 0o600))
		r.must(r.store.Prune(time.Now().Add(2 * KeepFor)))
		all, err := r.store.List(r.dir)
		if len(all) != 1 || all[0].ID != good.ID || !errors.Is(err, want) || !strings.Contains(err.Error(), file) ||
			!errors.Is(r.accept(bad), want) {
			t.Errorf("got %d proposals and %v, want one and %v", len(all), err, want)
		}
	}
}

// The files in testdata were written by format 1. Every release must open them as they are.
func TestStoredFormat1(t *testing.T) {
	r := newRig(t, files{"main.txt": "typed\r\nONE\r\n2\r\n3\r\n4\r\ncaf\xe9\r\n", "old": "moved\n", "gone": "bye\n", "blob": "\x00\x01"})
	p, err := load("testdata/format1.proposal")
	r.must(err)
	if p.Summary != "Every kind of hunk" || p.Session != "s1" || p.Check.Outcome != Passed || len(p.Sources) != 1 {
		t.Errorf("got %+v", p.Meta)
	}
	p.Root = r.dir
	r.must(r.store.save(p))
	r.wantStates(p, "p p p a p p")
	r.must(r.accept(p))
	r.wantTree(files{"main.txt": "typed\r\nONE\r\n2\r\n3\r\n4\r\nth\xe9\r\n", "sub/new": "moved\n", "made": "\xef\xbb\xbfhi\n",
		"blob": "\x00\x02"})
	r.must(r.undo(p))
	r.wantText("main.txt", "typed\r\n# pillion: go\r\n1\r\n2\r\n3\r\n4\r\ncaf\xe9\r\n")

	shared, err := load("testdata/format1-shared.proposal")
	r.must(err)
	if f := shared.Files[0]; f.Before.Text != lines("abcde") || f.After.Text != lines("abXYde") {
		t.Errorf("the texts are %q and %q", f.Before.Text, f.After.Text)
	}

	r = interrupted(t)
	r.must(r.store.Recover())
	r.wantTree(files{"done": "new\n", "edited": "new\n", "sub/moved": "m\n"})
}

// interrupted returns a workspace whose accept was killed after its first step.
func interrupted(t *testing.T) *rig {
	r := newRig(t, files{"done": "new\n", "edited": "old\n", ".pillion-T-1.tmp": "new\n", "deleted": "old\n", "from": "m\n"})
	r.must(os.Mkdir(filepath.Join(r.dir, "sub"), 0o755))
	data, err := os.ReadFile("testdata/format1.committed")
	r.must(err)
	data = bytes.Replace(data, []byte(`"/project"`), fmt.Appendf(nil, "%q", r.dir), 1)
	r.must(atomicfile.Write(string(r.store.journal(rootKey(r.dir)))+txn.Committed, data))
	return r
}

func TestRecoverySparesWhatWasEditedSince(t *testing.T) {
	r := interrupted(t)
	r.write("edited", "mine\n")
	if err := r.store.Recover(); err == nil || !strings.Contains(err.Error(), "edited has changed since") {
		t.Errorf("got %v", err)
	}
	r.wantTree(files{"done": "new\n", "edited": "mine\n", "sub/moved": "m\n"})
	r.must(r.store.Recover())
}

// Whatever a record holds, it is refused or it is safe to use.
func FuzzRecord(f *testing.F) {
	data, err := os.ReadFile("testdata/format1.proposal")
	if err != nil {
		f.Fatal(err)
	}
	_, body, _ := bytes.Cut(data, []byte("\n"))
	f.Add(body, "typed\nONE\n2\n")
	f.Fuzz(func(t *testing.T, body []byte, now string) {
		p, err := decodeBody(body)
		if err != nil {
			return
		}
		if again, err := decode(encode(p)); err != nil || again.Patch() != p.Patch() || again.Diff().Text != p.Diff().Text {
			t.Fatalf("stored again, it differs: %v", err)
		}
		for i := range p.Files {
			v := p.Files[i].layOver(workspace.File{Content: workspace.NewContent([]byte(now), 0)})
			v.record(v.merge(v.toAccept(nil), i%2 == 0, true))
		}
	})
}
