package acptest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func (f *fake) prompt(id json.RawMessage, text string) {
	reason := "end_turn"
	if _, rest, retold := strings.Cut(text, "The conversation so far:"); retold { // whose steps are done
		text = rest[strings.LastIndex(rest, "```"):]
	}
	if !strings.HasPrefix(text, "!") && !strings.Contains(text, "\n!") {
		f.say("Noted.")
	}
	for line := range strings.Lines(text) {
		if step, ok := strings.CutPrefix(strings.TrimSpace(line), "!"); ok && reason == "end_turn" {
			verb, argument, _ := strings.Cut(step, " ")
			reason = f.step(verb, argument)
		}
	}
	usage := object{"inputTokens": 100, "cachedReadTokens": 50, "outputTokens": 7, "totalTokens": 157}
	f.send(object{"id": id, "result": object{"stopReason": reason, "usage": usage}})
}

// step carries out one line of a prompt, and returns the reason to stop, or end_turn to go on.
func (f *fake) step(verb, argument string) (reason string) {
	switch verb {
	case "say":
		f.say(argument)
	case "noise": // on its stdout, without a newline
		fmt.Print(argument)
	case "spell": // spell KIND TEXT, a character at a time
		kind, text, _ := strings.Cut(argument, " ")
		for _, character := range os.ExpandEnv(text) {
			f.update("agent_"+kind+"_chunk", object{"content": object{"type": "text", "text": string(character)}})
		}
	case "flood":
		for range 20_000 {
			f.say("x")
		}
	case "ponder":
		f.update("agent_thought_chunk", object{"content": object{"type": "text", "text": argument}})
		f.update("plan", object{"entries": []object{{"content": argument, "priority": "high", "status": "in_progress"}}})
		f.update("usage_update", object{"used": 90, "size": 1000, "cost": object{"amount": 0.25, "currency": "USD"}})
	case "sh":
		f.run(argument, false)
	case "ask-sh":
		f.run(argument, true)
	case "ask": // ask KIND PATH, with a diff that is larger than the SDK takes if PATH is "huge"
		f.ask(strings.Cut(argument, " "))
	case "edit": // edit PATH, unasked
		f.edit(os.ExpandEnv(argument))
	case "delegate": // a call that stays open
		f.startCall(object{"kind": "think"})
	case "write":
		path, _ := filepath.Abs(argument)
		f.say(string(f.request("fs/write_text_file", object{"path": path, "content": "written by the client\n"}).Error))
	case "mcp": // mcp METHOD PARAMS
		method, arguments, _ := strings.Cut(argument, " ")
		f.say(f.callServer(method, arguments))
	case "wait": // for a cancel or a message
		f.say("waiting")
		if woken := <-f.wake; woken == "cancelled" {
			return woken
		}
	case "stop":
		return argument
	case "crash":
		fmt.Fprintln(os.Stderr, "panic: "+os.ExpandEnv(argument))
		os.Exit(2)
	}
	return "end_turn"
}

func (f *fake) startCall(fields object) (id string) {
	f.calls++
	id = fmt.Sprint("call-", f.calls)
	fields["toolCallId"], fields["title"], fields["status"] = id, "A call", "pending"
	f.update("tool_call", fields)
	return id
}

func (f *fake) endCall(id string, succeeded bool, output string) {
	status := "failed"
	if succeeded {
		status = "completed"
	}
	content := []object{{"type": "content", "content": object{"type": "text", "text": output}}}
	f.update("tool_call_update", object{"toolCallId": id, "status": status, "content": content})
}

func (f *fake) permitted(call object) bool {
	var options []object
	for id, kind := range []string{"allow_always", "reject_always", "reject_once", "allow_once"} {
		options = append(options, object{"optionId": fmt.Sprint(id), "name": "An option", "kind": kind})
	}
	var result struct{ Outcome struct{ OptionID string } }
	_ = json.Unmarshal(f.request("session/request_permission", object{"toolCall": call, "options": options}).Result, &result)
	return result.Outcome.OptionID == "3"
}

func (f *fake) run(command string, asks bool) {
	id := f.startCall(object{"kind": "execute", "rawInput": object{"command": command}})
	if asks && !f.permitted(object{"toolCallId": id}) {
		f.endCall(id, false, "denied")
		return
	}
	output, err := exec.Command("sh", "-c", command).CombinedOutput()
	f.endCall(id, err == nil, string(output))
}

func (f *fake) edit(path string) {
	absolute, _ := filepath.Abs(path)
	id := f.startCall(object{"kind": "edit", "locations": []object{{"path": absolute}}})
	_ = os.MkdirAll(filepath.Dir(absolute), 0o755)
	f.endCall(id, os.WriteFile(absolute, []byte(id+"\n"), 0o644) == nil, "")
}

func (f *fake) ask(kind, path string, hasPath bool) {
	call := object{"toolCallId": f.startCall(object{"kind": kind})}
	if hasPath {
		absolute, _ := filepath.Abs(path)
		call["locations"] = []object{{"path": absolute}}
	}
	if path == "huge" {
		call["content"] = []object{{"type": "diff", "path": path, "newText": strings.Repeat("x", 12<<20)}}
	}
	permitted := f.permitted(call)
	f.endCall(call["toolCallId"].(string), permitted, "")
	f.say(fmt.Sprintf("[%s %s: %t]", kind, path, permitted))
}

// callServer makes one request of the first MCP server, and returns the reply.
func (f *fake) callServer(method, arguments string) string {
	if len(f.servers) == 0 {
		return "there is no server"
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, strings.TrimPrefix(method, "anonymous:"), arguments)
	req, _ := http.NewRequest(http.MethodPost, f.servers[0].URL, strings.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for _, header := range f.servers[0].Headers {
		if !strings.HasPrefix(method, "anonymous:") {
			req.Header.Set(header.Name, header.Value)
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return string(reply)
}
