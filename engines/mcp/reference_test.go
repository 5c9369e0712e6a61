package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
)

// onLoopback makes a Node.js server that would listen on every interface, at a
// fixed port, take a free loopback port and print it.
const onLoopback = `
const { Server } = require("net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port " + this.address().port));
};`

func everythingOverHTTP(t *testing.T, program, mode string) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"loopback.cjs": onLoopback})
	cmd := exec.CommandContext(t.Context(), program, mode)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "NODE_OPTIONS=--require ./loopback.cjs")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatalf("%s did not start", program)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return "http://127.0.0.1:" + port
		}
	}
	t.Fatalf("%s did not listen", program)
	return ""
}

func TestReferenceEverythingServer(t *testing.T) {
	program := testenv.Need(t, "mcp-server-everything")
	for kind, start := range map[string]func(*testing.T) Server{
		"stdio": func(*testing.T) Server { return Server{Command: program} },
		"sse": func(t *testing.T) Server {
			return Server{Type: "sse", URL: everythingOverHTTP(t, program, "sse") + "/sse"}
		},
		"http": func(t *testing.T) Server {
			return Server{URL: everythingOverHTTP(t, program, "streamableHttp") + "/mcp"}
		},
	} {
		t.Run(kind, func(t *testing.T) {
			tools := newBench(t).tools(one(start(t)))
			want(t, call(t, tools["s_echo"], `{"message":"héllo"}`), "héllo")
			want(t, call(t, tools["s_get-sum"], `{"a":2,"b":"x"}`), "error: ")
			want(t, call(t, tools["s_get-structured-content"], `{"location":"Chicago"}`), "temperature")
			want(t, call(t, tools["s_get-resource-links"], `{"count":1}`), "Resource demo://")
			want(t, call(t, tools["s_get-resource-reference"], `{}`), "Resource demo://")
			want(t, call(t, tools["s_trigger-long-running-operation"], `{"duration":0.02,"steps":2}`), "completed")
			out, err := tools["s_get-tiny-image"].Call(t.Context(), json.RawMessage(`{}`))
			if err != nil || len(out.Images) != 1 || !strings.HasPrefix(string(out.Images[0].Data), "\x89PNG") {
				t.Errorf("got %d images, %v", len(out.Images), err)
			}
		})
	}
}

func TestReferenceFilesystemServer(t *testing.T) {
	program, allowed := testenv.Need(t, "mcp-server-filesystem"), testenv.TempDir(t)
	b := newBench(t)
	tools := b.tools(one(Server{Command: program, Args: []string{allowed}}))
	path := filepath.Join(allowed, "note.txt")
	call(t, tools["s_write_file"], fmt.Sprintf(`{"path":%q,"content":"written"}`, path))
	want(t, call(t, tools["s_read_text_file"], fmt.Sprintf(`{"path":%q}`, path)), "written")
	// The workspace was not added to the folders that the user named.
	want(t, call(t, tools["s_list_directory"], fmt.Sprintf(`{"path":%q}`, b.root)), "error: list_directory failed")
	if !tools["s_read_text_file"].ReadOnly || tools["s_write_file"].ReadOnly {
		t.Error("the read-only hints were lost")
	}
}
