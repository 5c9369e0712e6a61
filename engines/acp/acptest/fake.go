package acptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// fakeVariable makes a test's executable the fake agent. Its value lists the agent's quirks.
const fakeVariable = "ACPTEST_FAKE"

func init() {
	if quirks, set := os.LookupEnv(fakeVariable); set {
		runFake(strings.Fields(quirks))
		os.Exit(0)
	}
}

// Fake returns the settings for an agent "fake", which is also the default. It carries out each
// line of a prompt that starts with "!": see [fake.step]. Further keys of its entry may be
// appended, indented by four spaces. The quirks are:
//
//	signed-out   it refuses to start a session
//	dies, mute   it exits at once, or never answers
//	version-2    it speaks another version
//	loads        it has session/load in place of session/resume, and replays a long history
//	forgets      it fails to resume
//	steers       it takes a message in mid-turn
//	deaf         it ignores a cancel
func Fake(t testing.TB, quirks ...string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const settings = "default-agent: fake\nagents:\n  fake:\n    command: %q\n    env: [%q, FAKE_*]\n    folders: [~/.fake]\n"
	return fmt.Sprintf(settings, self, fakeVariable+"="+strings.Join(quirks, " "))
}

// Heard returns the messages that the fake agent of a home folder has got, each as its method and parameters.
func Heard(home string) []string {
	data, _ := os.ReadFile(filepath.Join(home, ".fake", "heard"))
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

type object = map[string]any

type incoming struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

type params struct {
	SessionID, ConfigID, Value string
	Prompt                     []struct{ Text string }
	MCPServers                 []mcpServer
}

type mcpServer struct {
	URL     string
	Headers []struct{ Name, Value string }
}

type fake struct {
	quirks   []string
	replies  chan incoming
	wake     chan string // gets "cancelled" or "steered"
	settings map[string]string
	session  string
	servers  []mcpServer
	calls    int

	writing sync.Mutex
}

func runFake(quirks []string) {
	f := &fake{quirks: quirks, replies: make(chan incoming), wake: make(chan string, 8)}
	f.settings = map[string]string{"model": "small", "mode": "build"}
	fmt.Fprintln(os.Stderr, "the fake is starting")
	fmt.Println("a banner that is not JSON")
	if f.has("dies") {
		os.Exit(3)
	}
	heard, _ := os.OpenFile(filepath.Join(os.Getenv("HOME"), ".fake", "heard"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var m incoming
		var p params
		_ = json.Unmarshal(lines.Bytes(), &m)
		_ = json.Unmarshal(m.Params, &p)
		if m.Method == "" {
			f.replies <- m
			continue
		}
		fmt.Fprintf(heard, "%s %s\n", m.Method, m.Params)
		if !f.has("mute") {
			f.handle(m, p)
		}
	}
}

func (f *fake) has(quirk string) bool { return slices.Contains(f.quirks, quirk) }

func (f *fake) handle(m incoming, p params) {
	switch m.Method {
	case "initialize":
		f.greet(m.ID)
	case "session/new", "session/resume", "session/load":
		f.open(m, p)
	case "session/set_config_option":
		f.settings[p.ConfigID] = p.Value
		f.send(object{"id": m.ID, "result": object{"configOptions": f.options()}})
	case "session/cancel":
		if !f.has("deaf") {
			f.wake <- "cancelled"
		}
	case "_session/steering":
		f.send(object{"id": m.ID, "result": object{"outcome": "injected"}})
		f.wake <- "steered"
	case "session/prompt":
		for len(f.wake) > 0 {
			<-f.wake
		}
		go f.prompt(m.ID, p.Prompt[0].Text)
	}
}

func (f *fake) greet(id json.RawMessage) {
	can := object{"mcpCapabilities": object{"http": true}, "promptCapabilities": object{"image": true}, "loadSession": true}
	if !f.has("loads") {
		can["sessionCapabilities"] = object{"resume": object{}}
	}
	version := 1
	if f.has("version-2") {
		version = 2
	}
	meta := object{"steering": object{"supported": f.has("steers")}}
	f.send(object{"id": id, "result": object{"protocolVersion": version, "agentCapabilities": can, "_meta": meta}})
}

func (f *fake) open(m incoming, p params) {
	f.session, f.servers = p.SessionID, p.MCPServers
	switch {
	case f.has("signed-out"):
		f.send(object{"id": m.ID, "error": object{"code": -32000, "message": "Authentication required"}})
		return
	case m.Method == "session/new":
		f.session = fmt.Sprint("session-", len(Heard(os.Getenv("HOME"))))
	case f.has("forgets"):
		f.send(object{"id": m.ID, "error": object{"code": -32002, "message": "Resource not found"}})
		return
	case m.Method == "session/load":
		for range 5000 {
			f.say("replayed ")
		}
	}
	f.send(object{"id": m.ID, "result": object{"sessionId": f.session, "configOptions": f.options()}})
	f.send(object{"method": "_quota/unknown", "params": object{}})
	f.update("a_later_kind", object{})
	f.update("available_commands_update", object{"availableCommands": []object{{"name": "review", "description": "Review the changes"}}})
}

func (f *fake) options() []object {
	option := func(id, first, second string) object {
		values := []object{{"value": first, "name": strings.ToUpper(first)}, {"value": second, "name": strings.ToUpper(second)}}
		return object{"id": id, "name": id, "category": id, "type": "select", "currentValue": f.settings[id], "options": values}
	}
	return []object{option("model", "small", "large"), option("mode", "build", "plan")}
}

func (f *fake) send(m object) {
	m["jsonrpc"] = "2.0"
	f.writing.Lock()
	defer f.writing.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(m) // if pillion has gone, the input ends too
}

func (f *fake) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	f.send(object{"method": "session/update", "params": object{"sessionId": f.session, "update": fields}})
}

func (f *fake) say(text string) {
	f.update("agent_message_chunk", object{"content": object{"type": "text", "text": text}})
}

func (f *fake) request(method string, fields object) incoming {
	fields["sessionId"] = f.session
	f.send(object{"id": 1, "method": method, "params": fields}) // pillion's own requests have this id too
	return <-f.replies
}
