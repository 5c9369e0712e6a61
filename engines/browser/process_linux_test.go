package browser

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pillion/engines/httpx"
)

// ownTemp makes profiles go to a folder of the test's, and returns it.
func ownTemp(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "t")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// processesIn maps the id of each process that names dir to its command line.
func processesIn(dir string) map[int]string {
	found := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		line, _ := os.ReadFile(file)
		if strings.Contains(string(line), dir+"/") {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			found[pid] = string(line)
		}
	}
	return found
}

func wantNothingLeft(t *testing.T, dir string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for range time.Tick(20 * time.Millisecond) {
		entries, _ := os.ReadDir(dir)
		processes := processesIn(dir)
		if len(entries) == 0 && len(processes) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left behind: %v, %v", entries, processes)
		}
	}
}

func TestACrashIsAnErrorAndLeavesNothing(t *testing.T) {
	for want, isVictim := range map[string]func(line string) bool{
		"crashed the browser's tab": func(line string) bool { return strings.Contains(line, "--type=renderer") },
		"the browser ended": func(line string) bool {
			return strings.Contains(line, "--headless") && !strings.Contains(line, "--type=")
		},
	} {
		dir := ownTemp(t)
		n, mux := newNetwork(t, map[string]string{"/page": `<img src=/crash>`})
		mux.HandleFunc("/crash", func(_ http.ResponseWriter, r *http.Request) {
			for pid, line := range processesIn(dir) {
				if isVictim(line) {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			<-r.Context().Done()
		})
		_, err := chromium(t).Render(t.Context(), Request{URL: "http://site.example/page", Guard: n.guard()})
		wantIn(t, fmt.Sprint(err), want)
		wantNothingLeft(t, dir)
	}
}

func TestAProgramThatNeverAnswersEndsWithTheTimeout(t *testing.T) {
	program := filepath.Join(t.TempDir(), "browser")
	if err := os.WriteFile(program, []byte("#!/bin/sh\ntrap '' TERM; sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	dir := ownTemp(t)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Browser{Program: program}.Render(ctx, Request{URL: "http://site.example/", Offline: true})
	wantIn(t, fmt.Sprint(err), "showed nothing in time")
	wantNothingLeft(t, dir)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	b := chromium(t)
	if url := os.Getenv("RENDER_UNTIL_KILLED"); url != "" {
		_, err := b.Render(t.Context(), Request{URL: url, Guard: httpx.Guard{AllowPrivate: true, Proxy: httpx.Direct}})
		t.Fatalf("it was not killed: %v", err)
	}
	dir := ownTemp(t)
	n, mux := newNetwork(t, map[string]string{"/page": `<img src=/loading>`})
	loading := make(chan struct{}, 1)
	mux.HandleFunc("/loading", func(_ http.ResponseWriter, r *http.Request) {
		loading <- struct{}{}
		<-r.Context().Done()
	})
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "RENDER_UNTIL_KILLED="+n.server.URL+"/page")
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- parent.Wait() }()
	select {
	case <-loading:
	case err := <-exited:
		t.Fatalf("the page was not loaded: %v", err)
	}
	running := len(processesIn(dir))
	_ = parent.Process.Kill()
	<-exited
	if running < 2 {
		t.Errorf("only %d processes were seen while it ran", running)
	}
	wantNothingLeft(t, dir)
}
