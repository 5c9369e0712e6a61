package browser

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/httpx"
)

// BenchmarkRender compares a rendered read with the browser's own --dump-dom.
// That gets the same flags for its background traffic, and an empty profile too.
func BenchmarkRender(b *testing.B) {
	for name, rows := range map[string]string{"small": "20", "large": "20000"} {
		b.Run(name, func(b *testing.B) {
			browser := chromium(b)
			n, _ := newNetwork(b, map[string]string{"/page": `<body><script>for (let i = 0; i < ` + rows + `; i++)
				document.body.appendChild(document.createElement("p")).append("row " + i)</script>`})
			url := n.server.URL + "/page"
			rendered := func() {
				page, err := browser.Render(b.Context(), Request{URL: url, Guard: httpx.Guard{AllowPrivate: true, Proxy: httpx.Direct}})
				if err != nil || !strings.Contains(page.HTML, "row 19") {
					b.Fatal(err)
				}
			}
			dumped := func() {
				args := slices.DeleteFunc(flags(b.TempDir()), func(flag string) bool {
					name, _, _ := strings.Cut(flag, "=")
					return name == "--remote-debugging-pipe" || name == "--no-startup-window" || name == "--proxy-bypass-list"
				})
				cmd := exec.Command(browser.Program, append(args, "--dump-dom", url)...)
				cmd.Env = append(cmd.Environ(), "BREAKPAD_DUMP_LOCATION="+b.TempDir())
				dom, err := cmd.Output()
				if err != nil || !strings.Contains(string(dom), "row 19") {
					b.Fatal(err)
				}
			}
			testenv.Versus(b, "dump-dom", rendered, dumped)
		})
	}
}
