package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"pillion/engines/llm"
)

func TestArgumentsAreUnderstoodOrRefused(t *testing.T) {
	tools := map[string]Tool{"run": {Tool: llm.Tool{Name: "run", Schema: json.RawMessage(
		`{"properties":{"command":{"type":"string"},"workdir":{"type":"string"},"timeout":{"type":"integer"},"items":{"type":"array"}}}`)}}}
	for _, tool := range Files(NewViewer(nil), nil) {
		tools[tool.Name] = tool
	}
	for _, c := range []struct{ tool, given, want string }{
		{"fs_replace", `{"file_path":"f","old_string":"a","new_string":"<b>","replace_all":"true"}`,
			`{"all":true,"new_text":"<b>","old_text":"a","path":"f"}`},
		{"fs_replace", `{"filePath":"f","oldText":4,"new_str":5.10}`, `{"new_text":"5.10","old_text":"4","path":"f"}`},
		{"fs_replace", `{"path":["f"],"old_text":["a","b"],"new_text":false}`, `{"new_text":"false","old_text":"a\nb","path":"f"}`},
		{"fs_write_file", `{"path":"a.json","file_text":{"a":1}}`, `{"content":"{\n  \"a\": 1\n}\n","path":"a.json"}`},
		{"fs_read_file", `{"target_file":"f","start_line":"3","end_line":5}`, `{"limit":3,"offset":3,"path":"f"}`},
		{"fs_read_file", `{"path":"f","view_range":[3,-1],"encoding":null}`, `{"limit":0,"offset":3,"path":"f"}`},
		{"fs_read_file", `{"arguments":{"file":"f"}}`, `{"path":"f"}`},
		{"fs_read_file", `"{\"path\":\"f\"}"`, `{"path":"f"}`},
		{"fs_search", `{"pattern":"x","include":"*.go","-C":2}`, `{"context":2,"glob":"*.go","query":"x"}`},
		{"fs_apply_patch", `{"input":"p"}`, `{"patch":"p"}`},
		{"run", `{"cmd":["bash","-lc","a && b"],"cwd":"sub","timeout_ms":1500}`, `{"command":"a && b","timeout":2,"workdir":"sub"}`},
		{"run", `{"command":["rm","my notes"],"items":"[1]"}`, `{"command":"rm 'my notes'","items":[1]}`},
		{"run", `{"command":"ls","description":"List the files"}`, `{"command":"ls"}`},
		{"run", `{"command":"rm notes.txt","user":"root"}`, `run has no argument "user", so nothing was done; its arguments are command, items`},
		{"fs_write_file", `{"path":"f","content":"x","append":true}`, `fs_write_file has no argument "append"`},
		{"fs_read_file", `{"path":"a","file_path":"b"}`, `the argument "path" is given twice`},
		{"fs_read_file", `[1]`, `the arguments must be one JSON object`},
	} {
		args, err := tools[c.tool].Arguments(json.RawMessage(c.given))
		got := string(args)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s:\ngot  %s\nwant %s", c.tool, c.given, got, c.want)
		}
	}
}
