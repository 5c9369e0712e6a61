package harness

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/engines/vision/picture"
)

// maxPastes is the most images that one call recovers.
const maxPastes = 20

// PasteQuery says which pasted images to recover.
type PasteQuery struct {
	Count      int    // the last so many
	Project    string // absolute
	Harness    string // an agent, "none" to search all, or "" to detect it
	Session    string
	Transcript string // overrides Session
	OutDir     string // "" makes a fresh folder
	TempPrefix string // of that fresh folder's name
}

// Recovery is the result of RecoverPastes, in ModLens's JSON form.
type Recovery struct {
	Harness    Name        `json:"harness"`
	Transcript string      `json:"transcript"`
	Images     []Recovered `json:"images"`
	Detected   Name        `json:"detected,omitempty"`
}

// Recovered is one image, written to a file.
type Recovered struct {
	Path      string `json:"path"`
	MediaType string `json:"mediaType"`
	Bytes     int    `json:"bytes"`
	Filename  string `json:"filename,omitempty"`
}

// RecoverPastes writes the images that a user last pasted into an agent to
// private files, oldest first. All come from one session.
func RecoverPastes(ctx context.Context, q PasteQuery) (*Recovery, error) {
	if q.Count < 1 {
		return nil, errors.New("--count must be at least 1")
	}
	s := pasteSearch{PasteQuery: q}
	s.Count = min(q.Count, maxPastes)
	agent := named(q.Harness)
	if agent == "" && q.Harness != "" && q.Harness != "none" {
		return nil, fmt.Errorf("unknown harness %q: use claude-code, pi, opencode or none", q.Harness)
	}
	if q.Harness == "" && q.Transcript == "" {
		agent, _ = Detect()
		s.result.Detected = agent
	}
	switch {
	case agent == Codex:
		return nil, errors.New("there is nothing to recover from Codex: it saves a pasted image as a file, whose path is in the message")
	case q.Transcript != "":
		s.explicit(ctx, agent)
	case agent != "":
		s.search(ctx, agent)
	default:
		for _, agent := range []Name{ClaudeCode, Pi, OpenCode} {
			s.search(ctx, agent)
		}
	}
	if len(s.pastes) == 0 {
		what := "no pasted image was found"
		if q.Session != "" && q.Transcript == "" {
			what += " in session " + q.Session
		}
		return nil, fmt.Errorf("%s; looked in:\n  %s", what, strings.Join(s.looked, "\n  "))
	}
	return &s.result, s.write()
}

// paste is an image in a user's message.
type paste struct {
	mediaType, filename string
	data                []byte
	at                  time.Time
}

func newPaste(mediaType, encoded string, at time.Time) (p paste, ok bool) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	return paste{mediaType: mediaType, data: data, at: at}, err == nil && len(data) > 0
}

// pasteSearch keeps the session with the newest image among those it is shown.
type pasteSearch struct {
	PasteQuery
	result Recovery
	pastes []paste
	looked []string
}

func (s *pasteSearch) newest() (at time.Time) {
	if len(s.pastes) > 0 {
		at = s.pastes[len(s.pastes)-1].at
	}
	return at
}

func (s *pasteSearch) offer(agent Name, path string, pastes []paste, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.looked = append(s.looked, fmt.Sprintf("%s could not be read: %v", path, err))
	}
	if len(pastes) > 0 && (s.pastes == nil || pastes[len(pastes)-1].at.After(s.newest())) {
		s.pastes, s.result.Harness, s.result.Transcript = pastes, agent, path
	}
}

func (s *pasteSearch) explicit(ctx context.Context, agent Name) {
	path, _ := filepath.Abs(s.Transcript)
	if _, err := os.Stat(path); err != nil {
		s.looked = append(s.looked, path+" (no such file)")
		return
	}
	s.looked = append(s.looked, path)
	if filepath.Ext(path) == ".db" || agent == OpenCode {
		pastes, err := openCodePastes(ctx, path, s.Project, "", s.Count)
		s.offer(OpenCode, path, pastes, err)
		return
	}
	if agent == "" && slices.Contains(strings.Split(filepath.ToSlash(path), "/"), ".pi") {
		agent = Pi
	}
	pastes, err := transcriptPastes(transcript{path: path}, s.Count)
	s.offer(cmp.Or(agent, ClaudeCode), path, pastes, err)
}

func (s *pasteSearch) search(ctx context.Context, agent Name) {
	if agent == OpenCode {
		path := openCodeDatabase()
		s.looked = append(s.looked, path)
		pastes, err := openCodePastes(ctx, path, s.Project, s.Session, s.Count)
		s.offer(agent, path, pastes, err)
		return
	}
	session := s.Session
	if agent == ClaudeCode {
		session = cmp.Or(session, os.Getenv("CLAUDE_CODE_SESSION_ID"))
	}
	var list []transcript
	if session != "" {
		list = ofSession(transcripts(agent, s.Project, true), session)
	}
	if len(list) > 0 {
		s.looked = append(s.looked, list[0].path)
	} else {
		s.looked = append(s.looked, sessionFolders(agent, s.Project)...)
		if s.Session == "" {
			list = transcripts(agent, s.Project, false)
		}
	}
	for _, t := range list {
		// A file holds nothing newer than its last write, unless a clock was wrong.
		if newest := s.newest(); t.modified.Before(newest) && newest.Before(time.Now()) {
			break
		}
		pastes, err := transcriptPastes(t, s.Count)
		s.offer(agent, t.path, pastes, err)
	}
}

// transcriptPastes returns the last images in a transcript's user messages.
// Folder names collide, so it returns none unless the transcript records a
// working directory inside its project.
func transcriptPastes(t transcript, count int) ([]paste, error) {
	f, err := os.Open(t.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var pastes []paste
	owned := t.project == ""
	for r := range records(f, func(line []byte) bool { return !owned || bytes.Contains(line, []byte(`"image"`)) }) {
		owned = owned || within(r.Cwd, t.project)
		var blocks []struct {
			Type, Data, MimeType string
			Source               struct {
				MediaType string `json:"media_type"`
				Data      string
			}
		}
		if r.Message.Role != "user" || json.Unmarshal(r.Message.Content, &blocks) != nil {
			continue
		}
		at, _ := time.Parse(time.RFC3339, r.Timestamp)
		for _, b := range blocks {
			if p, ok := newPaste(cmp.Or(b.Source.MediaType, b.MimeType), cmp.Or(b.Source.Data, b.Data), at); ok && b.Type == "image" {
				pastes = append(pastes[max(0, len(pastes)+1-count):], p)
			}
		}
	}
	if !owned {
		return nil, nil
	}
	return pastes, nil
}

func (s *pasteSearch) write() error {
	dir, err := privateFolder(s.OutDir, s.TempPrefix)
	if err != nil {
		return err
	}
	for _, p := range s.pastes {
		sum := sha256.Sum256(p.data)
		path := filepath.Join(dir, fmt.Sprintf("paste-%x.%s", sum[:4], p.extension()))
		// Removing first means that neither a link nor an old mode is inherited.
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.WriteFile(path, p.data, 0o600); err != nil {
			return err
		}
		s.result.Images = append(s.result.Images, Recovered{path, p.mediaType, len(p.data), p.filename})
	}
	return nil
}

// extension returns the file extension for a paste. It comes from a fixed list, never from a transcript's text.
func (p paste) extension() string {
	kind := strings.ToLower(cmp.Or(string(picture.Sniff(p.data)), strings.TrimPrefix(p.mediaType, "image/")))
	switch kind {
	case "jpeg":
		return "jpg"
	case "png", "gif", "webp", "bmp", "tiff", "heic", "heif", "avif", "svg", "pdf":
		return kind
	}
	return "bin"
}

// privateFolder returns a folder that only this user can read. It makes one,
// but never changes the mode of one that exists.
func privateFolder(dir, tempPrefix string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", tempPrefix)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	made := os.MkdirAll(dir, 0o700)
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return "", cmp.Or(made, err)
	case !info.IsDir():
		return "", fmt.Errorf("--out-dir %s is a link or a file, not a folder", dir)
	case !private(info):
		return "", fmt.Errorf("--out-dir %s must be yours and closed to others (chmod 700), since pasted images are private", dir)
	}
	return dir, nil
}
