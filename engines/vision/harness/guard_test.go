package harness

import (
	"fmt"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

func TestGuardRules(t *testing.T) {
	t.Setenv("MODLENS_HARNESS", "none")
	list := strings.Fields
	for _, c := range []struct {
		guards          Guards
		env, said, want string
	}{
		{Guards{}, "gpt-5", "", "allow none "},
		{Guards{DenyModels: list("claude* GPT-?")}, "gpt-5", "other", "deny env GPT-?"},
		{Guards{DenyModels: list("gpt")}, "", "gpt-5", "allow self-report "},
		{Guards{DenyModels: list("gpt-4.1")}, "gpt-401", "", "allow env "},
		{Guards{DenyModels: list("*opus[1m]")}, "a/b/opus[1m]", "", "deny env *opus[1m]"},
		{Guards{DenyModels: list("*")}, "none", "gpt-5", "allow env "},
		{Guards{DenyWhenUnknown: true}, "", "", "deny none "},
		{Guards{AllowModels: list("glm*")}, "glm-5", "", "allow env glm*"},
		{Guards{AllowModels: list("glm*")}, "gpt-5", "", "deny env "},
		{Guards{AllowModels: list("glm*"), DenyModels: list("*v")}, "glm-5v", "", "deny env *v"},
	} {
		t.Setenv("MODLENS_MODEL", c.env)
		v := c.guards.Judge(t.Context(), "/p", c.said)
		if got := fmt.Sprint(v.Guard, " ", v.Source, " ", v.Matched); got != c.want || v.Reason == "" {
			t.Errorf("%+v: got %q", c, got)
		}
		if refused := c.guards.Refusal() != ""; refused != strings.HasPrefix(c.want, "deny env") {
			t.Errorf("%+v: an analysis is refused: %v", c, refused)
		}
	}
}

func TestTheSessionOutranksWhatAModelSaysOfItself(t *testing.T) {
	home := testenv.TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PI_CODING_AGENT_DIR", "")
	t.Setenv("MODLENS_MODEL", "")
	t.Setenv("MODLENS_HARNESS", "pi")
	testenv.WriteFiles(t, home, map[string]string{
		".pi/agent/sessions/--p--/1_a.jsonl": `{"type":"session","cwd":"/p"}` + "\n" +
			`{"message":{"role":"assistant","model":"m","provider":"vendor"}}`,
	})
	v := Guards{DenyModels: []string{"vendor/*"}}.Judge(t.Context(), "/p", "gpt-5")
	if v.Allowed() || v.Source != "storage" || *v.Model != "m" || v.SelfReported != "gpt-5" || v.Harness != "pi" {
		t.Errorf("%+v", v)
	}
}
