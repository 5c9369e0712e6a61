package shadow

import (
	"bytes"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"pillion/workspace"
)

func FuzzSettings(f *testing.F) {
	for _, settings := range settingsWithLogins {
		f.Add(settings)
	}
	f.Fuzz(func(t *testing.T, settings string) {
		clean := withoutLogins("token=made-up-123\n" + settings)
		if !strings.Contains(settings, "made-up") && strings.Contains(clean, "made-up") {
			t.Errorf("the token is in %q", clean)
		}
	})
}

func FuzzStrictScript(f *testing.F) {
	for _, script := range []string{
		"a && b\nc", "! a | b |& c", "for x in y; do a && break; done", "cat <<E | b\nx\nE\n", "case a in a) b || c;; esac",
		"(a; b) && c & wait",
	} {
		f.Add(script)
	}
	parses := func(script string) bool {
		_, err := syntax.NewParser().Parse(strings.NewReader(script), "")
		return err == nil
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strict := strictly(script); parses(strictOptions+script) && !parses(strict) {
			t.Errorf("%q became %q", script, strict)
		}
	})
}

func FuzzOutput(f *testing.F) {
	f.Add("\x1b[31mred\x1b]0;title\a\ndiff --git a/.env b/.env\n+A=1\n", "https://u:p@h\n-----BEGIN RSA PRIVATE KEY-----\n")
	ws, err := workspace.Open(f.TempDir(), workspace.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, output, secretFile string) {
		found := secretTexts{replacements: map[string]string{}}
		for line := range strings.Lines("TOKEN=made-up-123\n" + secretFile) {
			found.addLine(strings.TrimSpace(line), true)
		}
		r := newRedactor(ws, secretFiles{}, nil)
		r.secrets = func() secretTexts { return found }
		if clean := r.lines(output + "\n(made-up-123)\n"); strings.Contains(clean, "(made-up-123)") {
			t.Errorf("the token is in %q", clean)
		}
	})
}

func FuzzGitBlobs(f *testing.F) {
	f.Add("1234 blob 3\nabc\n:./b missing\n")
	f.Add("1234 blob -5\n")
	f.Fuzz(func(t *testing.T, answer string) {
		for rel, text := range readBlobs(bytes.NewBufferString(answer), []string{"a", "b"}) {
			if !strings.Contains(answer, text) {
				t.Errorf("%s is %q", rel, text)
			}
		}
	})
}
