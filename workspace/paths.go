package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	home, err := os.UserHomeDir()
	if !ok || err != nil || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	return filepath.Join(home, rest)
}

// Within reports whether path is dir or lies under it. It follows no link.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// PathFrom returns path as it is if it is absolute, and otherwise joined to dir.
func PathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// RealPath returns path without links, or as it is if it does not exist.
func RealPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
