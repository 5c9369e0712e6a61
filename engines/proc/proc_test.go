//go:build unix

package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

func sh(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

func TestStreamsAndStatus(t *testing.T) {
	const script = "cat; echo out; echo err >&2; echo more; exit 3"
	res, err := Run(t.Context(), sh(script), Options{})
	wrongOutput := string(res.Stdout) != "out\nmore\n" || string(res.Stderr) != "err\n"
	if wrongOutput || res.ExitCode != 3 || err == nil || err.Error() != "sh exited with status 3: err" {
		t.Errorf("got %+v, %v", res, err)
	}
	res, _ = Run(t.Context(), sh(script), Options{Combine: true})
	if string(res.Stdout) != "out\nerr\nmore\n" {
		t.Errorf("combined: %q", res.Stdout)
	}
	res, _ = Run(t.Context(), sh("kill -KILL $$"), Options{})
	if res.ExitCode != 137 {
		t.Errorf("killed: %d", res.ExitCode)
	}
	if _, err = Run(t.Context(), exec.Command("no-such-program"), Options{}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing: %v", err)
	}
}

// witness is a pipe that a command and its descendants hold as descriptor 3.
// It ends when the last of them has.
type witness struct {
	*bufio.Reader
	t     *testing.T
	write *os.File
}

func newWitness(t *testing.T, cmd *exec.Cmd) witness {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	_ = r.SetReadDeadline(time.Now().Add(time.Minute))
	cmd.ExtraFiles = []*os.File{w}
	return witness{bufio.NewReader(r), t, w}
}

func (w witness) wantAllEnded() {
	w.t.Helper()
	w.write.Close()
	if _, err := io.ReadAll(w); err != nil {
		w.t.Errorf("a descendant is still running: %v", err)
	}
}

func TestADescendantDoesNotHoldTheRunOpen(t *testing.T) {
	t.Parallel()
	cmd := sh("sleep 600 & echo ok")
	w := newWitness(t, cmd)
	if res, err := Run(t.Context(), cmd, Options{Timeout: 5 * time.Minute}); err != nil || string(res.Stdout) != "ok\n" {
		t.Errorf("got %q, %v", res.Stdout, err)
	}
	w.wantAllEnded()
}

func TestTimeoutEndsTheGroup(t *testing.T) {
	t.Parallel()
	cmd := sh("sleep 600 & sleep 600")
	w := newWitness(t, cmd)
	if _, err := Run(t.Context(), cmd, Options{Timeout: 100 * time.Millisecond}); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
	w.wantAllEnded()
}

func TestCancelEndsAGroupThatIgnoresRequests(t *testing.T) {
	t.Parallel()
	cmd := sh("trap '' TERM; echo before; sleep 600 & echo >&3; wait")
	w := newWitness(t, cmd)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = w.ReadByte()
		cancel()
	}()
	if res, err := Run(ctx, cmd, Options{}); !errors.Is(err, context.Canceled) || string(res.Stdout) != "before\n" {
		t.Errorf("got %q, %v", res.Stdout, err)
	}
	w.wantAllEnded()
}

func TestOurDeathEndsTheGroup(t *testing.T) {
	if os.Getenv("PILLION_TEST_PARENT") != "" {
		cmd, witness := sh("sleep 600 & head -c 1000000 /dev/zero; echo >&3; wait"), os.NewFile(3, "witness")
		cmd.ExtraFiles = []*os.File{witness}
		_, _ = Run(t.Context(), cmd, Options{})
		return
	}
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		parent := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
		parent.Env = append(os.Environ(), "PILLION_TEST_PARENT=1")
		w := newWitness(t, parent)
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := w.ReadByte(); err != nil {
			t.Error(err)
		}
		_ = parent.Process.Signal(signal)
		_ = parent.Wait()
		w.wantAllEnded()
	}
}

func TestCaptureKeepsBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"exactly twenty bytes":                        "exactly twenty bytes",
		"one\ntwo\nthree\nfour\nfive\nsix\nseven\n":   "one\ntwo\n[21 bytes left out]\nseven\n",
		"a" + strings.Repeat("é", 1000) + "z":         "aéééé\n[1984 bytes left out]\nééééz",
		"first " + strings.Repeat("x", 99) + " final": "first xxxx\n[91 bytes left out]\nxxxx final",
	} {
		for _, size := range []int{1, 7, len(text)} {
			c := NewCapture(20)
			for i := 0; i < len(text); i += size {
				_, _ = c.Write([]byte(text[i:min(i+size, len(text))]))
			}
			if got := c.Bytes(); string(got) != want || !utf8.Valid(got) || c.Truncated() != (text != want) {
				t.Errorf("in pieces of %d: got %q, want %q", size, got, want)
			}
		}
	}
}
