package textcall

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

var tools = []string{"write", "read"}

func TestParse(t *testing.T) {
	const (
		args  = `{"path":"a {b}.txt"}`
		call  = `{"name":"write","arguments":` + args + `}`
		once  = "write" + args
		twice = once + once
	)
	for reply, want := range map[string]string{
		call:                                     once,
		"```json\n" + call + "\n```":             once,
		"I will write it.\n```\n" + call + "```": once,
		"[" + call + ", " + call + "]":           twice,
		"```json\n" + call + "\n```\n```json\n" + call + "\n```":                                              twice,
		"<tool_call>\n" + call + "\n</tool_call>\n<tool_call>" + call + "</tool_call>":                        twice,
		"<tool_call>[" + call + "]</tool_call>":                                                               once,
		`<|python_tag|>{"name":"write","parameters":` + args + `}`:                                            once,
		`{"tool_calls":[{"function":{"name":"write","arguments":"{\"path\":\"a {b}.txt\"}"}}]}`:               once,
		"[TOOL_CALLS][" + call + "]":                                                                          once,
		"[TOOL_CALLS]write[ARGS]" + args:                                                                      once,
		"<function=write>" + args + "</function>":                                                             once,
		"<tool_call>\n<function=write>\n<parameter=path>\na {b}.txt\n</parameter>\n</function>\n</tool_call>": once,
		"<tool_call>write\n<arg_key>path</arg_key>\n<arg_value>a {b}.txt</arg_value>\n</tool_call>":           once,
		`<minimax:tool_call><invoke name="write"><parameter name="path">a {b}.txt</parameter></invoke>`:       once,
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>write\n```json\n" + args + "\n```":        once,
		"<｜tool▁call▁begin｜>write<｜tool▁sep｜>" + args + "<｜tool▁call▁end｜>":                                   once,
		"<|tool_call_begin|>functions.write:0<|tool_call_argument_begin|>" + args + "<|tool_call_end|>":       once,
		"<|channel|>commentary to=functions.write <|constrain|>json<|message|>" + args:                        once,

		`{"name":"write","arguments":{"path":"cut`:                  "malformed",
		"<tool_call>" + call + `</tool_call><tool_call>{"name":"wr`: "malformed",
		`[write(path="a.txt")]`:                                     "malformed",

		"<function=write><parameter=path>a</parameter></function><function=write><parameter=path>b": "malformed",
		"<function=write><parameter=path>a\n<parameter=content>b</parameter></function>":            "malformed",

		"<function=write><parameter=a></parameter>2</parameter></function>": `write{"a":"\u003c/parameter\u003e2"}`,

		"Plain words.":                                                       "",
		`{"name":"Ada","arguments":["a"]}`:                                   "",
		`{"name":"write","description":"x","parameters":{}}`:                 "",
		"Qwen writes `<tool_call>` before write.":                            "",
		"```json\n" + call + "\n```\nThat is how a call looks.":              "",
		"```\n<tool_call>" + call + "</tool_call>\n```\nThat is the markup.": "",
		strings.Repeat("A long explanation. ", 20) + "\n" + call:             "",
	} {
		prose, calls, err := Parse(reply, tools)
		got := ""
		for _, c := range calls {
			got += c.Name + c.Arguments
		}
		if errors.Is(err, ErrMalformed) {
			got = "malformed"
		}
		if got != want || want == "" && prose != reply || want != "" && strings.ContainsAny(prose, "{<`") {
			t.Errorf("%s\ngot %q with the prose %q, want %q", reply, got, prose, want)
		}
	}
}

func TestSuspect(t *testing.T) {
	const call = `{"name": "write", "arguments": {"path": "a"}}`
	for reply, want := range map[string]string{
		"```json\n" + call + "\n```\nThis creates the file.":   "write",
		strings.Repeat("A long thought. ", 30) + "\n" + call:   "write",
		"<tools>" + call + "</tools>":                          "write",
		"```tool_code\nprint(default_api.read(path='a'))\n```": "read",
		"Thought: look.\nAction: read\nAction Input: a":        "read",
		"<write>\n<path>a</path>\n</write>":                    "write",
		`read({"path": "a"})`:                                  "read",
		"<start_function_call>call:read{path:a}":               "read",

		"I used `read` and then write.":               "",
		"def read(path=None):\n    read(path=path)\n": "",
		`{"name": "write", "description": "Writes."}`: "",
		`{"name": "Ada", "arguments": ["read"]}`:      "",
	} {
		if got := Suspect(reply, tools); got != want {
			t.Errorf("%s\ngot %q, want %q", reply, got, want)
		}
	}
}

func TestOrdinaryRepliesAreNotHeldBack(t *testing.T) {
	for start, want := range map[string]bool{
		"The": false, "```go": false, "<b>": false, "[1]": false, "```": true, "<tool": true, ` {"na`: true,
	} {
		if got := MayOpen(start, tools); got != want {
			t.Errorf("%q: got %v", start, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<tool_call>{"name":"write","arguments":{}}</tool_call>`)
	f.Add("<function=read><parameter=path>a</parameter></function>")
	f.Fuzz(func(t *testing.T, reply string) {
		prose, calls, err := Parse(reply, tools)
		if len(calls) == 0 && err == nil && prose != reply {
			t.Errorf("the reply became %q", prose)
		}
		if _, err := json.Marshal(calls); err != nil || len(prose) > len(reply) {
			t.Error(err, prose)
		}
	})
}
