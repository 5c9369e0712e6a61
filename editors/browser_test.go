//go:build unix

package editors_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"pillion/editors/testenv"
)

// A browser shows code-server's workbench in Chromium, through vscode/test/browser.mjs.
type browser struct {
	*world
	requests io.Writer
	replies  *json.Decoder
}

// startGroup starts cmd and ends it, with all that it started, after the test.
func (w *world) startGroup(cmd *exec.Cmd) {
	w.t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // it was killed
	})
}

// startCodeServer returns the address of a new code-server.
func (w *world) startCodeServer(flags ...string) string {
	w.t.Helper()
	log, err := os.Create(filepath.Join(w.home, "code-server.log"))
	if err != nil {
		w.t.Fatal(err)
	}
	defer log.Close()
	cmd := w.command(filepath.Join(w.bin, "code-server"), append(flags, "--auth", "none", "--bind-addr", "127.0.0.1:0",
		"--disable-telemetry", "--disable-update-check", "--disable-proxy", "--disable-getting-started-override")...)
	cmd.Stdout, cmd.Stderr = log, log
	w.startGroup(cmd)
	w.screen = func() string { data, _ := os.ReadFile(log.Name()); return string(data) }
	listening := regexp.MustCompile(`HTTP server listening on (http://127\.0\.0\.1:\d+/)`)
	w.await("code-server listen", func() bool { return listening.MatchString(w.screen()) })
	return listening.FindStringSubmatch(w.screen())[1]
}

func (w *world) openBrowser(address string) *browser {
	w.t.Helper()
	script, _ := filepath.Abs("vscode/test/browser.mjs")
	cmd := w.command(testenv.Need(w.t, "node"), script, testenv.Need(w.t, "chromium"))
	cmd.Stderr = os.Stderr
	requests, errIn := cmd.StdinPipe()
	replies, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		requests.Close()
		if err := cmd.Wait(); err != nil {
			w.t.Errorf("the browser: %v", err)
		}
	})
	b := &browser{w, requests, json.NewDecoder(bufio.NewReader(replies))}
	b.do("open", address+"?folder="+url.QueryEscape(w.project))
	w.screen = func() string { return b.read(".monaco-workbench") + "\nThe chat shows:\n" + b.read("chat:body") }
	w.t.Cleanup(func() {
		if w.t.Failed() {
			b.screenshot("failure")
			logs, _ := filepath.Glob(filepath.Join(w.home, ".local/share/code-server/logs/*/exthost*/remoteexthost.log"))
			for _, log := range logs {
				data, _ := os.ReadFile(log)
				w.t.Logf("the extension host's errors:\n%s", bytes.Join(regexp.MustCompile(`\[error\].*\n(\s.*\n)*`).FindAll(data, -1), nil))
			}
		}
	})
	return b
}

// screenshot saves a picture, which `go test -artifacts` keeps.
func (b *browser) screenshot(name string) {
	_, _ = b.try(patience, "screenshot", filepath.Join(b.t.ArtifactDir(), name+".png")) // nothing depends on it
}

// try runs one of the script's actions, which waits that long for its element.
func (b *browser) try(limit time.Duration, action ...string) (string, error) {
	b.t.Helper()
	var reply struct{ Text, Error string }
	request := append([]string{fmt.Sprint(limit.Milliseconds())}, action...)
	if err := errors.Join(json.NewEncoder(b.requests).Encode(request), b.replies.Decode(&reply)); err != nil {
		b.t.Fatalf("the browser has gone: %v", err)
	}
	if reply.Error != "" {
		return "", errors.New(reply.Error)
	}
	return reply.Text, nil
}

func (b *browser) do(action ...string) {
	b.t.Helper()
	if _, err := b.try(patience, action...); err != nil {
		b.t.Fatalf("%q: %v\nThe editor shows:\n%s", action, err, b.screen())
	}
}

func (b *browser) read(selector string) string {
	text, _ := b.try(patience, "read", selector) // a frame that is loading has no text yet
	return text
}

// showing returns a condition: the selected elements' text matches pattern.
func (b *browser) showing(selector, pattern string) func() bool {
	expression := regexp.MustCompile(pattern)
	return func() bool { return expression.MatchString(b.read(selector)) }
}

func (b *browser) sees(selector, pattern string) {
	b.t.Helper()
	b.await(fmt.Sprintf("%q in %s", pattern, selector), b.showing(selector, pattern))
}
