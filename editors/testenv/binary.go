package testenv

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The process as it started, before any test changed its environment or folder.
var (
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
	givenBinary = os.Getenv("PILLION_TEST_BINARY")
	strict      = os.Getenv("PILLION_TEST_STRICT") != ""
)

// Root returns the folder that holds pillion's go.mod.
func Root() string {
	dir := startDir
	for filepath.Dir(dir) != dir {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Binary returns the path of the pillion binary, built from this checkout.
// The tests of all packages share one build. PILLION_TEST_BINARY names another
// to test, such as a release.
func Binary(t testing.TB) string {
	t.Helper()
	if givenBinary != "" {
		return givenBinary
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	// Worktrees may share one .tools, and each must run its own build.
	dir := filepath.Join(Root(), ".tools", "test", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "pillion")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/pillion")
	cmd.Dir = Root()
	cmd.Env = append(startEnv[:len(startEnv):len(startEnv)], "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building pillion: %w\n%s", err, out)
	}
	return path, touchSources()
})

// touchSources lists every source folder. go test notes what a test read, so
// its cached result is then dropped when the binary's sources change.
func touchSources() error {
	return filepath.WalkDir(Root(), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != Root() && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
}
