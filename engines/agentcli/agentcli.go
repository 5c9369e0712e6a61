// Package agentcli asks other coding agents one question through their command
// lines, and decodes what they print. Search and image analysis use it to spend
// a sign-in that the user already has.
//
// An agent runs in an empty folder, with none of pillion's keys, and with as few
// tools as its flags allow. One whose tools cannot be taken away is not Confined:
// callers run it only when the user has named it.
package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

const maxOutput = 32 << 20

// Agent is a coding agent's command line.
type Agent struct {
	// Program is the executable: its usual name, or its path after Find.
	Program string
	// Confined reports that its flags keep it from changing files. Any other
	// agent must run only when the user has named it.
	Confined bool
	// OpensFiles reports that it cannot be handed Request.Files, so the prompt
	// must tell it to open them.
	OpensFiles bool
	// TakesSchema reports that it holds its answer to Request.Schema.
	TakesSchema bool
	// Grace is the time to allow beyond Request.Timeout, for an agent whose own
	// timeout explains more than ours.
	Grace time.Duration

	credentials []string // variables that hold this agent's own sign-in
	env         []string // added to its environment
	args        func(r Request, emptyDir string) []string
	decode      func(stdout []byte) (Reply, error)
	// watchLog, if set, is called before a run. Its result returns what the run logged.
	watchLog func() func() string
}

// Request is one question.
type Request struct {
	Prompt string
	Model  string   // empty leaves it to the agent
	Vendor string   // Pi's name for who serves the model
	Schema string   // the JSON Schema of the answer
	Files  []string // pictures to look at
	// Web gives Grok its search tools in place of the one that reads files.
	Web bool
	// Dir is where the agent runs. Empty means a fresh folder.
	Dir string
	// Timeout is told to an agent that keeps its own. The context ends the run.
	Timeout time.Duration
}

// Reply is an agent's answer.
type Reply struct {
	// Text is the structured answer as JSON if there is one, or else the last message.
	Text         string
	Truncated    bool
	Conversation string
	Seconds      *float64 // by the agent's own clock
	Usage        json.RawMessage
}

// Find returns the agent with Program set to the path of its executable. A
// program that is not empty is looked for in place of the usual name.
func (a Agent) Find(program string) (Agent, error) {
	program = cmp.Or(program, a.Program)
	path, err := exec.LookPath(program)
	if errors.Is(err, exec.ErrNotFound) {
		return a, errors.New(program + " is not on PATH")
	}
	if err != nil {
		return a, err
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".cmd" || ext == ".bat" {
		return a, errors.New(path + " is a batch file, which would run parts of the prompt as commands; install the agent's own executable")
	}
	a.Program, err = filepath.Abs(path)
	return a, err
}

// Run asks the agent and waits for its answer. A spent quota is reported as a
// *failover.Error of the kind Quota.
func (a Agent) Run(ctx context.Context, r Request) (Reply, error) {
	if r.Dir != "" {
		info, err := os.Stat(r.Dir)
		if err != nil || !info.IsDir() {
			return Reply{}, fmt.Errorf("the working directory %s is not a folder", r.Dir)
		}
	}
	emptyDir, err := os.MkdirTemp("", "pillion-agent-")
	if err != nil {
		return Reply{}, err
	}
	defer os.RemoveAll(emptyDir)

	cmd := exec.Command(a.Program, a.args(r, emptyDir)...)
	cmd.Dir = cmp.Or(r.Dir, emptyDir)
	cmd.Env = append(a.environment(), "PWD="+cmd.Dir)
	logged := func() string { return "" }
	if a.watchLog != nil {
		logged = a.watchLog()
	}
	result, runErr := proc.Run(ctx, cmd, proc.Options{MaxOutput: maxOutput})
	if ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}

	reply, err := a.decode(result.Stdout)
	_, inItsOwnWords := errors.AsType[refusal](err)
	if runErr != nil && !inItsOwnWords {
		err = explainExit(runErr, result.Stdout)
	}
	if err != nil {
		return Reply{}, classify(err, string(result.Stderr)+logged())
	}
	return reply, nil
}

// environment returns ours with no keys but the agent's own.
func (a Agent) environment() []string {
	// Claude Code will not start where it finds that it is already running.
	env := slices.DeleteFunc(secret.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "CLAUDECODE=") })
	for _, name := range a.credentials {
		if value := os.Getenv(name); value != "" {
			secret.Remember(value)
			env = append(env, name+"="+value)
		}
	}
	return append(env, a.env...)
}
