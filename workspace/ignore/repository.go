package ignore

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/workspace/git"
)

// repository is a working tree. It need not have a .git, and then tracks nothing.
type repository struct {
	top       string
	commonDir string          // holds config and info/exclude, which worktrees share
	tracked   func() []string // sorted; git is asked only once something is excluded
}

func openRepository(top string) *repository {
	// In a submodule or a linked worktree, .git is a file that names the real folder.
	gitDir := follow(top, ".git", "gitdir:", filepath.Join(top, ".git"))
	return &repository{
		top:       top,
		commonDir: follow(gitDir, "commondir", "", gitDir),
		tracked:   sync.OnceValue(func() []string { return trackedFiles(top, gitDir) }),
	}
}

// follow returns the path that a small file in dir holds after a prefix, or else fallback.
func follow(dir, name, prefix, fallback string) string {
	target, ok := strings.CutPrefix(readRegular(filepath.Join(dir, name)), prefix)
	target = strings.TrimSpace(target)
	switch {
	case !ok || target == "":
		return fallback
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(dir, target)
}

// readRegular returns the content of a file, or "" if it is not a regular one.
func readRegular(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}

// excludeFiles returns the ignore files that lie outside the working tree, weakest
// first: core.excludesFile or git's default for it, and info/exclude.
func (r *repository) excludeFiles() []string {
	home, _ := os.UserHomeDir()
	configDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git") // on every system
	global := filepath.Join(configDir, "ignore")
	configs := []string{filepath.Join(configDir, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(r.commonDir, "config")}
	for _, config := range configs {
		for line := range strings.Lines(readRegular(config)) {
			key, value, _ := strings.Cut(line, "=")
			if strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
				global = strings.Trim(value, "\" \t\r\n")
			}
		}
	}
	if rest, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, rest)
	}
	return []string{global, filepath.Join(r.commonDir, "info", "exclude")}
}

// tracks reports whether git tracks the file at an absolute path, or any file under it.
func (r *repository) tracks(path string) bool {
	rel := strings.TrimPrefix(filepath.ToSlash(path), withSlash(r.top))
	tracked := r.tracked()
	if _, found := slices.BinarySearch(tracked, rel); found {
		return true
	}
	i, _ := slices.BinarySearch(tracked, rel+"/")
	return i < len(tracked) && strings.HasPrefix(tracked[i], rel+"/")
}

// listings holds the last listing of each repository, by its index file.
var listings sync.Map

type listing struct {
	index fs.FileInfo
	files []string
}

const gitTimeout = 20 * time.Second

// trackedFiles returns the paths in a repository's index, sorted. Without git there are none.
func trackedFiles(top, gitDir string) []string {
	indexFile := filepath.Join(gitDir, "index")
	index, err := os.Stat(indexFile)
	if err != nil {
		return nil
	}
	if last, ok := listings.Load(indexFile); ok && unchanged(last.(listing).index, index) {
		return last.(listing).files
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	out, err := git.Command(ctx, top, nil, "--git-dir", gitDir, "--work-tree", top, "ls-files", "-z").Output()
	if err != nil {
		return nil
	}
	files := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00") // git sorts by bytes, as Go does
	listings.Store(indexFile, listing{index, files})
	return files
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
