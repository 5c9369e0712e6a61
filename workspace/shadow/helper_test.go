package shadow

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

// The interpreter is the shell on Windows, and works anywhere.
func TestBuiltInShell(t *testing.T) {
	dir := t.TempDir()
	for script, want := range map[string]struct {
		output string
		code   int
	}{
		"for w in a b; do echo $w >> f; done; read first < f; echo $first | { read x; echo got $x; }": {"got a\n", 0},
		"go env GOOS >/dev/null && exit 3": {"", 3},
		"no-such-program 2>/dev/null":      {"", 127},
		"echo 'open":                       {"", 2},
	} {
		if _, err := exec.LookPath("go"); err != nil && strings.HasPrefix(script, "go ") {
			continue
		}
		cmd := new(exec.Cmd)
		if err := (plan{Dir: dir, Interpret: true}).invoke(cmd, []string{script}); err != nil {
			t.Fatal(err)
		}
		out, _ := cmd.Output()
		if string(out) != want.output || cmd.ProcessState.ExitCode() != want.code {
			t.Errorf("%s: got %q and %v, want %v", script, out, cmd.ProcessState, want)
		}
	}
}

func TestSeatbeltLetsTheInnerPathDecide(t *testing.T) {
	args := seatbelt(plan{Writable: []string{"/tmp/ws/cache", "/tmp"}, Protected: []string{`/tmp/w"s`}})
	if want := []string{"sandbox-exec", "-D", "P0=/tmp", "-D", `P1=/tmp/w"s`, "-D", "P2=/tmp/ws/cache", "-p"}; !slices.Equal(args[:8], want) {
		t.Errorf("got %q", args)
	}
	const rules = `(allow file-write* (subpath (param "P0")))(deny file-write* (subpath (param "P1")))(allow file-write* (subpath (param "P2")))`
	if !strings.HasPrefix(args[8], "(version 1)(allow default)(deny file-write*)") || !strings.HasSuffix(args[8], rules) {
		t.Errorf("got %s", args[8])
	}
}

func TestWhereCommandsMayWrite(t *testing.T) {
	home, env := testenv.Environ(t)
	testenv.WriteFiles(t, home, map[string]string{"work/go.sum": "", ".tool/state": "", "Documents/letter": "", ".cargo/bin/cargo": ""})
	for settings, want := range map[bool]string{false: ".cache go/pkg", true: ".cache .cargo .tool go/pkg"} {
		var got []string
		for _, path := range writable(filepath.Join(home, "work"), env, settings) {
			if rel, ok := strings.CutPrefix(path, home+string(os.PathSeparator)); ok {
				got = append(got, filepath.ToSlash(rel))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with settings = %v: got %q, want %s", settings, got, want)
		}
	}
}

func TestRelocationMovesWholePathsOnly(t *testing.T) {
	r := relocation{"/w/app", "/m"}
	for text, want := range map[string]string{
		"/w/app/a.go:1 (/w/app) in /w/app.":        "/m/a.go:1 (/m) in /m.",
		"-I/w/app/x P=/w/app:/w/app file:///w/app": "-I/m/x P=/m:/m file:///m",
		"\x1b[1m/w/app/a.go":                       "\x1b[1m/m/a.go",
		"/w/apple /w/app.git /other/w/app ./w/app": "/w/apple /w/app.git /other/w/app ./w/app",
	} {
		if got := r.text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOutputIsRewrittenHoweverItIsCut(t *testing.T) {
	const text = "one /w/app/x\ntwo\r/w/app"
	for cut := range len(text) {
		var out strings.Builder
		w := &lineWriter{w: &out, rewrite: relocation{"/w/app", "/m"}.text}
		_, _ = w.Write([]byte(text[:cut]))
		_, _ = w.Write([]byte(text[cut:]))
		if w.flush(); out.String() != "one /m/x\ntwo\r/m" {
			t.Errorf("cut at %d: %q", cut, out.String())
		}
	}
}
