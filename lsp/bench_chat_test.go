package lsp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

// chatOn opens a conversation in the real binary.
func (w *world) chatOn(session string) chatPage {
	e := lsptest.Launch(w.t, lsptest.Helix(), w.pillion("lsp"), lsptest.Options{Folders: []string{w.root}, Forgetful: true})
	e.Status()
	return openChat(w.t, e, session)
}

// BenchmarkChatOpen times pillion.chat on a stored conversation, up to the editor's having the document.
func BenchmarkChatOpen(b *testing.B) {
	sized(b, "turns", 5, 500, func(b *testing.B, turns int) {
		w := newWorld(b, nil)
		session := w.longConversation(turns)
		for b.Loop() {
			b.StopTimer()
			e := lsptest.Launch(b, lsptest.Helix(), w.pillion("lsp"), lsptest.Options{Folders: []string{w.root}, Forgetful: true})
			e.Status()
			b.StartTimer()
			openChat(b, e, session)
			e.Disconnect()
		}
	})
}

// BenchmarkChatWord times a word from the model's sending it to the editor's getting its
// edit, at the end of a short conversation and of a long one. Words come 50 times a second.
func BenchmarkChatWord(b *testing.B) {
	sized(b, "turns", 1, 500, func(b *testing.B, turns int) {
		words := make(chan string)
		model := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "text/event-stream")
			for word := range words {
				fmt.Fprintf(rw, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", word)
				_ = http.NewResponseController(rw).Flush()
			}
		}))
		defer model.Close()
		defer close(words)
		w := newWorld(b, nil)
		testenv.WriteFiles(b, filepath.Dir(w.configFile()), files{"config.yml": strings.ReplaceAll(w.model.Config(), w.model.URL, model.URL)})
		c := w.chatOn(w.longConversation(turns))
		defer c.Disconnect()
		c.send("go on")
		words <- "Well, "
		c.shows("Well,")

		edited := make(chan struct{}, 100)
		c.BeforeApply(func() { edited <- struct{}{} })
		var times []time.Duration
		for b.Loop() {
			time.Sleep(20 * time.Millisecond)
			for len(edited) > 0 {
				<-edited
			}
			start := time.Now()
			words <- "word "
			<-edited
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
	})
}

// BenchmarkChatFlood has a command print 100 MB into a chat. It times the menu meanwhile,
// and reports what the session and the document have grown to.
func BenchmarkChatFlood(b *testing.B) {
	const flood = "yes 'a line of a very long build log' | head -c 100000000"
	var times []time.Duration
	var stored, shown int
	for b.Loop() {
		w := newWorld(b, nil, llmtest.Calls(shell(flood)), llmtest.Text("That was long."))
		c := w.chatOn(w.longConversation(1))
		c.send("build it")
		c.Do("pillion.approve", c.Question().ID)
		for !strings.Contains(c.Text(c.path), "That was long.") {
			start := time.Now()
			c.Actions(c.path, lsptest.Range{})
			times = append(times, time.Since(start))
			time.Sleep(2 * time.Millisecond)
		}
		found, _ := filepath.Glob(filepath.Join(w.home, ".local", "share", "pillion", "sessions", c.session+"*"))
		if len(found) == 0 {
			b.Fatal("the session has no file")
		}
		stored, shown = len(read(b, found[0])), len(c.Text(c.path))
		c.Disconnect()
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "menu-p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "menu-p99-ms")
	b.ReportMetric(float64(stored)/1000, "session-KB")
	b.ReportMetric(float64(shown)/1000, "document-KB")
}
