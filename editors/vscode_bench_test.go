//go:build unix

package editors_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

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
		const text = document.querySelector(".turn:last-child")?.textContent ?? "";
		for (const [, sent] of text.slice(-500).matchAll(/at(\d+)x/g)) {
			if (Number(sent) > lastWord) afterFrame("word", (lastWord = Number(sent)) / 1000);
		}
		if (!window.awaited || !text.includes(awaited)) return;
		awaited = "";
		requestAnimationFrame(() => afterFrame("open", entered));
	}).observe(document.querySelector(".turns"), { childList: true, subtree: true });
}`

// stampingModel streams words that say when they were sent.
func stampingModel(b *testing.B) (settings string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		pace := time.Tick(47 * time.Millisecond) // out of step with the frames
		for range 60 {
			<-pace
			fmt.Fprintf(w, `data: {"choices": [{"delta": {"content": "at%dx "}}]}`+"\n\n", time.Now().UnixMicro())
			_ = http.NewResponseController(w).Flush() // a failure shows as a missing word
		}
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "Finished."}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	b.Cleanup(server.Close)
	return fmt.Sprintf("  clock:\n    api-type: openai\n    base-url: %s/v1\n    api-key: none\n    models: {stamps: {}}\n", server.URL)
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

func (v vscodeChat) timeWords() float64 {
	v.say("/model clock/stamps")
	v.sees(header, "stamps")
	v.say("count")
	v.quietly(`document.querySelector(".turn:last-child")?.textContent.includes("Finished.")`)
	v.answers("Finished.")
	return v.median("word")
}

func (v vscodeChat) timeOpening(title, lastAnswer string) float64 {
	for range 7 {
		v.say("/new")
		v.sees("chat:.welcome:visible", "Ask")
		v.do("evaluate", fmt.Sprintf("window.awaited = %q", lastAnswer))
		v.say("/sessions " + title)
		v.quietly("!awaited")
	}
	return v.median("open")
}

func (v vscodeChat) timeKeys() float64 {
	v.do("click", composer, "")
	for range 30 {
		v.do("press", "a")
		v.do("press", "Backspace")
	}
	return v.median("key")
}

// BenchmarkVSCodeChat reports medians in code-server, each beside its easy case. Run it with -benchtime=1x.
func BenchmarkVSCodeChat(b *testing.B) {
	const turns = 500
	files := project()
	files["flood.sh"] = "while :; do yes 'a line of a long log' | head -c 100000000; done\n"
	v := openVSCodeChat(newVSCodeWorld(b, files), stampingModel(b))
	answer := strings.Repeat("Some **words** on `client.go`. ", 8) + "\n\n```go\nconst Attempts = 3\n```\n\n"
	for title, length := range map[string]int{"short": 1, "long": turns} {
		for turn := 1; turn <= length; turn++ {
			v.model.Add(llmtest.Text(fmt.Sprintf("%sEnd of %s %d.", answer, title, turn)))
			args := []string{"ask", title}
			if turn > 1 {
				args = append(args, "--continue-last")
			}
			v.pillion(args...)
		}
	}
	v.do("evaluate", probe)

	b.ReportMetric(v.timeOpening("short", "End of short 1."), "ms/open-1-turn")
	b.ReportMetric(v.timeWords(), "ms/word")
	b.ReportMetric(v.timeOpening("long", fmt.Sprintf("End of long %d.", turns)), "ms/open-500-turns")
	v.quietly(`document.querySelector(".earlier").click() || document.querySelector(".earlier").hidden`)
	v.evaluates(`document.querySelectorAll(".turn").length`, fmt.Sprint(turns))
	b.ReportMetric(v.timeWords(), "ms/word-under-500-turns")

	v.say("/new")
	v.say("/model " + llmtest.Model)
	v.sees(header, llmtest.Model)
	b.ReportMetric(v.timeKeys(), "ms/key")
	v.model.Add(llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": "sh flood.sh"})))
	v.say("flood")
	v.sees("chat:.tool.running", "a long log")
	b.ReportMetric(v.timeKeys(), "ms/key-in-a-flood")
	v.do("press", "Escape")
	v.seesAnswer("Stopped.")
	b.ReportMetric(0, "ns/op")
}
