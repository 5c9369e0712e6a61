package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pillion/commands/chat"
	"pillion/commands/doctor"
	"pillion/editors/testenv"
	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
	"pillion/lsp/lsptest"
)

var everyProtocol = []llm.Protocol{llm.Chat, llm.Responses, llm.Anthropic, llm.Gemini, llm.Ollama}

// withAPIs configures servers as the APIs first, second and third, each the
// fallback of the one before. JSON is YAML.
func (u *user) withAPIs(settings string, entries ...llm.API) {
	apis, names := map[string]any{}, []string{"first", "second", "third"}[:len(entries)]
	for i, api := range entries {
		models := map[string]any{llmtest.Model: map[string]string{"endpoint": api.Models[llmtest.Model].Endpoint}}
		apis[names[i]] = map[string]any{"api-type": api.Type, "base-url": api.BaseURL, "api-key": api.Key, "models": models}
	}
	text, _ := json.Marshal(apis)
	u.configure(fmt.Sprintf("default-api: first\nfallback: [%s]\napis: %s\n%s\n", strings.Join(names[1:], ", "), text, settings))
}

func TestRecordedRepliesThroughAsk(t *testing.T) {
	for _, r := range llmtest.Recordings(t, testenv.Corpus(t, "streams")) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			server := llmtest.New(t, llmtest.Always(llmtest.Func(func(req llmtest.Request) llmtest.Reply {
				if len(req.Last().Results) > 0 {
					return llmtest.Text("END").WithUsage(0, 0)
				}
				return r.Reply()
			})))
			u.configure(server.ConfigFor(r.Protocol))
			out := u.run("ask", "--json", "hello")
			if r.Error != "" {
				out.exits(1, strings.Join(strings.Fields(r.Error), " "))
				return
			}
			var result chat.AskResult
			out.ok().decode(&result)
			calls := []llm.Call{}
			if len(r.Calls) > 0 {
				calls = server.Wait(2).Messages[1].Calls
			}
			result.Usage = llm.Usage{Input: result.Usage.Input, Output: result.Usage.Output}
			got := []any{strings.TrimSpace(strings.TrimSuffix(result.Answer, "END")), llmtest.Parsed(calls), len(result.Tools), &result.Usage}
			if diff := cmp.Diff([]any{strings.TrimSpace(r.Text), r.Calls, len(r.Calls), r.Usage}, got); diff != "" {
				t.Errorf("answer, calls, calls run and usage (-want +got):\n%s", diff)
			}
		})
	}
}

func TestEveryProtocolEditsAndResumes(t *testing.T) {
	for _, protocol := range everyProtocol {
		t.Run(string(protocol), func(t *testing.T) {
			u := newUser(t, map[string]string{"a.txt": "one\n"})
			server := llmtest.New(t,
				llmtest.Calls(llmtest.Call("fs_read_file", `{"path":"a.txt"}`),
					llmtest.Call("fs_search", `{"query":"one"}`)).WithReasoning("let me look"),
				llmtest.Calls(replaceCall("a.txt", "one", "two", "Count on")), llmtest.Text("Yes."))
			u.configure(server.ConfigFor(protocol))
			u.run("ask", "-N", "-t", "count on").ok()
			u.wantTree(map[string]string{"a.txt": "two\n"})

			u.run("ask", "-t", "--continue-last", "done?").ok()
			state := llmtest.Signature
			if protocol == llm.Chat || protocol == llm.Ollama {
				state = "let me look"
			}
			wantIn(t, server.Wait(3).Body, state)
		})
	}
}

func TestFailoverMidRunRepeatsNoCall(t *testing.T) {
	u := newUser(t, map[string]string{"a.txt": "x\n"})
	grow := llmtest.Call("fs_replace", `{"path":"a.txt","old_text":"x","new_text":"xx"}`)
	first := llmtest.New(t, llmtest.Calls(grow).WithReasoning("a private thought"),
		llmtest.Error(429, "slow down").WithHeader("Retry-After", "3600"))
	second := llmtest.New(t, llmtest.Text("Done."), llmtest.Text("Straight here."))
	u.withAPIs("", first.Entry(llm.Chat), second.Entry(llm.Anthropic))

	var result chat.AskResult
	u.run("ask", "-N", "--json", "grow it").ok("slow down", "trying second").decode(&result)
	u.wantTree(map[string]string{"a.txt": "xx\n"})
	wantIn(t, result.Model+" "+second.Wait(1).Last().Results[0].Name, "second/scripted fs_replace")
	wantNotIn(t, second.Wait(1).Body, "private thought")

	// The cooldown outlives the process, until it is cleared or switched off.
	u.run("ask", "again").ok("first/scripted is cooling down")
	wantIn(t, u.run("doctor").ok().stdout, "cooling for", "slow down")
	first.Add(llmtest.Text("Back."), llmtest.Text("Back."))
	u.withAPIs("cooldown: off", first.Entry(llm.Chat), second.Entry(llm.Anthropic))
	wantIn(t, u.run("ask", "again").ok().stdout, "Back.")
	u.withAPIs("", first.Entry(llm.Chat), second.Entry(llm.Anthropic))
	u.run("state", "clear").ok()
	wantIn(t, u.run("ask", "again").ok().stdout, "Back.")
}

func TestBrokenStreamsFailOrFailOver(t *testing.T) {
	write := llmtest.Call("fs_write_file", `{"path":"z.txt","content":"ab"}`)
	silent, _ := llmtest.HeldAfter(1, llmtest.Text("half", "never").WithCalls(write))
	for name, c := range map[string]struct {
		reply    llmtest.Reply
		settings string
	}{
		"ended before": {llmtest.Text("half").WithCalls(write).Cut(), ""},
		"sent nothing": {silent, "stall-timeout: 1s"},
		"Upstream died": {llmtest.Raw(200, `data: {"choices":[{"delta":{"content":"half"}}]}`+"\n\n"+
			`data: {"error":{"code":502,"message":"Upstream died"}}`+"\n\n"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, broken := newUser(t, nil), llmtest.New(t, llmtest.Always(c.reply))
			u.withAPIs("max-retries: 0\n"+c.settings, broken.Entry(llm.Chat))
			u.run("ask", "-N", "write").exits(1, name)

			u.withAPIs("max-retries: 0\n"+c.settings, broken.Entry(llm.Chat), llmtest.New(t, llmtest.Text("whole")).Entry(llm.Gemini))
			var result chat.AskResult
			u.run("ask", "-N", "--json", "write").ok().decode(&result)
			if result.Answer != "whole" {
				t.Errorf("the answer is %q", result.Answer)
			}
			u.wantTree(map[string]string{})
		})
	}
}

func TestCallCutByTheOutputLimitIsNotRun(t *testing.T) {
	u := newUser(t, nil)
	server := u.model("", llmtest.Always(llmtest.Calls(llmtest.Call("fs_write_file", `{"path":"z.txt","content":"ab`)).Truncated()))
	u.run("ask", "-N", "write").exits(1)
	u.wantTree(map[string]string{})
	wantIn(t, server.Wait(2).Body, "cut off")
	if n := len(server.Requests()); n > 5 {
		t.Errorf("it asked %d times", n)
	}
}

func TestOnlyTheFilesKeyGoesToTheFilesEndpoint(t *testing.T) {
	u := newUser(t, nil)
	server := llmtest.New(t, llmtest.Error(401, "Incorrect API key provided: key-from-the-file"))
	u.configure(fmt.Sprintf("apis: {openai: {base-url: %q, api-key: key-from-the-file}}", server.URL))
	u.env = append(u.env, "OPENAI_API_KEY=key-from-the-environment")
	out := u.run("ask", "hello").exits(1, "Incorrect API key provided", "came from apis.openai.api-key")
	wantIn(t, server.Wait(1).Key, "key-from-the-file")
	wantNotIn(t, fmt.Sprint(out.stdout, out.stderr, u.run("doctor", "--json").stdout, tree(t, u.home+"/.local")), "key-from-the")
}

func TestLocalServerNeedsNoConfig(t *testing.T) {
	u := newUser(t, nil)
	u.run("ask", "hello").exits(1, "no model is set up", "OPENAI_API_KEY", "Ollama")
	u.env = append(u.env, "PILLION_LOCAL_SERVERS="+llmtest.New(t, llmtest.Text("Found.")).URL)
	wantIn(t, u.run("ask", "hello").ok().stdout, "Found.")
}

func TestModelWithoutToolsIsAskedPlainly(t *testing.T) {
	u := newUser(t, map[string]string{"a.py": "x = 1\ny = 2\n", "b.txt": "7\tseven\n"})
	server := u.model("", llmtest.Error(400, "tiny does not support tools"), llmtest.Text("```\ny = 7\n```"))
	e := lsptest.Launch(t, lsptest.Helix(), u.command("lsp"), lsptest.Options{Folders: []string{u.dir}})
	e.Open("a.py")
	e.Done(e.Do("pillion.ask",
		lsptest.Object{"uri": lsptest.URI(e.Abs("a.py")), "range": e.Select("a.py", "y = 2\n"), "prompt": "Follow b.txt"}))
	e.Done(e.Do("pillion.accept"))
	wantIn(t, e.Text("a.py"), "x = 1\ny = 7\n")
	wantIn(t, server.Wait(2).Last().Text, "```python\nx = 1\ny = 2\n```", "```txt\n7\tseven\n```", "```python\ny = 2\n```", "Follow b.txt")
	wantNotIn(t, server.Wait(2).Last().Text, "<file", "call tools")
}

func TestDoctorNamesAnUnusableProxy(t *testing.T) {
	u := newUser(t, nil)
	u.model("http-proxy: ftp://me:password@h.invalid")
	out := u.run("doctor", "--json").ok().stdout
	wantIn(t, out, `"ok": false`, "correct http-proxy")
	wantNotIn(t, out, "password@")
}

func TestDoctorOnModels(t *testing.T) {
	u := newUser(t, nil)
	u.configure("default-api: anthropic\nfallback: [deepseek, antropic/x]\n" +
		"apis: {mine: {base-url: 'https://me:password@h.invalid', api-key-cmd: touch ran}}")
	u.env = append(u.env, "DEEPSEEK_API_KEY=one,two")
	var report doctor.Report
	u.run("doctor", "--json").decode(&report)
	var rows []string
	for _, f := range report.Findings {
		if f.Section == "Models" && slices.Contains([]string{"default", "fallback", "deepseek", "mine", "kimi"}, f.Name) {
			rows = append(rows, fmt.Sprintf("%s ready=%v broken=%v keys=%d fix=%v", f.Name, f.Ready, f.Broken, f.Keys, f.Fix != ""))
		}
	}
	if diff := cmp.Diff([]string{
		"default ready=false broken=true keys=0 fix=true",
		"fallback ready=true broken=false keys=0 fix=false",
		"fallback ready=false broken=true keys=0 fix=true",
		"mine ready=true broken=false keys=0 fix=false",
		"deepseek ready=true broken=false keys=2 fix=false",
		"kimi ready=false broken=false keys=0 fix=true",
	}, rows); diff != "" {
		t.Error(diff)
	}
	wantIn(t, fmt.Sprint(report), "DEEPSEEK_API_KEY", "apis.mine.api-key-cmd")
	wantNotIn(t, fmt.Sprint(report), "password")
	u.wantTree(map[string]string{})
}
