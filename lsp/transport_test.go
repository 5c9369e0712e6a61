package lsp_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pillion/commands"
	"pillion/editors/testenv"
	"pillion/lsp"
	"pillion/lsp/lsptest"
)

// raw talks to a server byte by byte.
type raw struct {
	t testing.TB
	pipes
	replies *textproto.Reader
}

func newRaw(w *world) (*raw, <-chan error) {
	stream, done := w.serve()
	return rawOver(w.t, stream), done
}

func rawOver(t testing.TB, stream pipes) *raw {
	return &raw{t, stream, textproto.NewReader(bufio.NewReader(stream))}
}

func frame(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

func request(id int, method, params string) string {
	return frame(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params))
}

func notification(method, params string) string {
	return frame(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

func (r *raw) send(bytes string) {
	r.t.Helper()
	if _, err := io.WriteString(r, bytes); err != nil {
		r.t.Fatal(err)
	}
}

type reply struct {
	ID     *int
	Method string
	Result json.RawMessage
	Error  struct{ Code int }
}

// until returns the error codes of the replies before the one with an id, and that one.
func (r *raw) until(id int) (codes []int, last reply) {
	r.t.Helper()
	for {
		header, err := r.replies.ReadMIMEHeader()
		size, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, size)
		if _, readErr := io.ReadFull(r.replies.R, body); err != nil || readErr != nil {
			r.t.Fatalf("the server has gone: %v", errors.Join(err, readErr))
		}
		var next reply
		if err := json.Unmarshal(body, &next); err != nil {
			r.t.Fatal(err)
		}
		switch {
		case next.Method != "":
		case next.ID != nil && *next.ID == id:
			return codes, next
		default:
			codes = append(codes, next.Error.Code)
		}
	}
}

func TestNoMessageEndsTheServer(t *testing.T) {
	w := newWorld(t, nil)
	r, done := newRaw(w)
	r.send(request(1, "textDocument/codeAction", "{}"))
	_, early := r.until(1)
	wantEqual(t, "the code before initialize", early.Error.Code, -32002)
	r.send(request(1, "initialize", `{"rootUri":"`+lsptest.URI(w.root)+`",`+
		`"capabilities":{"general":[],"window":7},"initializationOptions":[],"clientInfo":[]}`))
	_, first := r.until(1)
	wantIn(t, string(first.Result), `"positionEncoding":"utf-16"`)

	uri := `{"uri":"` + w.uri("a.go") + `"`
	for name, c := range map[string]struct {
		bytes string
		codes []int
	}{
		"not JSON":               {frame("{oops"), []int{-32700}},
		"empty":                  {frame(""), []int{-32700}},
		"a batch":                {frame("[]"), []int{-32600}},
		"no version":             {frame(`{"id":2,"method":"shutdown"}`), []int{-32600}},
		"stray bytes":            {"hello\r\n\r\n\x00\xff" + strings.Repeat("x", 100000) + "\n", nil},
		"a bad length":           {"Content-Length: many\r\n\r\n{}", nil},
		"a negative length":      {"Content-Length: -5\r\n\r\n{}", nil},
		"a short length":         {"Content-Length: 3\r\n\r\n" + `{"jsonrpc":"2.0"}`, []int{-32700}},
		"other headers":          {"content-type: x\n" + request(2, "nonsense", "{}"), []int{-32601}},
		"too large":              {frame(strings.Repeat(" ", 64<<20+1)), []int{-32600}},
		"an unknown notice":      {notification("$/nonsense", "{}"), nil},
		"no params":              {frame(`{"jsonrpc":"2.0","method":"initialized"}`), nil},
		"a stray reply":          {frame(`{"jsonrpc":"2.0","id":77,"result":1}`), nil},
		"wrong types":            {request(2, "textDocument/codeAction", `{"range":"here"}`), []int{-32602}},
		"null params":            {request(2, "workspace/executeCommand", "null"), []int{-32602}},
		"initialize again":       {request(2, "initialize", "{}"), []int{-32600}},
		"a bad notice":           {notification("textDocument/didOpen", `{"textDocument":3}`), nil},
		"open with no text":      {notification("textDocument/didOpen", `{"textDocument":`+uri+`}}`), nil},
		"an unknown document":    {notification("textDocument/didChange", `{"textDocument":`+uri+`},"contentChanges":[{"text":""}]}`), nil},
		"bytes that are no text": {notification("textDocument/didOpen", `{"textDocument":{"uri":"file:///b","text":"`+"\xff"+`\ud800"}}`), nil},
		"an action out of range": {request(2, "textDocument/codeAction",
			`{"textDocument":{"uri":"file:///b"},`+
				`"range":{"start":{"line":4000000000,"character":9},"end":{"line":0,"character":0}},"context":{}}`), []int{0}},
	} {
		r.send(c.bytes + request(9, "textDocument/codeLens", `{"textDocument":`+uri+`}}`))
		codes, probe := r.until(9)
		wantEqual(t, name, []any{codes, string(probe.Result)}, []any{c.codes, "[]"})
	}

	r.send(request(3, "shutdown", "null") + request(4, "textDocument/codeLens", "{}"))
	codes, late := r.until(4)
	wantEqual(t, "the codes of shutdown and after", []int{codes[0], late.Error.Code}, []int{0, -32600})
	r.send(notification("exit", "null"))
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestExitWithoutShutdownIsAFailure(t *testing.T) {
	r, done := newRaw(newWorld(t, nil))
	r.send(notification("exit", "null"))
	if err := <-done; !errors.Is(err, lsp.ErrNoShutdown) {
		t.Errorf("got %v", err)
	}
}

func TestAnEditorThatStopsReadingDoesNotStopTheServer(t *testing.T) {
	r, _ := newRaw(newWorld(t, nil))
	r.send(request(1, "initialize", "{}"))
	for id := 2; id <= 2000; id++ {
		r.send(request(id, "nonsense", "{}")) // the pipe holds nothing, so each has been read
	}
	codes, _ := r.until(2000)
	wantEqual(t, "replies", len(codes), 1999)
}

func TestAnUnreadableChangeStopsEditsToThatFile(t *testing.T) {
	for name, change := range map[string]string{"malformed": `{"range":"x"}`, "too large": `{"text":"` + strings.Repeat("x", 64<<20) + `"}`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"a.go": "one\n"})
			stream, _ := w.serve()
			e := lsptest.Start(t, lsptest.Helix(), stream, lsptest.Options{Folders: []string{w.root}})
			e.Open("a.go")
			w.propose(e, replace("a.go", "one", "two"))
			rawOver(t, stream).send(notification("textDocument/didChange",
				`{"contentChanges":[`+change+`],"textDocument":{"uri":"`+w.uri("a.go")+`","version":1}}`))
			e.Message("could not be read")
			failed(t, e, e.Do("pillion.accept"), "open it again")
			e.Close("a.go")
			e.Open("a.go")
			e.Done(e.Do("pillion.accept"))
		})
	}
}

// Each verb that the table gives to editors is a command or an action of one,
// and each command is in the manual.
func TestCommandsMatchTheVerbsAndTheManual(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "lsp.md"))
	if err != nil {
		t.Fatal(err)
	}
	r, _ := newRaw(newWorld(t, nil))
	r.send(request(1, "initialize", "{}"))
	_, first := r.until(1)
	var result struct {
		Capabilities struct{ ExecuteCommandProvider struct{ Commands []string } }
	}
	if err := json.Unmarshal(first.Result, &result); err != nil {
		t.Fatal(err)
	}
	for _, name := range result.Capabilities.ExecuteCommandProvider.Commands {
		wantIn(t, string(manual), "`"+name+"`")
	}
	for _, verb := range commands.Verbs(commands.LSP) {
		wantIn(t, string(first.Result), `"pillion.`+verb.Name+`"`)
	}
}
