package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// A pty is pillion on a terminal whose bytes are read directly, since asking tmux takes longer than what is timed.
type pty struct {
	*os.File
	b   *testing.B
	cmd *exec.Cmd
}

func (u *user) onPty(b *testing.B, args ...string) *pty {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		b.Skip(err)
	}
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	err = errors.Join(err, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	device, openErr := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err := errors.Join(err, openErr); err != nil {
		b.Fatal(err)
	}
	defer device.Close()
	cmd := u.command(args...)
	cmd.Env = append(slices.Clip(cmd.Env), "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = device, device, device
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	return &pty{os.NewFile(uintptr(fd), "pty"), b, cmd}
}

func (p *pty) close() {
	_ = p.cmd.Process.Kill() // it may have ended
	_ = p.cmd.Wait()
	p.Close()
}

// time does something, and returns how long it is until text is written to the terminal.
func (p *pty) time(text string, do func()) time.Duration {
	start := time.Now()
	do()
	_ = p.SetReadDeadline(start.Add(time.Minute)) // a pty has deadlines
	var seen []byte
	for piece := make([]byte, 1<<16); !bytes.Contains(seen, []byte(text)); {
		n, err := p.Read(piece)
		if err != nil {
			p.b.Fatalf("awaiting %q: %v\n%q", text, err, seen)
		}
		seen = append(seen[max(len(seen)-len(text), 0):], piece[:n]...)
	}
	return time.Since(start)
}

func (p *pty) await(text string) { p.time(text, func() {}) }

func (p *pty) send(text string) { fmt.Fprint(p, text) }

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}

func (u *user) sessionsFolder() string { return filepath.Join(u.home, ".local/share/pillion/sessions") }

// saveTurns stores a conversation whose every turn has a command and an answer with code.
func (u *user) saveTurns(n int) {
	s := session.OpenStore(u.sessionsFolder()).New()
	err := s.Lock()
	for i := range n {
		prompt, id := fmt.Sprint("question ", i), fmt.Sprint("c", i)
		err = errors.Join(err, s.Begin(session.Turn{Prompt: prompt, Root: u.dir}))
		for _, data := range []event.Data{
			event.TurnStarted{Turn: i + 1, Prompt: prompt},
			event.ToolStarted{ID: id, Name: "shell_run", Kind: event.Runs, Subject: "go test ./..."},
			event.ToolEnded{ID: id, Name: "shell_run", Output: strings.Repeat("ok  \tsome/package\t0.1s\n", 20)},
			event.Text{Text: sampleAnswer},
			event.Usage{Model: "test/scripted", Usage: llm.Usage{Input: 100}},
			event.TurnEnded{End: event.Done},
		} {
			s.Record(data)
		}
		err = errors.Join(err, s.Add(llm.Message{Role: llm.User, Text: prompt}), s.Add(llm.Message{Role: llm.Assistant, Text: sampleAnswer}))
	}
	if err := errors.Join(err, s.Unlock()); err != nil {
		u.t.Fatal(err)
	}
}

// BenchmarkConversationOpens runs from the start of the process to the composer, with 500 turns against one.
func BenchmarkConversationOpens(b *testing.B) {
	var cpu time.Duration // of the last opening of 500 turns
	opening := func(turns int) func() {
		u := newUser(b, nil)
		u.model("")
		u.saveTurns(turns)
		return func() {
			p := u.onPty(b, "-c")
			p.await("Enter sends")
			p.close()
			if turns > 1 {
				cpu = p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
			}
		}
	}
	testenv.Versus(b, "1-turn", opening(500), opening(1))
	b.ReportMetric(cpu.Seconds()*1000, "cpu-ms")
}

// BenchmarkStreamedWord runs from the server's sending a word, with no space after it, to its bytes on the terminal.
func BenchmarkStreamedWord(b *testing.B) {
	for _, turns := range []int{1, 500} {
		b.Run(fmt.Sprint("after-", turns, "-turns"), func(b *testing.B) {
			u := newUser(b, nil)
			model := u.model("")
			u.saveTurns(turns)
			p := u.onPty(b, "-c")
			defer p.close()
			p.await("Enter sends")
			var times []time.Duration
			for i := 0; b.Loop(); i++ {
				first, word := string(rune('一'+2*i)), string(rune('一'+2*i+1)) // each is written whole, and only in this turn
				reply, release := llmtest.HeldAfter(1, llmtest.Text(first+" ", word))
				model.Add(reply)
				p.send("go\r")
				p.await(first)
				times = append(times, p.time(word, release))
			}
			reportTimes(b, times)
		})
	}
}

// BenchmarkTypingDuringAFlood times the echo of a key while a command prints 100 MB over and over.
func BenchmarkTypingDuringAFlood(b *testing.B) {
	u := newUser(b, nil)
	flood := "while yes 'a line of a flood' | head -c 100000000; [ ! -e enough ]; do :; done"
	u.model("review-mode: never", shellCall(flood, true), llmtest.Text("Ω"))
	p := u.onPty(b, "ask", "--chat", "go")
	defer p.close()
	p.await("│ a line")
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		key := string(rune('а' + i%32))
		times = append(times, p.time(key, func() { p.send("\x15" + key) }))
	}
	testenv.WriteFiles(b, u.dir, map[string]string{"enough": ""})
	p.await("Ω")
	reportTimes(b, times)
	stored := 0
	for _, content := range tree(b, u.sessionsFolder()) {
		stored += len(content)
	}
	b.ReportMetric(float64(stored)/1000, "session-kB")
}
