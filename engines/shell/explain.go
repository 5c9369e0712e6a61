package shell

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
	"pillion/workspace/shadow"
)

// Refused reports whether the command seems to have tried what a shadow does
// not let happen: a write to .git or outside the workspace. Its words count as
// well as its output, which it may have silenced.
func (o Result) Refused(command string) bool {
	return o.mentions("read-only file system", ": permission denied", "] permission denied", "operation not permitted") ||
		writesHistory().MatchString(command)
}

var writesHistory = sync.OnceValue(func() *regexp.Regexp {
	const git = `(^|[;&|(\n])\s*(\w+=\S*\s+)*git\s+(-[cC]\s+\S+\s+)*`
	return regexp.MustCompile(git + `(add|commit|merge|rebase|reset|checkout|switch|cherry-pick|revert|pull|fetch|stash|rm|mv)(\s|$)`)
})

// WritesHome reports whether a command seems to change a file in the home folder.
func WritesHome(command string) bool { return writesHome().MatchString(command) }

var writesHome = sync.OnceValue(func() *regexp.Regexp {
	const home = `"?(~|\$HOME|\$\{HOME\})/`
	return regexp.MustCompile(`>\s*` + home + `|\b(tee|cp|mv|rm|ln|mkdir|touch|chmod|sed -i)\s[^;&|]*` + home + `|config (set )?--global`)
})

// MissedNetwork reports whether the command seems to have failed for want of
// another host, or of a server on this machine.
func (o Result) MissedNetwork() bool {
	if o.TimedOut && o.mentions("retrying", "downloading") {
		return true
	}
	return o.mentions(
		"network is unreachable", "connection refused", "could not resolve", "couldn't resolve", "could not connect", "couldn't connect",
		"can't connect", "cannot connect", "failed to connect", "unable to connect", "no such host", "name resolution", "name or service not",
		"unknownhost", "unknown host", "enotfound", "eai_again", "econnrefused", "enetunreach", "dial tcp", "dial udp", "dial unix",
		"dns error", "connection to server", "connectionerror", "failed to establish", "could not transfer artifact", "failed to download",
	)
}

// MissedPaths returns the paths outside the workspace that exist, and that the output says do not.
func (o Result) MissedPaths(ws *workspace.Workspace) []string {
	var missed []string
	for line := range strings.Lines(o.Output) {
		if !(Result{Output: line}).mentions("no such file", "not found", "does not exist", "cannot find") {
			continue
		}
		for _, word := range words(line, "") {
			path, err := ws.Resolve(word)
			if err != nil || workspace.Within(ws.Root(), path) || slices.Contains(missed, path) {
				continue
			}
			// A program names itself in its complaint.
			if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode()&0o111 == 0) {
				missed = append(missed, path)
			}
		}
	}
	return missed
}

// words splits a command or its output at spaces, quotes and punctuation, and at the further separators.
func words(text, separators string) []string {
	separators += " \t\n\\'\"`:;,()<>=‘’"
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(separators, c) })
}

// OwnSandboxFailed reports whether the command is an agent that could not start a sandbox of its own.
func (o Result) OwnSandboxFailed(command string) bool {
	sandboxedCodex := slices.Contains(words(command, "/"), "codex") && !strings.Contains(command, "danger")
	return o.mentions("bwrap: ", "sandbox_apply") || sandboxedCodex && o.Mechanism == shadow.Mirror && len(o.Changed) == 0
}

// MovedFolder reports whether the command tripped over an overlay's refusal to
// rename a folder. mv copies instead, but a bare rename(2) fails.
func (o Result) MovedFolder() bool {
	return o.Mechanism == shadow.Overlay && o.mentions("cross-device link")
}

// MetForeignFile reports whether an overlay refused to change a file of another
// owner or group, which it had not taken a copy of.
func (o Result) MetForeignFile() bool {
	return o.Mechanism == shadow.Overlay && o.mentions("value too large for defined data type")
}

// MissedKey reports whether the command seems to have failed for want of a key.
func (o Result) MissedKey() bool {
	return !o.Succeeded() &&
		o.mentions("api key", "api_key", "api-key", "apikey", "authenticat", "unauthorized", "credential", "log in", "login")
}

// Missed returns the hidden secret files that the command or its output names.
func (o Result) Missed(command string) []string {
	named := words(command+" "+o.Output, "/")
	return slices.DeleteFunc(slices.Clone(o.Hidden), func(rel string) bool { return !slices.Contains(named, path.Base(rel)) })
}

func (o Result) mentions(phrases ...string) bool {
	lower := strings.ToLower(o.Output)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}

// List names the first few items and counts the others.
func List[T any](items []T, separator string) string {
	const shown = 10
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(items) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(names, separator)
}

// MissedDaemon reports whether the command seems to have failed because a seal hides Docker's socket.
func (o Result) MissedDaemon() bool {
	return o.Mechanism == shadow.Overlay && !o.Succeeded() && o.mentions("docker.sock", "docker daemon", "podman.sock")
}
