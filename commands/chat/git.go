package chat

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/workspace/git"
)

// git runs a command that only reads, in the root. Nobody has approved it, so it runs none of
// the programs that the repository's own settings name.
func (t *turn) git(ctx context.Context, args ...string) (string, error) {
	// This fails if there is no filter, and for any other reason the command fails too.
	filters, _ := t.runGit(ctx, nil, "config", "--show-scope", "--name-only", "-z", "--get-regexp", `^filter\.`)
	return t.runGit(ctx, withoutOwnFilters(filters), args...)
}

// withoutOwnFilters returns the variables that empty the filter settings of the repository itself.
// listing has a scope and a name for each setting, which each end in a zero byte.
func withoutOwnFilters(listing string) (env []string) {
	fields := strings.Split(listing, "\x00")
	count := 0
	for i := 0; i+1 < len(fields); i += 2 {
		scope, name := fields[i], fields[i+1]
		if scope == "local" || scope == "worktree" {
			env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
			count++
		}
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

func (t *turn) runGit(ctx context.Context, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := git.Command(ctx, t.Root, append(secret.Environ(), env...), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git: %w: %s", err, prose.Headline(stderr.String()))
	}
	return string(out), nil
}
