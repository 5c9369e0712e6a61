package cli

import (
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/engines/llm/llmtest"
	"pillion/engines/vision/visiontest"
)

// Each input here is endless or gigabytes long, and the process may have 768 MiB.
// So it can name the limit only by stopping there.
func TestOversizeInputIsRefusedUnderAMemoryCap(t *testing.T) {
	site := oversizeSite(t)
	const emptyLines = `{ echo a; yes "" | head -n 15000000; }`
	for _, c := range []struct {
		name, script, settings string
		reply                  llmtest.Reply
		want                   string
	}{
		{name: "stdin", script: `yes | "$0" ask hi`, want: "8 MiB"},
		{name: "settings", script: `mv huge.txt "$XDG_CONFIG_HOME/pillion/config.yml"; "$0" ask hi`, want: "1 MiB"},
		{name: "project settings", script: `mv huge.txt .pillion.yml; "$0" ask hi`, want: "1 MiB"},
		{name: "a role's file", script: `"$0" ask --role r hi`, settings: "roles: {r: [file://huge.txt]}", want: "1 MiB"},
		{name: "a role's URL", script: `"$0" ask --role r hi`, settings: "roles: {r: ['" + site + "/endless']}", want: "1 MiB"},
		{name: "a file to edit", script: `"$0" ask hi`, reply: llmtest.Calls(replaceCall("huge.txt", "a", "b", "x")), want: "16 MiB"},
		{name: "a staged file", script: `"$0" stage -- truncate -s 4G new.txt`, want: "16 MiB"},
		{name: "lines to edit", script: emptyLines + ` >lines.txt; "$0" ask hi`,
			reply: llmtest.Calls(replaceCall("lines.txt", "a", "b", "x")), want: "2 million"},
		{name: "staged lines", script: `"$0" stage -- sh -c '` + emptyLines + ` >lines.txt'`, want: "2 million"},
		{name: "lines to stage", script: emptyLines + ` >lines.txt; "$0" stage -- sed -i 1d lines.txt`, want: "2 million"},
		{name: "lines to merge with", want: "2 million",
			script: `echo a >lines.txt; "$0" stage -- sed -i s/a/b/ lines.txt; ` + emptyLines + ` >lines.txt; "$0" proposal accept`},
		{name: "a model's reply", script: `"$0" ask --api e --model m hi`, want: "16 MiB"},
		{name: "a page", script: `"$0" search --allow-private-network -u ` + site + "/endless", want: "10 MiB"},
		{name: "a compressed page", script: `"$0" search --allow-private-network -u ` + site + "/bomb", want: "10 MiB"},
		{name: "a search reply", script: `TAVILY_API_KEY=k TAVILY_BASE_URL=` + site + `/endless "$0" search -e tavily -q x`, want: "MiB"},
		{name: "an image file", script: `mv huge.txt a.png; "$0" see a.png`, want: "64 MiB"},
		{name: "an image on stdin", script: `cat vast.png /dev/zero | "$0" see -i -`, want: "64 MiB"},
		{name: "an image's size", script: `"$0" see vast.png`, want: "megapixels"},
		{name: "an attached image", script: `"$0" ask -i vast.png hi`, want: "megapixels"},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := newUser(t, map[string]string{"huge.txt": "a\n", "vast.png": vastPNG()})
			if err := os.Truncate(filepath.Join(u.dir, "huge.txt"), 4<<30); err != nil {
				t.Fatal(err)
			}
			u.model("  e: {base-url: "+site+"/endless}\n"+c.settings, llmtest.Always(c.reply))
			u.other("sh").run("-c", "ulimit -d 786432\n"+c.script, u.bin).exits(1, c.want)
		})
	}
}

// oversizeSite serves text without end, compressed under /bomb.
func oversizeSite(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body io.Writer = w
		if r.URL.Path == "/bomb" {
			w.Header().Set("Content-Encoding", "gzip")
			body = gzip.NewWriter(w)
		}
		piece := strings.Repeat("words ", 10_000)
		if strings.HasSuffix(r.URL.Path, "/completions") {
			w.Header().Set("Content-Type", "text/event-stream")
			piece = fmt.Sprintf("data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", piece)
		}
		for r.Context().Err() == nil {
			_, _ = io.WriteString(body, piece)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// vastPNG is a small file that claims 100,000 pixels a side.
func vastPNG() string {
	file := visiontest.PNG(visiontest.Noise(1, 1))
	binary.BigEndian.PutUint32(file[16:], 100_000)
	binary.BigEndian.PutUint32(file[20:], 100_000)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return string(file)
}
