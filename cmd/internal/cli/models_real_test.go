package cli

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pillion/commands/chat"
	"pillion/editors/testenv"
	"pillion/engines/failover"
	"pillion/engines/llm"
	"pillion/lsp/lsptest"
)

// TestRealServers runs a real model in Ollama and in llama.cpp. It is opt-in:
// PILLION_REAL_MODEL names a folder that holds SmolLM2-135M-Instruct.
func TestRealServers(t *testing.T) {
	weights := os.Getenv("PILLION_REAL_MODEL")
	if weights == "" {
		t.Skip("PILLION_REAL_MODEL is not set")
	}
	ollama, gguf := startOllama(t, weights)
	t.Run("ollama", func(t *testing.T) {
		tryRealServer(t, ollama, "api-type: ollama, base-url: "+ollama, "options: {num_ctx: 4096}")
	})
	t.Run("llama.cpp", func(t *testing.T) {
		address := freeAddress(t)
		host, port, _ := net.SplitHostPort(address)
		_, env := testenv.Environ(t)
		url := startServer(t, env, address, "/health", "llama-server", "--model", gguf, "--alias", "smol", "--host", host, "--port", port,
			"--ctx-size", "4096", "--parallel", "1", "--threads", "1", "--temp", "0", "--offline")
		tryRealServer(t, url, "base-url: "+url+"/v1", "")
	})
}

func tryRealServer(t *testing.T, url, entry, params string) {
	const code, rest = "def add(a, b):\n    return a + b\n", "\nprint(\"ready\")\n"
	u := newUser(t, map[string]string{"calc.py": code + rest})
	u.configure(fmt.Sprintf("max-tokens: 500\napis: {real: {%s, models: {smol: {extra-params: {%s}}}}}", entry, params))

	tryOwnProtocol(t, url)
	tryImitatedProtocols(t, url)

	wantIn(t, u.run("doctor", "--online").ok().stdout, "takes no tools, but answered")
	var result chat.AskResult
	u.run("ask", "--json", "What is the capital of France?").ok().decode(&result)
	wantIn(t, result.Answer, "Paris")

	e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
	e.Open("calc.py")
	e.Done(e.Do("pillion.ask", "What is the capital of France?"))
	e.Do("pillion.open")
	answer := e.Text(e.Shown().Path)
	t.Logf("the editor shows:\n%s", answer)
	wantIn(t, answer, "Paris")

	job := e.Ended(e.Do("pillion.ask",
		lsptest.Object{"uri": lsptest.URI(e.Abs("calc.py")), "range": e.Select("calc.py", code), "prompt": "Rename the function to total."}))
	if job.Proposal == "" || e.Text("calc.py") != code+rest {
		t.Fatalf("want a proposal and the buffer untouched, got: %s%s", job.Message, job.Error)
	}
	e.Done(e.Do("pillion.accept"))
	after := e.Text("calc.py")
	t.Logf("accepted:\n%s", after)
	if !strings.HasPrefix(after, "def total(a, b):\n") || !strings.HasSuffix(after, rest) {
		t.Error("want the function renamed, and the rest as it was")
	}
}

// startOllama imports the weights as "smol", which converts them to a GGUF file.
// The model runs on one thread, and always picks its likeliest word.
func startOllama(t *testing.T, weights string) (url, gguf string) {
	home, env := testenv.Environ(t)
	address := freeAddress(t)
	env = append(env, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1")
	url = startServer(t, env, address, "/api/version", "ollama", "serve")

	testenv.WriteFiles(t, home, map[string]string{"Modelfile": "FROM " + weights + "\nPARAMETER num_thread 1\nPARAMETER " +
		"num_ctx 4096\nPARAMETER temperature 0\nPARAMETER repeat_penalty 1\n"})
	create := exec.Command("ollama", "create", "smol", "-f", filepath.Join(home, "Modelfile"))
	create.Env = env
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	store := filepath.Join(home, ".ollama", "models")
	var manifest struct{ Layers []struct{ Digest string } }
	data, err := os.ReadFile(filepath.Join(store, "manifests/registry.ollama.ai/library/smol/latest"))
	if err != nil || json.Unmarshal(data, &manifest) != nil || len(manifest.Layers) == 0 {
		t.Fatalf("the model has no manifest: %v", err)
	}
	return url, filepath.Join(store, "blobs", strings.Replace(manifest.Layers[0].Digest, ":", "-", 1))
}

// freeAddress is for a server that cannot report which port it was given.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// startServer runs a program until the test ends, and returns once it is healthy.
func startServer(t *testing.T, env []string, address, health, program string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.WaitDelay = env, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its own children
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(100 * time.Millisecond) {
		if resp, err := http.Get("http://" + address + health); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return "http://" + address
			}
		}
	}
	t.Fatalf("%s did not come up", program)
	return ""
}

func tryOwnProtocol(t *testing.T, url string) {
	t.Run("is found, and streams", func(t *testing.T) {
		t.Setenv("PILLION_LOCAL_SERVERS", url)
		found := llm.Settings{}.FindLocal(t.Context())
		if len(found) != 1 || len(found[0].Installed) != 1 {
			t.Fatalf("found %+v", found)
		}
		endpoint := found[0].Endpoint(found[0].Installed[0])
		endpoint.Options.MaxTokens = 12
		endpoint.Options.ExtraParams = map[string]any{"options": map[string]any{"num_ctx": 4096}}
		say := func(text string) llm.Request {
			return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}
		}
		chunks := 0
		reply, err := endpoint.Stream(t.Context(), "", say("What is the capital of France?"), llm.Events{Delta: func(llm.Delta) { chunks++ }})
		t.Logf("%s: %q in %d chunks, %+v", endpoint.Protocol, reply.Message.Text, chunks, reply.Usage)
		if err != nil || chunks < 2 || reply.Usage.Input == 0 || !strings.Contains(reply.Message.Text, "Paris") {
			t.Errorf("error: %v", err)
		}
		greeting := say("Hello!")
		greeting.JSON = true
		if reply, err := endpoint.Stream(t.Context(), "", greeting, llm.Events{}); !strings.HasPrefix(reply.Message.Text, "{") {
			t.Errorf("asked for JSON, it gave %q, %v", reply.Message.Text, err)
		}
		if _, err := endpoint.Stream(t.Context(), "", say(strings.Repeat("1 2 3 ", 2000)),
			llm.Events{}); failover.KindOf(err) != failover.TooLong {
			t.Errorf("a prompt beyond the window gave %v", err)
		}
	})
	t.Run("describes its model, and holds it to a schema", func(t *testing.T) {
		t.Setenv("PILLION_LOCAL_SERVERS", url)
		client, err := llm.Connect(t.Context(), llm.Settings{MaxTokens: 60}, nil)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := client.Stream(t.Context(), llm.Request{
			Messages: []llm.Message{{Role: llm.User, Text: "Hello!"}},
			Schema:   json.RawMessage(`{"type":"object","properties":{"tool":{"enum":["read"]}},"required":["tool"],"additionalProperties":false}`),
		}, llm.Events{})
		var answer struct{ Tool string }
		if err != nil || json.Unmarshal([]byte(reply.Message.Text), &answer) != nil || answer.Tool != "read" {
			t.Errorf("got %q, %v", reply.Message.Text, err)
		}
		if info := client.Model(); info.Tools || info.Images || !info.Schema || info.WindowTokens > 8192 {
			t.Errorf("the model is taken for %#v", info)
		}
	})
}

func tryImitatedProtocols(t *testing.T, url string) {
	// Both servers imitate these APIs too, and check a request as our own mocks cannot.
	for name, api := range map[string]llm.API{
		"Responses": {BaseURL: url + "/v1", Models: map[string]llm.Model{"smol": {Endpoint: "responses"}}},
		"Messages":  {BaseURL: url, Type: "anthropic", Models: map[string]llm.Model{"smol": {}}},
	} {
		t.Run("takes a history over "+name, func(t *testing.T) {
			client, err := llm.Connect(t.Context(), llm.Settings{APIs: map[string]llm.API{"real": api}, MaxTokens: 3}, nil)
			if err != nil {
				t.Fatal(err)
			}
			reply, err := client.Stream(t.Context(), llm.Request{System: "Answer at length.", Messages: []llm.Message{
				{Role: llm.User, Text: "Read a.txt."},
				{Role: llm.Assistant, Text: "One moment.", Calls: []llm.Call{{ID: "c1", Name: "read", Arguments: "{}"}}},
				{Role: llm.User, Results: []llm.Result{{CallID: "c1", Name: "read", Text: "France"}}, Text: "Tell me a long story about that country."},
			}}, llm.Events{})
			if err != nil || reply.Message.Text == "" || !reply.Truncated {
				t.Errorf("want the start of an answer, got %+v, %v", reply, err)
			}
		})
	}
}
