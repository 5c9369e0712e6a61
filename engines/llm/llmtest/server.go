// Package llmtest is a scripted model server on loopback. It speaks all five
// protocols, chosen by the path of each request, and like a real vendor it
// refuses a history whose calls and results do not pair up.
package llmtest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm"
)

// The names under which Config and Settings present the server.
const (
	API   = "test"
	Model = "scripted"
	Key   = testenv.ModelKey
)

// Server answers each request with the next of its replies. A request beyond
// the script fails the test, unless the last reply is an Always.
type Server struct {
	URL string // without a path

	t        testing.TB
	closing  chan struct{}
	mu       sync.Mutex
	script   []Reply
	requests []Request
	arrived  chan struct{} // closed and replaced by each request
}

// New starts a server that lasts as long as the test, which fails if a request
// carried a secret.
func New(t testing.TB, replies ...Reply) *Server {
	s := &Server{t: t, script: replies, closing: make(chan struct{}), arrived: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
		for _, r := range s.Requests() {
			testenv.WantNoPlanted(t, "a request's headers", fmt.Sprint(r.Header))
			testenv.WantNoPlanted(t, "a request", r.Path+r.Body, Key)
		}
	})
	return s
}

// Add appends replies to the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns the model requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns the nth request, counting from 1, once it has arrived. It must
// be called on the test's goroutine, which it fails after a minute.
func (s *Server) Wait(n int) Request {
	s.t.Helper()
	for timeout := deadline(); ; {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1]
		}
		select {
		case <-arrived:
		case <-timeout:
			s.t.Fatalf("llmtest: request %d never came", n)
		}
	}
}

// Config returns the YAML that makes this server the default model, over Chat
// Completions and with no retries. More top-level keys may be appended.
func (s *Server) Config() string { return s.ConfigFor(llm.Chat) }

// ConfigFor is Config for any protocol.
func (s *Server) ConfigFor(protocol llm.Protocol) string {
	api := s.Entry(protocol)
	return fmt.Sprintf("default-api: %s\ndefault-model: %s\nmax-retries: 0\napis:\n  %[1]s:\n    api-type: %[3]s\n    "+
		"base-url: %s\n    api-key: %s\n    models:\n      %[2]s: {endpoint: %[6]q}\n",
		API, Model, api.Type, api.BaseURL, Key, api.Models[Model].Endpoint)
}

// Settings is Config as a value.
func (s *Server) Settings() llm.Settings {
	return llm.Settings{DefaultAPI: API, DefaultModel: Model, APIs: map[string]llm.API{API: s.Entry(llm.Chat)}}
}

// Entry returns an entry of apis that reaches this server by a protocol.
func (s *Server) Entry(protocol llm.Protocol) llm.API {
	api := llm.API{Type: "openai", BaseURL: s.URL + "/v1", Key: Key, Models: map[string]llm.Model{Model: {}}}
	switch protocol {
	case llm.Responses:
		api.Models[Model] = llm.Model{Endpoint: string(protocol)}
	case llm.Anthropic, llm.Ollama:
		api.Type, api.BaseURL = string(protocol), s.URL
	case llm.Gemini:
		api.Type, api.BaseURL = "google", s.URL
	}
	return api
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		listModels(w, r)
		return
	}
	if r.URL.Path == "/api/show" { // as an Ollama that says nothing of its model
		fmt.Fprint(w, "{}")
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req, err := parse(r, body)
	if err != nil {
		s.t.Errorf("llmtest: a vendor would refuse this request to %s: %v", r.URL.Path, err)
		Error(http.StatusBadRequest, err.Error()).write(s, w, r, req)
		return
	}

	s.mu.Lock()
	s.requests = append(s.requests, req)
	req.number = len(s.requests)
	close(s.arrived)
	s.arrived = make(chan struct{})
	reply := Error(http.StatusBadRequest, "llmtest: the script has no reply left")
	if len(s.script) == 0 {
		s.t.Errorf("llmtest: no reply is scripted for request %d, which ends with %.300q", req.number, req.Last().Text)
	} else {
		reply = s.script[0]
		if !reply.always {
			s.script = s.script[1:]
		}
	}
	s.mu.Unlock()
	reply.write(s, w, r, req)
}

// listModels answers as a server of the OpenAI kind, so that discovery finds it.
func listModels(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/models") {
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w, `{"object":"list","data":[{"id":%q}]}`, Model)
}
