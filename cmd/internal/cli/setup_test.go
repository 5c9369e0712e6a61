//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
)

func TestWizardSetsUpAnEndpoint(t *testing.T) {
	atBothWidths(t, func(u *user, columns int) {
		const key = "made-up-key-0123456789"
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+key {
				http.Error(w, `{"error":{"message":"wrong key"}}`, http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, `{"data":[{"id":"small"},{"id":"large-2.5"}]}`)
		}))
		defer server.Close()
		testenv.WriteFiles(u.t, u.dir, map[string]string{"go.mod": "module m\n"})
		u.configure("# my notes\nraw: true\n")

		s := u.screen("pillion setup", columns)
		s.Await(`> OpenAI[\s\S]*Another endpoint`)
		s.Press("End", "Enter")
		s.Await(`┃ Name`)
		s.Type("openai\r")
		s.Await(`that name is taken`)
		s.Press("C-u")
		s.Type("mine\r")
		s.Await(`┃ Protocol`)
		s.Press("Enter")
		s.Await(`┃ Base URL`)
		s.Type(server.URL + "/v1\r")
		for _, typed := range []string{"made-up-wrong-key", key} {
			s.Await(`> Paste a key`)
			s.Press("Enter")
			s.Await(`sent only to ` + server.URL)
			s.Paste(typed)
			if text := s.Await(`\*{10}`); strings.Contains(text, "made-up") {
				u.t.Error("the key is on the screen")
			}
			s.Press("Enter")
			if typed != key {
				s.Await(`wrong key[\s\S]*> Try again`)
				s.Press("Enter")
			}
		}
		s.Await(`> large-2.5\n.*small`)
		s.Press("Enter")
		s.Await(`┃ Tools[\s\S]*Web`)
		s.Press("Down", "Down", "Space", "Enter")
		s.Await(`> auto`)
		s.Press("Down", "Enter")
		s.Await(`> go test`)
		s.Press("Enter")
		s.Await(`> This folder`)
		s.Press("Enter")
		s.Await(`\[exit 0\]`)

		cfg := u.settings()
		got := fmt.Sprintln(cfg.DefaultAPI, cfg.DefaultModel, cfg.APIs["mine"].Key, cfg.WebSearch, cfg.ReviewMode, cfg.Raw, cfg.Check == "")
		if got != "mine large-2.5 "+key+" true always true true\n" || !strings.HasPrefix(u.readHome(settingsFile), "# my notes\n") {
			u.t.Error(u.readHome(settingsFile))
		}
		u.wantTree(map[string]string{"go.mod": "module m\n", ".pillion.yml": "check: go test ./...\n"})
	})
}

func TestWizardRunsOnFirstUseAndPullsAModel(t *testing.T) {
	u := newShellUser(t)
	halfway := make(chan struct{})
	finish := sync.OnceFunc(func() { close(halfway) })
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/tags":
			fmt.Fprint(w, `{"models":[]}`)
		case "/api/pull":
			fmt.Fprint(w, `{"status":"pulling 1a2b","total":2000000000,"completed":1000000000}`+"\n")
			w.(http.Flusher).Flush()
			<-halfway
			fmt.Fprint(w, `{"status":"success"}`)
		case "/api/chat":
			fmt.Fprint(w, `{"message":{"role":"assistant","content":"pong"},"done":true,"done_reason":"stop"}`+"\n")
		default:
			http.NotFound(w, r)
		}
	}))
	defer ollama.Close()
	defer finish()

	s := u.screen("echo piped | PILLION_LOCAL_SERVERS="+ollama.URL+" pillion ask ping", 80)
	s.Await(`> Ollama +running at`)
	s.Press("Enter")
	s.Await(`> qwen3:4b +download`)
	s.Press("Enter")
	s.Await(`█{12}░{12} +50% of 2.0 GB`)
	finish()
	for _, question := range []string{"Tools", "Review", "Check"} {
		s.Await(`┃ ` + question)
		s.Press("Enter")
	}
	s.Await(`^pong\n[\s\S]*\[exit 0\]`)
	if cfg := u.settings(); cfg.DefaultModel != "qwen3:4b" || cfg.APIs["ollama"].BaseURL != ollama.URL {
		t.Error(u.readHome(settingsFile))
	}
}

func TestLeavingTheWizardSavesNothing(t *testing.T) {
	u := newShellUser(t)
	u.sh("pillion setup", 1, "needs a terminal")
	u.writeHome(".modlens/config.json", `{"provider": "local"}`)
	s := u.screen("PILLION_LOCAL_SERVERS="+llmtest.New(t).URL+" mods --config", 80)
	s.Await(`> Copy those settings`)
	s.Press("Down", "Enter")
	s.Await(`> local +running at`)
	s.Press("Enter")
	s.Await(`┃ Model`)
	s.Press("C-c")
	s.Await(`\[exit 130\]`)
	if got := u.readHome(settingsFile); got != "" {
		t.Error(got)
	}
}

func TestWizardKeepsWhatIsThere(t *testing.T) {
	u := newShellUser(t)
	var list []string
	for i := range 300 {
		list = append(list, fmt.Sprintf(`{"id":"model-%d"}`, i))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(list, ","))
	}))
	defer server.Close()
	before := "default-api: gw\ndefault-model: model-88 # cheap\napis:\n  gw: {base-url: " + server.URL + "}\n" +
		"review-mode: always\ncheck: make\n"
	u.configure(before)

	s := u.screen("pillion setup", 80)
	for _, question := range []string{"> gw", "> None"} {
		s.Await(question)
		s.Press("Enter")
	}
	s.Await(`> model-88`)
	s.Type("/-297")
	for _, question := range []string{"> model-297", "┃ Tools", "> always", "> make"} {
		s.Await(question)
		s.Press("Enter")
	}
	s.Await(`\[exit 0\]`)
	if got := u.readHome(settingsFile); got != strings.Replace(before, "-88", "-297", 1) {
		t.Error(got)
	}
}

func TestWizardOnADumbTerminal(t *testing.T) {
	s := newShellUser(t).screen("TERM=dumb pillion setup", 80)
	s.Await(`2\. Anthropic[\s\S]*Enter a number`)
	s.Type("2\r")
	s.Await(`Provider: Anthropic[\s\S]*Enter a number`)
	s.Press("C-c")
	s.Await(`\[exit 130\]`)
}

func TestConfigSetHidesATypedKey(t *testing.T) {
	u := newShellUser(t)
	s := u.screen("pillion config set openai.apiKey", 80)
	s.Await(`┃ vision.providers.openai.api-key`)
	s.Type("made-up-key\r")
	if text := s.Await(`\[exit 0\]`); strings.Contains(text, "made-up") || u.settings().Vision.Providers["openai"].APIKey != "made-up-key" {
		t.Error(text, u.readHome(settingsFile))
	}
}
