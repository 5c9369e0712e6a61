package langserver

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pillion/workspace"
)

// An embed is one pattern of a //go:embed line.
type embed struct {
	line    int
	pattern string
}

var embedWordPattern = pattern("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\S+")

// embedsIn returns the patterns of a Go file.
func embedsIn(source string) (embeds []embed) {
	if !strings.Contains(source, "//go:embed") {
		return nil
	}
	for n, line := range strings.Split(source, "\n") {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), "//go:embed ")
		if !ok {
			continue
		}
		for _, word := range embedWordPattern().FindAllString(rest, -1) {
			if unquoted, err := strconv.Unquote(word); err == nil {
				word = unquoted
			}
			embeds = append(embeds, embed{n + 1, strings.TrimPrefix(word, "all:")})
		}
	}
	return embeds
}

// checkEmbeds adds an error for each //go:embed that loses its last file to the draft. No server would hear of that.
func (r *verdict) checkEmbeds(d *workspace.Draft) {
	var removed, present, folders []string
	for _, change := range r.changes {
		if change.After.Exists {
			present = append(present, change.Path)
		}
		if !change.After.Exists || change.From != "" {
			file := cmp.Or(change.From, change.Path)
			removed = append(removed, file)
			folders = append(folders, upwards(path.Dir(file))...)
		}
	}
	slices.Sort(removed)
	slices.Sort(folders)
	root := d.Workspace().Root()
	for _, dir := range slices.Compact(folders) {
		entries, _ := os.ReadDir(filepath.Join(root, dir))
		for _, entry := range entries {
			if path.Ext(entry.Name()) != ".go" || isOutsideGoBuild(path.Join(dir, entry.Name())) {
				continue
			}
			source, _ := d.Lookup(path.Join(dir, entry.Name())) // one that cannot be read embeds nothing
			for _, e := range embedsIn(source.Text) {
				matches := func(file string) bool { return isEmbedded(dir, e.pattern, file) }
				if slices.ContainsFunc(removed, matches) && !slices.ContainsFunc(present, matches) && !remains(root, dir, e.pattern, removed) {
					r.by["go:embed"] = true
					message := "pattern " + e.pattern + ": no matching files found"
					r.errors = append(r.errors, finding{path: path.Join(dir, entry.Name()), line: e.line, message: message})
				}
			}
		}
	}
}

// isEmbedded reports whether a pattern of the package in dir matches a file, or a folder above it.
func isEmbedded(dir, pattern, file string) bool {
	rel, inside := relativeTo(dir, file)
	return inside && slices.ContainsFunc(upwards(rel), func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched && name != "."
	})
}

// remains reports whether a pattern matches a saved file that is not among the removed ones, which are sorted.
func remains(root, dir, pattern string, removed []string) (found bool) {
	files := os.DirFS(filepath.Join(root, dir))
	matches, _ := fs.Glob(files, pattern)
	for _, match := range matches {
		_ = fs.WalkDir(files, match, func(name string, entry fs.DirEntry, err error) error {
			if _, gone := slices.BinarySearch(removed, path.Join(dir, name)); err == nil && !entry.IsDir() && !gone {
				found = true
				return fs.SkipAll
			}
			return nil
		})
	}
	return found
}
