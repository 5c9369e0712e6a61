package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A Screen is a shell command running in a tmux server of its own.
type Screen struct {
	t            testing.TB
	tmux, socket string
	cmd          ScreenCommand
}

// ScreenCommand says what a Screen runs. When Script has ended, the screen
// shows "[exit N]".
type ScreenCommand struct {
	Script, Dir   string
	Env           []string
	Columns, Rows int
}

// OpenScreen starts a command, which ends with the test. It needs tmux.
func OpenScreen(t testing.TB, cmd ScreenCommand) *Screen {
	t.Helper()
	tmux := Need(t, "tmux")
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	s := &Screen{t, tmux, filepath.Join(dir, "socket"), cmd}
	ended := filepath.Join(dir, "ended")
	group := s.control("new-session", "-d", "-P", "-F", "-#{pane_pid}", "-x", strconv.Itoa(cmd.Columns), "-y", strconv.Itoa(cmd.Rows),
		"sh", "-c", "trap : INT HUP\n"+cmd.Script+"\necho \"[exit $?]\"; touch '"+ended+"'; read line")
	t.Cleanup(func() {
		s.control("kill-server")
		// Nothing may still be writing when the test's folders are removed.
		if !poll(10*time.Second, func() bool { _, err := os.Stat(ended); return err == nil }) {
			_ = exec.Command("sh", "-c", "kill -KILL "+group).Run() // it may have just ended
		}
		os.RemoveAll(dir)
	})
	return s
}

func (s *Screen) control(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(s.tmux, append([]string{"-u", "-f", os.DevNull, "-S", s.socket}, args...)...)
	cmd.Dir, cmd.Env = s.cmd.Dir, s.cmd.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Type types text.
func (s *Screen) Type(text string) { s.control("send-keys", "-l", "--", text) }

// Press presses keys, named as tmux does: Enter, Down, C-j.
func (s *Screen) Press(keys ...string) { s.control(append([]string{"send-keys"}, keys...)...) }

// Paste pastes text as a terminal does.
func (s *Screen) Paste(text string) {
	s.control("set-buffer", "--", text)
	s.control("paste-buffer", "-p")
}

// Resize changes the terminal's size.
func (s *Screen) Resize(columns, rows int) {
	s.control("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Text returns what is on the screen.
func (s *Screen) Text() string { return strings.TrimRight(s.control("capture-pane", "-p"), "\n") }

// Styled is Text with the escape sequences of its colours.
func (s *Screen) Styled() string { return s.control("capture-pane", "-p", "-e") }

// Await waits until the screen matches a regular expression, in which ^ and $
// are the ends of a line. With go test -v it logs the screen.
func (s *Screen) Await(pattern string) string {
	s.t.Helper()
	var text string
	expression := regexp.MustCompile("(?m)" + pattern)
	matched := poll(time.Minute, func() bool { text = s.Text(); return expression.MatchString(text) })
	report := fmt.Sprintf("awaiting %q:\n%s", pattern, text)
	if !matched {
		s.t.Fatal(report)
	} else if testing.Verbose() {
		s.t.Log(report)
	}
	return text
}

func poll(patience time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
