package shell

import (
	"slices"
	"testing"
)

func FuzzInstallScript(f *testing.F) {
	for _, script := range []string{"cd web && npm i x | tail", "python3 -m venv .venv; . .venv/bin/activate; pip install 'a b'", "yarn `x`"} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		installs := slices.ContainsFunc(calls(script), func(words []string) bool { return installedBy(words) != "" })
		if again := installsOnly(script); (again != "") != installs {
			t.Errorf("%q is repeated as %q", script, again)
		}
		uses(script, node)
	})
}

func FuzzManifest(f *testing.F) {
	for _, text := range []string{`{"dependencies": {"a": "1"}, "packages": {"": 1}}`, "[project]\ndependencies = ['a']\n", "# a\nb==1\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"package.json", "package-lock.json", "pyproject.toml", "requirements.txt"} {
			if first, second := Dependencies(name, text), Dependencies(name, text); first != second {
				t.Errorf("%s lists %q, and then %q", name, first, second)
			}
		}
	})
}
