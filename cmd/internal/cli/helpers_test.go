package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"pillion/engines/llm/llmtest"
)

// What the tests of every system share.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runs(command string) llmtest.Reply {
	return llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": command}))
}

// onlineCall runs a command that needs approval even in a sealed shadow.
func onlineCall(command string) llmtest.Reply {
	return llmtest.Calls(llmtest.Call("shell_run", map[string]any{"command": command, "network": true}))
}

func finalEdit(path, old, text string) llmtest.Reply {
	return llmtest.Calls(llmtest.Call("fs_replace", map[string]any{"path": path, "old_text": old, "new_text": text, "final": "Done"}))
}

// webSite serves fixed replies by path, refuses the rest with HTTP 403, and keeps what it was sent.
type webSite struct {
	*httptest.Server
	mu       sync.Mutex
	requests strings.Builder
}

func newWebSite(t testing.TB, replies map[string]string) *webSite {
	s := &webSite{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		fmt.Fprintln(&s.requests, r.URL, r.Header.Get("Accept"), string(body))
		s.mu.Unlock()
		reply, ok := replies[r.URL.Path]
		if strings.HasPrefix(reply, "<") {
			w.Header().Set("Content-Type", "text/html")
		}
		if !ok {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, strings.ReplaceAll(reply, "HOST", r.Host))
	}))
	t.Cleanup(s.Close)
	return s
}

// heard returns all that the site has been sent.
func (s *webSite) heard() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests.String()
}
