package vscode

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pillion/editors/install"
)

//go:embed package.json package-lock.json tsconfig.json .vscodeignore README.md src media
var source embed.FS

const vsixName = "pillion.vsix"

// besideBinary returns the package that a release ships, if it is there.
func besideBinary(binary string) string {
	target, _ := filepath.EvalSymlinks(binary)
	for _, program := range []string{binary, target} {
		path := filepath.Join(filepath.Dir(program), vsixName)
		if _, err := os.Stat(path); err == nil && program != "" {
			return path
		}
	}
	return ""
}

// build packages the embedded source.
func build(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp("", "pillion-vscode")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, source); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"},
		{"run", "package"},
	} {
		cmd := install.Command(ctx, "npm", args...)
		cmd.Dir = dir
		if _, err := install.Output(cmd); err != nil {
			return nil, err
		}
	}
	return os.ReadFile(filepath.Join(dir, vsixName))
}

// versionFor returns the version under which the extension is installed. Its
// suffix stands for the source and the binary's path, so the editor's own list
// of extensions tells whether set-up has anything to do.
func versionFor(binary string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, binary)
	// Embedded files can always be read.
	_ = fs.WalkDir(source, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := source.ReadFile(name)
		fmt.Fprintf(sum, "%s %d\n%s", name, len(data), data)
		return nil
	})
	var manifest struct{ Version string }
	data, _ := source.ReadFile("package.json")
	_ = json.Unmarshal(data, &manifest)
	return fmt.Sprintf("%s-h%.4x", manifest.Version, sum.Sum(nil))
}

// stamp returns the package with the binary's path, and the version that goes
// with it, in its package.json. A setting would do for the path, but which
// settings file counts depends on the profile and on whether the window is remote.
func stamp(vsix []byte, binary string) ([]byte, error) {
	const name = "extension/package.json"
	archive, err := zip.NewReader(bytes.NewReader(vsix), int64(len(vsix)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vsixName, err)
	}
	var manifest map[string]any
	data, err := fs.ReadFile(archive, name)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vsixName, err)
	}
	manifest["version"] = versionFor(binary)
	manifest["pillionBinary"] = binary

	var out bytes.Buffer
	stamped := zip.NewWriter(&out)
	for _, file := range archive.File {
		if file.Name != name {
			if err := stamped.Copy(file); err != nil {
				return nil, err
			}
		}
	}
	header := &zip.FileHeader{Name: name}
	header.SetMode(0o644)
	entry, err := stamped.CreateHeader(header)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(entry).Encode(manifest); err != nil {
		return nil, err
	}
	err = stamped.Close()
	return out.Bytes(), err
}
