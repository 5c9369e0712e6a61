//go:build unix

package editors_test

import (
	"fmt"
	"regexp"

	"pillion/editors/testenv"
)

// A terminal shows an editor that runs in tmux.
type terminal struct {
	*world
	*testenv.Screen
}

func (w *world) openTerminal(command string) *terminal {
	w.t.Helper()
	// The editor's servers inherit descriptor 3, so cat ends only after them,
	// and nothing still writes when the home folder is removed.
	script := fmt.Sprintf("{ %s 3>&1 >/dev/tty; } | (trap '' HUP; cat)", command)
	screen := testenv.OpenScreen(w.t, testenv.ScreenCommand{Script: script, Dir: w.project, Env: w.env, Columns: 130, Rows: 40})
	w.screen = screen.Text
	return &terminal{w, screen}
}

// escape sends the Escape key in the form that cannot be taken, together with
// the next key, for an Alt chord.
func (t *terminal) escape() { t.Type("\x1b[27u") }

// showing returns a condition: the screen matches a regular expression.
func (t *terminal) showing(pattern string) func() bool {
	expression := regexp.MustCompile(pattern)
	return func() bool { return expression.MatchString(t.Text()) }
}

func (t *terminal) sees(pattern string) {
	t.t.Helper()
	t.await(fmt.Sprintf("%q", pattern), t.showing(pattern))
}
