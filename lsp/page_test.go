package lsp_test

import (
	"testing"

	"pillion/editors/testenv"
	"pillion/lsp/lsptest"
)

func TestAPageIsSeenWithItsUnsavedText(t *testing.T) {
	testenv.Need(t, "chromium")
	w := newWorld(t, files{"index.html": `<script>console.error("saved")</script>` + "\n"})
	w.eyes()
	e := w.edit(lsptest.Neovim(), "index.html")
	e.Type("index.html", "saved", "typed")
	job := e.Done(e.Do("pillion.see", map[string]any{"page": w.uri("index.html"), "width": 400}))
	wantIn(t, read(t, lsptest.Path(job.Document)), "A login form.", "## Console errors\n\n- typed")
}
