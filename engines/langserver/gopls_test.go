//go:build unix

package langserver

import (
	"os"
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
)

// The first listing of packages sees a.go as it was, as when the draft arrives while gopls is loading.
func TestAnImportThatIsAddedWhileGoplsLoadsIsNoError(t *testing.T) {
	testenv.Need(t, "gopls")
	bin := filepath.Join(testenv.TempDir(t), "bin")
	testenv.WriteFiles(t, bin, files{"go": `#!/bin/sh
PATH=${PATH#*` + bin + `:}
case "$*" in *list*-deps=true*) [ -e .listed ] || early=yes ;; esac
[ -n "$early" ] || exec go "$@"
mv a.go .listed
echo 'package m' >a.go
go "$@"
cp .listed a.go
`})
	if err := os.Chmod(filepath.Join(bin, "go"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	r := newRig(t, files{"go.mod": "module m\n\ngo 1.22\n", "a.go": "package m\n"}, nil)
	r.want("an import", files{"a.go": "package m\n\nimport \"errors\"\n\nvar E = errors.New(\"e\")\n"}, "clean")
}
