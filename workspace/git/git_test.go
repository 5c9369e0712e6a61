package git

import (
	"strings"
	"testing"

	"pillion/editors/testenv"
)

func TestGitGetsTheUsersSettingsAndNoKey(t *testing.T) {
	testenv.Need(t, "git")
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("OPENAI_API_KEY", "sk-made-up")
	out, err := Command(t.Context(), home, UserSettings(), "-c", "alias.env=!env", "env").Output()
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"HOME=" + home: true, "GIT_ALLOW_PROTOCOL=\n": true, "sk-made-up": false} {
		if strings.Contains(string(out), text) != want {
			t.Errorf("%q is in git's environment: want %t", text, want)
		}
	}
}
