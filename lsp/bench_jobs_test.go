package lsp_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
)

// These benchmarks time a job in a running server, from the command to the
// notice of its end, beside a process that does only the unavoidable part.

// timed starts the real binary, and returns a function that runs a job in it.
func (w *world) timed(profile lsptest.Profile) (e *lsptest.Editor, run func(command string, arguments ...any)) {
	ended := make(chan lsptest.Job, 1)
	e = lsptest.Launch(w.t, profile, w.pillion("lsp"), lsptest.Options{
		Folders: []string{w.root}, Init: object{"extension": true}, Forgetful: true, OnDone: func(job lsptest.Job) { ended <- job },
	})
	return e, func(command string, arguments ...any) {
		e.Do(command, arguments...)
		if job := <-ended; job.State != "done" {
			w.t.Fatal(job.Message)
		}
	}
}

func process(b *testing.B, dir, program string, args ...string) func() {
	program = testenv.Need(b, program)
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		if err := cmd.Run(); err != nil {
			b.Fatal(cmd, err)
		}
	}
}

func post(b *testing.B, url, body string) func() {
	dir := b.TempDir()
	testenv.WriteFiles(b, dir, files{"body": body})
	return process(b, dir, "curl", "-sf", "-H", "Expect:", "-H", "Content-Type: application/json", "--data-binary", "@body", url)
}

// sized runs a benchmark at a small and a large size.
func sized(b *testing.B, unit string, small, large int, run func(b *testing.B, size int)) {
	for _, size := range []int{small, large} {
		b.Run(fmt.Sprint(size, "-", unit), func(b *testing.B) { run(b, size) })
	}
}

func code(lines int) string {
	var source strings.Builder
	for i := range lines {
		fmt.Fprintf(&source, "\tvalue%d := compute(ctx, input.Field, %[1]d) // naïve\n", i)
	}
	return source.String()
}

// BenchmarkAsk asks about a tenth of an open file. The answer has half as many
// pieces as the file has lines.
func BenchmarkAsk(b *testing.B) {
	sized(b, "lines", 50, 10000, func(b *testing.B, lines int) {
		w := newWorld(b, files{"a.go": code(lines)}, llmtest.Always(llmtest.Text(slices.Repeat([]string{"word "}, lines/2)...)))
		e, run := w.timed(lsptest.Helix())
		e.Open("a.go")
		ask := func() { run("pillion.ask", "a.go", 1, lines/10, "what is this?") }
		ask()
		sent := w.model.Wait(1)
		testenv.Versus(b, "curl", ask, post(b, w.model.URL+sent.Path, sent.Body))
	})
}

// BenchmarkEdit has one line in every 200 of an open file changed, and accepts that.
func BenchmarkEdit(b *testing.B) {
	sized(b, "lines", 50, 10000, func(b *testing.B, lines int) {
		var calls []llm.Call
		for i := 0; i < lines; i += 200 {
			calls = append(calls, replace("a.go", fmt.Sprintf("value%d := ", i), fmt.Sprintf("value%d := -", i)))
		}
		w := newWorld(b, files{"a.go": code(lines)}, llmtest.Always(llmtest.Calls(calls...)))
		e, run := w.timed(lsptest.Helix())
		e.Open("a.go")
		edit := func() {
			run("pillion.ask", "a.go", 3, 3, "negate some")
			run("pillion.accept")
		}
		edit()
		sent := w.model.Wait(1)
		testenv.Versus(b, "curl", edit, post(b, w.model.URL+sent.Path, sent.Body))
	})
}

// site answers every request with one body, and stands in for the search engine.
func (w *world) site(contentType, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", contentType)
		rw.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(rw, body)
	}))
	w.t.Cleanup(server.Close)
	w.searchAt(server.URL)
	return server.URL
}

const sentence = "Wait twice as long after each failure, and add a little noise, so that the clients do not return together. "

func BenchmarkSearch(b *testing.B) {
	sized(b, "KB", 5, 500, func(b *testing.B, size int) {
		var results []object
		for i := range 10 {
			results = append(results, object{"title": fmt.Sprint("Result ", i), "url": fmt.Sprint("https://docs.example/", i),
				"content": strings.Repeat(sentence, size)})
		}
		body, _ := json.Marshal(object{"results": results})
		w := newWorld(b, nil)
		url := w.site("application/json", string(body))
		_, run := w.timed(lsptest.Helix())
		testenv.Versus(b, "curl", func() { run("pillion.search", "go backoff") }, post(b, url+"/search", `{"query":"go backoff"}`))
	})
}

func BenchmarkFetch(b *testing.B) {
	sized(b, "KB", 20, 2000, func(b *testing.B, size int) {
		var html strings.Builder
		for i := 0; html.Len() < size*1000; i++ {
			fmt.Fprintf(&html, `<h2>Part %d</h2><p>%s<a href="/%[1]d">More</a></p><pre><code>%[3]s</code></pre>`, i, strings.Repeat(sentence, 6),
				code(5))
		}
		w := newWorld(b, nil)
		url := w.site("text/html", "<title>Backing off</title><article>"+html.String()+"</article>")
		_, run := w.timed(lsptest.Helix())
		testenv.Versus(b, "curl", func() { run("pillion.fetch", url) }, process(b, "", "curl", "-sf", url))
	})
}

// BenchmarkSee has curl post the whole file, as a tool that prepares nothing would.
func BenchmarkSee(b *testing.B) {
	sized(b, "megapixels", 1, 12, func(b *testing.B, size int) {
		name, image := "shot.png", visiontest.PNG(visiontest.Screenshot(1280, 800, "Sign in", "Email", "Password"))
		if size > 1 {
			name, image = "photo.jpg", visiontest.Photo(4000, 3000)
		}
		w := newWorld(b, files{name: string(image)})
		provider := w.eyes()
		_, run := w.timed(lsptest.Helix())
		run("pillion.see", name)
		sent := provider.Wait(1)
		body := strings.Replace(sent.Body, base64.StdEncoding.EncodeToString(sent.Last().Images[0].Data),
			base64.StdEncoding.EncodeToString(image), 1)
		testenv.Versus(b, "curl", func() { run("pillion.see", name) }, post(b, provider.URL+sent.Path, body))
	})
}

// BenchmarkStage stages a command that changes one file in 100, and rejects
// that. The baseline runs the command in a copy of the tree.
func BenchmarkStage(b *testing.B) {
	const command = `for f in d0/*.go; do echo "// more" >> "$f"; done`
	sized(b, "files", 100, 10000, func(b *testing.B, size int) {
		tree := files{}
		for i := range size {
			tree[fmt.Sprintf("d%d/f%d.go", i%100, i)] = code(20)
		}
		w, other := newWorld(b, tree), b.TempDir()
		testenv.WriteFiles(b, other, tree)
		_, run := w.timed(lsptest.Helix())
		testenv.Versus(b, "sh", func() {
			run("pillion.stage", command)
			run("pillion.reject")
		}, process(b, other, "sh", "-c", command))
	})
}
