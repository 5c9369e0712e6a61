package commands

import (
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/secret"
	"pillion/workspace"
)

func TestARewriteDoesNotDestroyAHiddenKey(t *testing.T) {
	const key = "made-up-key-for-a-rewrite"
	secret.Remember(key)
	dir := testenv.TempDir(t)
	testenv.WriteFiles(t, dir, map[string]string{"f": "key = " + key + "\n"})
	ws, err := workspace.Open(dir, workspace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	draft := ws.NewDraft()
	err = rewriteSelection(draft, AskArgs{Path: "f", Lines: &Lines{1, 1}}, "```\nKEY = "+secret.Redacted+"\n```")
	if err == nil || !strings.Contains(err.Error(), "holds a key") || len(draft.Changes()) > 0 {
		t.Errorf("got %v and the changes %v", err, draft.Changes())
	}
}
