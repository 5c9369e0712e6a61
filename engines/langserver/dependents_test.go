package langserver

import (
	"strings"
	"testing"
)

func TestDependents(t *testing.T) {
	r := newRig(t, files{
		"tsconfig.json":  `{"compilerOptions": {"paths": {"@core": ["src/aliased.ts"]}}}`,
		"src/leaf.ts":    "export {}",
		"src/user.ts":    "// it's\nimport {} from './leaf.js'",
		"src/far.tsx":    "const x = await import(`./user`); export {}",
		"src/aliased.ts": "export {}",
		"src/script.ts":  "declare const g: number",
		"ui/index.ts":    "export {}",
		"ui/deep/a.ts":   "import '..'",
		"app.ts":         "import './ui'",
		"dist/out.js":    "import './leaf'",
		".gitignore":     "dist/\n",

		"pkg/__init__.py": "from .core import *\n",
		"pkg/core.py":     "",
		"main.py":         "if True: import pkg\n",
		"wrapped.py":      "from x import (\n  a,\n  lone,\n)\n",
		"continued.py":    "import a, \\\n  lone\n",
		"lone.py":         "",
		"unrelated.py":    "lone = 1\n",

		"inc/a.h": "", "b.h": "#include <inc/a.h>\n", "b.c": "#  include \"b.h\"\n", "c.c": "",
	}, nil)
	const allScripts = "app.ts src/aliased.ts src/far.tsx src/leaf.ts src/script.ts src/user.ts ui/deep/a.ts ui/index.ts"
	languages := builtIn()
	disk, err := scanDisk(t.Context(), r.Workspace, languages)
	if err != nil {
		t.Fatal(err)
	}
	tree, _ := disk.with(r.draft(nil), languages)
	for changed, want := range map[string]string{
		"src/leaf.ts":    "src/far.tsx src/user.ts",
		"ui/index.ts":    "app.ts ui/deep/a.ts",
		"src/aliased.ts": allScripts,
		"src/script.ts":  allScripts,
		"tsconfig.json":  allScripts,
		"pkg/core.py":    "main.py pkg/__init__.py pkg/core.py",
		"lone.py":        "continued.py wrapped.py",
		"inc/a.h":        "b.c",
	} {
		got := importIndex{}.dependents(tree, tree, languageOf(languages, changed), []string{changed})
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", changed, got, want)
		}
	}
}

// A file that is asked about for nothing costs time, and one that is left out can hide an error.
func TestScriptDependents(t *testing.T) {
	r := newRig(t, files{
		"tsconfig.json":    `{"compilerOptions": {"baseUrl": "src"}, "extends": "./base.json", /* no alias: */ "include": ["src"]}`,
		"src/index.ts":     "export * from './sum'",
		"src/sum.ts":       "export {}",
		"src/bare.ts":      "import {} from 'sum'",
		"src/lazy.ts":      "export const x = import(/* a chunk */ 'sum')",
		"src/at.ts":        "import {} from '@sum'",
		"src/dots.ts":      "import {} from '.'",
		"src/slash.ts":     "import {} from '@/'",
		"src/words.ts":     "/** Unlike `sum`. */\nexport const kind = 'index'",
		"src/app.ts":       "export {}",
		"src/window.ts":    "import { App } from './app'\ndeclare global { var app: App }",
		"kit/package.json": `{"name": "tools", "main": "index.js"}`,
		"kit/index.ts":     "export {}",
	}, nil)
	languages := builtIn()
	disk, err := scanDisk(t.Context(), r.Workspace, languages)
	if err != nil {
		t.Fatal(err)
	}
	tree, _ := disk.with(r.draft(nil), languages)
	l := languageOf(languages, "a.ts")
	all := strings.Join(tree.sources(l), " ")
	for changed, want := range map[string]string{
		"src/sum.ts":   "src/at.ts src/bare.ts src/dots.ts src/index.ts src/lazy.ts src/slash.ts",
		"src/app.ts":   all,
		"kit/index.ts": all,
		"base.json":    all,
	} {
		if got := strings.Join(importIndex{}.dependents(tree, tree, l, []string{changed}), " "); got != want {
			t.Errorf("%s: got %q, want %q", changed, got, want)
		}
	}
}
