package chat

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"pillion/workspace"
)

// PathsEndingIn returns the workspace's files whose path ends in the elements of name, sorted.
func PathsEndingIn(ctx context.Context, ws *workspace.Workspace, name string) ([]string, error) {
	paths, err := findPaths(ctx, ws, func(rel string) bool { return strings.HasSuffix(rel, "/"+name) })
	slices.Sort(paths)
	return paths, err
}

// Complete returns up to limit files and folders that could follow an @ and what has been
// typed after it, the likeliest first. A folder's path ends in a slash.
func Complete(ctx context.Context, ws *workspace.Workspace, typed string, limit int) ([]string, error) {
	typed = strings.ToLower(typed)
	paths, err := findPaths(ctx, ws, func(rel string) bool { return strings.Contains(strings.ToLower(rel), typed) })
	rank := func(rel string) int {
		switch rel = strings.ToLower(rel); {
		case strings.HasPrefix(rel, typed):
			return 0
		case strings.HasPrefix(path.Base(rel), typed):
			return 1
		}
		return 2
	}
	depth := func(rel string) int { return strings.Count(strings.TrimSuffix(rel, "/"), "/") }
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), depth(a)-depth(b), strings.Compare(a, b))
	})
	return paths[:min(len(paths), limit)], err
}

// findPaths returns the paths that fit, in no order, other than ignored and secret ones.
func findPaths(ctx context.Context, ws *workspace.Workspace, fits func(rel string) bool) ([]string, error) {
	var mu sync.Mutex
	paths := []string{}
	err := ws.Walk(ctx, ".", func(rel string, entry fs.DirEntry) error {
		name := rel
		if entry.IsDir() {
			name += "/"
		}
		if fits(name) && !ws.SecretName(rel) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, name)
		}
		return nil
	})
	return paths, err
}
