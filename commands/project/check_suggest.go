package project

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pillion/commands/config"
)

// SuggestCheck returns the command that probably tests the project at root, or
// "" if its files do not say.
func SuggestCheck(root string) string {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	}
	switch {
	case has("go.mod"):
		return "go test ./..."
	case has("Cargo.toml"):
		return "cargo test"
	case hasTestScript(filepath.Join(root, "package.json")):
		switch {
		case has("pnpm-lock.yaml"):
			return "pnpm test"
		case has("yarn.lock"):
			return "yarn test"
		case has("bun.lock") || has("bun.lockb"):
			return "bun run test"
		}
		return "npm test"
	case has("pyproject.toml"):
		switch {
		case has("uv.lock"):
			return "uv run pytest"
		case has("poetry.lock"):
			return "poetry run pytest"
		case has(".venv/bin/python"):
			return ".venv/bin/python -m pytest"
		}
		return "pytest"
	}
	return ""
}

// hasTestScript reports whether a package.json has a test script, other than the failing one that npm init writes.
func hasTestScript(file string) bool {
	data, _ := os.ReadFile(file)
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &manifest)
	return manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}

// KeepCheck makes a command the project's check. The user has chosen it, so it is trusted too.
func (e *Env) KeepCheck(command string) error {
	if err := config.SetProjectCheck(e.Workspace.Root(), command); err != nil {
		return err
	}
	e.storeAnswer(e.trustFile(command), trustRecord{trustFormat, e.Workspace.Root(), command, time.Now().UTC()})
	return nil
}
