package project

import (
	"testing"

	"pillion/editors/testenv"
)

func TestSuggestCheck(t *testing.T) {
	const tested = `{"scripts": {"test": "vitest run"}}`
	for want, files := range map[string]map[string]string{
		"go test ./...": {"go.mod": "", "package.json": tested},
		"cargo test":    {"Cargo.toml": ""},
		"npm test":      {"package.json": "\ufeff" + tested},
		"pnpm test":     {"package.json": tested, "pnpm-lock.yaml": ""},
		"uv run pytest": {"pyproject.toml": "", "uv.lock": ""},
		"pytest":        {"pyproject.toml": "", "package.json": "{"},
		"":              {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
	} {
		root := t.TempDir()
		testenv.WriteFiles(t, root, files)
		if got := SuggestCheck(root); got != want {
			t.Errorf("%v: got %q, want %q", files, got, want)
		}
	}
}
