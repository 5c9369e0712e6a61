package deps

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

const (
	goMod = `module github.com/acme/shop

require (
	github.com/gin-gonic/gin v1.9.1
	github.com/BurntSushi/toml v1.3.2
	github.com/acme/billing v0.3.0
	github.com/partner/sdk v1.0.0
	git.example.com/team/auth v1.1.0
	github.com/pkg/errors v0.9.1
)

replace github.com/pkg/errors => ../errors
`
	npmLock = `{"packages": {"": {"name": "acme-shop"},
		"node_modules/old/node_modules/react": {"version": "16.0.0", "resolved": "https://registry.npmjs.org/react.tgz"},
		"node_modules/react": {"version": "18.3.1", "resolved": "https://registry.npmjs.org/react.tgz"},
		"node_modules/@tanstack/react-query": {"version": "5.1.0"},
		"node_modules/@acme/ui": {"version": "2.0.0", "resolved": "https://npm.example.com/ui.tgz"},
		"node_modules/core": {"link": true, "resolved": "packages/core"}}}`
	uvLock = `package = [{name = "pydantic", version = "2.7.1", source = {registry = "https://pypi.org/simple"}},
		{name = "PyYAML", version = "6.0.1", source = {registry = "https://pypi.org/simple"}},
		{name = "acme-ledger", version = "1.0", source = {registry = "https://pypi.example.com/simple"}}]`
	cargoLock = `package = [{name = "serde-json", version = "1.0.9", source = "registry+https://github.com/rust-lang/crates.io-index"},
		{name = "acme-engine", version = "0.1.0"}]`
	sitePackages = ".venv/lib/python3.12/site-packages/"
)

// isolate gives the test an empty home folder, and none of the user's settings.
func isolate(t testing.TB) (home string) {
	home = testenv.TempDir(t)
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"GOENV", "GONOPROXY", "GONOSUMDB", "CARGO_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		t.Setenv(name, "")
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if tool, _, _ := strings.Cut(strings.ToUpper(name), "_"); tool == "PIP" || tool == "UV" || tool == "NPM" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("GOPRIVATE", "github.com/partner")
	t.Setenv("GOMODCACHE", filepath.Join(home, "mod"))
	return home
}

func TestLockfiles(t *testing.T) {
	isolate(t)
	// A private package is written with a leading "-".
	for name, c := range map[string]struct{ text, want string }{
		"go.mod": {goMod, "github.com/gin-gonic/gin v1.9.1, github.com/BurntSushi/toml v1.3.2, -github.com/acme/billing v0.3.0, " +
			"-github.com/partner/sdk v1.0.0, -git.example.com/team/auth v1.1.0, -github.com/pkg/errors "},
		"package-lock.json":   {npmLock, "-acme-shop , -core , react 18.3.1, -@acme/ui 2.0.0, @tanstack/react-query 5.1.0, react 16.0.0"},
		"npm-shrinkwrap.json": {"\uFEFF" + `{"dependencies": {"a": {"version": "1.0.0"}, "../../b": {"version": "1.0.0"}}}`, "a 1.0.0"},
		"pnpm-lock.yaml": {"importers:\n  .: {}\npackages:\r\n\r\n  '@corp/x@1.0.0':\r\n  /vite@5.0.0(a@1):\r\n" +
			"  b@2.0.0:\n    resolution: {tarball: https://example.com/b.tgz}\nsnapshots:\n  vite@5.0.0: {}\n",
			"-@corp/x 1.0.0, vite 5.0.0, -b 2.0.0"},
		"yarn.lock": {"# v1\n\"@a/b@^1\", \"@a/b@^1.1\":\n  version \"1.2.0\"\n  resolved \"https://registry.yarnpkg.com/b.tgz\"\n" +
			"  dependencies:\n    version \"^9\"\n\"c@npm:^2\":\n  version: 2.0.0\n  resolution: \"c@npm:2.0.0\"\n" +
			"\"d@workspace:.\":\n  version: 0.0.0\n  resolution: \"d@workspace:.\"\n", "@a/b 1.2.0, c 2.0.0, -d 0.0.0"},
		"bun.lock": {`"hono": ["hono@4.0.0", "", {}],` + "\n" + `"e": ["e@1.0.0", "https://example.com/", {}],`, "hono 4.0.0, -e 1.0.0"},
		"uv.lock":  {uvLock, "pydantic 2.7.1, PyYAML 6.0.1, -acme-ledger 1.0"},
		"poetry.lock": {"[[package]]\nname = 'a'\nversion = '1'\n[[package]]\nname = 'b'\nversion = '2'\n[package.source]\ntype = 'git'\n",
			"a 1, -b 2"},
		"Pipfile.lock": {`{"_meta": {"sources": [{"name": "pypi", "url": "https://pypi.org/simple"}, {"name": "own", "url": "https://x"}]},
			"default": {"a": {"version": "==1"}}, "develop": {"b": {"version": "==2", "index": "own"}}}`, "a 1, -b 2"},
		"requirements.txt": {"# c==3\nDjango[argon2]==5.0 ; python_version > '3' \\\n  --hash=sha256:1\nb>=1\nown @ git+https://x\n",
			"Django 5.0, -own "},
		"Cargo.lock": {cargoLock, "serde-json 1.0.9, -acme-engine 0.1.0"},
	} {
		root := testenv.TempDir(t)
		testenv.WriteFiles(t, root, map[string]string{name: c.text, ".npmrc": "@corp:registry = https://npm.example.com\n"})
		var got []string
		for _, pkg := range Load(root, "src/deep/file").Packages {
			got = append(got, map[bool]string{false: "-"}[pkg.Public]+pkg.String())
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}

// shop makes a project with a lockfile of each ecosystem.
func shop(t testing.TB) (root string) {
	root = testenv.TempDir(t)
	testenv.WriteFiles(t, root, map[string]string{
		"go.mod": goMod, "web/package-lock.json": npmLock, "uv.lock": uvLock, "Cargo.lock": cargoLock,
		sitePackages + "PyYAML-6.0.1.dist-info/RECORD": "yaml/__init__.py,,\n../../../bin/x,,\nescape/x,,\n",
		sitePackages + "yaml/__init__.py":              "",
	})
	return root
}

func TestQuery(t *testing.T) {
	isolate(t)
	root := shop(t)
	for _, c := range []struct {
		text   string
		origin Origin
		want   string
	}{
		{text: "./api/cart.go:12:5: c.Bnd undefined (type *gin.Context has no field or method Bnd)",
			want: "c.Bnd undefined (type *gin.Context has no field or method Bnd) github.com/gin-gonic/gin v1.9.1"},
		{text: "not enough arguments", origin: Origin{Path: "a.go", Source: "import t \"github.com/BurntSushi/toml\"\nt.Decode(s)\n", First: 2},
			want: "not enough arguments github.com/BurntSushi/toml v1.3.2"},
		{text: "could not import github.com/acme/billing/tax, github.com/acme/other or git.example.com/x (no required module)",
			want: "could not import, or (no required module)"},
		{text: "Error: Invalid hook call\n    at f (" + root + "/web/node_modules/.pnpm/react@18.3.1/node_modules/react/index.js:1:2)",
			want: "Error: Invalid hook call react 18.3.1"},
		{text: "TS2769: No overload matches this call.",
			origin: Origin{Path: "web/a.tsx", Source: "import {\n  useQuery } from '@tanstack/react-query'\nuseQuery(1)\n", First: 3},
			want:   "TS2769: No overload matches this call @tanstack/react-query 5.1.0"},
		{text: "src/a.ts(3,9): Cannot find module '@acme/new' or 'core' in the core of Node.js, see package.json",
			want: "Cannot find module or in the core of Node.js, see package.json"},
		{text: "Traceback (most recent call last):\n  File \"/srv/site-packages/pydantic/main.py\", line 3\n    raise ValueError(x)\n" +
			"  File \"/srv/site-packages/yaml/scanner.py\", line 9\nyaml.ScannerError: bad token in \"/home/ann b/c.yml\", line 4",
			want: "yaml.ScannerError: bad token in PyYAML 6.0.1"},
		{text: "ModuleNotFoundError: No module named 'acme_ledger.books'", want: "ModuleNotFoundError: No module named"},
		{text: "error[E0277]: `acme_engine::Cart` is not `serde_json::Value`\n --> src/main.rs:4:5",
			want: "error[E0277]: `Cart` is not `serde_json::Value` serde-json 1.0.9"},
		{text: "2026-01-02T03:04:05Z request 123e4567-e89b-12d3-a456-426614174000 req_8f3Kd92LmZx01Qa at 0xc000123456 of ann@example.com " +
			`to https://wiki.example.com/x 10.0.0.7:5432 db.example.com:5432 C:\Users\ann\x failed with 0x80070005 for application/json`,
			want: "request at of to failed with 0x80070005 for application/json"},
		{text: "# github.com/acme/shop/tax\ninternal/tax/rates.go:12:5: cannot use f() (value of type []byte) as string\ntax/b.go:14:2: other",
			want: "cannot use f() (value of type []byte) as string"},
		{text: "\x1b[96msrc/App.tsx\x1b[0m:\x1b[93m12\x1b[0m:5 - \x1b[91merror\x1b[0m TS2305: Module 'react' has no member 'use'.\n\n12 use()",
			want: "error TS2305: Module 'react' has no member 'use' react 18.3.1"},
		{text: "    def test_total():\n>       assert load('hunter2')\nE       TypeError: load() missing 1 required argument\n\n" +
			sitePackages + "yaml/__init__.py:12: TypeError", want: "TypeError: load() missing 1 required argument PyYAML 6.0.1"},
		{text: "socket.io: lookup orders.prod.example.com for arn:aws:iam::1:role/prod in api-7d9f8b6c5d-x2x9k at commit 4cab250 failed",
			want: "socket.io: lookup for in at failed"},
		{text: `open /srv/Big Secret Plan/a.txt, C:\Program Files (x86)\Plan\a, $HOME/plan/a or 'plans/big q3/a.xlsx': denied`,
			want: "open or: denied"},
		{text: "Error: getaddrinfo ENOTFOUND pay.example.dev in config.dev", want: "Error: getaddrinfo ENOTFOUND in config.dev"},
		{text: "Pool(host='db.example.de'): Failed to resolve 'db.example.de'", want: "Pool(host=): Failed to resolve"},
		{text: "Error: connect ETIMEDOUT 2001:db8::8a2e:370:443 in feed::add", want: "Error: connect ETIMEDOUT in feed::add"},
		{text: "no cus_NffrFeUfNV2Hib for user_id:1234567 in test_parseHTTP2Response", want: "no for user_id in test_parseHTTP2Response"},
		{text: "No such file or directory: 'q3 layoffs.xlsx'", want: "No such file or directory"},
		{text: "Command '['psql', '--password', 'hunter2']' failed", want: "Command '['psql', ]' failed"},
		{text: "Traceback (most recent call last):\n  File \"a.py\", line 4\nKeyError: 'a'\n\nDuring handling of the above exception:\n\n" +
			"Traceback (most recent call last):\n  File \"a.py\", line 5\n    raise DoesNotExist(why)\nDoesNotExist: no such user\nINFO: bye",
			want: "DoesNotExist: no such user"},
		{text: "Traceback (most recent call last):\n  File \"a.py\", line 4\npydantic.ValidationError: 1 validation error for U\nage\n" +
			"  Input should be a valid integer [type=int_parsing, input_value='Ann', input_type=str]",
			want: "pydantic.ValidationError: 1 validation error for U age Input should be a valid integer [type=int_parsing pydantic 2.7.1"},
		{text: "    Finished `dev` profile in 5.36s\n\nthread 'main' panicked at src/main.rs:1:78:\nattempt to divide by zero\n" +
			"stack backtrace:\n   0: rust_begin_unwind", want: "thread 'main' panicked at: attempt to divide by zero"},
		{text: "ERROR in ./src/index.js\nModule not found: Error: Can't resolve 'zod'\n\nwebpack compiled with 1 error",
			want: "ERROR in Module not found: Error: Can't resolve 'zod'"},
		{text: "    cart_test.go:12: \n\tError Trace:\t/p/cart_test.go:12\n\tError:  \tShould be true\nFAIL", want: "Error: Should be true"},
	} {
		if got := Load(root, c.origin.Path).Query(c.text, c.origin); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestOneOfSeveralVersions(t *testing.T) {
	isolate(t)
	const (
		pnpm  = "packages:\n  debug@2.6.9:\n  debug@4.4.3:\n"
		crate = `source = "registry+https://github.com/rust-lang/crates.io-index"`
		cargo = `package = [{name = "app", version = "0.1.0", dependencies = ["rand 0.9.2"]},
			{name = "old", version = "1.0.0", dependencies = ["rand 0.8.5"], ` + crate + `},
			{name = "rand", version = "0.8.5", ` + crate + `}, {name = "rand", version = "0.9.2", ` + crate + `}]`
	)
	for name, c := range map[string]struct {
		files            map[string]string
		text, file, want string
	}{
		"installed": {
			files: map[string]string{"pnpm-lock.yaml": pnpm, "node_modules/debug/package.json": `{"version": "4.4.3"}`},
			text:  "'debug'", want: "debug 4.4.3",
		},
		"not installed": {
			files: map[string]string{
				"yarn.lock":    "debug@2.6.9:\n  version \"2.6.9\"\ndebug@^4:\n  version \"4.4.3\"\n",
				"package.json": `{"devDependencies": {"debug": "^4"}}`,
			},
			text: "'debug'", want: "debug 4.4.3",
		},
		"of a workspace's member": {
			files: map[string]string{
				"package-lock.json": `{"packages": {"node_modules/debug": {"version": "2.6.9"},
					"web/node_modules/debug": {"version": "4.4.3"}}}`,
				"node_modules/debug/package.json": `{"version": "2.6.9"}`, "web/node_modules/debug/package.json": `{"version": "4.4.3"}`,
			},
			text: "'debug'", file: "web/src/a.js", want: "debug 4.4.3",
		},
		"in pnpm's trace": {
			files: map[string]string{"pnpm-lock.yaml": pnpm, "node_modules/debug/package.json": `{"version": "2.6.9"}`},
			text:  "at f (/p/node_modules/.pnpm/debug@4.4.3/node_modules/debug/a.js:1:2)", want: "debug 4.4.3",
		},
		"for this Python": {
			files: map[string]string{
				"uv.lock": `package = [{name = "numpy", version = "2.0.2"}, {name = "numpy", version = "2.3.1"}]`,
				sitePackages + "numpy-2.3.1.dist-info/RECORD": "",
			},
			text: "'numpy'", want: "numpy 2.3.1",
		},
		"a crate's own": {files: map[string]string{"Cargo.lock": cargo}, text: "rand::rng", want: "rand 0.9.2"},
		"in Cargo's trace": {
			files: map[string]string{"Cargo.lock": cargo}, text: "at /c/registry/src/index/rand-0.8.5/src/rng.rs:1:2", want: "rand 0.8.5",
		},
	} {
		root := testenv.TempDir(t)
		testenv.WriteFiles(t, root, c.files)
		if got, _ := Load(root, c.file).Library(c.text, Origin{Path: c.file}); got.String() != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPrivateNamesThatNoLockfileMarks(t *testing.T) {
	const (
		pnpmLock     = "packages:\n  acme-ledger@1.0.0:\n"
		requirements = "acme-ledger==1.0\n"
		index        = "https://packages.example.com/simple"
	)
	for name, c := range map[string]struct {
		files    map[string]string
		variable string
		name     string
	}{
		"a broken go.mod":          {files: map[string]string{"go.mod": goMod + "<<<<<<< HEAD\n"}, name: "github.com/acme/billing"},
		"a workspace's member":     {files: map[string]string{"app/package.json": `{"dependencies": {"acme-ledger": "workspace:*"}}`}},
		"a repository":             {files: map[string]string{"package.json": `{"devDependencies": {"acme-ledger": "acme/ledger#main"}}`}},
		"the project's scope":      {files: map[string]string{"package.json": `{"name": "@acme/shop"}`}, name: "@acme/ledger"},
		"a scope with no lockfile": {files: map[string]string{"package.json": "{}", ".npmrc": "@acme:registry=" + index}, name: "@acme/ledger"},
		"an .npmrc further up":     {files: map[string]string{"app/pnpm-lock.yaml": pnpmLock, ".npmrc": "registry=" + index}},
		"npm's variable":           {files: map[string]string{"pnpm-lock.yaml": pnpmLock}, variable: "npm_config_registry"},
		"pip's variable":           {files: map[string]string{"requirements.txt": requirements}, variable: "PIP_EXTRA_INDEX_URL"},
		"pip's file": {files: map[string]string{
			"requirements.txt": requirements, ".venv/pip.conf": "[global]\nextra-index-url =\n  " + index,
		}},
		"PDM's sources": {files: map[string]string{
			"pdm.lock": `package = [{name = "acme-ledger", version = "1"}]`, "pyproject.toml": `tool.pdm.source = [{url = "` + index + `"}]`,
		}},
		"the Python project": {files: map[string]string{"pyproject.toml": `tool.poetry.name = "acme-ledger"`}},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t)
			t.Setenv("PIP_CONFIG_FILE", "")
			if c.variable != "" {
				t.Setenv(c.variable, index)
			}
			root := testenv.TempDir(t)
			testenv.WriteFiles(t, root, c.files)
			got := Load(root, "app/main").Query("cannot load '"+cmp.Or(c.name, "acme-ledger")+"'", Origin{})
			if got != "cannot load" {
				t.Errorf("the query is %q", got)
			}
		})
	}
}

func TestPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"# a.example/b\napi/cart.go:12:5: no":                                                "api/cart.go:12",
		"\x1b[96msrc/A.tsx\x1b[0m:\x1b[93m7\x1b[0m:5 - error\nsrc/b.ts(3,9): error":          "src/A.tsx:7 src/b.ts:3",
		"Error: no\n at f (/p/node_modules/a/b.js:1:2)\n at g (/p/c.js:4:1)":                 "/p/c.js:4",
		"Traceback (most recent call last):\n File \"a.py\", line 1\n File \"b.py\", line 2": "b.py:2 a.py:1",
		"dial db.example.com:5432":                                                           "",
	} {
		var got []string
		for _, place := range Places(text) {
			got = append(got, fmt.Sprint(place.Path, ":", place.First))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestAPatchedPackageStaysPublic(t *testing.T) {
	isolate(t)
	root := testenv.TempDir(t)
	testenv.WriteFiles(t, root, map[string]string{"yarn.lock": `"typescript@npm:^5":
  version: 5.4.2
  resolution: "typescript@npm:5.4.2"
"typescript@patch:typescript@npm%3A^5#optional!builtin<compat/typescript>":
  version: 5.4.2
  resolution: "typescript@patch:typescript@npm%3A5.4.2#optional!builtin<compat/typescript>"
`})
	if got := Load(root, "").Conceal("TypeScript enums"); got != "TypeScript enums" {
		t.Errorf("the query is %q", got)
	}
}

func TestFolders(t *testing.T) {
	home := isolate(t)
	root := shop(t)
	testenv.WriteFiles(t, home, map[string]string{
		"mod/github.com/!burnt!sushi/toml@v1.3.2/a.go": "", "mod/github.com/gin-gonic/gin@v1.0.0/a.go": "",
		".cargo/registry/src/index-1/serde-json-1.0.9/lib.rs": "", "diary/package.json": `{"name": "@acme/ui", "version": "2.0.0"}`,
	})
	testenv.WriteFiles(t, root, map[string]string{
		"web/node_modules/react/package.json": `{"name": "react", "version": "18.3.1"}`, "web/node_modules/@acme/keep": "",
	})
	for _, link := range []string{"web/node_modules/@acme/ui", sitePackages + "escape"} {
		if err := os.Symlink(filepath.Join(home, "diary"), filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	want := []string{
		filepath.Join(home, "mod/github.com/!burnt!sushi/toml@v1.3.2"), filepath.Join(home, ".cargo/registry/src/index-1/serde-json-1.0.9"),
		filepath.Join(root, "web/node_modules/react"), filepath.Join(root, sitePackages, "yaml"),
	}
	slices.Sort(want)
	if got := Load(root, "").Folders(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLockfiles(f *testing.F) {
	for _, seed := range []string{goMod, npmLock, uvLock, cargoLock, "packages:\n  a@1:\n", "a@^1:\n  version \"1\"\n", "a==1\n-i x"} {
		f.Add(seed)
	}
	f.Add(`{"name": "a", "dependencies": {"b": "link:../b"}, "default": {"c": {"version": "==1"}}}`)
	f.Add(`"a": ["a@1.0.0", "", {}],`)
	isolate(f)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		p := &Project{root: root, top: root}
		for _, lockfile := range lockfiles {
			p.add(root, lockfile.parse(p, root, []byte(text)))
		}
		for _, pkg := range p.Packages {
			if !filepath.IsLocal(pkg.Name) || strings.ContainsAny(pkg.Name+pkg.Version, " \n\"") {
				t.Errorf("%+v", pkg)
			}
		}
	})
}

// Whatever stands around it, a private package's name stays out of the query.
func FuzzQuery(f *testing.F) {
	f.Add("Error: no", "at x (/a/b.js:1:2)", "import a from 'react'")
	f.Add("C:\\", "a:(", "use a::b;")
	isolate(f)
	project := Load(shop(f), "")
	f.Fuzz(func(t *testing.T, before, after, source string) {
		if strings.Contains(strings.ToLower(before+after), "acme") {
			t.Skip()
		}
		query := project.Query(before+" @acme/ui acme_engine "+after, Origin{Path: "a.ts", Source: source, First: 1})
		if strings.Contains(query, "acme") || strings.Contains(query, "\n") {
			t.Errorf("the query is %q", query)
		}
	})
}
