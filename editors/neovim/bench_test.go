//go:build unix

package neovim_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/editors/testenv"
	"pillion/engines/agent/event"
	"pillion/engines/agent/session"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// These benchmarks time the plugin in a real Neovim, up to the text on tmux's screen.
// Each time includes reading that screen, and so does its baseline.

// A user has a home with the plugin, and a project of one file.
type user struct {
	b             *testing.B
	home, project string
	env           []string
}

func newUser(b *testing.B, settings string) *user {
	testenv.Need(b, "nvim")
	u := &user{b: b}
	u.home, u.env = testenv.Environ(b)
	u.project = filepath.Join(u.home, "project")
	testenv.WriteFiles(b, u.home, map[string]string{"project/a.txt": "hello\n", ".config/pillion/config.yml": settings})
	setup := exec.Command(testenv.Binary(b), "setup", "neovim")
	setup.Env = u.env
	if out, err := setup.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return u
}

// An editor is Neovim with the cursor in the chat's prompt.
type editor struct {
	*testenv.Screen
	b     *testing.B
	typed int
}

func (u *user) openChat() *editor {
	// The server inherits descriptor 3, so cat ends only after it.
	const script = "{ nvim -n a.txt 3>&1 >/dev/tty; } | (trap '' HUP; cat)"
	e := &editor{b: u.b}
	e.Screen = testenv.OpenScreen(u.b, testenv.ScreenCommand{Script: script, Dir: u.project, Env: u.env, Columns: 130, Rows: 40})
	e.Await("hello")
	e.Type(`\it`)
	e.Await(`(?s)(A new conversation|End of).*INSERT`)
	return e
}

// sees is Await with no pause between its looks.
func (e *editor) sees(text string) {
	for deadline := time.Now().Add(time.Minute); !strings.Contains(e.Text(), text); {
		if time.Now().After(deadline) {
			e.b.Fatalf("no %q in:\n%s", text, e.Text())
		}
	}
}

// keystroke replaces the prompt's text with a word, and waits for it.
func (e *editor) keystroke() {
	e.typed++
	word := fmt.Sprintf("k%dk", e.typed)
	e.Type("\x17" + word)
	e.sees(word)
}

// store saves a conversation whose turns each have reasoning, two tool calls and an answer
// with code. Its last words are "End of" and its id.
func (u *user) store(turns int) (id string) {
	const answer = "The **cause** is in `retry`, which gives up after one try.\n\n```go\nfor range 3 {\n\ttry()\n}\n```\n\nEnd of "
	s := session.OpenStore(filepath.Join(u.home, ".local/share/pillion/sessions")).New()
	must := func(err error) {
		if err != nil {
			u.b.Fatal(err)
		}
	}
	must(s.Lock())
	for turn := 1; turn <= turns; turn++ {
		read, test := fmt.Sprint("read", turn), fmt.Sprint("test", turn)
		must(s.Begin(session.Turn{Prompt: "why does it fail?", Root: u.project}))
		must(s.Add(llm.Message{Role: llm.User, Text: "why does it fail?"}))
		must(s.Add(llm.Message{Role: llm.Assistant, Text: answer}))
		for _, data := range []event.Data{
			event.TurnStarted{Turn: turn, Prompt: "why does it fail?", Model: "test/scripted"},
			event.Reasoning{Text: strings.Repeat("Let me look at the callers first.\n", 4)},
			event.ToolStarted{ID: read, Name: "fs_read_file", Kind: event.Reads, Subject: "a.txt"},
			event.ToolEnded{ID: read, Name: "fs_read_file", Note: "1 line"},
			event.ToolStarted{ID: test, Name: "shell_run", Kind: event.Runs, Subject: "go test"},
			event.ToolEnded{ID: test, Name: "shell_run", ExitCode: new(0), Output: strings.Repeat("ok  fetch 0.01s\n", 10), Seconds: 1},
			event.Text{Text: answer + s.ID},
			event.Usage{Model: "test/scripted", Usage: llm.Usage{Input: 1000, Output: 50}},
			event.TurnEnded{End: event.Done},
		} {
			s.Record(data)
		}
	}
	must(s.Unlock())
	return s.ID
}

// dictation returns the settings of a model that streams each word that it is given.
func dictation(b *testing.B) (settings string, words chan<- string) {
	given := make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case word := <-given:
				fmt.Fprintf(w, `data: {"choices": [{"index": 0, "delta": {"content": %q}}]}`+"\n\n", word)
				w.(http.Flusher).Flush()
			case <-r.Context().Done():
				return
			}
		}
	}))
	b.Cleanup(server.Close)
	const format = "default-api: test\ndefault-model: scripted\napis: {test: {base-url: %q, api-key: unused, " +
		"models: {scripted: {endpoint: chat-completions}}}}\n"
	return fmt.Sprintf(format, server.URL), given
}

// streaming opens a conversation of some turns, and starts another. It returns the editor,
// and a function that has the model say a word and waits for it.
func streaming(b *testing.B, turns int) (*editor, func()) {
	settings, words := dictation(b)
	u := newUser(b, settings)
	u.store(turns)
	e, said := u.openChat(), 0
	e.Type("go on\r")
	return e, func() {
		said++
		word := fmt.Sprintf("w%dw", said)
		words <- word + " "
		e.sees(word)
	}
}

func BenchmarkStreamedWord(b *testing.B) {
	e, word := streaming(b, 1)
	testenv.Versus(b, "keystroke", word, e.keystroke)
}

func BenchmarkStreamedWordAfter500Turns(b *testing.B) {
	_, late := streaming(b, 500)
	_, early := streaming(b, 1)
	testenv.Versus(b, "one-turn", late, early)
}

func BenchmarkOpen500Turns(b *testing.B) {
	// The server keeps eight conversations open, so each of these is read from its file.
	const each = 6
	u := newUser(b, llmtest.New(b).Config())
	var long, short []string
	for range each {
		long, short = append(long, u.store(500)), append(short, u.store(1))
	}
	e := u.openChat()
	inTurn := func(ids []string) func() {
		opened := 0
		return func() {
			id := ids[opened%each]
			opened++
			e.Type("\x0f:Pillion sessions " + id + "\r")
			e.sees("End of " + id)
		}
	}
	testenv.Versus(b, "one-turn", inTurn(long), inTurn(short))
}

func BenchmarkTypingInAFlood(b *testing.B) {
	// It prints for as long as the benchmark runs, which is far more than 100 MB.
	flood := llmtest.Call("shell_run", map[string]any{"command": "yes a line of the flood", "network": true, "timeout": 600})
	u := newUser(b, llmtest.New(b, llmtest.Calls(flood)).Config())
	quiet, busy := u.openChat(), u.openChat()
	busy.Type("print\r")
	busy.Await(`approve`)
	busy.Type("\x0f:Pillion approve\r")
	busy.Await(`│ a line of the flood`)
	testenv.Versus(b, "idle", busy.keystroke, quiet.keystroke)
}
