//go:build unix

package cli

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
)

func TestSetupHelix(t *testing.T) {
	path := filepath.Dir(testenv.Need(t, "hx"))
	u := newUser(t, nil)
	u.env = append(u.env, "PATH="+path)
	const own = "theme = \"onedark\" # mine\n"
	testenv.WriteFiles(t, u.home, map[string]string{".config/helix/config.toml": own})
	files := func() map[string]string { return tree(t, filepath.Join(u.home, ".config", "helix")) }

	wantIn(t, u.run("setup", "helix", "--dry-run").ok().stdout, "Would update", "+[keys.normal.space.i]", "'gopls'")
	if got := files(); len(got) != 1 || got["config.toml"] != own {
		t.Fatalf("a dry run left %q", got)
	}
	wantIn(t, u.run("doctor").ok().stdout, "pillion setup helix")

	u.run("setup", "helix").ok("Helix is set up", "Space i i")
	wantIn(t, files()["config.toml"], own, "pillion.prompt")
	wantIn(t, u.run("doctor").ok().stdout, "), set up")

	u.run("setup", "helix", "--no-keys").ok("Space a")
	u.run("setup", "helix", "--remove").ok("out of Helix")
	if got := files(); got["config.toml"] != own || got["languages.toml"] != "" {
		t.Errorf("removal left %q", got)
	}
	u.run("setup", "helix", "--remove").ok("nothing")
}

func TestSetupWithoutTheEditor(t *testing.T) {
	u := newUser(t, nil)
	u.env = append(u.env, "PATH="+t.TempDir())
	u.run("setup", "helix").exits(1, "hx", "PATH")
	u.run("setup", "neovim").exits(1, "nvim", "PATH")
	u.run("setup", "vscode").exits(1, "codium", "PATH")
	u.run("setup", "emacs").exits(2, "emacs")
	if got := tree(t, u.home); len(got) > 0 {
		t.Errorf("the home folder has %q", got)
	}
}

// The editor here is a script that keeps what it is given. The tests in
// editors/ install a package built by npm into real code-server.
func TestSetupVSCodeFromPackageBesideTheBinary(t *testing.T) {
	u := newUser(t, nil)
	dir := filepath.Join(u.home, "a release")
	testenv.WriteFiles(t, dir, map[string]string{"codium": "#!/bin/sh\n[ $1 = --list-extensions ] || " +
		testenv.Need(t, "cp") + " \"$2\" \"$HOME/installed.vsix\"\n"})
	binary, err := os.ReadFile(u.bin)
	if err != nil {
		t.Fatal(err)
	}
	u.bin, u.env = filepath.Join(dir, "pillion"), append(u.env, "PATH="+dir)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(u.bin, binary, 0o755))
	must(os.Chmod(filepath.Join(dir, "codium"), 0o755))
	u.run("setup", "vscode").exits(1, "needs npm", "pillion.vsix")

	var vsix bytes.Buffer
	archive := zip.NewWriter(&vsix)
	source := t.TempDir()
	testenv.WriteFiles(t, source, map[string]string{"extension/package.json": `{"name": "pillion"}`, "extension/dist/extension.js": "code"})
	must(archive.AddFS(os.DirFS(source)))
	must(archive.Close())
	must(os.WriteFile(filepath.Join(dir, "pillion.vsix"), vsix.Bytes(), 0o644))
	u.run("setup", "vscode").ok("into codium", "Ctrl+Alt+P")

	installed, err := zip.OpenReader(filepath.Join(u.home, "installed.vsix"))
	must(err)
	defer installed.Close()
	manifest, _ := fs.ReadFile(installed, "extension/package.json")
	code, _ := fs.ReadFile(installed, "extension/dist/extension.js")
	wantIn(t, string(manifest)+string(code), `"name":"pillion"`, `"pillionBinary":"`+u.bin+`"`, "code")
}
