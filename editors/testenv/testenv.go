// Package testenv gives tests the real parts that they run against: the
// pillion binary, other programs, outside test data and a private home folder.
// It sits in the bottom layer so that every package's tests may import it.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Need returns the path of a program. Without it the test is skipped, or fails
// when PILLION_TEST_STRICT is set, as it is in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err == nil {
		return path
	}
	if strict {
		t.Fatalf("%s is required when PILLION_TEST_STRICT is set: %v", program, err)
	}
	t.Skipf("%s is not installed", program)
	return ""
}

// Corpus returns a folder of the outside test data that PILLION_CORPUS names,
// and skips the test without it.
func Corpus(t testing.TB, sub string) string {
	t.Helper()
	root := os.Getenv("PILLION_CORPUS")
	if root == "" {
		t.Skip("PILLION_CORPUS is not set")
	}
	dir := filepath.Join(root, sub)
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("PILLION_CORPUS: %v", err)
	}
	return dir
}

// offline keeps pillion from reaching any server that the test did not start.
var offline = []string{
	"PILLION_LOCAL_SERVERS=off",
	"PILLION_SEARCH_ENGINES=local",
	// --engine ignores that list, so the keyless engines also get no usable address.
	"FIRECRAWL_BASE_URL=off",
	"TAVILY_BASE_URL=off",
	"STACKEXCHANGE_BASE_URL=off",
	"PILLION_VISION_AGENTS=off",
	"PILLION_OFFER_AGENTS=off",
}

// Environ returns a new home folder and an environment that uses it. No engine
// in it reaches an outside host, and its only key is a planted one. When the test
// ends, what pillion stored there is searched for secrets.
func Environ(t testing.TB) (home string, env []string) {
	t.Helper()
	home = TempDir(t)
	t.Cleanup(func() { wantNoneStored(t, home) })
	env = append(env, offline...)
	env = append(env,
		"HOME="+home,
		"USERPROFILE="+home,
		"XDG_CONFIG_HOME="+filepath.Join(home, ".config"),
		"XDG_DATA_HOME="+filepath.Join(home, ".local", "share"),
		"XDG_STATE_HOME="+filepath.Join(home, ".local", "state"),
		"XDG_CACHE_HOME="+filepath.Join(home, ".cache"),
		"LANG=C.UTF-8",
		// What a test sees must not depend on the language servers that a machine has.
		"PILLION_DIAGNOSTICS=off",
		"PLANTED_API_KEY="+plantedKey,
	)
	for _, entry := range startEnv {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "PATH", "TMPDIR", "SYSTEMROOT", "GOROOT":
			env = append(env, entry)
		}
	}
	return home, env
}

// TempDir is t.TempDir with symlinks resolved, as pillion reports paths.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// WriteFiles writes files, keyed by slash-separated path, under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
