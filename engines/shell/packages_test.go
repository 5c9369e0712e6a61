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

func TestACheckIsKnownToUsePackagesHoweverItIsSpelled(t *testing.T) {
	for script, want := range map[string][2]bool{
		"env CI=1 npm test":               {true, false},
		"timeout -k 5 10m npm test":       {true, false},
		`"$HOME/bin/node" test.js`:        {true, false},
		"node_modules/.bin/ava":           {true, false},
		"scripts/test":                    {true, false},
		"timeout 300 npm ci && npm test":  {true, true},
		"env CGO_ENABLED=0 go test ./...": {false, false},
		".venv/bin/pytest":                {false, false},
		"env":                             {false, false},
	} {
		if runs, installs := uses(script, node); [2]bool{runs, installs} != want {
			t.Errorf("%s: got %v and %v, want %v", script, runs, installs, want)
		}
	}
}

func TestOnlySomeEditsOfAManifestChangeItsDependencies(t *testing.T) {
	for _, c := range []struct{ name, before, same, other string }{
		{"web/package.json", `{"dependencies": {"a": "1"}}`, `{"version": "2", "dependencies": {"a": "1"}}`, `{"dependencies": {"a": "2"}}`},
		{"requirements-dev.txt", "a==1\n", "# tools\na==1\n\n", "a==2\n"},
		{"pyproject.toml", "[project]\n", "[project]\nversion = '2'\n", "[project]\ndependencies = ['a']\n"},
		{"pyproject.toml", "[tool.poetry]\n", "[tool.poetry]\nversion = '2'\n", "[tool.poetry.dependencies]\na = '2'\n"},
		{"requirements/dev.txt", "a==1\n", "a==1\n\n", "a==2\n"},
		{"dev-requirements.txt", "a==1\n", "a==1\n\n", "a==2\n"},
		{"Pipfile", "a = '==1'\n", "a = '==1'\n\n", "a = '==2'\n"},
	} {
		before := Dependencies(c.name, c.before)
		if before != Dependencies(c.name, c.same) || before == Dependencies(c.name, c.other) {
			t.Errorf("%s: got %q at first", c.name, before)
		}
	}
}
