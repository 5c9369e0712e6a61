package shadow

import (
	"os/exec"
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
	const rules = `(allow file-write* (subpath (param "P0")))(deny file-write* (subpath (param "P1")))` +
		`(allow file-write* (subpath (param "P2")))`
	if !strings.HasPrefix(args[8], "(version 1)(allow default)(deny file-write*)") || !strings.HasSuffix(args[8], rules) {
		t.Errorf("got %s", args[8])
	}
}

func TestSeatbeltClosesTheHomeFolderAndTheNetwork(t *testing.T) {
	args := seatbelt(plan{Private: "/Users/me", Readable: []string{"/Users/me/.cargo"}, Offline: true})
	const rules = `(deny file-read-data (subpath (param "P0")))(allow file-read-data (subpath (param "P1")))(deny network-outbound)`
	if args[2] != "P0=/Users/me" || args[4] != "P1=/Users/me/.cargo" || !strings.Contains(args[6], rules) {
		t.Errorf("got %q", args)
	}
}

func TestAStrictScriptFailsWithAnyLine(t *testing.T) {
	testenv.Need(t, "bash")
	for script, passes := range map[string]bool{
		"false && true\necho ok":                        false,
		"true && false\necho ok":                        false,
		"! true\necho ok":                               false,
		"if true; then false && true; echo ok; fi":      false,
		"for i in 1 2; do false && true; true; done":    false,
		"f() { false && true; true; }\nf":               false,
		"(false; true) | cat":                           false,
		"yes | (head -1; false) | cat":                  false,
		"cat <<E && false && true\ntext\nE\ntrue":       false,
		"for i in 1 2; do test $i = 2; done && true":    false,
		"true && (false; true) && true":                 false,
		"{ false; true; } | cat && true":                false,
		"false & true & wait":                           false,
		"false &\nwait && echo ok":                      false,
		"for i in 1 2; do (test $i = 2) & done\nwait":   false,
		"set -u; true & (true & wait); wait; wait":      true,
		"sleep 600 & kill $!; wait":                     true,
		"(cat <<E) && (true) && true\ntext\nE":          true,
		"set +e; (false) && exec false; true":           true,
		"false && { echo bad; exit 1; }\ntrue":          true,
		"yes | head -1":                                 true,
		"yes | cat | head -1\necho ok":                  true,
		"yes |& head -1":                                true,
		"false || true\n! false\ntrue && true # end":    true,
		"false && exit 1\nif false && true; then :; fi": true,
		"cat <<E | grep -qx text\ntext\nE\ntrue":        true,
		`test "$(yes | head -1)" = y`:                   true,
	} {
		argv, _ := shell(script, true)
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); (err == nil) != passes {
			t.Errorf("%q: got %v %s, as\n%s", script, err, out, argv[2])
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
		w := &lineWriter{w: &out, relocation: relocation{"/w/app", "/m"}}
		_, _ = w.Write([]byte(text[:cut]))
		_, _ = w.Write([]byte(text[cut:]))
		w.flush()
		if out.String() != "one /m/x\ntwo\r/m" {
			t.Errorf("cut at %d: %q", cut, out.String())
		}
	}
}
