package mcp

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"pillion/engines/httpx"
	"pillion/engines/secret"
	"pillion/workspace"
)

// folders are where a server's relative paths lead, where it starts, and where its sign-in is kept.
type folders struct{ workspace, own, tokens string }

// command does not start in the workspace unless the entry says so: npx, uvx and
// python -m prefer what they find there, and would run a repository's code.
func (s Server) command(f folders) (*exec.Cmd, error) {
	cmd := exec.Command(s.Program(f.workspace), s.Args...)
	if _, err := exec.LookPath(cmd.Path); err != nil && strings.Contains(s.Command, " ") && s.Args == nil {
		return nil, errors.New("its command is not a program; give the arguments in args")
	}
	cmd.Env = s.environ()
	if s.Cwd != "" {
		cmd.Dir = workspace.PathFrom(f.workspace, s.Cwd)
		_, err := os.Stat(cmd.Dir)
		return cmd, err
	}
	for i, arg := range s.Args {
		first, _, _ := strings.Cut(filepath.ToSlash(arg), "/")
		if first == "." || first == ".." {
			cmd.Args[i+1] = workspace.PathFrom(f.workspace, arg)
		}
	}
	cmd.Dir = f.own
	return cmd, os.MkdirAll(f.own, 0o700)
}

// Program returns a name to look for on PATH, or else the path of the command
// for the workspace at root.
func (s Server) Program(root string) string {
	if filepath.Base(s.Command) == s.Command {
		return s.Command
	}
	return workspace.PathFrom(workspace.PathFrom(root, s.Cwd), s.Command)
}

func (s Server) environ() []string {
	env := secret.Environ()
	if s.PassEnvAll {
		env = os.Environ()
	}
	for _, entry := range s.Env {
		if strings.Contains(entry, "=") {
			expanded, _ := httpx.Expand(entry) // Check reports a variable that is not set
			env = append(env, expanded)
		} else if value, set := os.LookupEnv(entry); set {
			env = append(env, entry+"="+value)
		}
	}
	return env
}

// credentials are those that the entry gives its server.
func (s Server) credentials() []string {
	values := httpx.Credentials(s.Headers)
	for _, entry := range s.Env {
		name, value, _ := strings.Cut(entry, "=")
		if secret.IsKeyName(name) {
			value, _ = httpx.Expand(value) // an unset variable holds no secret
			values = append(values, cmp.Or(value, os.Getenv(name)))
		}
	}
	return values
}

// Secrets are what a message about the server must not show: its credentials,
// and the long words of its URL, where hosted servers put a key.
func (s Server) Secrets() []string {
	u, err := url.Parse(s.URL)
	if err != nil || u.Host == "" {
		return s.credentials()
	}
	words := strings.FieldsFunc(u.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	return append(s.credentials(), slices.DeleteFunc(words, func(word string) bool { return len(word) < 16 })...)
}
