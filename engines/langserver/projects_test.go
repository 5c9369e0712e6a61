package langserver

import (
	"strings"
	"testing"

	"pillion/editors/testenv"
)

func TestGoVetFindsCallersInOtherModulesOfAGoWork(t *testing.T) {
	r := newRig(t, files{
		"go.work":  "go 1.22\n\nuse (\n./a\n./b\n)\n",
		"a/go.mod": "module a\n\ngo 1.22\n",
		"a/a.go":   "package a\n\nfunc F(int) {}\n",
		"b/go.mod": "module b\n\ngo 1.22\n",
		"b/b.go":   "package b\n\nimport \"a\"\n\nfunc G() { a.F(1) }\n",
	}, map[string]Server{"go": {Command: testenv.Need(t, "go")}})
	r.want("a caller breaks", files{"a/a.go": "package a\n\nfunc F() {}\n"}, "b/b.go:5")
	r.want("harmless", files{"a/a.go": "package a\n\nfunc F(any) {}\n"}, "clean")
}

// The monorepo has project references, a root tsconfig.json that lists no files, and types from an earlier build.
func TestAnOlderTypeScriptChecksAcrossProjects(t *testing.T) {
	const options = `"compilerOptions": {"composite": true, "outDir": "dist", "module": "preserve", "lib": ["es5"], "types": []}`
	r := newRig(t, files{
		".gitignore":            "dist\n",
		"core/tsconfig.json":    `{` + options + `}`,
		"core/sum.ts":           tsAdd,
		"core/dist/sum.d.ts":    "export declare function add(a: number, b: number): number;\n",
		"app/tsconfig.json":     `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`,
		"app/tsconfig.app.json": `{` + options + `, "references": [{"path": "../core"}]}`,
		"app/main.ts":           "import { add } from \"../core/sum\";\n\nadd(1, 2);\n",
	}, map[string]Server{"typescript": {Command: oldTSC(t)}})
	edits := files{"core/sum.ts": "export function add(a: number) { return a; }\n"}
	r.want("a caller in another project breaks", edits, "app/main.ts:3")
	edits["app/main.ts"] = "import { add } from \"../core/sum\";\n\nadd(1);\n"
	r.want("the caller follows", edits, "clean")
}

func TestAPythonFileThatTheServerLeavesOutIsNotClean(t *testing.T) {
	for _, command := range []string{"ty", "pyright-langserver"} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t, files{
				"pyproject.toml": "[tool.ty.src]\ninclude = [\"app\"]\n\n[tool.pyright]\nignore = [\"tools\"]\n",
				"app/a.py":       "x = 1\n",
			}, map[string]Server{"python": {Command: testenv.Need(t, command)}})
			r.want("left out", files{"tools/b.py": "x = 2 +\n"}, "?tools/b.py")
			r.want("included", files{"app/a.py": "x = 2\n"}, "clean")
			r.want("included, a second time", files{"app/a.py": "x = 2\n"}, "clean")
		})
	}
}

func TestClangdsGuessAtTheBuildAddsNoErrors(t *testing.T) {
	const user = "#include \"a.h\"\n\nint g(void) { return 1; }\n"
	servers := map[string]Server{"c": {Command: testenv.Need(t, "clangd")}}
	r := newRig(t, files{"include/a.h": "typedef int T;\n", "src/a.c": user}, servers)
	r.want("a type from a header that is not found", files{"src/a.c": user + "T x;\n"}, "?src/a.c")
	r.want("syntax in that file", files{"src/a.c": user + "int x = 2 +;\n"}, "src/a.c:4 ?src/a.c")
	r.want("a new header", files{"include/b.h": "int b(void);\n", "src/b.c": "#include \"b.h\"\n"}, "?src/b.c")
	r.want("a header that is nowhere", files{"src/b.c": "#include \"b.h\"\n"}, "src/b.c:1")
	r.want("C++20", files{"c.cpp": "template <class T> concept Any = true;\n", "c.h": "consteval int f() { return 1; }\n"}, "clean")

	r = newRig(t, files{"compile_flags.txt": "-fconserve-stack\n"}, servers)
	r.want("a flag that only GCC has", files{"a.c": "int a;\n"}, "clean")
}

func TestARemovedAliasIsNoMissingDependency(t *testing.T) {
	const config = `{"compilerOptions": {"lib": ["es5"], "paths": {"@/*": ["./*"]}}}`
	r := newRig(t, files{"tsconfig.json": config, "sum.ts": tsAdd, "main.ts": "export { add } from \"@/sum\";\n"},
		map[string]Server{"typescript": {Command: testenv.Need(t, "tsc")}})
	r.want("another alias", files{"tsconfig.json": strings.Replace(config, "@", "~", 1)}, "main.ts:1")
}
