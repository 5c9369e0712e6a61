package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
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
	"github.com/modelcontextprotocol/go-sdk":     {"cmd/internal/mcp", "engines/mcp", "engines/acp"},
	"github.com/spf13/":                          {"cmd"},
	"charm.land/":                                {"cmd"},
	"github.com/sourcegraph/jsonrpc2":            {"lsp/lsptest"},
	"github.com/alecthomas/chroma/v2/lexers":     {"nowhere"}, // 14 ms at every start
	"github.com/alecthomas/chroma/v2/styles":     {"nowhere"},
	"github.com/alecthomas/chroma/v2/quick":      {"nowhere"},
	"github.com/alecthomas/chroma/v2/formatters": {"nowhere"},
}

// testSupport are the packages that only tests, and each other, may import. One is an exception
// to the layers' meaning: editors/testenv serves the tests of every layer, and so lies in the lowest.
var testSupport = []string{
	"editors/testenv", "engines/acp/acptest", "engines/llm/llmtest", "engines/vision/visiontest", "lsp/lsptest",
}

// fronts are the folders that decode requests and draw events.
var fronts = []string{"cmd", "lsp"}

// frontsMayCall lists the engines' packages and functions that a front may use, and why.
// Of the rest it may name only types, constants and variables.
var frontsMayCall = map[string]string{
	"engines/lspwire": "the protocol's transport and positions, which the client of language servers shares",
	"engines/prose":   "words for drawing",
	"engines/secret":  "a front hides keys in what it prints, and from the programs that it starts",

	"engines/agent/session.Short":   "an id as it is shown",
	"engines/search.Names":          "help and completion",
	"engines/vision.Builtins":       "help and completion",
	"engines/search.IsURL":          "decoding: an address, or words",
	"engines/vision/picture.Sniff":  "decoding: a picture on stdin, or text",
	"engines/vision/markup.ImageAt": "decoding: the picture under the cursor",
	"engines/vision.LocalPath":      "see refuses to write its report over an input",

	"engines/vision/harness.RecoverPastes": "a command that only the modlens command line has",

	// The wizard tries an endpoint between two questions. No other front can do that yet.
	"engines/failover.KindOf":  "the wizard",
	"engines/httpx.ParseURL":   "the wizard",
	"engines/httpx.SameOrigin": "the wizard",
}

// A sourceFile is a Go file that is not a test.
type sourceFile struct {
	name    string // from the module's root
	syntax  *ast.File
	imports map[string]string // the name that the file gives each import path
}

func (f sourceFile) isIn(folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(f.name, folder+"/") })
}

func sourceFiles(t *testing.T) (files []sourceFile) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && name != "." && isOutsideTheModule(name) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		if layerOf(name) < 0 {
			t.Errorf("%s is outside %v", name, layers)
		}
		if strings.HasSuffix(name, "_test.go") {
			return nil
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testenv.Root(), name), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, sourceFile{name, syntax, importsOf(syntax)})
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatal(err, len(files))
	}
	return files
}

func isOutsideTheModule(folder string) bool {
	name := path.Base(folder)
	_, err := os.Stat(filepath.Join(testenv.Root(), folder, "go.mod"))
	hasOwnModule := err == nil
	return hasOwnModule || name[0] == '.' || name == "node_modules" || name == "testdata"
}

func importsOf(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imports[imported] = name
	}
	return imports
}

func layerOf(name string) int {
	top, _, _ := strings.Cut(name, "/")
	return slices.Index(layers, top)
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	for _, f := range sourceFiles(t) {
		for imported := range f.imports {
			folder, ours := strings.CutPrefix(imported, "pillion/")
			switch {
			case !ours:
			case layerOf(folder) < layerOf(f.name):
				t.Errorf("%s imports %s, from a layer above", f.name, imported)
			case slices.Contains(testSupport, folder):
				if !f.isIn(testSupport...) {
					t.Errorf("%s imports %s, which is for tests", f.name, imported)
				}
			case strings.HasPrefix(folder, "editors") && !f.isIn("editors", "cmd", "commands/doctor"):
				t.Errorf("%s imports %s, which is for set-up and the doctor", f.name, imported)
			}
			for library, homes := range confined {
				if strings.HasPrefix(imported, library) && !f.isIn(homes...) {
					t.Errorf("%s imports %s, which belongs to %s", f.name, imported, homes)
				}
			}
		}
	}
}

// This reads names, not types, so it does not see a method called on an engine's value.
func TestFrontsUseEnginesForTheirTypes(t *testing.T) {
	t.Parallel()
	files := sourceFiles(t)
	functions := engineFunctions(files)
	unused := maps.Clone(frontsMayCall)
	for _, f := range files {
		if !f.isIn(fronts...) || f.isIn(testSupport...) {
			continue
		}
		for _, use := range f.qualifiedNames() {
			if !functions[use] {
				continue
			}
			folder, _, _ := strings.Cut(use, ".")
			if frontsMayCall[use] == "" && frontsMayCall[folder] == "" {
				t.Errorf("%s uses %s; move that logic to commands, or give a reason in frontsMayCall", f.name, use)
			}
			delete(unused, use)
			delete(unused, folder)
		}
	}
	for name := range unused {
		t.Errorf("no front uses %s; take it out of frontsMayCall", name)
	}
}

// engineFunctions returns the set of the engines' functions, each as "engines/search.Names".
func engineFunctions(files []sourceFile) map[string]bool {
	functions := map[string]bool{}
	for _, f := range files {
		for _, declaration := range f.syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && f.isIn("engines") {
				functions[path.Dir(f.name)+"."+function.Name.Name] = true
			}
		}
	}
	return functions
}

// qualifiedNames returns what the file uses of other packages, each as "engines/search.Names".
func (f sourceFile) qualifiedNames() (names []string) {
	for node := range ast.Preorder(f.syntax) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		for imported, name := range f.imports {
			if qualifier, ok := selector.X.(*ast.Ident); ok && qualifier.Name == name {
				names = append(names, strings.TrimPrefix(imported, "pillion/")+"."+selector.Sel.Name)
			}
		}
	}
	return names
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
