package policy

import (
	"path"
	"slices"
	"strings"
)

// prefixOf returns the leading words that say what a command does: "make",
// "go test", "npm run lint". It reports false, and returns the program, when no
// words do, because the arguments are themselves code or another command.
func prefixOf(args []string) (string, bool) {
	program := programName(path.Base(args[0]))
	n := 1
	switch strings.TrimRight(program, "0123456789.") {
	case "eval", "exec", "command", "builtin", "source", "", "trap", "alias", "set", "shopt", "hash", "enable", "let",
		"read", "mapfile", "readarray", "printf", "test", "[", "unset", "pushd", "popd", "getopts", "wait",
		"env", "xargs", "find", "fd", "sudo", "doas", "su", "nohup", "nice", "time", "timeout", "watch", "setsid", "stdbuf",
		"parallel", "strace", "busybox", "ssh", "awk", "gawk", "cmd", "powershell", "pwsh", "osascript":
		return args[0], false
	case "sh", "bash", "dash", "zsh", "fish", "python", "node", "ruby", "perl", "php", "lua", "npx", "bunx", "uvx":
		n = 2
		if len(args) > 1 && args[1] == "-m" && strings.HasPrefix(program, "python") {
			return leading(args, 3, 2)
		}
	case "git", "go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "pip", "uv", "poetry", "pipx", "bundle", "gem",
		"composer", "dotnet", "mix", "swift", "zig", "rustup", "docker", "podman", "kubectl", "helm", "terraform",
		"gh", "aws", "gcloud", "az", "brew", "apt", "apt-get", "systemctl", "pillion":
		n = 2
		groups := []string{"run", "exec", "x", "dlx", "tool", "mod", "compose", "stash", "remote", "submodule"}
		if len(args) > 2 && (slices.Contains(groups, args[1]) || slices.Contains([]string{"gh", "aws", "gcloud", "az"}, program)) {
			n = 3
		}
	}
	return leading(args, n, 1)
}

// leading joins the first n words, of which those from index plain on must not
// be options: an option there hides the subcommand or replaces it with code.
func leading(args []string, n, plain int) (string, bool) {
	if len(args) < n {
		return args[0], false
	}
	for i, word := range args[:n] {
		if word == "" || strings.ContainsAny(word, " \t\n`") || i >= plain && word[0] == '-' {
			return args[0], false
		}
	}
	return strings.Join(args[:n], " "), true
}
