//go:build unix

package editors_test

import (
	"maps"
	"strings"

	"pillion/engines/llm"
	"pillion/engines/llm/llmtest"
)

// The project that the stories work on, and what the scripted agent does to it.

const clientGo = `package fetch

import "net/http"

// Get downloads a page.
func Get(url string) (*http.Response, error) {
	return http.Get(url)
}

// UserAgent names this client to servers: naïve 🙂 ones too.
const UserAgent = "fetch/1.0"

// Attempts is how often a request is tried.
const Attempts = 1
`

const retryGo = `package fetch

func retry[T any](try func() (T, error)) (result T, err error) {
	for range Attempts {
		result, err = try()
		if err == nil {
			break
		}
	}
	return result, err
}
`

// The agent's edits to files that exist, each as the old and the new text.
var (
	getEdit      = [2]string{"\treturn http.Get(url)\n", "\treturn retry(func() (*http.Response, error) {\n\t\treturn http.Get(url)\n\t})\n"}
	attemptsEdit = [2]string{"const Attempts = 1\n", "const Attempts = 3\n"}
	notesEdit    = [2]string{"No retries.", "Three tries."}
)

// typed is what the user adds below the first line while the agent works.
const typed = "// Typed meanwhile."

var typing = [2]string{"package fetch\n", "package fetch " + typed + "\n"}

func project() map[string]string {
	return map[string]string{
		"go.mod":    "module fetch\n\ngo 1.22\n",
		"client.go": clientGo,
		"legacy.go": "package fetch\n\nfunc legacy() {}\n",
		"notes.md":  "# fetch\r\n\r\nNo retries.\r\n",
		"todo.txt":  "back off\n",
	}
}

// edited returns files with replacements made in one of them.
func edited(files map[string]string, name string, edits ...[2]string) map[string]string {
	files = maps.Clone(files)
	for _, edit := range edits {
		files[name] = strings.Replace(files[name], edit[0], edit[1], 1)
	}
	return files
}

func replace(path string, edit [2]string) llm.Call {
	return llmtest.Call("fs_replace", map[string]any{"path": path, "old_text": edit[0], "new_text": edit[1]})
}

// lastReplace is replace for the call that ends the turn.
func lastReplace(path string, edit [2]string, summary string) llm.Call {
	return llmtest.Call("fs_replace", map[string]any{"path": path, "old_text": edit[0], "new_text": edit[1], "final": summary})
}
