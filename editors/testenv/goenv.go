package testenv

import (
	"os/exec"
	"strings"
	"testing"
)

// GoEnv returns what to add to Environ for a go command that finds the standard
// library already compiled, and downloads nothing.
func GoEnv(t testing.TB) []string {
	t.Helper()
	names := []string{"GOCACHE", "GOFLAGS", "CGO_ENABLED"}
	cmd := exec.Command(Need(t, "go"), append([]string{"env"}, names...)...)
	cmd.Env = startEnv
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"GOPROXY=off", "GOTOOLCHAIN=local"}
	for i, value := range strings.Split(string(out), "\n")[:len(names)] {
		env = append(env, names[i]+"="+strings.TrimSpace(value))
	}
	return env
}
