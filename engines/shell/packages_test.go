package shell

import "testing"

func TestOnlyTheInstallsOfAScriptAreRepeated(t *testing.T) {
	for script, want := range map[string]string{
		"pip install 'x>=2' 2>&1 | tail -3 && pytest":                            "pip install 'x>=2'",
		"cd api && . .venv/bin/activate; python -m pip install x; cd ..":         "cd api && . .venv/bin/activate && python -m pip install x",
		"python3 -m venv .venv && echo x >> req.txt && .venv/bin/pip3 install x": "python3 -m venv .venv && .venv/bin/pip3 install x",
		"npm run install; npm test; uv run pytest; pip install --dry-run x":      "",
		"pnpm --filter web add x":                                                "pnpm --filter web add x",
	} {
		if got := installsOnly(script); got != want {
			t.Errorf("%s: got %q", script, got)
		}
	}
}

func TestOnlySomeEditsOfAManifestChangeItsDependencies(t *testing.T) {
	for _, c := range []struct{ name, before, same, other string }{
		{"web/package.json", `{"dependencies": {"a": "1"}}`, `{"version": "2", "dependencies": {"a": "1"}}`, `{"dependencies": {"a": "2"}}`},
		{"requirements-dev.txt", "a==1\n", "# tools\na==1\n\n", "a==2\n"},
		{"pyproject.toml", "[project]\n", "[project]\nversion = '2'\n", "[project]\ndependencies = ['a']\n"},
	} {
		before := Dependencies(c.name, c.before)
		if before != Dependencies(c.name, c.same) || before == Dependencies(c.name, c.other) {
			t.Errorf("%s: got %q at first", c.name, before)
		}
	}
}
