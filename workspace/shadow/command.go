package shadow

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"pillion/workspace"
)

// command builds the helper's invocation for v. flush ends the output.
func (j *job) command(v view) (cmd *exec.Cmd, flush func(), err error) {
	in := relocation{j.ws.Root(), v.root()}
	p := plan{Dir: filepath.Join(v.root(), j.Dir), Failure: failureFile(v), Confine: j.guarded}
	var argv []string
	if j.Script != "" {
		argv, p.Interpret = shell(in.script(j.Script), j.Strict)
	} else {
		argv = in.each(j.Argv)
	}
	p.Protected = protected(j.ws.Root())
	p.Writable = append(writable(j.ws.Root(), j.Env, !j.ForModel), v.root())

	cmd = &exec.Cmd{Stdin: j.Stdin, Env: append(in.each(j.environ()), "PWD="+p.Dir)}
	// Cargo goes by times. What it built from a draft in a shared folder would pass
	// for a build of the user's own, older files.
	if shared := getenv(j.Env, "CARGO_TARGET_DIR"); filepath.IsAbs(shared) && !workspace.Within(j.ws.Root(), shared) && !workspace.Within(shared, j.ws.Root()) {
		cmd.Env = append(cmd.Env, "CARGO_TARGET_DIR="+v.private(shared))
	}
	v.prepare(&p, cmd)
	if err := p.invoke(cmd, argv); err != nil {
		return nil, nil, err
	}
	if j.Terminal || j.Output == nil {
		cmd.Stdout, cmd.Stderr = j.Output, j.Output
		return cmd, func() {}, nil
	}
	scrub := j.Scrub
	if j.ForModel {
		scrub = j.redactor.lines
	}
	out := &lineWriter{w: j.Output, rewrite: func(lines string) string {
		if lines = (relocation{v.root(), j.ws.Root()}).text(lines); scrub != nil {
			return scrub(lines)
		}
		return lines
	}}
	cmd.Stdout, cmd.Stderr = out, out
	return cmd, out.flush, nil
}

// Live returns the command that runs script on the user's own files, with its
// output rewritten as for a Command that is ForModel. flush ends that output.
func (s *Shadow) Live(ctx context.Context, c Command) (cmd *exec.Cmd, flush func(), err error) {
	found, err := s.survey.run(ctx)
	if err != nil {
		return nil, nil, err
	}
	redact := newRedactor(s.ws, found.secrets, c.Scrub)
	redact.values() // read now, since the command may move the files
	out := &lineWriter{w: c.Output, rewrite: redact.lines}
	cmd = &exec.Cmd{Env: append(slices.Clip(c.Env), "PWD="+s.ws.Root()), Stdout: out, Stderr: out}
	p := plan{Dir: s.ws.Root()}
	var argv []string
	argv, p.Interpret = shell(c.Script, c.Strict)
	return cmd, out.flush, p.invoke(cmd, argv)
}

// shell returns the arguments that run script. Models and most people write for
// bash; Windows has neither that nor sh, so there the helper interprets it.
func shell(script string, strict bool) (argv []string, interpret bool) {
	if strict { // not every sh has pipefail
		script = "set -e; (set -o pipefail) 2>/dev/null && set -o pipefail; " + script
	}
	if runtime.GOOS == "windows" {
		return []string{script}, true
	}
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{bash, "-c", script}, false
	}
	return []string{"/bin/sh", "-c", script}, false
}

// environ adapts the command's environment so that it behaves in a view as its
// text says.
func (c Command) environ() []string {
	env := slices.DeleteFunc(slices.Clone(c.Env), func(entry string) bool { return strings.HasPrefix(entry, "CDPATH=") })
	env = append(env,
		"GIT_OPTIONAL_LOCKS=0",              // git status would refresh the index
		"GIT_DISCOVERY_ACROSS_FILESYSTEM=1", // .git may lie above an overlay
	)
	if c.Unasked {
		env = append(env, "GOPROXY=off") // a go.mod can have even go version fetch a toolchain
	}
	return env
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
