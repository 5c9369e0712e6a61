//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

// keylessFirecrawl gives the user a Firecrawl without a key, whose search finds one address.
func (u *user) keylessFirecrawl(found string) *webSite {
	cloud := newWebSite(u.t, map[string]string{
		"/v2/search": `{"data":{"web":[{"title":"Found","url":"` + found + `"}]}}`,
		"/v2/scrape": `{"data":{"markdown":"from the cloud"}}`,
	})
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=local,firecrawl,searxng,agy", "FIRECRAWL_BASE_URL="+cloud.URL)
	return cloud
}

func TestSearchKeepsURLsFromTheCloud(t *testing.T) {
	u := newUser(t, nil)
	// The address is public by its form, and needs no lookup. Only the proxy, which refuses every page, is contacted.
	const site = "http://93.184.216.34"
	cloud := u.keylessFirecrawl(site + "/public")
	u.env = append(u.env, "HTTP_PROXY="+newWebSite(t, nil).URL, "NO_PROXY=", "no_proxy=")

	u.run("search", site+"/share/t0ken").exits(1, "HTTP 403", "not asked", "--engine firecrawl")
	u.run("search", site+"/public").exits(1, "HTTP 403")
	if cloud.heard() != "" {
		t.Fatalf("the cloud heard %s", cloud.heard())
	}
	u.run("search", "anything").ok()
	u.run("search", site+"/public").ok().wantOut("from the cloud")
	u.run("search", site+"/named", "-e", "firecrawl").ok().wantOut("from the cloud")
	wantNotIn(t, cloud.heard(), "t0ken")
}

func TestSearchStaysWithOwnEngine(t *testing.T) {
	u := newUser(t, nil)
	cloud := u.keylessFirecrawl("https://a.example/")
	u.env = append(u.env, "SEARXNG_BASE_URL="+newWebSite(t, map[string]string{"/search": `{"results":[]}`}).URL)
	u.run("search", "our", "plans").ok().wantOut(`"engine": "searxng"`, "No results")
	u.run("doctor").ok().wantOut("starting with searxng", "no keyless engine follows it")
	if cloud.heard() != "" {
		t.Fatalf("the cloud heard %s", cloud.heard())
	}
	u.configure("search: {engines: {firecrawl: {enabled: true}}}")
	u.run("search", "our", "plans").ok().wantOut(`"engine": "firecrawl"`)
}

func TestSearchRunsAgyOnlyWhenNamed(t *testing.T) {
	u := newUser(t, nil)
	bin := testenv.TempDir(t)
	script := "#!/bin/sh\n: >'" + filepath.Join(u.dir, "ran") + "'\n" +
		`echo '{"structured_output":{"summary":"S","items":[{"url":"https://a.example/"}]}}'`
	if err := os.WriteFile(filepath.Join(bin, "agy"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "PILLION_SEARCH_ENGINES=firecrawl,agy", "FIRECRAWL_BASE_URL="+newWebSite(t, nil).URL, "PATH="+bin)
	u.run("search", "q").exits(1, "HTTP 403", "FIRECRAWL_API_KEY")
	u.wantTree(map[string]string{})
	u.configure("search: {engines: {agy: {enabled: true}}}")
	u.run("search", "q").ok().wantOut(`"engine": "antigravity-cli"`)
}

func TestSearchDecodesPages(t *testing.T) {
	u := newUser(t, nil)
	u.configure("search: {allow-private-network: true}")
	site := newWebSite(t, map[string]string{"/late": "<!--" + strings.Repeat(" ", 1500) + "--><meta charset=windows-1251><p>\xEC\xE8\xF0"})
	u.run("search", site.URL+"/late").ok().wantOut(`"content": "мир"`)
	wantIn(t, site.heard(), "/late text/markdown,")

	files := httptest.NewServer(http.FileServer(http.Dir(testenv.Corpus(t, "files"))))
	t.Cleanup(files.Close)
	for _, path := range []string{os.Getenv("PATH"), "/nowhere"} { // with pdftotext if it is installed, and without
		u.env = append(u.env, "PATH="+path)
		u.run("search", files.URL+"/cjk.pdf").ok().wantOut("日本語の文章です")
		u.run("search", files.URL+"/code.pdf").ok().wantOut(`def f():\n    if x:\n        return 1`)
	}
}

const scriptedPage = `<title>App</title><div id=root>Loading…</div><noscript>Enable JavaScript.</noscript>
<script>root.innerHTML = "<h1>Guide</h1><pre>run\n  it</pre>"</script>`

func TestSearchRendersAPageThatNeedsScripts(t *testing.T) {
	u := newUser(t, nil)
	site := newWebSite(t, map[string]string{"/app": scriptedPage, "/stuck": "<div>Loading…</div><script></script>",
		"/component": `<x-doc>slotted</x-doc><script>document.querySelector("x-doc").attachShadow({mode: "open"})
			.innerHTML = "<h1>Guide</h1><p><slot></slot>"</script>`})
	u.configure("browser: 'off'")
	u.run("search", site.URL+"/app", "--allow-private-network").exits(1, "needs a browser", "the browser setting is off")

	u.configure("browser: " + testenv.Need(t, "chromium"))
	u.run("search", site.URL+"/app", "--allow-private-network").ok().wantOut(`"engine": "local"`, "# Guide\\n\\n```\\nrun\\n  it\\n```")
	u.run("search", site.URL+"/component", "--allow-private-network").ok().wantOut(`# Guide\n\nslotted`)
	u.run("search", site.URL+"/stuck", "--allow-private-network").exits(1, "showed no content")
}

func TestSearchRendersHereBeforeAskingTheCloud(t *testing.T) {
	u := newUser(t, nil)
	// The address is public by its form. The proxy stands in for its server, so only the test's own are contacted.
	const address = "http://93.184.216.34/app"
	private := newWebSite(t, nil)
	proxy := newWebSite(t, map[string]string{"/app": scriptedPage + `<img src="` + private.URL + `/a.png">`})
	cloud := u.keylessFirecrawl(address)
	u.env = append(u.env, "HTTP_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	const cloudReader = "\nsearch: {engines: {firecrawl: {enabled: true}}}"

	u.configure("browser: " + testenv.Need(t, "chromium") + cloudReader)
	u.run("search", address).ok().wantOut(`"engine": "local"`, "# Guide", "the private-network guard kept the page from 127.0.0.1")
	if heard := cloud.heard() + private.heard(); heard != "" {
		t.Errorf("the cloud or the private server heard %s", heard)
	}
	for request := range strings.Lines(proxy.heard()) {
		if !strings.HasPrefix(request, "http://93.184.216.34/") {
			t.Errorf("the browser asked for %s", request)
		}
	}

	u.configure("browser: 'off'" + cloudReader)
	u.run("search", address).ok().wantOut("from the cloud", "needs a browser")
}

func TestSearchKeepsAShortPageWhoseSiteRefusesTheBrowser(t *testing.T) {
	u := newUser(t, nil)
	u.configure("browser: " + testenv.Need(t, "chromium"))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.UserAgent(), "Chrome") {
			http.Error(w, "no robots", http.StatusForbidden)
			return
		}
		fmt.Fprint(w, "<html><p>Version 2.1 is the current release.<script></script>")
	}))
	t.Cleanup(site.Close)
	u.run("search", site.URL+"/news", "--allow-private-network").ok().wantOut("Version 2.1", "scripts were not run", "HTTP 403")
}

func TestSearchReadsTheTopPages(t *testing.T) {
	u := newUser(t, nil)
	u.searchable()
	out := u.run("search", "tests", "--read", "2", "--allow-private-network").ok().stdout
	wantFields(t, out, "results.0.items.1", "title url snippet source content")
	wantFields(t, out, "results.0.items.2", "title url snippet source")
	wantIn(t, out, `"content": "## Testing`)
	u.run("search", "tests", "--read", "1").ok().wantOut(`"readError": "127.0.0.1 is a private address`)
}

// shopFiles are a project with one public and one private library.
var shopFiles = map[string]string{
	"go.mod":  "module example.com/shop\n\nrequire (\n\tgithub.com/gin-gonic/gin v1.9.1\n\texample.com/billing v0.1.0\n)\n",
	"cart.go": "package shop\n\nimport \"github.com/gin-gonic/gin\"\n\nvar r = gin.New(1)\n",
}

func TestSearchForAnError(t *testing.T) {
	u := newShellUser(t)
	testenv.WriteFiles(t, u.dir, shopFiles)
	cloud := u.keylessFirecrawl("https://a.example/")
	u.sh(`echo "$PWD/cart.go:5:17: too many arguments for example.com/billing" | pillion search --error - --file cart.go:5:17`, 0)
	wantIn(t, cloud.heard(), `"query":"too many arguments for github.com/gin-gonic/gin v1.9.1"`)
	u.run("search", "--error", "./cart.go:5:17: extra argument").ok()
	wantIn(t, cloud.heard(), `"query":"extra argument github.com/gin-gonic/gin v1.9.1"`)
	u.run("search", "--error", "./cart.go:1:1").exits(1, "nothing is left")
}

func TestAgentReadsTheLockedVersionUnasked(t *testing.T) {
	u := newUser(t, shopFiles)
	testenv.WriteFiles(t, u.dir, map[string]string{".gitignore": "node_modules\n", "node_modules/left/index.js": "leftPad()\n"})
	cloud := u.keylessFirecrawl("https://a.example/")
	cache := testenv.TempDir(t)
	testenv.WriteFiles(t, cache, map[string]string{
		"github.com/gin-gonic/gin@v1.9.1/gin.go": "func New() *Engine\n", "github.com/gin-gonic/gin@v1.0.0/gin.go": "func Older()\n",
	})
	u.env = append(u.env, "GOMODCACHE="+cache)
	gin := filepath.Join(cache, "github.com/gin-gonic/gin")
	model := u.model("", llmtest.Calls(
		llmtest.Call("web_search", map[string]string{"query": "gin.New arguments example.com/billing " + u.dir + "/cart.go"}),
		llmtest.Call("fs_read_file", map[string]string{"path": gin + "@v1.9.1/gin.go"}),
		llmtest.Call("fs_search", map[string]string{"query": "New", "path": gin + "@v1.9.1"}),
		llmtest.Call("fs_search", map[string]string{"query": "Pad", "path": "node_modules/left"}),
		llmtest.Call("fs_read_file", map[string]string{"path": gin + "@v1.0.0/gin.go"}),
	), llmtest.Text("It takes none."))
	u.run("ask", "--web-search", "what does gin.New take?")

	results := model.Wait(2).Last().Results
	wantIn(t, cloud.heard(), `"query":"gin.New arguments"`)
	wantIn(t, results[0].Text, gin+"@v1.9.1")
	wantIn(t, results[1].Text, "func New() *Engine")
	wantIn(t, results[2].Text, "gin.go:1:")
	wantIn(t, results[3].Text, "leftPad")
	wantNotIn(t, results[4].Text, "Older")
}
