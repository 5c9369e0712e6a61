//go:build unix

package editors_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm/llmtest"
)

// probe runs in the chat's page. It notes how many milliseconds pass until a frame that has each streamed word,
// whose text is the time when it was sent; a key's letter; or, after Enter, the text in window.awaited.
const probe = `{
	const now = () => performance.timeOrigin + performance.now();
	const afterFrame = (name, since) => {
		const { port1, port2 } = new MessageChannel();
		port1.onmessage = () => (times[name] ??= []).push(now() - since);
		port2.postMessage(0);
	};
	let entered, lastWord = 0;
	window.times = {};
	window.median = (name) => times[name].splice(0).sort((a, b) => a - b).find((_, i, all) => i === all.length >> 1);
	addEventListener("keydown", ({ key, timeStamp }) => {
		const pressed = performance.timeOrigin + timeStamp;
		if (key === "Enter") entered = pressed;
		else requestAnimationFrame(() => afterFrame("key", pressed));
	}, true);
	new MutationObserver(() => {
		const text = document.querySelector(".turns > :last-child")?.textContent ?? "";
		for (const [, sent] of text.slice(-500).matchAll(/at(\d+)x/g)) {
			if (Number(sent) > lastWord) afterFrame("word", (lastWord = Number(sent)) / 1000);
		}
		if (!window.awaited || !text.includes(awaited)) return;
		awaited = "";
		requestAnimationFrame(() => afterFrame("open", entered));
	}).observe(document.querySelector(".turns"), { childList: true, subtree: true });
}`

const wordsPerAnswer = 60

// stampingModel begins each answer at once, and after a value on goOn streams words that say when they were sent.
func stampingModel(b *testing.B, goOn <-chan struct{}) (settings string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(text string) {
			fmt.Fprintf(w, `data: {"choices": [{"delta": {"content": %q}}]}`+"\n\n", text)
			_ = http.NewResponseController(w).Flush() // a failure shows as a missing word
		}
		send("Begun. ")
		select {
		case <-goOn:
		case <-r.Context().Done():
			return
		}
		pace := time.Tick(47 * time.Millisecond) // out of step with the frames
		for range wordsPerAnswer {
			<-pace
			send(fmt.Sprintf("at%dx ", time.Now().UnixMicro()))
		}
		send("Finished.")
		<-r.Context().Done()
	}))
	b.Cleanup(server.Close)
	return fmt.Sprintf("  clock:\n    api-type: openai\n    base-url: %s/v1\n    api-key: none\n    models: {stamps: {}}\n", server.URL)
}

// storeConversation saves a conversation whose every turn reads a file and answers with some prose and code.
func (w *world) storeConversation(title string, turns int) {
	s := session.OpenStore(filepath.Join(w.home, ".local/share/pillion/sessions")).New()
	err := s.Lock()
	answer := strings.Repeat("Some **words** on `client.go`. ", 8) + "\n\n```go\nconst Attempts = 3\n```\n\n"
	for turn := 1; turn <= turns; turn++ {
		err = errors.Join(err, s.Begin(session.Turn{Prompt: title, Root: w.project}))
		s.Record(event.TurnStarted{Turn: turn, Prompt: title})
		s.Record(event.ToolStarted{ID: "read", Name: "fs_read_file", Subject: "client.go"})
		s.Record(event.ToolEnded{ID: "read", Name: "fs_read_file", Note: "40 lines"})
		s.Record(event.Text{Text: fmt.Sprintf("%sEnd of %s %d.", answer, title, turn)})
		s.Record(event.TurnEnded{End: event.Done})
	}
	if err := errors.Join(err, s.Unlock()); err != nil {
		w.t.Fatal(err)
	}
}

func (v vscodeChat) median(name string) float64 {
	text, err := v.try(patience, "evaluate", fmt.Sprintf("median(%q)", name))
	milliseconds, parseErr := strconv.ParseFloat(text, 64)
	if err != nil || parseErr != nil {
		v.t.Fatalf("no times of %s: %v %v", name, err, parseErr)
	}
	return milliseconds
}

// quietly waits inside the page, since polling from outside would take the time that is being measured.
func (v vscodeChat) quietly(condition string) {
	v.do("evaluate", fmt.Sprintf(`new Promise((done, fail) => {
		setTimeout(fail, %d, "it never came about");
		const timer = setInterval(() => (%s) && done(clearInterval(timer)), 200);
	})`, patience.Milliseconds(), condition))
}

// A vscodeBench reports wall time, and CPU time, which a busy machine distorts less.
type vscodeBench struct {
	vscodeChat
	b    *testing.B
	goOn chan struct{}
}

func (v vscodeBench) cpuTime() (milliseconds map[string]float64) {
	text, err := v.try(patience, "cpuTime")
	if err := errors.Join(err, json.Unmarshal([]byte(text), &milliseconds)); err != nil {
		v.t.Fatal(err)
	}
	return milliseconds
}

// reportCPU reports the CPU time of each of the n things that do does.
func (v vscodeBench) reportCPU(name string, n int, do func()) {
	before := v.cpuTime()
	do()
	for part, after := range v.cpuTime() {
		v.b.ReportMetric((after-before[part])/float64(n), part+"-cpu-ms/"+name)
	}
}

func (v vscodeBench) timeWaiting(name string) {
	v.reportCPU(name, 3, func() { v.do("evaluate", "new Promise((done) => setTimeout(done, 3000))") })
}

// timeWords leaves out the start and the end of the turn, which redraw much of the window.
func (v vscodeBench) timeWords(name string) {
	const shows = `document.querySelector(".turns > :last-child")?.textContent.includes(%q)`
	v.say("/model clock/stamps")
	v.sees(header, "stamps")
	v.say("count")
	v.quietly(fmt.Sprintf(shows, "Begun."))
	v.sees(statusItem, "pillion: ")
	v.timeWaiting("second-before-a-" + name)
	v.reportCPU(name, wordsPerAnswer, func() {
		v.goOn <- struct{}{}
		v.quietly(fmt.Sprintf(shows, "Finished."))
	})
	v.b.ReportMetric(v.median("word"), "ms/"+name)
	v.do("press", "Escape")
	v.quietly(fmt.Sprintf(shows, "Stopped."))
}

func (v vscodeBench) timeOpening(name, title string, turns int) {
	const times = 5
	v.reportCPU(name, times, func() {
		for range times {
			v.say("/new")
			v.quietly(`!document.querySelector(".turn")`)
			v.do("evaluate", fmt.Sprintf(`window.awaited = "End of %s %d."`, title, turns))
			v.say("/sessions " + title)
			v.quietly("!awaited")
		}
	})
	v.b.ReportMetric(v.median("open"), "ms/"+name)
}

func (v vscodeBench) timeKeys(name string) {
	const pairs = 15
	v.do("click", composer, "")
	v.do("evaluate", "times.key = []")
	v.reportCPU(name, 2*pairs, func() {
		for range pairs {
			v.do("press", "a")
			v.do("press", "Backspace")
		}
	})
	v.b.ReportMetric(v.median("key"), "ms/"+name)
}

// BenchmarkVSCodeChat reports medians in code-server, each beside its easy case. Run it with -benchtime=1x.
func BenchmarkVSCodeChat(b *testing.B) {
	const turns = 500
	files := project()
	files["flood.sh"] = "while :; do yes 'a line of a long log' | head -c 100000000; done\n"
	w := newVSCodeWorld(b, files)
	goOn := make(chan struct{})
	v := vscodeBench{openVSCodeChat(w, stampingModel(b, goOn)), b, goOn}
	w.storeConversation("short", 1)
	w.storeConversation("long", turns)
	v.do("evaluate", probe)

	v.timeOpening("open-1-turn", "short", 1)
	v.timeWaiting("idle-second")
	v.timeWords("word")
	v.timeOpening("open-500-turns", "long", turns)
	v.quietly(`document.querySelector(".earlier").click() || document.querySelector(".earlier").hidden`)
	v.evaluates(`document.querySelectorAll(".turn").length`, fmt.Sprint(turns))
	v.timeWords("word-under-500-turns")

	v.say("/new")
	v.say("/model " + llmtest.Model)
	v.sees(header, llmtest.Model)
	v.timeKeys("key")
	v.model.Add(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "sh flood.sh"})))
	v.say("flood")
	v.sees("chat:.tool.running", "a long log")
	v.timeKeys("key-in-a-flood")
	v.do("press", "Escape")
	v.seesAnswer("Stopped.")
	b.ReportMetric(0, "ns/op")
}
