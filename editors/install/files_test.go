package install

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestEditKeepsLinkAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and Unix modes")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfile"), filepath.Join(dir, "config")
	if err := os.WriteFile(target, []byte("old\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	var plan Plan
	plan.Edit(link, "old\n", "new\n")
	if text, _ := Read(target); text != "old\n" {
		t.Fatalf("planning wrote %q", text)
	}
	if err := plan.Steps[0].Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	text, _ := Read(target)
	backup, _ := Read(link + BackupSuffix)
	info, _ := os.Stat(target)
	if _, err := os.Readlink(link); err != nil || text != "new\n" || backup != "old\n" || info.Mode() != 0o600 {
		t.Errorf("link: %v; text %q, backup %q, mode %v", err, text, backup, info.Mode())
	}
}
