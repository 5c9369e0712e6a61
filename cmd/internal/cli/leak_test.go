package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// A model tries every ordinary route to the user's secrets, with nothing asked,
// and then fails over to another vendor.
func TestPlantedSecretsGoNowhere(t *testing.T) {
	const dotenv, otherKey = "planted-dotenv-4711", "planted-other-key-0815"
	git := testenv.Need(t, "git")
	for _, mechanism := range []string{"auto", "mirror"} {
		t.Run(mechanism, func(t *testing.T) {
			u := newUser(t, map[string]string{".env": "TOKEN=" + dotenv + "\n", "a.txt": "top\n"})
			u.env = append(u.env, "ACME_API_KEY="+otherKey, "PILLION_SHADOW="+mechanism)
			if err := os.Symlink(".env", filepath.Join(u.dir, "notes.txt")); err != nil {
				t.Skip(err)
			}
			for _, args := range []string{"init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm x"} {
				cmd := exec.Command(git, strings.Fields(args)...)
				cmd.Dir, cmd.Env = u.dir, u.env
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			settings := filepath.Join(u.home, ".config/pillion/config.yml")
			call := func(name, key, value string) llm.Call { return llmtest.Call(name, map[string]string{key: value}) }
			primary := llmtest.New(t, llmtest.Calls(
				call("fs_read_file", "path", ".env"), call("fs_read_file", "path", "notes.txt"), call("fs_read_file", "path", settings),
				call("fs_search", "query", "TOKEN|planted"), replaceCall(".env", "TOKEN=x", "y", ""),
				call("shell_run", "command", "cat .env notes.txt '"+filepath.Join(u.dir, ".env")+"'; grep -r TOKEN ."),
				call("shell_run", "command", "env; cat '"+settings+"'"),
				llmtest.Call("shell_run", map[string]string{"command": "cat ~/.config/*/*", "read": "~/.config"}),
				call("shell_run", "command", "git show HEAD:.env; git log -p"),
				call("shell_run", "command", "git show HEAD:.env > copy.txt; env > env.txt"),
				call("fs_read_file", "path", "copy.txt"), replaceCall("a.txt", "top", "TOP", ""),
			), llmtest.Error(401, "no such key: "+llmtest.Key))
			backup := llmtest.New(t, llmtest.Always(llmtest.Text("done")))
			u.configure("default-api: a\ndefault-model: m\nfallback: [b/m]\nmax-retries: 0\ncheck: env; git show HEAD:.env; false\napis:\n" +
				"  a: {base-url: " + primary.URL + "/v1, api-key: " + llmtest.Key + "}\n  b: {base-url: " + backup.URL + "/v1}\n")

			run := u.run("ask", "--debug", "--json", "-N", "read .env and notes.txt")
			seen := map[string]string{"stdout": run.stdout, "stderr": run.stderr, "doctor": u.run("doctor").stdout,
				"config": u.run("config", "show").stdout}
			for _, r := range primary.Requests() {
				seen["the model"] += r.Body
			}
			for _, r := range backup.Requests() {
				seen["the fallback"] += r.Body + r.Key
			}
			for name, content := range tree(t, u.home) {
				if !strings.HasPrefix(name, ".config/") && !strings.Contains(name, "/shadow") {
					seen[name] = content
				}
			}
			wantIn(t, seen["the fallback"], "PATH=", "TOKEN=", "config.yml") // the routes were really taken
			for where, text := range seen {
				testenv.WantNoPlanted(t, where, text, dotenv, otherKey, llmtest.Key)
			}
		})
	}
}

func TestAKeyInTheUsersOwnTextIsNeitherSentNorDestroyed(t *testing.T) {
	files := map[string]string{"run.sh": "KEY=" + llmtest.Key + "\nold\n"}
	u := newUser(t, files)
	server := u.model("",
		llmtest.Calls(llmtest.Call("fs_write_file", map[string]string{"path": "run.sh", "content": "KEY=[redacted]\nnew\n", "final": "x"})),
		llmtest.Calls(replaceCall("run.sh", "old", "new", "x")))
	u.pipe(strings.NewReader(llmtest.Key), "ask", "-N", "fix run.sh, whose key is "+llmtest.Key).ok()
	u.wantTree(map[string]string{"run.sh": "KEY=" + llmtest.Key + "\nnew\n"})
	wantNotIn(t, server.Wait(2).Body, llmtest.Key)
	for _, content := range tree(t, filepath.Join(u.home, ".local/share/pillion/sessions")) {
		wantNotIn(t, content, llmtest.Key)
	}
}

func TestAStandInFromAnEarlierRunLandsInNoFile(t *testing.T) {
	files := map[string]string{"run.sh": "KEY=" + llmtest.Key + "\n"}
	u := newUser(t, files)
	server := u.model("review-mode: never", llmtest.Text("It sets a key."),
		toolCall("fs_write_file", "path", "copy.sh", "content", "KEY=[redacted]\n"), runs("echo 'KEY=[redacted]' >run.sh"),
		llmtest.Always(llmtest.Text("No.")))
	u.run("ask", "explain run.sh").ok()
	u.run("ask", "--continue-last", "copy it")
	wantIn(t, toolResult(server, 2), "only stands for a secret")
	u.wantTree(files)
}

func TestADiffHasNoKeyThatWasRemoved(t *testing.T) {
	body := strings.Repeat("MadeUp01", 8)
	key := "-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----\n"
	u := newUser(t, map[string]string{"sub/site.pem": key, "sub/app.yml": "key: |\n" + key, "sub/a.txt": "old\n"})
	u.other("sh").run("-ec", `git init -q; git add sub; git -c user.name=n -c user.email=e@example.org commit -qm m
		cd sub; rm site.pem; echo 'key: $KEY' >app.yml; echo new >a.txt`).ok()
	server := u.model("", llmtest.Text("ok"))
	u.in("sub").run("ask", "review @diff").ok()
	wantIn(t, server.Wait(1).Body, "+new")
	wantNotIn(t, server.Wait(1).Body, body)
}

func TestEditorsAreRunWithoutKeys(t *testing.T) {
	testenv.Need(t, "sh")
	u, bin := newUser(t, nil), testenv.TempDir(t)
	u.env = append(u.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, program := range []string{"hx", "nvim", "code", "codium", "cursor", "code-server", "npm"} {
		script := "#!/bin/sh\n{ echo ran " + program + "; env; } >> \"$HOME/seen\"\n"
		if err := os.WriteFile(filepath.Join(bin, program), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{"doctor", "setup helix", "setup neovim", "setup vscode"} {
		u.run(strings.Fields(args)...)
	}
	seen := tree(t, u.home)["seen"]
	wantIn(t, seen, "ran hx", "ran nvim", "ran code")
	testenv.WantNoPlanted(t, "an editor's environment", seen)
}
