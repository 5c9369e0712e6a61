package cli

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

// layers are the folders that hold code. Imports point down this list.
var layers = []string{"cmd", "lsp", "commands", "engines", "workspace", "editors"}

// confined says which folders may import a library.
var confined = map[string][]string{
	"go.lsp.dev/":                                {"lsp", "engines/lspwire", "engines/langserver"},
	"github.com/coder/acp-go-sdk":                {"engines/acp"},
	"github.com/spf13/":                          {"cmd"},
	"charm.land/":                                {"cmd"},
	"github.com/sourcegraph/jsonrpc2":            {"lsp/lsptest"},
	"github.com/alecthomas/chroma/v2/lexers":     {"nowhere"}, // 14 ms at every start
	"github.com/alecthomas/chroma/v2/styles":     {"nowhere"},
	"github.com/alecthomas/chroma/v2/quick":      {"nowhere"},
	"github.com/alecthomas/chroma/v2/formatters": {"nowhere"},
}

func TestImportsPointDown(t *testing.T) {
	layer := func(name string) int {
		top, _, _ := strings.Cut(name, "/")
		return slices.Index(layers, top)
	}
	outsideTheModule := []string{"node_modules", "testdata", "example"}
	checked := 0
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && name != "." && (d.Name()[0] == '.' || slices.Contains(outsideTheModule, d.Name())) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		if layer(name) < 0 {
			t.Errorf("%s is outside %v", name, layers)
		}
		if strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testenv.Root(), name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			checked++
			imported, _ := strconv.Unquote(spec.Path.Value)
			if ours, ok := strings.CutPrefix(imported, "pillion/"); ok && layer(ours) < layer(name) {
				t.Errorf("%s imports %s, from a layer above", name, imported)
			}
			for library, homes := range confined {
				atHome := slices.ContainsFunc(homes, func(home string) bool { return strings.HasPrefix(name, home+"/") })
				if strings.HasPrefix(imported, library) && !atHome {
					t.Errorf("%s imports %s, which belongs to %s", name, imported, homes)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatal(err, checked)
	}
}

// Work done before main is paid by every run. Allocations measure it without a
// clock.
func TestStartUpAllocatesLittle(t *testing.T) {
	u := newUser(t, nil)
	u.env = append(u.env, "GODEBUG=inittrace=1")
	trace, total := u.run("--version").ok().stderr, 0
	for _, m := range regexp.MustCompile(`(\d+) allocs`).FindAllStringSubmatch(trace, -1) {
		n, _ := strconv.Atoi(m[1])
		total += n
	}
	if total == 0 || total > 12_000 {
		t.Errorf("%d allocations:\n%s", total, trace)
	}
}
