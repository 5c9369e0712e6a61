package document

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pillion/workspace"
)

// A Shelf is the folder of the documents that the server writes for the user
// to read: review diffs and Markdown results. They are real files, since only
// VS Code opens any other kind. Helix and Neovim never reload a file, so each
// is written once, in a folder named by its content. Only a chat changes, through edits.
type Shelf string

// shelfLife is how long a document is kept after it was last put on the shelf.
const shelfLife = 14 * 24 * time.Hour

const metaFile = "about.json"

// Meta is stored beside a document, so that its actions outlive the server.
type Meta struct {
	Format   int    `json:"format"`
	Root     string `json:"root"`
	Proposal string `json:"proposal,omitempty"` // for a review diff
	Revision int    `json:"revision,omitempty"`
	Session  string `json:"session,omitempty"` // for an answer or a plan
	Plan     bool   `json:"plan,omitempty"`
	Chat     bool   `json:"chat,omitempty"` // the document is kept up to date, and Session is what it showed last
}

// Holds reports whether path is on the shelf.
func (s Shelf) Holds(path string) bool { return workspace.Within(string(s), path) }

// Put stores a document and returns its path.
func (s Shelf) Put(name, content string, a Meta) (string, error) {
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
	if err := WriteMeta(path, a); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	return path, nil
}

// NewPath returns a path on the shelf that no document has.
func (s Shelf) NewPath(name string) string {
	return filepath.Join(string(s), strings.ToLower(rand.Text()[:10]), name)
}

// WriteMeta stores what is known of the document at path.
func WriteMeta(path string, meta Meta) error {
	meta.Format = 1
	data, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, metaFile), data, 0o600), os.Chtimes(dir, time.Time{}, time.Now()))
}

// Meta returns what is known of a document, or nil if path is not on the shelf.
func (s Shelf) Meta(path string) *Meta {
	if !s.Holds(path) {
		return nil
	}
	var a Meta
	data, err := os.ReadFile(filepath.Join(filepath.Dir(path), metaFile))
	if err != nil || json.Unmarshal(data, &a) != nil || a.Root == "" {
		return nil
	}
	return &a
}

// Prune removes old documents. Each can be made again from its proposal,
// session or query, so a failure here is of no concern.
func (s Shelf) Prune() {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > shelfLife {
			os.RemoveAll(filepath.Join(string(s), entry.Name()))
		}
	}
}
