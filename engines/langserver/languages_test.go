package langserver

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

// A sample is a small project in one language, with edits and their verdicts.
type sample struct {
	files files
	cases []editCase
	// saved is an edit by the user after which the first case, which breaks a caller, is clean.
	saved files
	// oldError is a file with an error, which shifted moves down and twice repeats.
	oldError, shifted, twice files
	twiceAt                  string
	// symbol is declared on its line, and used in the files of users.
	symbol Symbol
	users  []string
}

type editCase struct {
	name  string
	edits files
	want  string
}

const goAdd = "package lib\n\n// Add sums.\nfunc Add(a, b int) int { return a + b }\n"

var goSample = sample{
	files: files{
		"go.mod":     "module m\n\ngo 1.22\n",
		"lib/lib.go": goAdd,
		"main.go":    "package main\n\nimport \"m/lib\"\n\nfunc main() { println(\"é🙂\", lib.Add(1, 2)) }\n",
	},
	cases: []editCase{
		{"a caller breaks", files{"lib/lib.go": "package lib\n\nfunc Add(a int) int { return a }\n"}, "main.go:5"},
		{"harmless", files{"lib/lib.go": goAdd + "\nfunc Sub() {}\n"}, "clean"},
		{"a wrong type", files{"lib/lib.go": goAdd + "\nvar x int = \"\"\n"}, "lib/lib.go:6"},
		{"syntax", files{"lib/lib.go": goAdd + "\nvar x = 2 +\n"}, "lib/lib.go:6"},
		{"a new package", files{"n/n.go": "package n\n\nconst N = 1\n", "use.go": "package main\n\nimport \"m/n\"\n\nvar _ = n.N\n"}, "clean"},
		{"a deletion", files{"lib/lib.go": gone}, "main.go:3"},
		{"a test", files{"lib/lib_test.go": "package lib\n\nvar _ = Missing\n"}, "lib/lib_test.go:3"},
		{"a build tag", files{"lib/tag.go": "//go:build special\n\npackage lib\n\nvar _ = Missing\n"}, "?lib/tag.go"},
		{"another module", files{"sub/go.mod": "module sub\n\ngo 1.22\n", "sub/a.go": "package sub\n\nvar _ = Missing\n"}, "sub/a.go:3"},
		{"a second caller", files{"use.go": "package main\n\nvar _ = Missing\n"}, "use.go:3"},
		{"only another module", files{"sub/go.mod": "module sub\n\ngo 1.22\n", "sub/a.go": "package sub\n"}, "clean"},
		{"harmless again", files{"lib/lib.go": goAdd + "\n// More.\n"}, "clean"},
	},
	saved:    files{"main.go": "package main\n\nfunc main() {}\n"},
	oldError: files{"lib/old.go": "package lib\n\nvar _ = missing\n"},
	shifted:  files{"lib/old.go": "package lib\n\n// One.\n// Two.\nvar _ = missing\n"},
	twice:    files{"lib/old.go": "package lib\n\nvar _ = missing\n\nvar _ int = missing\n"},
	twiceAt:  "lib/old.go:5",
	symbol:   Symbol{"lib/lib.go", 4, "Add"}, users: []string{"main.go"},
}

const tsAdd = "/** Sums. */\nexport function add(a: number, b: number) { return a + b; }\n"

var tsSample = sample{
	files: files{
		"tsconfig.json":    `{"compilerOptions": {"strict": true, "module": "preserve", "lib": ["es5"], "types": []}, "include": ["src"]}`,
		"src/lib/sum.ts":   tsAdd,
		"src/lib/index.ts": "export * from \"./sum\";\n",
		"src/main.ts":      "import { add } from \"./lib\";\n\nexport const n = [\"é🙂\", add(1, 2)];\n",
	},
	cases: []editCase{
		{"a caller breaks", files{"src/lib/sum.ts": "export function add(a: number) { return a; }\n"}, "src/main.ts:3"},
		{"harmless", files{"src/lib/sum.ts": tsAdd + "export const x = 1;\n"}, "clean"},
		{"a wrong type", files{"src/lib/sum.ts": tsAdd + "export const x: number = \"\";\n"}, "src/lib/sum.ts:3"},
		{"syntax", files{"src/lib/sum.ts": tsAdd + "export const x = 2 +;\n"}, "src/lib/sum.ts:3"},
		{"a new folder", files{"src/n/n.ts": "export const n = 1;\n", "src/use.ts": "export { n } from \"./n/n\";\n"}, "clean"},
		{"a deletion", files{"src/lib/index.ts": gone}, "src/main.ts:1"},
		{"a package that is not there", files{"src/use.ts": "export { n } from \"left-pad\";\n"}, "src/use.ts:1"},
		{"a package yet to be installed", files{
			"src/use.ts": "export { n } from \"left-pad\";\n", "package.json": `{"dependencies": {"left-pad": "1"}}`,
		}, "?src/use.ts"},
		{"a test that tsconfig.json leaves out", files{"a.test.ts": "export {};\ndescribe(\"a\");\n"}, "?a.test.ts"},
		{"syntax in such a test", files{"a.test.ts": "export const x = 2 +;\n"}, "a.test.ts:1"},
		{"harmless again", files{"src/lib/sum.ts": tsAdd + "// More.\n"}, "clean"},
	},
	saved:    files{"src/main.ts": "export const n = 3;\n"},
	oldError: files{"src/old.ts": "export {};\nmissing();\n"},
	shifted:  files{"src/old.ts": "export {};\n// One.\nmissing();\n"},
	twice:    files{"src/old.ts": "export {};\nmissing();\n\nmissing(1);\n"},
	twiceAt:  "src/old.ts:4",
	symbol:   Symbol{"src/lib/sum.ts", 2, "add"}, users: []string{"src/main.ts"},
}

const pyAdd = "def add(a: int, b: int) -> int:\n    \"\"\"Sums.\"\"\"\n    return a + b\n"

var pythonSample = sample{
	files: files{
		"lib/__init__.py": "",
		"lib/sums.py":     pyAdd,
		"main.py":         "from lib.sums import add\n\nprint(\"é🙂\", add(1, 2))\n",
		"web.py":          "import not_installed\n",
	},
	cases: []editCase{
		{"a caller breaks", files{"lib/sums.py": "def add(a: int) -> int:\n    return a\n"}, "main.py:3"},
		{"harmless", files{"lib/sums.py": pyAdd + "x = 1\n"}, "clean"},
		{"a wrong type", files{"lib/sums.py": pyAdd + "x: int = \"\"\n"}, "lib/sums.py:4"},
		{"syntax", files{"lib/sums.py": pyAdd + "x = 2 +\n"}, "lib/sums.py:4"},
		{"a new package", files{"n/n.py": "N = 1\n", "use.py": "from n.n import N\n"}, "clean"},
		{"a deletion", files{"lib/sums.py": gone}, "main.py:1"},
		{"a package that others lack too", files{"use.py": "import not_installed\n"}, "?use.py"},
		{"harmless again", files{"lib/sums.py": pyAdd + "# More.\n"}, "clean"},
	},
	saved:    files{"main.py": "print(3)\n"},
	oldError: files{"old.py": "missing()\n"},
	shifted:  files{"old.py": "# One.\nmissing()\n"},
	twice:    files{"old.py": "missing()\n\nmissing(1)\n"},
	twiceAt:  "old.py:3",
	symbol:   Symbol{"lib/sums.py", 1, "add"}, users: []string{"main.py"},
}

var pythonSyntaxSample = sample{
	files: pythonSample.files,
	cases: []editCase{
		{"harmless", files{"lib/sums.py": pyAdd + "x = 1\n"}, "clean"},
		{"indentation", files{"lib/sums.py": pyAdd + "  x = 1\n"}, "lib/sums.py:4"},
		{"a name like an option", files{"-c.py": "return 1\n"}, "-c.py:1"},
	},
}

const rustAdd = "pub fn add(a: i32, b: i32) -> i32 { a + b }\n"

var rustSample = sample{
	files: files{
		"Cargo.toml":  "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/sums.rs": rustAdd,
		"src/main.rs": "mod sums;\n\nfn main() { println!(\"{}\", sums::add(1, 2)); }\n",
	},
	cases: []editCase{
		{"a caller breaks", files{"src/sums.rs": "pub fn add(a: i32) -> i32 { a }\n"}, "src/main.rs:3"},
		{"harmless", files{"src/sums.rs": rustAdd + "pub fn sub() {}\n"}, "clean"},
		{"a use after move", files{"src/sums.rs": rustAdd + "pub fn f(s: String) { drop(s); drop(s) }\n"}, "src/sums.rs:2"},
		{"a deletion", files{"src/sums.rs": gone}, "src/main.rs:1"},
		{"no mod names it", files{"src/lost.rs": "nonsense"}, "?src/lost.rs"},
	},
	saved:    files{"src/main.rs": "mod sums;\n\nfn main() {}\n"},
	oldError: files{"src/sums.rs": "fn f() { missing() }\n"},
	shifted:  files{"src/sums.rs": "// One.\nfn f() { missing() }\n"},
	twice:    files{"src/sums.rs": "fn f() { missing() }\n\nfn g() { missing() }\n"},
	twiceAt:  "src/sums.rs:3 ?src/sums.rs",
}

const cAdd = "/** Sums. */\nint add(int a, int b);\n"

var cSample = sample{
	files: files{
		"sums.h": cAdd,
		"all.h":  "#include \"sums.h\"\n",
		"main.c": "#include \"all.h\"\n\nint main(void) { return add(1, 2); }\n",
	},
	cases: []editCase{
		{"a caller breaks", files{"sums.h": "int add(int a);\n"}, "main.c:3"},
		{"harmless", files{"sums.h": cAdd + "int sub(void);\n"}, "clean"},
		{"C++", files{"a.cpp": "struct S {};\nint f(S s) { return s.missing; }\n"}, "a.cpp:2"},
		{"a deletion", files{"all.h": gone}, "main.c:1"},
		{"harmless again", files{"sums.h": cAdd + "// More.\n"}, "clean"},
	},
	saved:    files{"main.c": "int main(void) { return 0; }\n"},
	oldError: files{"old.c": "int a = missing;\n"},
	shifted:  files{"old.c": "// One.\nint a = missing;\n"},
	twice:    files{"old.c": "int a = missing;\n\nint b = missing;\n"},
	twiceAt:  "old.c:3",
	symbol:   Symbol{"sums.h", 2, "add"}, users: []string{"main.c"},
}

// oldTSC returns the tsc beside typescript-language-server, which is no server itself.
func oldTSC(t testing.TB) string {
	server, _ := filepath.EvalSymlinks(testenv.Need(t, "typescript-language-server"))
	return testenv.Need(t, filepath.Join(server, "../../../typescript/bin/tsc"))
}

// realPrograms has each program that pillion knows, with a project for it.
var realPrograms = []struct {
	name, language, command string
	sample                  sample
	stopsAtErrors           bool
}{
	{"gopls", "go", "gopls", goSample, false},
	{"go vet", "go", "go", goSample, true},
	{"tsc", "typescript", "tsc", tsSample, false},
	{"typescript-language-server", "typescript", "typescript-language-server", tsSample, false},
	{"old tsc", "typescript", "", tsSample, false},
	{"ty", "python", "ty", pythonSample, false},
	{"pyright", "python", "pyright-langserver", pythonSample, false},
	{"python syntax", "python", "python3", pythonSyntaxSample, true},
	{"cargo check", "rust", "cargo", rustSample, true},
	{"clangd", "c", "clangd", cSample, false},
}

// One pool takes all of a sample's edits in turn, so that any stale answer shows.
func TestRealPrograms(t *testing.T) {
	for _, p := range realPrograms {
		t.Run(p.name, func(t *testing.T) {
			command := p.command
			if command == "" {
				command = oldTSC(t)
			}
			s := p.sample
			r := newRig(t, s.files, map[string]Server{p.language: {Command: testenv.Need(t, command)}})
			for i, c := range s.cases {
				d := r.want(c.name, c.edits, c.want)
				if i == 0 && !slices.Equal(d.By, []string{strings.TrimPrefix(p.name, "old ")}) {
					t.Errorf("checked by %q", d.By)
				}
			}
			if r.HasServer() && s.symbol.Name != "" && len(r.serversFor(languageOf(r.Settings.languages(), s.symbol.Path), ".")) > 0 {
				r.navigate(s)
			}
			if s.saved == nil {
				return
			}
			testenv.WriteFiles(t, r.root, s.saved)
			r.want("after the user has saved", s.cases[0].edits, "clean")

			testenv.WriteFiles(t, r.root, s.oldError)
			if p.stopsAtErrors {
				r.want("an old error that hides others", s.shifted, "?"+slices.Collect(maps.Keys(s.shifted))[0])
				return
			}
			r.want("an old error moves down", s.shifted, "clean")
			r.want("an old error is repeated", s.twice, s.twiceAt)
		})
	}
}

// navigate finds and renames a sample's symbol, on top of a draft.
func (r *rig) navigate(s sample) {
	r.Helper()
	d := r.draft(files{s.users[0]: "\n" + s.files[s.users[0]]})
	usage, err := r.Find(r.Context(), d, s.symbol)
	if err != nil {
		r.Fatal(err)
	}
	isUse := func(l Location) bool { return l.Path == s.users[0] && strings.Contains(l.Text, "(1, 2)") }
	if !slices.ContainsFunc(usage.References, isUse) || !strings.Contains(strings.ToLower(usage.Description), "sums.") {
		r.Errorf("found %+v", usage)
	}

	lines := strings.Count(s.files[s.users[0]], "\n") + 1
	signatures := strings.Join(r.serverSignatures(d, s.users[0], lines), "\n")
	if !strings.Contains(signatures, s.symbol.Name+"(") {
		r.Errorf("the signatures are %q", signatures)
	}

	changed, _, err := r.Rename(r.Context(), d, s.symbol, "Total")
	if err != nil || len(changed) != len(s.users)+1 {
		r.Fatalf("renamed in %q: %v", changed, err)
	}
	user, _ := d.Read(s.users[0])
	if want := "\n" + strings.ReplaceAll(s.files[s.users[0]], s.symbol.Name, "Total"); user.Text != want {
		r.Errorf("after the rename: %q, want %q", user.Text, want)
	}
	if got := r.Diagnose(r.Context(), d); brief(got) != "clean" {
		r.Errorf("after the rename: %+v", got)
	}
}

func TestGoplsChecksAFileForAnotherSystem(t *testing.T) {
	r := newRig(t, goSample.files, map[string]Server{"go": {Command: testenv.Need(t, "gopls")}})
	r.want("here", files{"lib/a.go": "package lib\n\nvar _ = Missing\n"}, "lib/a.go:3")
	r.want("there", files{"lib/a_plan9.go": "package lib\n\n\nvar _ = Missing\n"}, "lib/a_plan9.go:4")
	r.want("neither", files{"lib/a.go": "package lib\n"}, "clean")
}

// pyrefly stands for the servers that pillion does not know. It answers before it has noticed that a file is gone.
func TestAnUnknownServerGivesNoStaleVerdict(t *testing.T) {
	project := maps.Clone(pythonSample.files)
	project["pyrefly.toml"] = ""
	r := newRig(t, project, map[string]Server{"python": {Command: testenv.Need(t, "pyrefly"), Args: []string{"lsp"}}})
	for _, c := range pythonSample.cases {
		if !strings.HasPrefix(c.want, "?") { // only a known server's codes tell that a package is missing
			r.want(c.name, c.edits, c.want)
		}
	}
	caller := files{"main.py": "from lib.sums import add\n\nadd(1)\n"}
	r.want("too few arguments", caller, "main.py:3")
	testenv.WriteFiles(t, r.root, files{"lib/sums.py": "def add(a: int, b: int = 0) -> int:\n    return a + b\n"})
	r.want("after the user has saved a default", caller, "clean")
}
