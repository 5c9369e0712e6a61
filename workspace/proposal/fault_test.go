package proposal

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace/proposal/txn"
)

// again returns a command that runs the current test in a process of its own,
// where childArgs returns args.
func again(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), "PILLION_TEST_CHILD="+strings.Join(args, "\n"))
	return cmd
}

func childArgs() []string {
	return strings.FieldsFunc(os.Getenv("PILLION_TEST_CHILD"), func(r rune) bool { return r == '\n' })
}

// manyFiles is a change with several steps of each kind.
func manyFiles(size int) (before, changes files) {
	before, changes = files{"src/kept": "kept\n"}, files{}
	for i := range 4 {
		name := func(s string) string { return fmt.Sprint(s, i) }
		body := strings.Repeat(name("line ")+"\n", size/7)
		before[name("src/edited")], changes[name("src/edited")] = "old\n"+body, "new\n"+body+strings.ToUpper(body)
		before[name("src/deleted")], changes[name("src/deleted")] = name("deleted"), gone
		before[name("src/moved")], changes[name("src/moved")], changes[name("to/deep/moved")] = name("moved"), gone, name("moved")
		changes[name("new/made")] = body
	}
	return before, changes
}

// linkAway gives one of manyFiles a hard link in dir, so that it is overwritten in place.
func linkAway(r *rig, dir string) {
	r.must(os.Link(filepath.Join(r.dir, "src/edited1"), filepath.Join(dir, "link")))
}

// toggleUntilKilled accepts and undoes a proposal in turns, and kills its own
// process after a delay. Its arguments are the workspace, the store, the id and the delay.
func toggleUntilKilled(t *testing.T, args []string) {
	r, p := openRig(t, args[0], args[1]), &Proposal{ID: args[2]}
	delay, _ := strconv.Atoi(args[3])
	steps := []func(*Proposal, ...int) error{r.accept, r.undo}
	next := map[State]int{Accepted: 1}[r.status(p).State]
	time.AfterFunc(time.Duration(delay), func() {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
	})
	for ; ; next++ {
		r.must(steps[next%2](p))
	}
}

func TestKilledAcceptsAndUndosAreAllOrNothing(t *testing.T) {
	if args := childArgs(); len(args) > 0 {
		toggleUntilKilled(t, args)
	}
	survivesKills(t, testenv.TempDir(t), 200, func() {})
}

// survivesKills works in the folder disk, and calls afterKill before each recovery.
func survivesKills(t *testing.T, disk string, kills int, afterKill func()) {
	before, changes := manyFiles(100)
	after := changed(before, changes)
	testenv.WriteFiles(t, filepath.Join(disk, "project"), before)
	r := openRig(t, filepath.Join(disk, "project"), filepath.Join(disk, "store"))
	linkAway(r, disk)
	p := r.propose(changes)
	start := time.Now()
	r.must(r.accept(p))
	r.must(r.undo(p))
	cycle := min(time.Since(start), 40*time.Millisecond)

	rng := rand.New(rand.NewPCG(5, 5))
	stages := map[string]int{}
	for kill := range kills {
		out, _ := again(t, r.dir, r.store.dir, p.ID, fmt.Sprint(rng.Int64N(int64(cycle)))).CombinedOutput()
		if strings.Contains(string(out), "FAIL") || strings.Contains(string(out), "panic") {
			t.Fatalf("the child failed:\n%s", out)
		}
		afterKill()
		stage := "no journal"
		if journals, _ := os.ReadDir(filepath.Join(r.store.dir, journalDir)); len(journals) > 0 {
			stage = filepath.Ext(journals[0].Name())
		}
		stages[stage]++
		r.must(r.store.Recover())
		tree, state := r.tree(), r.status(p).State
		if want := map[State]files{Pending: before, Accepted: after}[state]; !maps.Equal(tree, want) {
			t.Fatalf("kill %d (%s) left the proposal %s, and the files (-want +got):\n%s", kill, stage, state, cmp.Diff(want, tree))
		}
	}
	t.Logf("killed at: %v", stages)
	if stages[txn.Begun]+stages[txn.Committed] == 0 {
		t.Error("no kill fell inside a write")
	}
}
