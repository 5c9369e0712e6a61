package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	Remember("remembered", "remembered-and-longer", "ollama")
	for text, want := range map[string]string{
		"bad key given-key.":                          "bad key *.",
		"remembered-and-longer, remembered":           "*, *",
		"Incorrect key: sk-proj-abc*********wxyz.":    "Incorrect key: *.",
		"AIzaSyA0123456789abcdefghijk is not valid":   "* is not valid",
		"Authorization: Bearer 0123456789abcdefgh":    "Authorization: Bearer *",
		`Get "https://h/x?key=abc&q=1"`:               `Get "https://h/x?key=*&q=1"`,
		"proxy http://me:p@ss@host:1/a@b":             "proxy http://*@host:1/a@b",
		"ollama needs a bearer token for task-runner": "ollama needs a bearer token for task-runner",
	} {
		if got := strings.ReplaceAll(Scrub(text, "given-key"), Redacted, "*"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if code := "token=next(); sk-0123456789abcdef"; Hide(code) != code {
		t.Errorf("Hide changed %q", code)
	}
}

func TestCleanEnv(t *testing.T) {
	if keys := Split(" first-key,, second-key ,first-key"); !slices.Equal(keys, []string{"first-key", "second-key"}) {
		t.Errorf("Split gave %q", keys)
	}
	kept := strings.Fields("PATH=/bin PWD=/w KEYBOARD=us MONKEY=1 SSH_AUTH_SOCK=/s GIT_AUTHOR_NAME=a GIT_CONFIG_KEY_0=a.b " +
		"TOKENIZERS_PARALLELISM=0 SORT_KEY=created_at")
	dropped := strings.Fields("OPENAI_API_KEY=a gh_token=a AWS_SECRET_ACCESS_KEY=a PGPASSWORD=a NPM_CONFIG__AUTH=a MYAPIKEY=a " +
		"PLAIN=x,second-key MAPS_KEY=a1b2c3d4")
	if got := CleanEnv(append(dropped, kept...)); !slices.Equal(got, kept) {
		t.Errorf("kept %q", got)
	}
	if CleanEnv(dropped) == nil {
		t.Error("a nil environment means all of it to os/exec")
	}
}

func TestMask(t *testing.T) {
	if long, short := Mask("sk-abcdefghijklmnop"), Mask("0123456789"); long != "sk-abc…op" || strings.ContainsAny(short, "0123456789") {
		t.Errorf("got %q and %q", long, short)
	}
}
