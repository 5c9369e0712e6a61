//go:build unix

package cli

import (
	"path/filepath"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
	"pillion/workspace/proposal"
)

const tsconfig = `{"compilerOptions": {"strict": true, "module": "preserve", "resolveJsonModule": true, "lib": ["es5"], "types": []}}`

// stageDiagnosed stages a script, and wants a verdict on it.
func (u *user) stageDiagnosed(script, want string) {
	u.t.Helper()
	var result diagnosedTurn
	u.run("stage", "--json", script).ok().decode(&result)
	wantVerdict(u.t, result.Proposal.Diagnostics, want)
}

func TestASubfolderIsCompiledWithTheRestOfItsProject(t *testing.T) {
	t.Parallel()
	u := newCompilingUser(t, "gopls", sumModule)
	u.dir = filepath.Join(u.dir, "lib")
	rename := func(symbol string) llmtest.Reply {
		return llmtest.Calls(llmtest.Call("code_rename", map[string]any{"path": "lib.go", "line": 3, "symbol": symbol, "new_name": "Sum"}))
	}
	model := u.model(patiently, rename("Add"), rename("a"), llmtest.Text("Done."))
	u.stageDiagnosed(`printf 'package lib\n\nfunc Add() {}\n' > lib.go`, "errors by gopls ../main.go:5 ../main.go:5")
	wantVerdict(t, u.askDiagnosed("rename them").Proposal.Diagnostics, "clean by gopls")
	wantIn(t, model.Requests()[1].Body, "../main.go is outside the workspace")
	wantIn(t, model.Requests()[2].Body, "2 places in 1 file (lib.go)")
}

func TestDataAndSettingsAreCompiledWithTheCodeThatUsesThem(t *testing.T) {
	t.Parallel()
	u := newCompilingUser(t, "tsc", map[string]string{
		"tsconfig.json": tsconfig, "data.json": `{"a": 1}`, "main.ts": "import data from \"./data.json\";\nexport const n: number = data.a;\n",
		"web/embed.go": "package web\n\n//go:embed one.txt pages\nvar files embed.FS\n",
		"web/one.txt":  "1", "web/pages/a.txt": "a", "web/pages/b.txt": "b",
	})
	u.configure(patiently)
	for script, want := range map[string]string{
		"echo {} > data.json":  "errors by json, tsc main.ts:2",
		"rm data.json":         "errors by tsc main.ts:1",
		"echo {} > other.json": "clean by json",
		`echo '{"compilerOptions": {"module": "nonsense", "lib": ["es5"], "noResolve": true}, "files": ["x.ts"]}' > tsconfig.json; ` +
			`rm main.ts; echo > x.ts`: "errors by tsc tsconfig.json:1",
		"mv web/one.txt web/two.txt":         "errors by go:embed web/embed.go:3",
		"rm -r web/pages":                    "errors by go:embed web/embed.go:3",
		"rm web/pages/a.txt":                 "none",
		"rm web/pages/*; echo > web/pages/c": "none",
	} {
		u.stageDiagnosed(script, want)
	}
}

func TestCodeIsCompiledWithThePackagesThatAcceptingWouldGive(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "npm")
	u := newCompilingUser(t, "tsc", map[string]string{
		"tsconfig.json": tsconfig, "package.json": "{}\n", ".gitignore": "node_modules\n", "main.ts": "export { five } from \"n\";\n",
		"v1/package.json": `{"name": "n", "version": "1.0.0"}`, "v1/index.d.ts": "export const five: 5;\n",
		"v2/package.json": `{"name": "n", "version": "2.0.0"}`, "v2/index.d.ts": "export const six: 6;\n",
	})
	if !testenv.CanSeal() {
		t.Skip("no namespaces on this system")
	}
	u.env = append(u.env, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	u.configure(patiently)
	u.sh("tar czf v1.tgz v1 && tar czf v2.tgz v2 && npm i ./v1.tgz", 0)

	u.stageDiagnosed("npm i ./v2.tgz && sed -i s/five/six/ main.ts", "clean by json, tsc")
	var again struct{ Diagnostics *proposal.Diagnostics }
	u.run("proposal", "check", "--json").ok().decode(&again) // in another process
	wantVerdict(t, again.Diagnostics, "clean by json, tsc")
	u.stageDiagnosed("npm i ./v2.tgz", "errors by json, tsc main.ts:1")
	u.stageDiagnosed("npm rm n", "errors by json, tsc main.ts:1")
	u.stageDiagnosed("sed -i s/v1/v2/ package.json", "unchecked by tsc")
}

func TestADraftCanBeReviewedWhileItIsCompiled(t *testing.T) {
	for name, c := range map[string]struct {
		reject   bool
		revision int
		want     string
	}{
		"the agent mends it":  {false, 2, "clean by go vet"},
		"the user is quicker": {true, 1, "errors by go vet main.go:5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newCompilingUser(t, "go", sumModule)
			if !testenv.CanSeal() {
				t.Skip("no namespaces on this system")
			}
			// This go waits until the test lets it start.
			slow := filepath.Join(u.home, "slow")
			u.writeHome("slow/go", "#!/bin/sh\nuntil ls "+slow+" | grep -q start; do sleep 0.1; done\nexec "+testenv.Need(t, "go")+` "$@"`)
			u.sh("chmod +x "+slow+"/go", 0)
			model := u.model(patiently+"language-servers: {go: {command: "+slow+"/go}}", thirdParameter)
			if !c.reject {
				model.Add(thirdArgument)
			}
			editor := lsptest.Launch(t, lsptest.Neovim(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
			job := editor.Do("pillion.ask", lsptest.Object{"prompt": "add a parameter"})
			var early []proposal.Proposal
			editor.Await("the early proposal", func() bool { return len(editor.Status().Proposals) > 0 })
			u.run("proposal", "list", "--json").ok().decode(&early)
			wantVerdict(t, early[0].Diagnostics, "unchecked by ")
			if c.reject {
				u.run("proposal", "reject", early[0].ID).ok()
			}

			u.writeHome("slow/start", "")
			editor.Done(job)
			var final proposal.Proposal
			u.run("proposal", "show", "--json", early[0].ID).ok().decode(&final)
			wantVerdict(t, final.Diagnostics, c.want)
			if final.Revision != c.revision || len(model.Requests()) != c.revision {
				t.Errorf("revision %d after %d requests", final.Revision, len(model.Requests()))
			}
		})
	}
}
