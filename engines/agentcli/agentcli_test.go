//go:build unix

package agentcli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/engines/failover"
)

// scripted returns the agent with a shell script as its program.
func scripted(t *testing.T, a Agent, script string) Agent {
	t.Helper()
	path := filepath.Join(t.TempDir(), a.Program)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	a, err := a.Find(path)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestWhatAnAgentPrints(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for name, c := range map[string]struct {
		script, text, failure string
		cools                 time.Duration
	}{
		"structured":        {script: `echo '{"status":"SUCCESS","structured_output":{"a":1},"response":"x"}'`, text: `{"a":1}`},
		"among log lines":   {script: `echo 'starting {up'; echo '{"response":"hello"}'; echo 'done }'`, text: "hello"},
		"nothing":           {failure: "it printed nothing"},
		"prose":             {script: "echo hello", failure: "no JSON: hello"},
		"a wrong type":      {script: `echo '{"response":[]}'`, failure: "wrong shape"},
		"its own complaint": {script: `echo '{"status":"ERROR","error":"no model"}'; exit 1`, failure: "no model"},
		"an exit code":      {script: `echo '{"response":"hello"}'; exit 3`, failure: "status 3"},
		"signed out":        {script: "echo Not logged in; exit 1", failure: "it is signed out"},
		"a reset":           {script: "echo Limit hit. Resets in 2h >&2; exit 1", failure: "out of quota", cools: 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := scripted(t, Antigravity(), c.script).Run(t.Context(), Request{})
			if reply.Text != c.text || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Fatalf("got %q, %v", reply.Text, err)
			}
			if quota := failover.KindOf(err) == failover.Quota; quota != (c.cools > 0) {
				t.Errorf("out of quota: %v", quota)
			}
		})
	}
}

func TestAnAgentRunsInAnEmptyFolderWithoutOurKeys(t *testing.T) {
	t.Setenv("SOME_API_KEY", "ours")
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "its-own-token")
	claude := scripted(t, Claude(), `echo "{\"result\":\"$PWD:$(ls -A):$SOME_API_KEY:$CLAUDE_CODE_OAUTH_TOKEN\"}"`)
	reply, err := claude.Run(t.Context(), Request{})
	dir, rest, _ := strings.Cut(reply.Text, ":")
	if err != nil || rest != "::its-own-token" {
		t.Fatalf("got %q, %v", reply.Text, err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is still there", dir)
	}
}

func TestGrokSearchesWithNoOtherTool(t *testing.T) {
	reply, err := scripted(t, Grok(), `echo "{\"text\":\"$*\"}"`).Run(t.Context(), Request{Prompt: "q", Web: true})
	for _, want := range []string{"--tools web_search,x_search", "--deny Read", "--deny Bash", "--deny Edit", "--deny MCPTool"} {
		if !strings.Contains(reply.Text, want) {
			t.Errorf("no %s in %q (%v)", want, reply.Text, err)
		}
	}
}
