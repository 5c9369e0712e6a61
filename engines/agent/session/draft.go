package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pillion/workspace"
	"pillion/workspace/atomicfile"
)

// A running turn keeps a copy of its draft beside the session, and removes it once the
// draft is a proposal. A copy that the next turn finds is what a killed process had edited.

type savedDraft struct {
	Root    string        `json:"root"`
	Changes []savedChange `json:"changes"`
}

type savedChange struct {
	Path   string        `json:"path"`
	From   string        `json:"from,omitempty"`
	Before *savedContent `json:"before,omitempty"`
	After  *savedContent `json:"after,omitempty"`
}

// savedContent is a file. Nil is no file.
type savedContent struct {
	Bytes []byte      `json:"bytes"`
	Mode  fs.FileMode `json:"mode"`
}

func saveContent(c workspace.Content) *savedContent {
	if !c.Exists {
		return nil
	}
	return &savedContent{c.Bytes(), c.Mode}
}

func (c *savedContent) content() workspace.Content {
	if c == nil {
		return workspace.Content{}
	}
	return workspace.NewContent(c.Bytes, c.Mode)
}

func (st *Store) draftPath(id string) string { return filepath.Join(st.dir, "drafts", id+".json") }

// SaveDraft replaces the copy of the draft of the workspace at root.
func (s *Session) SaveDraft(root string, changes []workspace.Change) error {
	if s.store == nil {
		return nil
	}
	saved := savedDraft{Root: root}
	for _, c := range changes {
		saved.Changes = append(saved.Changes, savedChange{c.Path, c.From, saveContent(c.Before), saveContent(c.After)})
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return atomicfile.WriteUnflushed(s.store.draftPath(s.ID), data)
}

// SavedDraft returns the copy's changes, if there is one of the workspace at root.
func (s *Session) SavedDraft(root string) (changes []workspace.Change, err error) {
	if s.store == nil || len(s.Turns) == 0 {
		return nil, nil
	}
	data, err := os.ReadFile(s.store.draftPath(s.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var saved savedDraft
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the saved draft: %w", err)
	}
	if saved.Root != root {
		return nil, nil
	}
	for _, c := range saved.Changes {
		changes = append(changes, workspace.Change{Path: c.Path, From: c.From, Before: c.Before.content(), After: c.After.content()})
	}
	return changes, nil
}

// DropDraft removes the copy, if there is one.
func (s *Session) DropDraft() error {
	if s.store == nil {
		return nil
	}
	return s.store.dropDraft(s.ID)
}

func (st *Store) dropDraft(id string) error {
	err := os.Remove(st.draftPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
