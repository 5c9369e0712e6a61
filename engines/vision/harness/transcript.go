package harness

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// transcript is a session file of Claude Code, Pi or Codex: a JSON record a line.
type transcript struct {
	path     string
	project  string // the folder that its location stands for
	modified time.Time
}

// record has the fields that matter here, of all three formats.
type record struct {
	Type      string `json:"type"`
	Cwd       string `json:"cwd"`
	Timestamp string `json:"timestamp"`
	Sidechain bool   `json:"isSidechain"`
	Message   struct {
		Role     string          `json:"role"`
		Model    string          `json:"model"`
		Provider string          `json:"provider"`
		Content  json.RawMessage `json:"content"`
	} `json:"message"`
	Payload struct {
		Cwd   string `json:"cwd"`
		Model string `json:"model"`
	} `json:"payload"`
}

// records yields the well-formed lines of r that want picks. Lines can be
// many megabytes long, and most are not worth parsing.
func records(r io.Reader, want func(line []byte) bool) iter.Seq[record] {
	return func(yield func(record) bool) {
		lines := bufio.NewReaderSize(r, 256<<10)
		for {
			line, err := lines.ReadBytes('\n')
			var rec record
			if want(line) && json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &rec) == nil && !yield(rec) || err != nil {
				return
			}
		}
	}
}

// sessionFolders returns where an agent may keep the sessions of a project.
// The first is where they are expected, whether or not it exists.
func sessionFolders(agent Name, project string) []string {
	if agent == Pi {
		slug := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimLeft(project, `/\`))
		return []string{filepath.Join(piHome(), "sessions", "--"+slug+"--")}
	}
	const longest = 200 // past this, Claude Code cuts the name and adds a hash
	root, slug := filepath.Join(claudeHome(), "projects"), claudeSlug(project)
	folders := []string{filepath.Join(root, slug)}
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		name := entry.Name()
		if name != slug && (claudeSlug(name) == slug || len(slug) > longest && strings.HasPrefix(name, slug[:longest])) {
			folders = append(folders, filepath.Join(root, name))
		}
	}
	return folders
}

// claudeSlug turns every UTF-16 unit but ASCII letters and digits into a dash.
func claudeSlug(path string) string {
	var slug []byte
	for _, c := range utf16.Encode([]rune(path)) {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			c = '-'
		}
		slug = append(slug, byte(c))
	}
	return string(slug)
}

// transcripts lists a project's session files, newest first. With parents, it
// adds those of the folders above, since an agent may have changed directory.
func transcripts(agent Name, project string, parents bool) []transcript {
	var found []transcript
	spellings := []string{project, resolved(project)}
	for _, dir := range slices.Compact(spellings) {
		for {
			for _, folder := range sessionFolders(agent, dir) {
				found = append(found, transcriptsIn(folder, dir)...)
			}
			if !parents || dir == filepath.Dir(dir) {
				break
			}
			dir = filepath.Dir(dir)
		}
	}
	return newestFirst(found)
}

func transcriptsIn(folder, project string) (found []transcript) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !entry.IsDir() && filepath.Ext(entry.Name()) == ".jsonl" {
			found = append(found, transcript{filepath.Join(folder, entry.Name()), project, info.ModTime()})
		}
	}
	return found
}

func newestFirst(list []transcript) []transcript {
	slices.SortStableFunc(list, func(a, b transcript) int { return b.modified.Compare(a.modified) })
	return list
}

// ofSession returns those of list whose name is the id, or ends in it after
// Pi's or Codex's time stamp.
func ofSession(list []transcript, id string) []transcript {
	return slices.DeleteFunc(slices.Clone(list), func(t transcript) bool {
		name := strings.TrimSuffix(filepath.Base(t.path), ".jsonl")
		codex := strings.HasPrefix(name, "rollout-") && strings.HasSuffix(name, "-"+id)
		return id == "" || name != id && !strings.HasSuffix(name, "_"+id) && !codex
	})
}
