package failover

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// TestMain doubles as one of the processes of TestParallelProcessesLoseNoRecord.
func TestMain(m *testing.M) {
	dir := os.Getenv("COOLDOWN_TEST_DIR")
	if dir == "" {
		m.Run()
		return
	}
	_, _ = io.ReadAll(os.Stdin) // all start together
	for i := range 5 {
		if err := OpenCooldowns(dir).Set(fmt.Sprint(os.Getpid(), "/", i), "key", time.Hour, "spent"); err != nil {
			panic(err)
		}
	}
}

func TestParallelProcessesLoseNoRecord(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	start, gate, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer start.Close()
	self, _ := os.Executable()
	var children []*exec.Cmd
	for range 20 {
		child := exec.Command(self)
		child.Env, child.Stdin, child.Stderr = append(os.Environ(), "COOLDOWN_TEST_DIR="+dir), start, os.Stderr
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		children = append(children, child)
	}
	gate.Close()
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Error(err)
		}
	}
	if n := len(OpenCooldowns(dir).List()); n != 100 {
		t.Errorf("%d of 100 records were kept", n)
	}
}

func TestStore(t *testing.T) {
	store := OpenCooldowns(t.TempDir())
	if err := os.WriteFile(store.Path(), []byte(`{"version":1,"cooldo`), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := store.Set("a", "the-secret-key", time.Hour, "spent"); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(store.Path())
	info, _ := os.Stat(store.Path())
	if _, found := Find(store.List(), "a", "the-secret-key"); !found || strings.Contains(string(data), "secret") {
		t.Errorf("want a record without the key in place of the damaged file, got %s", data)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %s", info.Mode())
	}
	if err := store.Clear(); err != nil || len(store.List()) != 0 {
		t.Errorf("after Clear: %v, %v", store.List(), err)
	}
}

// The fixture is a stored format: it is never edited, and every release opens it.
func TestVersion1Opens(t *testing.T) {
	got, _ := Find(OpenCooldowns("testdata/v1").List(), "openai/gpt-5.4", "the-secret-key")
	at := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	if want := (Cooldown{"openai/gpt-5.4", Fingerprint("the-secret-key"), at.AddDate(200, 0, 0), "out of quota", at}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSuccessWritesNothing(t *testing.T) {
	dir := t.TempDir()
	_, _, err := play(t.Context(), Policy{Cooldowns: OpenCooldowns(dir)}, engine("a", answers))
	if entries, _ := os.ReadDir(dir); err != nil || len(entries) != 0 {
		t.Errorf("%v, %v", entries, err)
	}
}

func TestUnwritableStateCostsOnlyAWarning(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, out, err := play(t.Context(), Policy{Cooldowns: OpenCooldowns(file)}, engine("a", fails(Quota, 0)), engine("b", answers))
	if err != nil || len(out.Warnings) != 1 || !strings.Contains(out.Warnings[0], "could not be saved") {
		t.Errorf("%q, %v", out.Warnings, err)
	}
}
