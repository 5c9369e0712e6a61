package lsp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.lsp.dev/protocol"

	"pillion/engines/lspwire"
	"pillion/workspace"
)

// A shelf is the folder of the documents that the server writes for the user
// to read: review diffs and Markdown results. They are real files, since only
// VS Code opens any other kind. Helix and Neovim never reload a file, so each
// is written once, in a folder named by its content.
type shelf string

// shelfLife is how long a document is kept after it was last put on the shelf.
const shelfLife = 14 * 24 * time.Hour

const aboutFile = "about.json"

// about is stored beside a document, so that its actions outlive the server.
type about struct {
	Format   int    `json:"format"`
	Root     string `json:"root"`
	Proposal string `json:"proposal,omitempty"` // for a review diff
	Revision int    `json:"revision,omitempty"`
	Session  string `json:"session,omitempty"` // for an answer or a plan
	Plan     bool   `json:"plan,omitempty"`
}

func (s shelf) holds(path string) bool { return workspace.Within(string(s), path) }

// put stores a document and returns its path.
func (s shelf) put(name, content string, a about) (string, error) {
	a.Format = 1
	meta, err := json.Marshal(a)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(append(meta, content...))
	var dir, path string
	for ; ; sum = sha256.Sum256(sum[:]) { // past the copies that the user has edited and saved
		dir = filepath.Join(string(s), hex.EncodeToString(sum[:5]))
		path = filepath.Join(dir, name)
		there, err := os.ReadFile(path)
		if err != nil {
			break
		}
		if string(there) == content {
			return path, os.Chtimes(dir, time.Time{}, time.Now())
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, aboutFile), meta, 0o600); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	return path, nil
}

// about returns what is known of a document, or nil if path is not on the shelf.
func (s shelf) about(path string) *about {
	if !s.holds(path) {
		return nil
	}
	var a about
	data, err := os.ReadFile(filepath.Join(filepath.Dir(path), aboutFile))
	if err != nil || json.Unmarshal(data, &a) != nil || a.Root == "" {
		return nil
	}
	return &a
}

// prune removes old documents. Each can be made again from its proposal,
// session or query, so a failure here is of no concern.
func (s shelf) prune() {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > shelfLife {
			os.RemoveAll(filepath.Join(string(s), entry.Name()))
		}
	}
}

// show opens a file at a line. It is only ever called because the user asked:
// a document that opens by itself receives their keystrokes.
func (s *server) show(ctx context.Context, at place) error {
	if !s.client.showDocument {
		return fmt.Errorf("this editor cannot be asked to open a file: open %s", at.path)
	}
	s.mu.Lock()
	params := &protocol.ShowDocumentParams{URI: s.uriOf(at.path), TakeFocus: new(true), Selection: new(lspwire.WholeLines(at.line, at.line))}
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	var result protocol.ShowDocumentResult
	if _, err := s.conn.Call(ctx, protocol.MethodWindowShowDocument, params, &result); err != nil || !result.Success {
		return fmt.Errorf("the editor did not open %s", at.path)
	}
	return nil
}

// showLater opens the place that find returns, without holding up the caller,
// who holds s.mu.
func (s *server) showLater(find func() (place, error)) {
	s.background(func() {
		at, err := find()
		if err == nil {
			err = s.show(s.ctx, at)
		}
		if err != nil && s.ctx.Err() == nil {
			s.say(protocol.MessageTypeError, err.Error())
		}
	})
}
