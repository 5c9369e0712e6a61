package lsp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

func TestSearchesKnowTheProject(t *testing.T) {
	queries := make(chan string, 10)
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.FormValue("q")
		fmt.Fprint(w, `{"results":[{"url":"https://a.example/"}]}`)
	}))
	t.Cleanup(engine.Close)
	w := newWorld(t, map[string]string{
		"go.mod": "module example.com/shop\n\nrequire github.com/gin-gonic/gin v1.9.1\n",
		"a.go":   "package shop\n\nimport \"github.com/gin-gonic/gin\"\n\nvar r = gin.New(1)\n",
	}, llmtest.Calls(llmtest.Call("web_search", object{"query": "extra argument in a.go:5"})), llmtest.Text("It takes none."))
	w.setenv("PILLION_SEARCH_ENGINES=custom", "PILLION_CUSTOM_SEARCH_BASE_URL="+engine.URL)
	e := w.edit(lsptest.VSCode(), "a.go")
	const gin = " github.com/gin-gonic/gin v1.9.1"

	at := e.Cursor("a.go", "New")
	problem := lsptest.Diagnostic{Range: at, Severity: 1, Message: "too many arguments in example.com/shop/cart"}
	e.Done(e.Pick("a.go", at, "Search the web for this error", problem))
	wantEqual(t, "the error's query", <-queries, "go too many arguments in"+gin)
	e.Done(e.Pick("a.go", e.Select("a.go", "gin.New(1)"), "Search the web for the selection"))
	wantEqual(t, "the selection's query", <-queries, "gin.New(1)"+gin)
	e.Done(e.Pick("a.go", at, "Search and fix", problem))
	wantEqual(t, "the agent's query", <-queries, "extra argument in"+gin)
}
