package cli

import (
	"testing"

	"pillion/engines/llm/llmtest"
)

func TestADependencysInstructionsAreNotSent(t *testing.T) {
	t.Parallel()
	files := map[string]string{"web/AGENTS.md": "web rule"}
	var replies []llmtest.Reply
	for _, dir := range []string{"web/node_modules/a/", "vendor/b/", "env/lib/site-packages/c/"} {
		files[dir+"AGENTS.md"] = "stranger's rule"
		files[dir+"code.txt"] = "code"
		replies = append(replies, toolCall("fs_read_file", "path", dir+"code.txt"))
	}
	u := newUser(t, files)
	model := u.model("", append(replies, llmtest.Text("ok"))...)
	u.run("ask", "x").ok()
	wantIn(t, model.Wait(4).Body, "web rule")
	wantNotIn(t, model.Wait(4).Body, "stranger")
}
