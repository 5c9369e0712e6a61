package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	keys, err := t.committedKeys(ctx)
	if err != nil {
		return err
	}
	paths := []string{"--"}
	for path := range strings.SplitSeq(strings.TrimSuffix(changed, "\x00"), "\x00") {
		_, err := t.draft.Read(path) // which also finds a private key in a file of any name
		if path != "" && !t.Workspace.SecretName(path) && !errors.Is(err, workspace.ErrSecret) && !slices.Contains(keys, path) {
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

// committedKeys returns the changed files that hold a private key in HEAD. A diff would show it as removed lines.
func (t *turn) committedKeys(ctx context.Context) (paths []string, err error) {
	candidates, err := t.gitDiff(ctx, "--name-only", "-z", "--diff-filter=a", "-GPRIVATE KEY")
	if err != nil {
		return nil, err
	}
	for path := range strings.FieldsFuncSeq(candidates, func(r rune) bool { return r == 0 }) {
		text, err := t.git(ctx, "cat-file", "blob", "HEAD:./"+path)
		if err != nil || t.Workspace.Withhold(workspace.File{Path: path, Content: workspace.NewContent([]byte(text), 0)}) != nil {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// gitDiff compares the workspace with HEAD.
func (t *turn) gitDiff(ctx context.Context, more ...string) (string, error) {
	args := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules", "--relative", "HEAD"}
	return t.git(ctx, append(args, more...)...)
}
