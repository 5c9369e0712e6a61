package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

// Info describes a session without its messages.
type Info struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Root    string    `json:"root"`
	Updated time.Time `json:"updated"`
}

// The index has a line for each turn, so that a listing opens one file. It is
// only a cache: a session that it lacks is read from its own file.
const indexName = "index-1"

// List returns every session, newest first.
func (st *Store) List() ([]Info, error) {
	ids, err := st.ids()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(st.dir, indexName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	indexed := make(map[string]Info, len(ids))
	for line := range bytes.Lines(data) {
		var info Info
		if json.Unmarshal(line, &info) == nil {
			indexed[info.ID] = info
		}
	}
	list := make([]Info, 0, len(ids))
	for _, id := range ids {
		info, ok := indexed[id]
		if !ok {
			s := &Session{ID: id, store: st}
			if err := s.load(); err != nil {
				info = Info{ID: id, Title: "(" + err.Error() + ")"}
			} else {
				info = s.Info()
			}
		}
		list = append(list, info)
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

// Last returns the id of the session with the latest turn.
func (st *Store) Last() (string, error) {
	list, err := st.List()
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", errors.New("there is no saved session to continue")
	}
	return list[0].ID, nil
}

func (st *Store) note(info Info) error {
	return st.withIndex(func(path string) error {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(appendLine(f, info), f.Close())
	})
}

func (st *Store) forget(id string) error {
	return st.withIndex(func(path string) error {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		var kept []byte
		for line := range bytes.Lines(data) {
			if !bytes.HasPrefix(line, []byte(`{"id":"`+id)) {
				kept = append(kept, line...)
			}
		}
		return maybe.WriteFile(path, kept, 0o600)
	})
}

func (st *Store) withIndex(change func(path string) error) error {
	lock := flock.New(filepath.Join(st.dir, "locks", indexName))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change(filepath.Join(st.dir, indexName))
}

// title is the first line of a prompt, fit for one column of a listing.
func title(prompt string) string {
	const most = 100
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	runes := []rune(strings.Join(strings.Fields(line[:min(len(line), 8*most)]), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}
