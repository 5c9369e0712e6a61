package langserver

import (
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
)

func TestProjectRoot(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"no manifest":            {files{}, "a/b"},
		"its own manifest":       {files{"a/b/go.mod": "", "go.mod": "", "package.json": "{}"}, "a/b"},
		"the nearest above":      {files{"a/tsconfig.json": "", "go.mod": ""}, "a"},
		"a Python package":       {files{"a/b/__init__.py": ""}, "a"},
		"a Go workspace":         {files{"a/go.mod": "", "go.work": ""}, "."},
		"a Cargo workspace":      {files{"a/b/Cargo.toml": "", "Cargo.toml": ""}, "."},
		"an npm monorepo":        {files{"a/b/package.json": "{}", "package.json": `{"workspaces": ["a/*"]}`}, "."},
		"a pnpm monorepo":        {files{"a/b/package.json": "{}", "pnpm-workspace.yaml": ""}, "."},
		"a uv workspace":         {files{"a/b/pyproject.toml": "", "pyproject.toml": "[tool.uv.workspace]"}, "."},
		"an unrelated package":   {files{"a/b/package.json": "{}", "package.json": "{}"}, "a/b"},
		"outside the repository": {files{"../go.mod": ""}, "a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			top := filepath.Join(t.TempDir(), "repository")
			testenv.WriteFiles(t, top, c.files)
			if got := ProjectRoot(filepath.Join(top, "a", "b"), top); got != filepath.Join(top, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
