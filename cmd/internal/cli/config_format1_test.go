//go:build unix

package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/editors/testenv"
	"pillion/engines/failover"
	"pillion/engines/llm/llmtest"
)

// format1File returns a file that the first release wrote. Never regenerate one.
func format1File(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheFirstReleasesSettingsOpen(t *testing.T) {
	u := newShellUser(t)
	u.writeHome(settingsFile, format1File(t, "config.yml"))
	var shown struct {
		Values []struct {
			Key   string
			Value any
		}
	}
	u.run("config", "show", "--changed", "--json").ok().decode(&shown)
	got := map[string]any{}
	for _, v := range shown.Values {
		if fromTheTests := strings.HasPrefix(v.Key, "$") || v.Key == "diagnostics"; !fromTheTests {
			got[v.Key] = v.Value
		}
	}
	var want map[string]any // as that release showed them
	if err := json.Unmarshal([]byte(format1File(t, "values.json")), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheFirstReleasesTrustHolds(t *testing.T) {
	const recordedRoot, command = "/tmp/example-project", "echo checked"
	nameFor := func(root string) string {
		sum := sha256.Sum256([]byte(root + "\x00" + command))
		return fmt.Sprintf("trusted/%x.json", sum[:16])
	}
	u := newShellUser(t)
	testenv.WriteFiles(t, u.dir, map[string]string{".pillion.yml": "check: " + command})
	const stage = "pillion stage -- touch new || true"
	wantNotIn(t, u.sh(stage, 0), "check passed")

	// A record is named after its workspace, so it is moved to this one.
	record := strings.Replace(format1File(t, nameFor(recordedRoot)), recordedRoot, u.dir, 1)
	u.writeHome(".local/share/pillion/"+nameFor(u.dir), record)
	u.sh(stage, 0, "check passed")
}

func TestTheFirstReleasesCooldownsHold(t *testing.T) {
	dir := t.TempDir()
	unexpired := regexp.MustCompile(`"until": "\d{4}`).ReplaceAllString(format1File(t, "cooldowns.json"), `"until": "2999`)
	testenv.WriteFiles(t, dir, map[string]string{"cooldowns.json": unexpired})
	records := failover.OpenCooldowns(dir).List()
	for _, key := range []string{"made-up-key-1", "made-up-key-2"} {
		record, found := failover.Find(records, "mine/m", key)
		if !found || !strings.Contains(record.Reason, "out of quota") {
			t.Errorf("%s is not cooling: %+v", key, records)
		}
	}
}

func TestTheFirstReleasesSessionOpensAndGoesOn(t *testing.T) {
	const id = "9e8fff42bf9b48044d0708cd9447627c8a74de04"
	u := newUser(t, twoFiles)
	model := u.model("", llmtest.Text("Gladly."))
	record := strings.ReplaceAll(format1File(t, "session.jsonl"), "/tmp/example-project", u.dir)
	u.writeHome(".local/share/pillion/sessions/"+id+".jsonl", record)

	u.run("ask", "--continue-last", "thanks").ok()
	wantIn(t, model.Wait(1).Body, "shout", "Let me look.", `10\tbottom`, "Edited a.txt", "Because you asked.")
	wantIn(t, u.run("session", "show", id).ok().stdout, "shout", "Let me look.", "a.txt", "why", "Because you asked.", "thanks", "Gladly.")
}
