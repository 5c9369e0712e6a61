package lsp_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
	"pillion/lsp/lsptest"
)

// launch starts the real binary for a client that times single messages.
func (w *world) launch(root string) (r *raw, pid int, stop func()) {
	cmd := w.pillion("lsp")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	r = rawOver(w.t, pipes{out, in})
	r.send(request(1, "initialize", fmt.Sprintf(`{"rootUri":%q,"capabilities":%s}`, lsptest.URI(root), lsptest.Helix().Capabilities)))
	r.until(1)
	r.send(notification("initialized", "{}"))
	return r, cmd.Process.Pid, func() {
		in.Close()
		_ = cmd.Wait()
	}
}

func (r *raw) execute(command, arguments string) {
	r.send(request(2, "workspace/executeCommand", fmt.Sprintf(`{"command":%q,"arguments":[%s]}`, command, arguments)))
	r.until(2)
}

// BenchmarkHandlers times round trips to the real binary in a 10,000-line file
// that has a pending proposal of 100 hunks, while eight jobs wait on a model. A
// didChange has no reply, so it is timed up to the reply to the next message.
// Messages come some 200 times a second, far faster than a held key repeats.
// The baseline is a request that the server refuses unread.
func BenchmarkHandlers(b *testing.B) {
	var before, after strings.Builder
	for i := range 10000 {
		line := fmt.Sprintf("\tvalue%d := compute(ctx, input.Field, %d) // naïve\n", i, i)
		before.WriteString(line)
		if i%100 == 50 {
			line = "\tchanged()\n"
		}
		after.WriteString(line)
	}
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(b, files{"big.go": before.String()}, llmtest.Always(never))
	w.stored(files{"big.go": before.String()}, files{"big.go": after.String()})
	r, _, stop := w.launch(w.root)
	defer stop()
	uri := w.uri("big.go")
	r.send(notification("textDocument/didOpen", fmt.Sprintf(`{"textDocument":{"uri":%q,"languageId":"go","version":0,"text":%q}}`, uri, before.String())))
	for i := range 8 {
		r.execute("pillion.ask", fmt.Sprintf(`"big.go",%d,%[1]d,"wait"`, 1000*i+1))
	}
	w.model.Wait(8)
	r.execute("pillion.status", "")

	span := func(i int) string {
		return fmt.Sprintf(`{"start":{"line":%d,"character":1},"end":{"line":%[1]d,"character":1}}`, i*37%10000)
	}
	probe, version := request(3, "nonsense", "{}"), 0
	for _, c := range []struct {
		name    string
		message func(i int) string
	}{
		{"codeAction", func(i int) string {
			return request(3, "textDocument/codeAction", fmt.Sprintf(`{"textDocument":{"uri":%q},"range":%s,"context":{"diagnostics":[]}}`, uri, span(i)))
		}},
		{"didChange", func(i int) string {
			version++
			return notification("textDocument/didChange", fmt.Sprintf(`{"textDocument":{"uri":%q,"version":%d},"contentChanges":[{"range":%s,"text":"x"}]}`, uri, version, span(i%50))) + probe
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var subject, baseline []time.Duration
			timed := func(message string) time.Duration {
				start := time.Now()
				r.send(message)
				r.until(3)
				return time.Since(start)
			}
			for i := 0; b.Loop(); i++ {
				subject = append(subject, timed(c.message(i)))
				time.Sleep(2 * time.Millisecond)
				baseline = append(baseline, timed(probe))
				time.Sleep(2 * time.Millisecond)
			}
			slices.Sort(subject)
			slices.Sort(baseline)
			b.ReportMetric(subject[len(subject)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(subject[len(subject)*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(baseline[len(baseline)*99/100].Seconds()*1000, "echo-p99-ms")
		})
	}
}

// BenchmarkInitialize starts the real binary, up to its first state, in a tree
// of 100,000 files and in an empty one.
func BenchmarkInitialize(b *testing.B) {
	tree := files{}
	for i := range 100000 {
		tree[fmt.Sprintf("d%d/e%d/f%d.go", i%100, i/100%10, i)] = ""
	}
	w, empty := newWorld(b, tree), testenv.TempDir(b)
	start := func(root string) func() {
		return func() {
			r, _, stop := w.launch(root)
			r.execute("pillion.status", "")
			stop()
		}
	}
	testenv.Binary(b)
	testenv.Versus(b, "empty", start(w.root), start(empty))
}

// BenchmarkIdle reports the resident memory of a server with one open file.
func BenchmarkIdle(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("it reads /proc")
	}
	w := newWorld(b, files{"a.go": "package a\n"})
	var resident int
	for b.Loop() {
		r, pid, stop := w.launch(w.root)
		r.send(notification("textDocument/didOpen", fmt.Sprintf(`{"textDocument":{"uri":%q,"text":"package a\n"}}`, w.uri("a.go"))))
		r.execute("pillion.status", "")
		if _, err := fmt.Sscan(read(b, fmt.Sprintf("/proc/%d/statm", pid)), new(int), &resident); err != nil {
			b.Fatal(err)
		}
		stop()
	}
	b.ReportMetric(float64(resident*os.Getpagesize())/(1<<20), "RSS-MiB")
}

// BenchmarkJobs times a job in a running server, from the command to the
// notice of its end, beside curl making the same request.
func BenchmarkJobs(b *testing.B) {
	curl := testenv.Need(b, "curl")
	post := func(b *testing.B, url, body string) func() {
		file := filepath.Join(b.TempDir(), "body")
		if err := os.WriteFile(file, []byte(body), 0o600); err != nil {
			b.Fatal(err)
		}
		return func() {
			if out, err := exec.Command(curl, "-sSf", "-H", "Expect:", "-H", "Content-Type: application/json", "--data-binary", "@"+file, url).CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
		}
	}
	start := func(b *testing.B, w *world) (e *lsptest.Editor, run func(command string, arguments ...any)) {
		ended := make(chan lsptest.Job, 1)
		e = lsptest.Launch(b, lsptest.Helix(), w.pillion("lsp"), lsptest.Options{
			Folders: []string{w.root}, Init: object{"extension": true}, Forgetful: true, OnDone: func(job lsptest.Job) { ended <- job },
		})
		return e, func(command string, arguments ...any) {
			e.Do(command, arguments...)
			if job := <-ended; job.State != "done" {
				b.Fatal(job.Message)
			}
		}
	}

	b.Run("search", func(b *testing.B) {
		w := newWorld(b, nil)
		page, _ := w.web()
		_, run := start(b, w)
		testenv.Versus(b, "curl", func() { run("pillion.search", "go backoff") }, post(b, strings.TrimSuffix(page, "page")+"search", `{"query":"go backoff"}`))
	})
	b.Run("see", func(b *testing.B) {
		shot := visiontest.PNG(visiontest.Screenshot(1280, 800, "Sign in", "Email", "Password"))
		w := newWorld(b, files{"shot.png": string(shot)})
		provider := w.eyes()
		_, run := start(b, w)
		run("pillion.see", "shot.png")
		sent := provider.Wait(1)
		wantIn(b, sent.Body, base64.StdEncoding.EncodeToString(shot[:30]))
		testenv.Versus(b, "curl", func() { run("pillion.see", "shot.png") }, post(b, provider.URL+sent.Path, sent.Body))
	})
	b.Run("edit-and-accept", func(b *testing.B) {
		w := newWorld(b, files{"a.go": "package a\n\nvar n = 1\n"}, llmtest.Always(llmtest.Calls(replace("a.go", "var n = 1", "var n = 10"))))
		e, run := start(b, w)
		e.Open("a.go")
		edit := func() {
			run("pillion.ask", "a.go", 3, 3, "multiply it by ten")
			run("pillion.accept")
		}
		edit()
		sent := w.model.Wait(1)
		testenv.Versus(b, "curl", edit, post(b, w.model.URL+sent.Path, sent.Body))
	})
}

// BenchmarkAccept accepts, through the editor, ten hunks in each of many files
// that are not open.
func BenchmarkAccept(b *testing.B) {
	for _, size := range []int{50, 500} {
		b.Run(fmt.Sprint(size, "-files"), func(b *testing.B) {
			before, after := files{}, files{}
			for i := range size {
				for hunk := range 10 {
					before[fmt.Sprint(i, ".go")] += fmt.Sprint("old", hunk, gap)
					after[fmt.Sprint(i, ".go")] += fmt.Sprint("new", hunk, gap)
				}
			}
			for b.Loop() {
				b.StopTimer()
				w, ended := newWorld(b, before), make(chan lsptest.Job, 1)
				w.stored(before, after)
				e := lsptest.Launch(b, lsptest.VSCode(), w.pillion("lsp"), lsptest.Options{
					Folders: []string{w.root}, Init: object{"extension": true}, Forgetful: true, OnDone: func(job lsptest.Job) { ended <- job },
				})
				e.Status()
				b.StartTimer()
				e.Do("pillion.accept")
				if job := <-ended; job.State != "done" {
					b.Fatal(job.Message)
				}
				e.Disconnect()
			}
		})
	}
}
