package lsp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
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
	before := code(10000)
	after := strings.ReplaceAll(before, "50 := compute", "50 := changed")
	never, _ := llmtest.Held(llmtest.Text("late"))
	w := newWorld(b, files{"big.go": before}, llmtest.Always(never))
	w.stored(files{"big.go": before}, files{"big.go": after})
	r, _, stop := w.launch(w.root)
	defer stop()
	uri := w.uri("big.go")
	r.send(notification("textDocument/didOpen", fmt.Sprintf(`{"textDocument":{"uri":%q,"languageId":"go","version":0,"text":%q}}`, uri,
		before)))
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
			return request(3, "textDocument/codeAction", fmt.Sprintf(`{"textDocument":{"uri":%q},"range":%s,"context":{"diagnostics":[]}}`, uri,
				span(i)))
		}},
		{"didChange", func(i int) string {
			version++
			const change = `{"textDocument":{"uri":%q,"version":%d},"contentChanges":[{"range":%s,"text":"x"}]}`
			return notification("textDocument/didChange", fmt.Sprintf(change, uri, version, span(i%50))) + probe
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
				w := newWorld(b, before)
				w.stored(before, after)
				e, run := w.timed(lsptest.VSCode())
				e.Status()
				b.StartTimer()
				run("pillion.accept")
				e.Disconnect()
			}
		})
	}
}
