package chat

import (
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/secret"
	"pillion/workspace"
)

func TestWhichAnswersRewriteTheSelection(t *testing.T) {
	const key, block = "made-up-key-for-a-rewrite", "```\nkey = none\n```"
	const explained = "This line sets the key that the client sends. To turn that off you could write:\n" + block
	secret.Remember(key)
	dir := testenv.TempDir(t)
	testenv.WriteFiles(t, dir, map[string]string{"f": "key = " + key + "\n"})
	ws, err := workspace.Open(dir, workspace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		answer                    string
		hasTools, rewrites, fails bool
	}{
		{answer: "Here it is:\n" + block, hasTools: true, rewrites: true},
		{answer: explained, hasTools: true},
		{answer: explained, rewrites: true},
		{answer: block + "\n" + block},
		{answer: "```\nKEY = " + secret.Redacted + "\n```", fails: true},
	} {
		draft := ws.NewDraft()
		err := rewriteSelection(draft, AskArgs{Path: "f", Lines: &Lines{1, 1}}, c.answer, c.hasTools)
		if (err != nil) != c.fails || (len(draft.Changes()) > 0) != c.rewrites {
			t.Errorf("%+v: got %v and the changes %v", c, err, draft.Changes())
		}
	}
}
