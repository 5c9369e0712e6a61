package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pillion/engines/agent/event"
	"pillion/workspace"
)

const (
	maxDiff      = 128 << 10
	maxDiffFiles = 500
)

// addDiff adds what has changed since the last commit, without the secret files.
func (t *turn) addDiff(ctx context.Context, b *brief) error {
	changed, err := t.gitDiff(ctx, "--name-only", "-z")
	if err != nil {
		return err
	}
	paths := []string{"--"}
	for path := range strings.SplitSeq(strings.TrimSuffix(changed, "\x00"), "\x00") {
		_, err := t.draft.Read(path) // which also finds a private key in a file of any name
		if path != "" && !t.Workspace.SecretName(path) && !errors.Is(err, workspace.ErrSecret) {
			paths = append(paths, path)
		}
	}
	switch {
	case len(paths) == 1:
		return errors.New("no tracked file has changed since the last commit")
	case len(paths) > maxDiffFiles:
		return fmt.Errorf("more than %d files have changed", maxDiffFiles)
	}
	diff, err := t.gitDiff(ctx, paths...)
	if err != nil {
		return err
	}
	if len(diff) > maxDiff {
		diff = strings.ToValidUTF8(diff[:maxDiff], "") + "\n[the diff goes on]"
		t.Warn(fmt.Sprintf("only the first %d KiB of the diff were sent", maxDiff>>10))
	}
	b.extras = append(b.extras, "The changes since the last commit:\n"+fenced("diff", diff))
	b.attach(event.Diff, "git diff")
	return nil
}

// gitDiff compares the workspace with HEAD.
func (t *turn) gitDiff(ctx context.Context, more ...string) (string, error) {
	args := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules", "--relative", "HEAD"}
	return t.git(ctx, append(args, more...)...)
}
