package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/workspace"
	"pillion/workspace/grep"
)

func TestSecretFiles(t *testing.T) {
	key := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + strings.Repeat("TOKENmadeup", 6) + "\n"
	secrets := map[string]string{"deploy": key, "account.json": strings.ReplaceAll(key, "\n", `\n`)}
	plain := map[string]string{"pem.go": `const TOKEN = "-----BEGIN PRIVATE KEY-----"`}
	for name := range strings.FieldsSeq(".env .ENV.local .env~ .envrc app/prod.env id_rsa tls.key .npmrc .aws/credentials secrets.yaml.bak") {
		secrets[name] = "TOKEN=made-up-123\n"
	}
	const harmless = ".env.example .env.local.sample example.env env.go id_rsa.pub credentials.go .env.test fixtures/a.key"
	for name := range strings.FieldsSeq(harmless) {
		plain[name] = "TOKEN=\n"
	}
	dir, buffers := testenv.TempDir(t), workspace.NewBuffers()
	testenv.WriteFiles(t, dir, secrets)
	testenv.WriteFiles(t, dir, plain)
	if err := os.Symlink(".env", filepath.Join(dir, "innocent")); err != nil {
		t.Skip(err)
	}
	secrets["innocent"] = ""
	buffers.Set(workspace.Buffer{Path: filepath.Join(dir, ".env"), Text: "TOKEN=made-up-456\n", Dirty: true})
	w, err := workspace.Open(dir, workspace.Options{Buffers: buffers, AllowSecrets: []string{".env.test", "fixtures/"}})
	if err != nil {
		t.Fatal(err)
	}

	d := w.NewDraft()
	for name := range secrets {
		_, readErr := d.Read(name)
		_, grepErr := grep.Search(t.Context(), d, grep.Query{Pattern: "TOKEN", Path: name, Limit: 9})
		for _, err := range []error{readErr, grepErr, d.Write(name, "x"), d.Move(name, "open")} {
			if err == nil || strings.Contains(err.Error(), "TOKEN") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
	found, err := grep.Search(t.Context(), d, grep.Query{Pattern: "TOKEN", Limit: 99})
	got := map[string]string{}
	for _, h := range found.Hits {
		f, _ := d.Read(h.Path)
		got[h.Path] = f.Text
	}
	if diff := cmp.Diff(plain, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
