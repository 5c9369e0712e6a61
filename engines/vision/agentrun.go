package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/proc"
	"pillion/engines/secret"
	"pillion/engines/vision/picture"
)

// insideKimi is set for kimi, so that a run which kimi starts does not pick it.
const insideKimi = "MODLENS_INSIDE_KIMI_CLI"

// status sets the agent up. vendor is Pi's name for who serves the model.
func (a agent) status(o Options, slot Slot, vendor string) Status {
	s, program := Status{Name: a.name}, cmp.Or(o.ProviderBin, a.program)
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case errors.Is(err, exec.ErrNotFound):
		return s.unready(program+" is not on PATH", "")
	case err != nil:
		return s.unready(err.Error(), "")
	case ext == ".cmd" || ext == ".bat":
		return s.unready(path+" is a batch file, which would run parts of the prompt as commands", "Install the agent's own executable.")
	}
	a.program = path
	s.route = &route{name: a.name, group: agents, model: cmp.Or(o.Model, slot.Model, a.model), grace: a.grace, untimed: a.untimed, limits: picture.Portable()}
	s.route.ask = func(ctx context.Context, q question) (reply, error) {
		if o.NamedOnly {
			q.Focus = ""
		}
		return a.run(ctx, o.Workdir, invocation{model: q.model, provider: vendor, timeout: o.Timeout}, q)
	}
	if o.ExtraBody != nil || slot.ExtraBody != nil {
		s.route.notes = append(s.route.notes, "extra-body was ignored, since "+a.name+" is no API")
	}
	s.Detail = cmp.Or(s.route.model, "its own choice of model") + " through " + path + "; the sign-in is not checked"
	return s
}

// run gives the agent a prepared copy of the picture in a folder of its own,
// so that it sees neither the metadata nor the files around the original.
func (a agent) run(ctx context.Context, workdir string, in invocation, q question) (reply, error) {
	dir, err := os.MkdirTemp("", "pillion-see-")
	if err != nil {
		return reply{}, err
	}
	defer os.RemoveAll(dir)
	if in.files, err = writeParts(dir, q.parts); err != nil {
		return reply{}, err
	}
	if a.opens {
		q.Files = in.files
	}
	q.Example = !a.schema
	in.prompt = q.Prompt()

	env := a.environment()
	if a.name == KimiCLI {
		if in.emptyDir, err = os.MkdirTemp(dir, "skills"); err != nil {
			return reply{}, err
		}
		env = append(env, insideKimi+"=1")
	}
	cmd := exec.Command(a.program, a.args(in)...)
	cmd.Dir = cmp.Or(workdir, dir)
	cmd.Env = append(env, "PWD="+cmd.Dir)

	fromLog := func() string { return "" }
	if a.name == Antigravity {
		fromLog = watchAntigravityLog()
	}
	result, runErr := proc.Run(ctx, cmd, proc.Options{MaxOutput: 32 << 20})
	r, err := a.parse(result.Stdout)
	if _, explained := errors.AsType[refusal](err); !explained && runErr != nil {
		err = runErr
	}
	if err == nil || ctx.Err() != nil {
		return r, err
	}
	return r, classifyAgent(err, string(result.Stderr)+fromLog())
}

// environment has no keys but the agent's own.
func (a agent) environment() []string {
	// Claude Code will not start where it finds that it is already running.
	env := slices.DeleteFunc(secret.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "CLAUDECODE=") })
	for _, name := range a.own {
		if value := os.Getenv(name); value != "" {
			secret.Remember(value)
			env = append(env, name+"="+value)
		}
	}
	return env
}

func writeParts(dir string, parts []picture.Part) (files []string, err error) {
	for i, part := range parts {
		file := filepath.Join(dir, fmt.Sprintf("image-%d.%s", i+1, strings.ToLower(string(part.Format))))
		if err := os.WriteFile(file, part.Data, 0o600); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// classifyAgent tells a spent quota, which cools the agent, from a missing
// sign-in. evidence is whatever else the run wrote.
func classifyAgent(err error, evidence string) error {
	text := err.Error() + "\n" + evidence
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(strings.ToLower(text), w) })
	}
	switch {
	case mentions("quota", "usage limit", "resource_exhausted"):
		return &failover.Error{Kind: failover.Quota, RetryAfter: failover.ResetIn(text), Err: fmt.Errorf("out of quota: %w", err)}
	case mentions("keyring"):
		return fmt.Errorf("its sign-in is in a keyring that it cannot open; unlock that: %w", err)
	case mentions("not logged in", "not signed in", "unauthenticated"):
		return fmt.Errorf("it is signed out; run it once and sign in: %w", err)
	}
	return err
}

// watchAntigravityLog returns a function that reads what agy has logged since.
// agy gives the same vague error for every cause, and only its log says more.
func watchAntigravityLog() func() string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(home, ".gemini", "antigravity-cli", "log")
	sizes := func() map[string]int64 {
		found := map[string]int64{}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".log" {
				found[entry.Name()] = info.Size()
			}
		}
		return found
	}
	before := sizes()
	return func() (text string) {
		for name, size := range sizes() {
			if size <= before[name] {
				continue
			}
			if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil && int64(len(data)) > before[name] {
				text += string(data[before[name]:])
			}
		}
		return text
	}
}
