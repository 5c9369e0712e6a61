package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision"
	vt "pillion/engines/vision/visiontest"
)

// buttonPage is a page whose one button takes its colour from a style sheet.
const buttonPage = `<!doctype html><title>Shop</title><link rel=stylesheet href=style.css><h1>Shop</h1><button class=buy></button>` + "\n"

func buttonStyle(colour string) string {
	return ".buy { position: absolute; left: 40px; top: 120px; width: 200px; height: 48px; border: 0; background: " + colour + " }\n"
}

func TestSeeAPageAndCompareIt(t *testing.T) {
	testenv.Need(t, "chromium")
	files := map[string]string{"site/index.html": buttonPage + "<script>oops()</script>", "site/style.css": buttonStyle("#1e64c8")}
	u, gemini := seer(t, files, llmtest.Always(llmtest.Text(vt.Answer)))
	mockup := filepath.Join(u.home, "mockup.png")
	r := u.run("see", "--page", "site", "--width", "390", "--screenshot", mockup).reading()
	if r.Page.Width != 390 || r.Page.Title != "Shop" || r.Page.URL != "site/index.html" || len(gemini.Wait(1).Last().Images) != 1 {
		t.Errorf("%+v", r.Page)
	}
	wantIn(t, strings.Join(r.Page.ConsoleErrors, "\n"), "oops is not defined at site/index.html:2")
	u.wantTree(files)

	testenv.WriteFiles(t, u.dir, map[string]string{"site/style.css": buttonStyle("#c81e1e")})
	c := u.run("see", "site/index.html", "--reference", mockup).reading().Comparison
	if got := fmt.Sprint(c.Regions); got != "[{40 120 200 48 #1e64c8 #c81e1e button.buy}]" || c.Score <= 0 || c.Score > 0.5 {
		t.Errorf("a score of %v, with %s", c.Score, got)
	}
	if n := len(gemini.Wait(2).Last().Images); n != 1 {
		t.Errorf("the model got %d images, though the reference stays here", n)
	}
	for _, dir := range []string{".config/chromium", ".cache/chromium"} {
		if _, err := os.Stat(filepath.Join(u.home, dir)); err == nil {
			t.Errorf("the browser wrote to ~/%s", dir)
		}
	}
}

func TestSeeAPageOnLoopback(t *testing.T) {
	testenv.Need(t, "chromium")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, `<!doctype html><script>document.title = "by script"</script><div style="width:2000px">wide</div>`)
	}))
	defer site.Close()
	u, _ := seer(t, nil, llmtest.Always(llmtest.Text(vt.Answer)))
	u.run("see", "--page", site.URL).exits(1, "private address", "--allow-private-network")

	r := u.run("see", "--allow-private-network", "--page", strings.TrimPrefix(site.URL, "http://")).reading()
	if r.Page.Title != "by script" || !slices.Contains(r.Meta.Warnings, "the content is 2008 px wide, and overflows the window") {
		t.Errorf("%+v, %q", r.Page, r.Meta.Warnings)
	}
	var missing vision.Result
	u.run("see", "--allow-private-network", "--page", site.URL+"/gone").exits(1, "answered 404").decode(&missing)
	if missing.Page.Status != 404 {
		t.Errorf("%+v", missing.Page)
	}
}

func TestSeeRefusesABadPageBeforeStartingABrowser(t *testing.T) {
	u := newUser(t, map[string]string{"a.html": buttonPage, "a.png": whitePNG, ".env": "A=b"})
	u.configure("browser: " + u.bin) // it can be found, and would fail if it were run
	for args, want := range map[string]string{
		"--page gone.html":                 "gone.html",
		"--page .env":                      "allow-secrets",
		"--page a.html --width 5":          "between 100 and 4000",
		"--page a.html --reference a.html": "the reference",
		"a.png --width 400":                "a width is for a page",
		"--page ftp://site.example/":       "not an http or https URL",
	} {
		u.run(append([]string{"see"}, strings.Fields(args)...)...).exits(1, want)
	}
	u.run("see", "--page", "a.html", "--screenshot", "a.html").exits(2, "would overwrite")
	u.configure("browser: off")
	u.run("see", "--page", "a.html").exits(1, "takes a browser", "the browser setting is off")
}
